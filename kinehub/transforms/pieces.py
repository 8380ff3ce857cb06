"""Clips from given spans of longer ones."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kinehub.core.arrow import schema
from kinehub.core.batch import counting, offsets_of
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import rows_of


def events_of(facts: pa.Table) -> list[list[dict] | None]:
    return facts["events"].to_pylist() if "events" in facts.column_names else [None] * len(facts)


def cut(clips: Clips, spans: Sequence[np.ndarray], step: str, labels: Sequence[str] | None = None) -> pa.Table:
    """Rows for the given spans of each clip. `labels`, one per piece, replace those of the clips."""
    batch, counts = clips.batch(), np.array([len(found) for found in spans])
    rows, (starts, ends) = np.repeat(np.arange(len(clips)), counts), np.concatenate(spans).T
    outside = np.isin(np.arange(len(clips)), rows[(starts < 0) | (ends > batch.lengths[rows]) | (ends <= starts)])
    batch.refuse(outside, "Expected pieces that lie inside their clip, but these have others", "Mend their events")
    frames = np.repeat(batch.offsets[rows] + starts, ends - starts) + counting(ends - starts)
    confidence = None if batch.confidence is None else batch.confidence[frames]
    pieces = batch.replace(
        values=batch.values[frames], offsets=offsets_of(ends - starts), fps=batch.fps[rows], confidence=confidence
    )

    facts, sources = clips.facts().take(rows), clips[rows]
    earlier = 0  # a piece of a piece counts from the start of the recording too
    if {"start", "end", "recording"} <= set(facts.column_names) and pa.types.is_integer(facts["start"].type):
        earlier = facts["start"].fill_null(0).to_numpy()
    columns = {
        "id": [f"{name}_{number:02}" for name, number in zip(sources.ids, counting(counts) + 1, strict=True)],
        "recording": sources.recordings,
        "start_time": np.nan_to_num(sources.column("start_time").astype(float)) + starts / pieces.fps,
        "start": earlier + starts,
        "end": earlier + ends,
    }
    if labels is not None:
        columns["label"] = pa.array(labels, pa.string())
    if "events" in facts.column_names:
        columns["events"] = pa.array(list(map(_inside, events_of(facts), starts, ends)), schema.OPTIONAL["events"])
    return rows_of(pieces, schema.with_columns(facts, columns), step)


def cut_clip(clip: Data, spans: np.ndarray, step: str, labels: Sequence[str] | None = None) -> Clips:
    """The given spans of one clip."""
    return Clips.from_tables([cut(Clips(clip), [spans], step, labels)])


def _inside(events: list[dict] | None, start: int, end: int) -> list[tuple[str, int, int]]:
    """The parts of the events that fall in a piece, counted from its start."""
    overlapping = (event for event in events or () if event["start"] < end and event["end"] > start)
    return [
        (event["label"], max(event["start"], start) - start, min(event["end"], end) - start) for event in overlapping
    ]
