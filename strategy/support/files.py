"""Path resolution, size-limited reading, output checks, locks and atomic writes for user files."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedWriter
from pathlib import Path

from strategy.support.errors import UserError

BUILTIN_DIRECTORY = Path(__file__).parent.with_name("builtin")


def list_builtin_names(suffix: str) -> list[str]:
    return sorted(path.stem for path in BUILTIN_DIRECTORY.glob(f"*{suffix}"))


def resolve_path(name: str | os.PathLike[str], suffix: str, directory: Path = Path()) -> Path:
    """Return the built-in of that name, or else the file; `./spl` names a file called spl."""
    names = list_builtin_names(suffix)
    if name in names:
        return BUILTIN_DIRECTORY / f"{name}{suffix}"
    path = directory / name
    if not path.is_file():
        raise UserError(f"{path} is neither a file nor a built-in name ({', '.join(names)})")
    return path


def read_limited(path: Path, max_bytes: int) -> bytes:
    with path.open("rb") as file:
        content = file.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise UserError(f"{path} is over the limit of {max_bytes // 1024:,} KB")
    return content


def check_output_path(path: str | os.PathLike[str]) -> Path:
    """Return `path` with links resolved, or raise UserError unless a file may be written there.

    Call it before long work. A file without write permission is refused for root too.
    """
    with _translate_write_errors(path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise UserError(f"cannot write {path}: the directory {target.parent} does not exist")
        with suppress(FileNotFoundError):
            mode = os.stat(path).st_mode
            if stat.S_ISDIR(mode):
                raise UserError(f"cannot write {path}: it is a directory")
            if not stat.S_ISREG(mode):
                raise UserError(f"cannot write {path}: it is a device, pipe or socket")
            if not (mode & 0o222 and os.access(target, os.W_OK)):
                raise UserError(f"cannot write {path}: it is read-only")
        if not os.access(target.parent, os.W_OK | os.X_OK):
            raise UserError(f"cannot write {path}: the directory {target.parent} is read-only")
    return target


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Leave either the old file or the whole new one, even after a power failure.

    It refuses what `check_output_path` refuses, follows links, and keeps a file's mode and owner.
    """
    target = check_output_path(path)
    temporary_path = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        with _translate_write_errors(path):
            with temporary_path.open("xb") as file:
                with suppress(FileNotFoundError):
                    _copy_permissions(target.stat(), temporary_path)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(target)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


@contextmanager
def lock_output_path(path: str | os.PathLike[str]) -> Iterator[None]:
    """Check an output file, and hold an exclusive lock on it; UserError if another run holds it.

    The kernel releases the lock when the process ends, so a crash leaves no stale lock. To lock
    an output directory, lock a file in it.
    """
    target = check_output_path(path)
    lock_path = target.with_name(f".{target.name}.lock")
    with _translate_write_errors(path):
        try:
            lock_file = _open_lock_file(lock_path)
        except (BlockingIOError, FileExistsError):
            raise UserError(f"another tilekick run is writing {path}") from None
    with lock_file:
        try:
            yield
        finally:
            with suppress(OSError):
                lock_path.unlink()


def _open_lock_file(lock_path: Path) -> BufferedWriter:
    if sys.platform == "win32":  # O_TEMPORARY deletes the file when its last handle is closed.
        return open(os.open(lock_path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY | os.O_WRONLY), "wb")
    import fcntl

    while True:
        with ExitStack() as cleanup:
            lock_file = cleanup.enter_context(lock_path.open("ab"))
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The previous holder may have unlinked the file between open() and flock().
            if os.fstat(lock_file.fileno()).st_nlink:
                cleanup.pop_all()
                return lock_file


def _copy_permissions(source: os.stat_result, destination: Path) -> None:
    for owner in (source.st_uid, -1):  # Only root may change the owner; members, the group.
        with suppress(OSError, AttributeError):  # Windows has no chown.
            os.chown(destination, owner, source.st_gid)
    with suppress(PermissionError):  # FAT has no modes.
        destination.chmod(stat.S_IMODE(source.st_mode))


@contextmanager
def _translate_write_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
