"""Limits on files that grow when they are unpacked, and errors of the libraries that open them."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING
from zipfile import ZipFile

from kinehub.loaders.sources import MAX_FILE_BYTES

if TYPE_CHECKING:
    import h5py

_FREE_BYTES = 1 << 28
_MAX_GROWTH = 100  # beyond _FREE_BYTES


class Unreadable(ValueError):
    """The reason for refusing a file, to which `opening` adds its name."""


def check_unpacked(size: int, content: bytes) -> None:
    if size > min(max(_FREE_BYTES, _MAX_GROWTH * len(content)), MAX_FILE_BYTES):
        raise Unreadable(
            f"its {len(content):,} bytes would unpack to {size:,} or more, past the limit of {_MAX_GROWTH} times as "
            "many or 2 GiB in all"
        )


@contextmanager
def opening(name: str, kind: str) -> Iterator[None]:
    """Gives one clear error for the many kinds that libraries raise on a damaged file."""
    try:
        yield
    except ImportError:
        raise
    except Exception as error:
        reason = error if isinstance(error, Unreadable) else "it is cut off, damaged or of another format"
        raise ValueError(f"{name} cannot be read as {kind}: {reason}. Copy or export it again.") from error


def zip_archive(content: bytes) -> ZipFile:
    archive = ZipFile(BytesIO(content))
    check_unpacked(sum(member.file_size for member in archive.infolist()), content)
    return archive


@contextmanager
def hdf5_arrays(content: bytes) -> Iterator[dict[str, "h5py.Dataset"]]:
    """The unread arrays of an HDF5 file by their paths, without those that lie in other files."""
    import h5py  # slow to import

    arrays = {}

    def collect(path: str, member: object) -> None:
        if isinstance(member, h5py.Dataset) and not (member.external or member.is_virtual or member.shape is None):
            arrays[path] = member

    with h5py.File(BytesIO(content)) as file:
        file.visititems(collect)
        check_unpacked(sum(array.nbytes for array in arrays.values()), content)
        yield arrays
