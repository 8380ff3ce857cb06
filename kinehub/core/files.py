"""Files that appear whole or not at all, and their digests."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from filelock import FileLock

PathLike = str | os.PathLike[str]

_PARTIAL = re.compile(r"\.partial-[0-9a-f]{32}")
_IN_USE = ".in-use"  # locked by the living owner of a partial folder
_NO_LOCK = (OSError, NotImplementedError)  # it is held, or the file system has no locks
_SECONDS_TO_LOCK = 600


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def flush(path: Path) -> None:
    """Make a file, or a folder's entries, survive a power cut."""
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder in `parent`. If its process is killed, the next one made there clears it away."""
    clear_abandoned(parent)
    holder = parent / f".partial-{uuid4().hex}"
    lock = FileLock(holder / _IN_USE, thread_local=False)
    try:
        holder.mkdir(parents=True)
        with suppress(*_NO_LOCK):
            lock.acquire()
        (holder / "files").mkdir()
        yield holder / "files"
    finally:
        lock.release()
        shutil.rmtree(holder, ignore_errors=True)


def clear_abandoned(parent: Path) -> None:
    """Delete the partial folders whose processes have died."""
    for holder in parent.glob(".partial-*"):
        with suppress(*_NO_LOCK):
            if _PARTIAL.fullmatch(holder.name) and not _is_starting(holder):
                with FileLock(holder / _IN_USE, timeout=0):
                    pass
                shutil.rmtree(holder)


def _is_starting(holder: Path) -> bool:
    """Whether its owner may be about to lock it, which it does before it writes anything."""
    is_empty = all(path.name == _IN_USE for path in holder.iterdir())
    return is_empty and time.time() - holder.stat().st_mtime < _SECONDS_TO_LOCK


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to write a file or folder at, which becomes `target` whole, or is removed if the writing fails."""
    with scratch_folder(target.parent) as scratch:
        yield scratch / target.name
        for path in scratch.rglob("*"):
            flush(path)
        (scratch / target.name).replace(target)
        flush(target.parent)


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """A file in the cache, which `write` makes if it is missing or has been touched since it was made."""
    if not is_cached(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(".lock")):
            if not is_cached(path):  # by the process that held the lock
                with staged(path) as partial:
                    write(partial)
                    os.utime(partial, (time.time(), time.time() - 10))  # so that a write in this clock tick shows
                _seal(path).write_text(_status(path))
    return path


def is_cached(path: Path) -> bool:
    """Whether the file is as `cached` left it. Reading all of it to tell would undo the gain of mapping it."""
    try:
        return _seal(path).read_bytes() == _status(path).encode()
    except OSError:
        return False


def uncache(path: Path) -> None:
    path.unlink(missing_ok=True)
    _seal(path).unlink(missing_ok=True)


def _seal(path: Path) -> Path:
    return path.with_suffix(".seal")


def _status(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def file_bytes(write: Callable[[Path], object], name: str) -> bytes:
    """What `write` puts into a file of that name, which is not kept."""
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        return Path(folder, name).read_bytes()
