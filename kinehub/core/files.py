"""Files that appear whole or not at all, and their digests."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

PathLike = str | os.PathLike[str]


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
def staged(target: Path) -> Iterator[Path]:
    """A path to write a file or folder at, which becomes `target` whole, or is removed if the writing fails."""
    holder = target.with_name(f".partial-{uuid4().hex}")
    holder.mkdir(parents=True)
    try:
        yield holder / target.name
        for path in holder.rglob("*"):
            flush(path)
        (holder / target.name).replace(target)
        flush(target.parent)
    finally:
        shutil.rmtree(holder, ignore_errors=True)


@contextmanager
def sole_writer(folder: Path, lock: Path) -> Iterator[None]:
    """One writer in the folder at a time, who clears away what killed writers had staged."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        for abandoned in folder.glob(".partial-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        yield
