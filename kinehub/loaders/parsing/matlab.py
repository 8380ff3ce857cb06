"""The arrays of a MAT-file. SciPy reads them, after checks without which damage could crash it."""

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np

from kinehub.loaders.parsing.packed import check_unpacked, hdf5_arrays

_HEADER_BYTES = 128
_MATRIX, _DEFLATED = 14, 15  # types of element
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CHAR, _SPARSE, _LAST_NUMERIC = 4, 5, 15  # classes of matrix; the others hold further matrices
_COMPLEX = 0x800
_PIECE_BYTES = 1 << 12


def matlab_arrays(content: bytes) -> dict[str, np.ndarray]:
    """By their names, with dots between those of nested structures."""
    if content.startswith(b"MATLAB 7.3"):
        with hdf5_arrays(content) as stored:
            return {path.replace("/", "."): np.transpose(array) for path, array in stored.items()}
    from scipy.io import loadmat  # slow to import

    if 0 not in content[:4]:  # a zero marks version 4, which has neither elements nor packing
        _check_elements(content)
    return dict(_flattened(loadmat(BytesIO(content), simplify_cells=True), ""))


def _check_elements(content: bytes) -> None:
    """A deflated element has a checksum, but does not state its size, which is counted a piece at a time."""
    order, total = "<" if content[126:_HEADER_BYTES] == b"IM" else ">", 0
    for kind, body in _elements(memoryview(content)[_HEADER_BYTES:], order):
        if kind == _DEFLATED:
            inflater = zlib.decompressobj()
            for start in range(0, len(body), _PIECE_BYTES):
                total += len(inflater.decompress(body[start : start + _PIECE_BYTES]))
                check_unpacked(total, content)
        else:
            _check_matrix(body, order)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and the bytes of each element. A small one has its size in the upper half of its type."""
    while data:
        kind, size = struct.unpack_from(f"{order}II", data)
        if kind >> 16:
            yield kind & 0xFFFF, data[4 : 4 + (kind >> 16)]
            data = data[8:]
        elif size > len(data) - 8:
            raise ValueError("an element is cut off")
        else:
            yield kind, data[8 : 8 + size]
            data = data[8 + size + (0 if kind == _DEFLATED else -size % 8) :]


def _check_matrix(body: memoryview, order: str) -> None:
    """Its flags, sizes and name are followed by its real and imaginary values, or by further matrices."""
    parts = list(_elements(body, order))
    if not parts:
        return
    flags, _ = struct.unpack(f"{order}II", parts[0][1])
    holds_values = _CHAR <= flags & 0xFF <= _LAST_NUMERIC
    if holds_values and len(parts) != 4 + bool(flags & _COMPLEX) + 2 * (flags & 0xFF == _SPARSE):
        raise ValueError("a matrix lacks its values")
    for kind, part in parts:
        if kind == _MATRIX and not holds_values:
            _check_matrix(part, order)
        elif kind not in _DATA_TYPES:
            raise ValueError("an element is of no known type")


def _flattened(value: Any, path: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, dict):
        for key, member in value.items():
            if not key.startswith("__"):
                yield from _flattened(member, f"{path}.{key}".lstrip("."))
    elif isinstance(value, np.ndarray | int | float):
        yield path, np.asarray(value)
    else:
        yield path, np.empty(0, object)
