"""Detects a user's module, such as strategy.py, that hides one of tilekick's packages."""

import os
import sys
from importlib.machinery import PathFinder

ROOT_DIRECTORY = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
PACKAGES = ("strategy", "bridge", "offline_sim", "robot", "deploy_scripts")


def check_not_shadowed(*packages: str) -> None:
    """Raise ImportError, naming the file, if one of these names would import other code."""
    for package in packages:
        if package in sys.modules:
            path = getattr(sys.modules[package], "__file__", None)
        else:
            path = getattr(PathFinder.find_spec(package), "origin", None)
        expected = os.path.join(ROOT_DIRECTORY, package, "__init__.py")
        if path and os.path.realpath(path) != os.path.realpath(expected):
            raise ImportError(
                f"{path} hides tilekick's own package {package!r}; "
                f"give it another name, such as my_{package}",
                name=package,
                path=path,
            )


def import_own_packages() -> None:
    """Bind the packages' names before anything in the working directory can take them."""
    sys.path.insert(0, ROOT_DIRECTORY)
    try:
        for package in PACKAGES:
            __import__(package)
    finally:
        del sys.path[0]
