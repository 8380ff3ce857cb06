"""The HDF5 files of SLEAP and of DeepLabCut."""

import pickletools
from itertools import count, takewhile
from typing import TYPE_CHECKING

import numpy as np

from kinehub.core.errors import listed
from kinehub.loaders.formats import deeplabcut
from kinehub.loaders.parsing.columns import LARGEST
from kinehub.loaders.parsing.packed import Unreadable, hdf5_arrays, opening
from kinehub.loaders.parsing.recording import NoPositions, Recording, warn
from kinehub.loaders.tidying.tracking import MAX_PERSONS

if TYPE_CHECKING:
    import h5py

Arrays = dict[str, "h5py.Dataset"]


def parse(content: bytes, name: str) -> Recording:
    with opening(name, "the HDF5 file of SLEAP or DeepLabCut"), hdf5_arrays(content) as arrays:
        if {"tracks", "node_names"} <= arrays.keys():
            return _sleap(arrays, name)
        for path, array in arrays.items():
            group, _, own = path.rpartition("/")
            if own == "table" and "values_block_0_kind" in array.attrs:
                return _deeplabcut(*_pandas_table(array), name)
            if own == "block0_items_level0":
                return _deeplabcut(*_pandas_frame(arrays, group), name)
    raise NoPositions(
        f"{name}: expected the analysis file of SLEAP or the results of DeepLabCut, but it holds "
        f"{listed(arrays) or 'nothing'}. Save the positions as a table or as an array of their own."
    )


def _numbers(array: "np.ndarray | h5py.Dataset") -> np.ndarray:
    with np.errstate(all="ignore"):
        values = np.asarray(array, float)
        return np.where(abs(values) > LARGEST, np.nan, values).astype(np.float32)


def _sleap(arrays: Arrays, name: str) -> Recording:
    """Tracks become persons. The file holds tracks × 2 × nodes × frames, for MATLAB, or those axes reversed."""
    joints = [node.decode() for node in arrays["node_names"][()]]
    tracks = _numbers(arrays["tracks"])
    scores = _numbers(arrays["point_scores"]) if "point_scores" in arrays else None
    if tracks.shape[1:3] != (2, len(joints)):
        tracks, scores = tracks.T, None if scores is None else scores.T
    if tracks.shape[1:3] != (2, len(joints)) or tracks.ndim != 4 or not tracks.size:
        raise Unreadable(f"its tracks, of shape {arrays['tracks'].shape}, do not fit its {len(joints)} nodes")
    kept = np.arange(len(tracks))
    if len(tracks) > MAX_PERSONS:
        warn(f"{name}: kept the {MAX_PERSONS} longest of {len(tracks)} tracks.")
        kept = np.argsort(np.isnan(tracks).sum(axis=(1, 2, 3)), kind="stable")[:MAX_PERSONS]
    recording = Recording(tracks[kept].transpose(3, 0, 2, 1), joints, unit="px", up="-y")
    if scores is not None and scores.shape == tracks[:, 0].shape:
        recording.confidence = scores[kept].transpose(2, 0, 1)
    if "edge_inds" in arrays:
        recording.bones = [(joints[parent], joints[child]) for parent, child in arrays["edge_inds"][()]]
    return recording


def _deeplabcut(headings: list[tuple[str, ...]], values: np.ndarray, frames: np.ndarray, name: str) -> Recording:
    """Headings are the scorer, perhaps an individual, the body part and the coordinate."""
    if frames.dtype.kind != "i" or not len(frames) or (np.diff(frames) <= 0).any():
        raise Unreadable("its rows are not the numbered frames of a video; it may hold labelled images")
    if {len(heading) for heading in headings} not in ({3}, {4}) or values.shape != (len(frames), len(headings)):
        raise Unreadable("its columns are not headed by a scorer, a body part and a coordinate")
    columns = deeplabcut.Columns([("", *heading[1:])[-3:] for heading in headings], "its header")
    return columns.recording(values[:, columns.places], frames, name)


def _pandas_table(table: "h5py.Dataset") -> tuple[list[tuple[str, ...]], np.ndarray, np.ndarray]:
    """The headings, values and index of a frame that pandas saved in its format `table`."""
    rows = table[()]
    blocks = [block for block in rows.dtype.names if block.startswith("values_block_")]
    headings = [heading for block in blocks for heading in _tuples_in(bytes(table.attrs[f"{block}_kind"]))]
    return headings, np.hstack([_numbers(rows[block]) for block in blocks]), rows["index"]


def _pandas_frame(arrays: Arrays, group: str) -> tuple[list[tuple[str, ...]], np.ndarray, np.ndarray]:
    """The same of its format `fixed`."""
    if f"{group}/block1_values" in arrays:
        raise Unreadable("its columns hold several types of number")
    levels = []
    for level in takewhile(lambda level: f"{group}/block0_items_level{level}" in arrays, count()):
        texts, codes = (arrays[f"{group}/block0_items_{kind}{level}"][()] for kind in ("level", "label"))
        levels.append([text.decode() for text in texts[codes]])
    index = np.asarray(arrays.get(f"{group}/axis1", []))
    return list(zip(*levels, strict=True)), _numbers(arrays[f"{group}/block0_values"]), index


def _tuples_in(pickled: bytes) -> list[tuple[str, ...]]:
    """The tuples of text in a pickle, picked out of a listing of its instructions, none of which is carried out."""
    tuples, texts, remembered = [], list[str](), {}
    for instruction, argument, _ in pickletools.genops(pickled):
        if instruction.name in ("UNICODE", "STRING"):
            texts.append(str(argument))
        elif instruction.name == "PUT" and texts:
            remembered[argument] = texts[-1]
        elif instruction.name == "GET":
            texts.append(remembered[argument])
        elif instruction.name == "TUPLE":
            tuples.append(tuple(texts))
            texts = []
        elif instruction.name not in ("MARK", "LIST", "PUT", "APPEND", "STOP"):
            raise Unreadable("its headings are more than plain text")
    return tuples
