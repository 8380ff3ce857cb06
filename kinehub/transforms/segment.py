"""Cuts recordings into pieces."""

import warnings
from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
import pyarrow as pa

from kinehub.core import schema
from kinehub.core.batch import Batch, counting, offsets_of
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.core.joints import either_side, locate
from kinehub.core.runner import map_parts, rows_of
from kinehub.core.spool import Spool
from kinehub.transforms.base import Transform
from kinehub.transforms.detectors.activity import activity
from kinehub.transforms.detectors.reaches import reaches
from kinehub.transforms.detectors.repetitions import repetitions
from kinehub.transforms.detectors.speed_minima import LIMB_ENDS, speed_minima
from kinehub.transforms.detectors.track import NO_SPANS, Track, body_size
from kinehub.transforms.fill_gaps import FillGaps

METHODS = ("activity", "repetitions", "reaches", "speed-minima", "events")
_DETECTORS = {"activity": activity, "repetitions": repetitions, "reaches": reaches}
_FEWEST_FRAMES = 4
_LEAST_SEEN = 0.5  # of the frames that the best point is seen in: points seen less do not take part


class Segment(Transform, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Cut each clip into pieces. This changes the number of clips, so apply it before a pipeline.

    `method` is `"activity"` (actions between rests), `"repetitions"` (each cycle of a repeated movement), `"reaches"`
    (outward strokes of one point), `"speed-minima"` (cuts at least `spacing` seconds apart, where wrists and ankles
    are slowest) or `"events"` (the clip's own, with their labels). `point` names the point or points to watch in
    place of the whole body; `wrist` means both. Pieces shorter than `min_duration` seconds are left out.

    Gaps are bridged to find the pieces, and stay gaps in them. A clip without pieces is named in a warning.
    """

    def __init__(
        self,
        method: str = "activity",
        point: str | Sequence[str] | None = None,
        min_duration: float = 0.0,
        spacing: float = 1.0,
    ) -> None:
        self.method = method
        self.point = point
        self.min_duration = min_duration
        self.spacing = spacing

    def spans(self, data: Data) -> list[np.ndarray]:
        """For each clip, the start and the excluded end of its pieces in frames: pieces × 2, and maybe no rows."""
        parts = map_parts(lambda part: self._find(part)[0], Clips(data), "Segment")
        return list(chain.from_iterable(parts))

    def transform(self, data: Data) -> Clips:
        """The pieces, each with its clip's columns, and `recording`, `start_time`, and `start` and `end` in frames."""
        clips, spool = Clips(data), Spool()
        barren: list[str] = []
        for table, without in map_parts(self._cut, clips, "Segment"):
            barren.extend(without)
            if table is not None:
                spool.add(table)
        if barren:
            warnings.warn(f"Segment({self.method!r}) found no pieces in: {listed(barren)}.", stacklevel=2)
        return clips[:0] if len(barren) == len(clips) else Clips.from_spool(spool)

    def _cut(self, part: Clips) -> tuple[pa.Table | None, np.ndarray]:
        spans, labels = self._find(part)
        barren = part.ids[[not len(found) for found in spans]]
        return (None if len(barren) == len(part) else cut(part, spans, self.describe(), labels)), barren

    def _find(self, part: Clips) -> tuple[list[np.ndarray], list[str] | None]:
        """Each clip's spans, and the labels of all of them if they bring their own."""
        require_known("method", METHODS, self.method)
        if not (self.min_duration >= 0 and 0 < self.spacing < np.inf):
            raise ValueError(f"Expected a min_duration of 0 or more and a positive spacing, but got {self.describe()}.")
        fewest = self.min_duration * part.fps + 1 - 1e-6
        if self.method != "events":
            spans = map(self._detect, self._tracks(part.batch()))
            return [found[found[:, 1] - found[:, 0] >= least] for found, least in zip(spans, fewest, strict=True)], None
        events = [
            [event for event in found or () if event["end"] - event["start"] >= least]
            for found, least in zip(_events(part.facts()), fewest, strict=True)
        ]
        own = [np.array([(event["start"], event["end"]) for event in found], int).reshape(-1, 2) for found in events]
        return own, [event["label"] for event in chain.from_iterable(events)]

    def _detect(self, track: Track) -> np.ndarray:
        if len(track) < _FEWEST_FRAMES or not track.points.size:
            return NO_SPANS
        if self.method == "speed-minima":
            return speed_minima(track, self.spacing)
        if not track.moves(0, len(track)):
            return NO_SPANS
        spans = _DETECTORS[self.method](track)
        return spans if self.method == "reaches" else spans[[track.moves(*span) for span in spans]].reshape(-1, 2)

    def _tracks(self, batch: Batch) -> list[Track]:
        names = [self.point] if isinstance(self.point, str) else self.point
        if names is None and self.method == "speed-minima" and len(batch.joints) > 1:
            names = LIMB_ENDS
        watched = batch
        if names is not None:
            if not len(names):
                raise ValueError("Expected at least one point to watch, or None for the whole body, but got none.")
            names = [each for name in names for each in either_side(batch.joints, name)]
            points = [locate(batch.positions, batch.joints, name) for name in names]
            watched = batch.replace(values=np.stack(points, axis=2))
        sizes = map(body_size, _well_seen(batch.replace(values=batch.positions[:, :1])))
        return list(map(Track, _well_seen(watched), batch.fps, repeat(batch.unit), repeat(batch.up), sizes))


def as_segment(segment: Segment | str | None, point: str | None) -> Segment | None:
    """A method's name as a `Segment`. Reaches are those of the `point` whose profile is wanted."""
    return Segment(segment, point if segment == "reaches" else None) if isinstance(segment, str) else segment


def _well_seen(batch: Batch) -> list[np.ndarray]:
    """For each clip, frames × the points that are mostly seen × coordinates, with their gaps bridged."""
    shape = len(batch.values), -1, batch.values.shape[-1]
    seen = batch.sum(np.isfinite(batch.values.reshape(shape)).all(axis=2))
    usable = (seen > 0) & (seen >= _LEAST_SEEN * seen.max(axis=1, keepdims=True))
    clips = np.split(FillGaps().apply(batch).values.reshape(shape), batch.offsets[1:-1])
    return [points if keep.all() else points[:, keep] for points, keep in zip(clips, usable, strict=True)]


def _events(facts: pa.Table) -> list[list[dict] | None]:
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
        columns["events"] = pa.array(list(map(_inside, _events(facts), starts, ends)), schema.OPTIONAL["events"])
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
