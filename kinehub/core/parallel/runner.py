"""The one runner that maps a function over the batches of a dataset."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from kinehub.core.arrow import schema
from kinehub.core.arrow.channels import channel_column, channels_in
from kinehub.core.arrow.series import mark_lookalikes, read_series
from kinehub.core.batch import Batch, counting
from kinehub.core.channels import following
from kinehub.core.clips import Clips
from kinehub.core.parallel.workers import run_all
from kinehub.core.progress import progress

T = TypeVar("T")


def map_parts(function: Callable[[Clips], T], clips: Clips, description: str) -> Iterable[T]:
    """The function's result for each part of the clips, in order."""
    return run_all(function, clips.parts(), description)


def map_batches(function: Callable[[Batch], T], clips: Clips, description: str) -> Iterable[T]:
    """The function's result for each batch, in order."""
    return map_parts(lambda part: function(part.batch()), clips, description)


def map_rows(function: Callable[[Batch], np.ndarray], clips: Clips, description: str) -> np.ndarray:
    """One array from a function that gives a row per clip."""
    result, done = np.empty(0), 0
    for rows in map_batches(function, clips, description):
        if len(rows) == len(clips):
            return rows
        if not done:
            result = np.empty((len(clips), *rows.shape[1:]), rows.dtype)
        result[done : done + len(rows)] = rows
        done += len(rows)
    return result


def map_clips(function: Callable[[Batch], Batch], clips: Clips, step: str) -> Clips:
    """New clips from a function that keeps the number and order of clips. `step` joins their history."""
    return Clips.from_tables(map_parts(partial(_rewrite, function, step), clips, step))


def map_clips_with(function: Callable[[Any, Batch], Batch], clips: Clips, entries: Any, step: str) -> Clips:
    """`map_clips` for a function that first takes its batch's slice of `entries`, which hold one for each clip."""

    def rewritten() -> Iterator[pa.Table]:
        done = 0
        for part in progress(clips.parts(), step):
            own = entries[done : done + len(part)]
            yield _rewrite(partial(function, own), step, part)
            done += len(part)

    return Clips.from_tables(rewritten())


def _rewrite(function: Callable[[Batch], Batch], step: str, part: Clips) -> pa.Table:
    before, metadata = part.batch(), part.facts()
    has_events = "events" in metadata.column_names
    channels = part.channel_data()
    if part.series or has_events or channels is not None:
        before = before.replace(source_frames=counting(before.lengths).astype(float))
    after = function(before)
    if after.source_frames is not None and after.source_frames is not before.source_frames:
        at, rows = after.source_frames.round(5), np.arange(len(after))
        columns = {name: read_series(metadata[name], rows, at, after.lengths) for name in part.series}
        if has_events:
            events = map(_moved, metadata["events"].to_pylist(), np.split(at, after.offsets[1:-1]))
            columns["events"] = pa.array(list(events), schema.OPTIONAL["events"])
        metadata = schema.with_columns(metadata, columns)
    if after.is_profile:
        metadata = metadata.select([name for name in metadata.column_names if name != schema.PLATES])
    elif channels is not None:
        if after.source_frames is not before.source_frames or not np.array_equal(after.fps, before.fps):
            channels = channels_in_step(part, after)
        metadata = schema.with_columns(metadata, {schema.CHANNELS: channels})
    return rows_of(after, mark_lookalikes(metadata, part.series, after.lengths), step)


def channels_in_step(sources: Clips, batch: Batch) -> pa.Array | pa.ChunkedArray | None:
    """The channels of the clips from which the batch's `source_frames` were taken, cut and timed like those."""
    column = sources.channel_data()
    if column is None or sources.only_channels or batch.source_frames is None:
        return column
    frames = np.split(batch.source_frames.round(5), batch.offsets[1:-1])
    return channel_column(list(map(following, map(channels_in, column), frames, sources.fps, batch.fps)))


def rows_of(batch: Batch, metadata: pa.Table, step: str) -> pa.Table:
    """The rows for a batch that `step` made from clips with this metadata."""
    count = len(batch)
    columns = schema.frame_columns(batch.values, batch.confidence, batch.offsets) | {
        "joints": schema.repeated(batch.joints, schema.STRINGS, count),
        "fps": pa.array(batch.fps, pa.float64()),
        "unit": schema.repeated(batch.unit, pa.string(), count),
        "up": schema.repeated(batch.up, pa.string(), count),
        "anchor": schema.repeated(batch.anchor, pa.string(), count),
        "history": pa.array([[*steps, step] for steps in metadata["history"].to_pylist()], schema.STRINGS),
    }
    if batch.bones or "bones" in metadata.column_names:
        columns["bones"] = schema.repeated(batch.bones, schema.OPTIONAL["bones"], count)
    return schema.with_columns(metadata, columns)


def _moved(events: list[dict] | None, source_frames: np.ndarray) -> list[tuple[str, int, int]]:
    """One clip's events, at the new frames that lie nearest to their old ones."""
    frames = np.arange(len(source_frames))

    def moved(frame: int) -> int:
        return round(np.interp(frame, source_frames, frames))

    return [(event["label"], moved(event["start"]), moved(event["end"] - 1) + 1) for event in events or ()]
