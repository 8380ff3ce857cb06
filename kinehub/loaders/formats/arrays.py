"""Arrays as NumPy and MATLAB save them: `.npy`, `.npz` and `.mat`. Pickled objects are never loaded."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np

from kinehub.core.errors import listed
from kinehub.loaders.formats.plain_header import NO_POSITION
from kinehub.loaders.parsing.bare_array import BareArray
from kinehub.loaders.parsing.packed import check_unpacked, hdf5_arrays, opening, zip_archive
from kinehub.loaders.parsing.recording import NoPositions

_RATE = re.compile(r"fps|fs|freq|frequency|rate|(mocap_?)?frame_?rate|sampl(e|ing)_?(rate|frequency)", re.IGNORECASE)
_POSITIONS = re.compile(r"pos(?!e)|joint|keypoint|skel|marker|xyz|(?<!un)labeled", re.IGNORECASE)
_COMPRESSED = 15  # the type of a deflated element in a MAT-file


def parse_npy(content: bytes, name: str) -> BareArray:
    with opening(name, "a NumPy array"):
        array = _npy(content)
    return _chosen({"": array}, name)


def parse_npz(content: bytes, name: str) -> BareArray:
    with opening(name, "an archive of NumPy arrays"), zip_archive(content) as archive:
        arrays = {member.removesuffix(".npy"): _npy(archive.read(member)) for member in archive.namelist()}
    return _chosen(arrays, name)


def parse_mat(content: bytes, name: str) -> BareArray:
    from scipy.io import loadmat  # slow to import

    with opening(name, "a MATLAB file"):
        if content.startswith(b"MATLAB 7.3"):
            with hdf5_arrays(content) as stored:
                arrays = {path.replace("/", "."): np.transpose(array) for path, array in stored.items()}
        else:
            _check_deflated(content)
            arrays = dict(_flattened(loadmat(BytesIO(content), simplify_cells=True), ""))
    return _chosen(arrays, name)


def _npy(content: bytes) -> np.ndarray:
    """The array, or an empty one in place of pickled objects."""
    if re.search(rb"'[|<>]O\d?'", content[:200].partition(b"\n")[0]):
        return np.empty(0, object)
    return np.lib.format.read_array(BytesIO(content), allow_pickle=False)


def _check_deflated(content: bytes) -> None:
    """A MAT-file does not state its unpacked size, so it is counted, a piece at a time."""
    tags = np.dtype(">u4" if content[126:128] == b"MI" else "<u4")
    at, total = 128, 0
    while content.startswith(b"MATLAB") and at + 8 <= len(content):
        kind, size = np.frombuffer(content, tags, 2, at).tolist()
        at, inflater = at + 8, zlib.decompressobj()
        if kind == _COMPRESSED:
            for start in range(at, min(at + size, len(content)), 1 << 12):
                total += len(inflater.decompress(content[start : min(start + (1 << 12), at + size)]))
                check_unpacked(total, content)
        at += size


def _flattened(value: Any, path: str) -> Iterator[tuple[str, np.ndarray]]:
    """The arrays in nested structures, by their dotted names."""
    if isinstance(value, dict):
        for key, member in value.items():
            if not key.startswith("__"):
                yield from _flattened(member, f"{path}.{key}".lstrip("."))
    elif isinstance(value, np.ndarray | int | float):
        yield path, np.asarray(value)
    else:
        yield path, np.empty(0, object)


def _chosen(arrays: dict[str, np.ndarray], name: str) -> BareArray:
    """The one array that may be positions, with the rate and the names that lie beside it."""
    numeric = {key: array for key, array in arrays.items() if array.dtype.kind in "fiu" and array.size}
    found = [key for key, array in numeric.items() if array.ndim > 1 and not NO_POSITION.search(key)]
    found = [key for key in found if numeric[key].ndim > 2] or found
    found = [key for key in found if _POSITIONS.search(key)] or found
    if len(found) != 1:
        held = (
            f"{key} {'(objects)' if array.dtype == object else array.shape}".strip() for key, array in arrays.items()
        )
        raise NoPositions(
            f"{name}: expected one array of frames × points × 2 or 3 coordinates, but it holds "
            f"{listed(held) or 'nothing'}. Save the positions by themselves, as plain numbers."
        )
    rates = [array for key, array in numeric.items() if array.size == 1 and _RATE.fullmatch(key.rpartition(".")[2])]
    lists = [array.tolist() for array in arrays.values() if array.ndim == 1 and array.dtype.kind in "UO"]
    names = [[text.strip() for text in texts] for texts in lists if all(isinstance(text, str) for text in texts)]
    notes = [f"positions taken from {found[0]}"] * (len(arrays) > 1)
    return BareArray(numeric[found[0]], float(rates[0].item()) if len(rates) == 1 else None, names, notes)
