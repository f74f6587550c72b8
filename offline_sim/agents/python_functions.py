"""Finds the function that a user names as `module:function` or `file.py:function`."""

import sys
import zlib
from functools import reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from strategy.support.errors import UserError


def import_function(name: str) -> Any:
    module, _, path = name.rpartition(":")
    is_file = module.endswith(".py")
    file = Path(module if is_file else f"{module}.py")
    if is_file and not file.is_file():
        raise UserError(f"cannot load {name}: there is no file {file}")
    if (directory := str(file.parent.resolve())) not in sys.path:
        sys.path.append(directory)
    try:
        loaded_module = import_file(file.resolve()) if file.is_file() else import_module(module)
        function = reduce(getattr, path.split("."), loaded_module)
    except (ImportError, SyntaxError) as error:
        raise UserError(f"cannot load {name}: {error}") from None
    except AttributeError as error:
        if error.name not in path.split("."):
            raise
        raise UserError(f"cannot load {name}: there is no {path} in {module}") from None
    if not callable(function):
        raise UserError(f"{name} is not a function")
    return function


def import_file(file: Path) -> ModuleType:
    """Import it under a unique name, since a user's strategy.py would be hidden by tilekick's."""
    name = f"{file.stem}_{zlib.crc32(bytes(file)):08x}"
    if name not in sys.modules:
        spec = spec_from_file_location(name, file)
        assert spec
        assert spec.loader
        sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
