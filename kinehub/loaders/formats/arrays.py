"""Arrays as NumPy and MATLAB save them: `.npy`, `.npz` and `.mat`. Pickled objects are never loaded."""

import re
from dataclasses import replace
from io import BytesIO

import numpy as np

from kinehub.core.errors import listed
from kinehub.loaders.formats import plain
from kinehub.loaders.formats.plain_header import NO_POSITION
from kinehub.loaders.parsing.bare_array import BareArray
from kinehub.loaders.parsing.columns import write_block
from kinehub.loaders.parsing.dialect import Table
from kinehub.loaders.parsing.matlab import matlab_arrays
from kinehub.loaders.parsing.packed import opening, zip_archive
from kinehub.loaders.parsing.recording import NoPositions, Recording

_RATE = re.compile(r"fps|fs|freq|frequency|rate|(mocap_?)?frame_?rate|sampl(e|ing)_?(rate|frequency)", re.IGNORECASE)
_POSITIONS = re.compile(r"pos(?!e)|joint|keypoint|skel|marker|xyz|(?<!un)labeled", re.IGNORECASE)


def parse_npy(content: bytes, name: str) -> Recording | BareArray:
    with opening(name, "a NumPy array"):
        array = _npy(content)
    return _chosen({"": array}, name)


def parse_npz(content: bytes, name: str) -> Recording | BareArray:
    with opening(name, "an archive of NumPy arrays"), zip_archive(content) as archive:
        arrays = {member.removesuffix(".npy"): _npy(archive.read(member)) for member in archive.namelist()}
    return _chosen(arrays, name)


def parse_mat(content: bytes, name: str) -> Recording | BareArray:
    with opening(name, "a MATLAB file"):
        arrays = matlab_arrays(content)
    return _chosen(arrays, name)


def _npy(content: bytes) -> np.ndarray:
    """The array, or an empty one in place of pickled objects."""
    if re.search(rb"'[|<>]O\d?'", content[:200].partition(b"\n")[0]):
        return np.empty(0, object)
    return np.lib.format.read_array(BytesIO(content), allow_pickle=False)


def _chosen(arrays: dict[str, np.ndarray], name: str) -> Recording | BareArray:
    """The one array that may be positions, with the rate and the names that lie beside it."""
    numeric = {key: array for key, array in arrays.items() if array.dtype.kind in "fiu" and array.size}
    found = [key for key, array in numeric.items() if array.ndim > 1 and not NO_POSITION.search(key)]
    found = [key for key in found if numeric[key].ndim > 2] or found
    found = [key for key in found if _POSITIONS.search(key)] or found
    if len(found) != 1:
        shown = {key: arrays[key] for key in found or arrays}
        held = (
            f"{key} {'(objects)' if array.dtype == object else array.shape}".strip() for key, array in shown.items()
        )
        raise NoPositions(
            f"{name}: expected one array of frames × points × 2 or 3 coordinates, but it holds "
            f"{listed(held) or 'nothing'}. Save the positions by themselves, as plain numbers."
        )
    rates = [array for key, array in numeric.items() if array.size == 1 and _RATE.fullmatch(key.rpartition(".")[2])]
    lists = [array.tolist() for array in arrays.values() if array.ndim == 1 and array.dtype.kind in "UO"]
    names = [[text.strip() for text in texts] for texts in lists if all(isinstance(text, str) for text in texts)]
    names = [texts for texts in names if texts]
    fps = float(rates[0].item()) if len(rates) == 1 else None
    headings = [texts for texts in names if numeric[found[0]].shape[1:] == (len(texts),)]
    if len(headings) == 1:  # as MATLAB's importdata keeps a table
        table = plain.parse(_as_table(headings[0], numeric[found[0]], name))
        return replace(table, fps=fps)
    notes = [f"positions taken from {found[0]}"] * (len(arrays) > 1)
    return BareArray(numeric[found[0]], fps, names, notes)


def _as_table(headings: list[str], rows: np.ndarray, name: str) -> Table:
    text = BytesIO()
    text.write("\t".join(" ".join(heading.split()) for heading in headings).encode() + b"\n")
    write_block(text, list(rows.astype(float).T), "\t")
    return Table(text.getvalue(), name, "\t")
