"""The on-disk cache of compiled kernels.

Numba invalidates a kernel only when the kernel's own file changes. A kernel also inlines functions
and constants from other files, so its cache key here covers everything that its module imports.
"""

import ast
import os
import pickle
import shutil
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import platformdirs
from numba.core import caching

ROOT = Path(__file__).parents[2]
CACHE_ROOT = platformdirs.user_cache_path("tilekick") / "compiled"
MAX_UNUSED_S = 30 * 24 * 3600


def get_cache_directory(module: str, root: Path = ROOT) -> Path:
    """Return the cache directory of a module's kernels, named by its transitive sources."""
    checksum = 0
    for path in sorted(find_dependencies(module, root)):
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return CACHE_ROOT / f"{module}-{checksum:08x}"


def is_cached(module: str) -> bool:
    return any(get_cache_directory(module).glob("*.nbc"))


def find_dependencies(module: str, root: Path) -> set[Path]:
    """Return the module's source file and every file under `root` that it imports, transitively."""
    found: set[Path] = set()
    pending = [module]
    while pending:
        path = root.joinpath(*pending.pop().split(".")).with_suffix(".py")
        if path not in found and path.is_file():
            found.add(path)
            pending += list_imports(path, path.stat().st_mtime_ns)
    return found


@cache
def list_imports(path: Path, _modified_ns: int) -> list[str]:
    """Return the dotted names in a file's top-level imports. Some are not modules."""
    names = []
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names


class KernelLocator(caching.InTreeCacheLocator):
    """Locates a kernel in `get_cache_directory`, whether or not that is writable."""

    def __init__(self, function: Any, source_path: str) -> None:
        super().__init__(function, source_path)
        self._cache_path = str(get_cache_directory(function.__module__))

    @classmethod
    def from_function(cls, function: Any, source_path: str) -> Self:
        return cls(function, source_path)


class KernelCacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = (KernelLocator,)


class KernelCache(caching.FunctionCache):
    """A cache whose failures cost only a compilation: it may be read-only, full or corrupt."""

    _impl_class = KernelCacheImpl

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            result = super().load_overload(signature, target_context)
        except Exception:  # Unpickling a corrupt file can raise nearly any type.
            with suppress(OSError):
                self.flush()
            return None
        with suppress(OSError):
            os.utime(self.cache_path)  # Marks the directory as in use, for `prune_cache`.
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, pickle.UnpicklingError, EOFError):
            super().save_overload(signature, result)
            prune_cache()


def prune_cache() -> None:
    """Delete the directories that no process has used for `MAX_UNUSED_S`."""
    for directory in CACHE_ROOT.iterdir():
        if time.time() - directory.stat().st_mtime > MAX_UNUSED_S:
            shutil.rmtree(directory, ignore_errors=True)
