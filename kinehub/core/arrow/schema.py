"""The Arrow schema of a dataset, and how clips become its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinehub.core.arrow.channels import CHANNELS_TYPE, channel_column
from kinehub.core.batch import offsets_of
from kinehub.core.channels import Channel
from kinehub.core.clip import SIGNALS, Clip, as_stored
from kinehub.core.errors import listed

STRINGS = pa.list_(pa.string())
_NUMBERS = pa.list_(pa.float64())
_PLATE = {
    "type": pa.int64(),
    "channels": STRINGS,
    "corners": _NUMBERS,
    "origin": _NUMBERS,
    "calibration": _NUMBERS,
    "length_scale": pa.float64(),
}
CHANNELS, PLATES = "channel_data", "plate_setup"  # "channels" and "plates" may be a user's own columns
REQUIRED = {
    "id": pa.string(),
    "label": pa.string(),
    "subject": pa.string(),
    "joints": STRINGS,
    "fps": pa.float64(),
    "unit": pa.string(),
    "up": pa.string(),
    "anchor": pa.string(),
    "sources": STRINGS,
    "license": pa.string(),
    "history": STRINGS,
}
OPTIONAL = {
    "bones": pa.list_(STRINGS),
    "events": pa.list_(pa.struct({"label": pa.string(), "start": pa.int64(), "end": pa.int64()})),
    "recording": pa.string(),
    "start_time": pa.float64(),
    "not_per_frame": STRINGS,
    CHANNELS: CHANNELS_TYPE,
    PLATES: pa.list_(pa.struct(_PLATE)),
}
_VIDEO = {"view": pa.string(), "sha256": pa.string(), "fps": pa.float64(), "offset": pa.float64()}
STORED_VIDEOS = pa.list_(pa.struct(_VIDEO))
VIDEOS = pa.list_(pa.struct(_VIDEO | {"path": pa.string()}))  # see core.videos.Video
EXTRA = {"videos": VIDEOS}  # known columns that a clip keeps in `extra`
PER_FRAME = ("positions", "confidence", *SIGNALS)
CLIP_FIELDS = frozenset(field.name for field in fields(Clip)) - {"values", "extra", "channels", "plates"}


def nested_array(values: np.ndarray, offsets: np.ndarray) -> pa.Array:
    """One row per clip over the flat `values`, which are not copied."""
    array = pa.array(np.ascontiguousarray(values, np.float32).reshape(-1))
    for size in reversed(values.shape[1:]):
        array = pa.ListArray.from_arrays(np.arange(0, len(array) + 1, size, dtype=np.int32), array)
    return pa.ListArray.from_arrays(offsets.astype(np.int32), array)


def frame_shape_of(column: pa.Array | pa.ChunkedArray) -> tuple[int, ...]:
    """The shape of a frame: as the column's type states it, or else as its first frame has it."""
    if hasattr(column.type, "shape"):
        return tuple(column.type.shape[1:])
    shape = []
    while hasattr(getattr(column.type, "value_type", None), "value_type"):
        column = pc.list_flatten(column[:1] if len(column) and column[0].is_valid and len(column[0]) else column)
        shape.append(len(column[0]) if len(column) and column[0].is_valid else 0)
    return tuple(shape)


def with_array_features(table: pa.Table) -> pa.Table:
    """The table as `datasets` holds it, with the shape of a frame in the type of its column."""
    from datasets import Array3D, Array4D  # slow to import, so rows are plain lists until they leave

    columns = {}
    for name, feature in {"positions": Array4D, "confidence": Array3D}.items():
        if name in table.column_names and pa.types.is_list(table[name].type):
            columns[name] = feature((None, *frame_shape_of(table[name])), "float32")().wrap_array(table[name])
    return with_columns(table, columns)


def frame_columns(values: np.ndarray, confidence: np.ndarray | None, offsets: np.ndarray) -> dict[str, pa.Array]:
    """The columns that hold an entry per frame."""
    arrays = dict(zip(SIGNALS, values.T, strict=True)) if values.ndim == 2 else {"positions": values}
    if confidence is not None:
        arrays["confidence"] = confidence
    return {name: nested_array(array, offsets) for name, array in arrays.items()}


def stored_frame_columns(values: np.ndarray, confidence: np.ndarray | None, offsets: np.ndarray) -> dict[str, pa.Array]:
    """The same with gaps for infinities, for frames that come from outside or are about to be stored."""
    return frame_columns(as_stored(values), None if confidence is None else as_stored(confidence), offsets)


def repeated(value: Any, kind: pa.DataType, rows: int) -> pa.Array:
    return pa.array([value], kind).take(np.zeros(rows, np.int32))


def with_columns(table: pa.Table, columns: dict[str, Any]) -> pa.Table:
    """The table with these columns replaced or added, and without the stale features in its metadata."""
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def table_of(clips: Sequence[Clip], first_id: int = 0) -> pa.Table:
    """Rows for the clips. Differing joints become their union, and absent joints and persons NaN."""
    if not clips:
        raise ValueError("Expected at least one clip, but got none.")
    kinds = {clip.values.shape[3:] for clip in clips}
    if len(kinds) > 1:
        names = sorted(map(kind_name, kinds))
        raise ValueError(f"Expected clips of one kind, but got {listed(names)}. Keep them in separate datasets.")
    joints = tuple(dict.fromkeys(joint for layout in dict.fromkeys(c.joints for c in clips) for joint in layout))
    offsets = offsets_of(np.array([len(clip.values) for clip in clips]))
    confidence = None
    if clips[0].is_profile:
        values = np.concatenate([clip.values for clip in clips])
    else:
        values = _gather(clips, "values", joints, offsets, clips[0].values.shape[3:])
        if any(clip.confidence is not None for clip in clips):
            confidence = _gather(clips, "confidence", joints, offsets, ())

    columns = {name: [getattr(clip, name) for clip in clips] for name in REQUIRED | OPTIONAL if name in CLIP_FIELDS}
    columns[PLATES] = [clip.plates for clip in clips]
    columns["id"] = [name or str(first_id + row) for row, name in enumerate(columns["id"])]
    columns["joints"] = [joints] * len(clips)
    used = {
        name: kind for name, kind in OPTIONAL.items() if any(entry or entry == 0 for entry in columns.get(name, ()))
    }
    channels = [_stored_channels(clip) for clip in clips]
    extras = dict.fromkeys(name for clip in clips for name in clip.extra)
    return pa.table(
        {name: pa.array(columns[name], kind) for name, kind in (REQUIRED | used).items()}
        | stored_frame_columns(values, confidence, offsets)
        | ({CHANNELS: channel_column(channels)} if any(channels) else {})
        | {name: column_of([clip.extra.get(name) for clip in clips], EXTRA.get(name)) for name in extras}
    )


def kind_name(coordinates: tuple[int, ...]) -> str:
    """What to call clips whose values have the shape frames × persons × joints × `coordinates`."""
    return {(): "profiles", (1,): "channels alone"}.get(coordinates) or f"{coordinates[0]}D skeletons"


def _stored_channels(clip: Clip) -> Mapping[str, Channel]:
    """Channels alone are stored once, as the clip's frames, so their entries give only the unit."""
    if not clip.only_channels:
        return clip.channels
    return {name: Channel(np.empty(0), 1.0, channel.unit) for name, channel in clip.channels.items()}


def column_of(entries: Any, kind: pa.DataType | None) -> pa.Array:
    """An entry per clip as a column. Arrow itself takes no entry that is an array of several dimensions."""
    if isinstance(entries, list | tuple) or getattr(entries, "ndim", 1) > 1:
        entries = [entry.tolist() if getattr(entry, "ndim", 0) > 1 else entry for entry in entries]
    return pa.array(entries, kind)


def _gather(
    clips: Sequence[Clip], field: str, joints: tuple[str, ...], offsets: np.ndarray, tail: tuple[int, ...]
) -> np.ndarray:
    persons = max(clip.values.shape[1] for clip in clips)
    result = np.full((offsets[-1], persons, len(joints), *tail), np.nan, np.float32)
    for clip, start in zip(clips, offsets, strict=False):
        if len(set(clip.joints)) != clip.values.shape[2]:
            raise ValueError(
                f"Expected {clip.values.shape[2]} different joint names for clip {clip.id!r}, "
                f"but got {listed(clip.joints, 40)}. Give each joint a name of its own."
            )
        array = getattr(clip, field)
        if array is not None:
            columns = slice(None) if clip.joints == joints else [joints.index(joint) for joint in clip.joints]
            result[start : start + len(array), : array.shape[1], columns] = array
    return result
