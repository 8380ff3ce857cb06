"""Clips from given spans of longer ones."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kinehub.core.arrow import schema
from kinehub.core.arrow.series import mark_lookalikes, read_series
from kinehub.core.batch import counting, offsets_of
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import channels_in_step, rows_of


def events_of(metadata: pa.Table) -> list[list[dict] | None]:
    return metadata["events"].to_pylist() if "events" in metadata.column_names else [None] * len(metadata)


def cut(clips: Clips, spans: Sequence[np.ndarray], step: str, labels: Sequence[str] | None = None) -> pa.Table:
    """Rows for the given spans of each clip. `labels`, one per piece, replace those of the clips."""
    batch, counts = clips.batch(), np.array([len(found) for found in spans])
    rows, (starts, ends) = np.repeat(np.arange(len(clips)), counts), np.concatenate(spans).T
    outside = np.isin(np.arange(len(clips)), rows[(starts < 0) | (ends > batch.lengths[rows]) | (ends <= starts)])
    batch.refuse(outside, "Expected pieces that lie inside their clip, but these have others", "Mend their events")
    lengths = ends - starts
    at = np.repeat(starts, lengths) + counting(lengths)
    frames = at + np.repeat(batch.offsets[rows], lengths)
    pieces = batch.with_frames(lambda array: array[frames], offsets_of(lengths), batch.fps[rows])

    whole, sources = clips.facts(), clips[rows]
    series = {name: read_series(whole[name], rows, at, lengths) for name in clips.series}
    metadata = schema.with_columns(whole.drop_columns(list(series)).take(rows), series)
    metadata = mark_lookalikes(metadata, clips.series, lengths)
    first, last = _in_recording(metadata, sources.lengths, np.stack([starts, ends - 1]))
    columns = {
        "id": [f"{name}_{number:02}" for name, number in zip(sources.ids, counting(counts) + 1, strict=True)],
        "recording": sources.recordings,
        "start_time": np.nan_to_num(sources.column("start_time").astype(float)) + starts / pieces.fps,
        "start": first,
        "end": last + 1,
    }
    channels = channels_in_step(sources, pieces.replace(source_frames=at))
    if channels is not None:
        columns[schema.CHANNELS] = channels
    if labels is not None:
        columns["label"] = pa.array(labels, pa.string())
    if "events" in metadata.column_names:
        columns["events"] = pa.array(list(map(_inside, events_of(metadata), starts, ends)), schema.OPTIONAL["events"])
    return rows_of(pieces, schema.with_columns(metadata, columns), step)


def cut_clip(clip: Data, spans: np.ndarray, step: str, labels: Sequence[str] | None = None) -> Clips:
    """The given spans of one clip."""
    return Clips.from_tables([cut(Clips(clip), [spans], step, labels)])


def _in_recording(metadata: pa.Table, lengths: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Frames of clips as frames of their recordings, for clips that are pieces already and may have been resampled."""
    if not {"start", "end", "recording"} <= set(metadata.column_names):
        return frames
    if not (pa.types.is_integer(metadata["start"].type) and pa.types.is_integer(metadata["end"].type)):
        return frames
    start, end = metadata["start"].fill_null(0).to_numpy(), metadata["end"].fill_null(0).to_numpy()
    stride = np.where(end > start, (end - start - 1) / np.maximum(lengths - 1, 1), 1)
    return start + np.rint(frames * stride).astype(int)


def _inside(events: list[dict] | None, start: int, end: int) -> list[tuple[str, int, int]]:
    """What falls of each event in a piece, counted from its start."""
    overlapping = (event for event in events or () if event["start"] < end and event["end"] > start)
    return [
        (event["label"], max(event["start"], start) - start, min(event["end"], end) - start) for event in overlapping
    ]


def between_seconds(clip: Clip, start: float, end: float) -> Clip:
    """A stretch of one clip, timed from its first frame."""
    frames = np.round(np.array([[start, end]]) * clip.fps).astype(int).clip(0, len(clip.values))
    return cut_clip(clip, frames, f"from {start:g} to {end:g} s")[0]
