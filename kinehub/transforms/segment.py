"""Finds the pieces of recordings."""

import warnings
from collections.abc import Callable, Sequence
from itertools import chain, repeat

import numpy as np
import pyarrow as pa

from kinehub.core.arrow.schema import with_columns
from kinehub.core.arrow.spool import Spool
from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.core.parallel.runner import map_parts
from kinehub.transforms.base import Transform
from kinehub.transforms.channel_tracks import channel_tracks
from kinehub.transforms.detectors.activity import activity
from kinehub.transforms.detectors.feet import checked_feet
from kinehub.transforms.detectors.footfalls import find_strides, spans_of, walking_cycles
from kinehub.transforms.detectors.reaches import reaches
from kinehub.transforms.detectors.repetitions import repetitions
from kinehub.transforms.detectors.speed_minima import LIMB_ENDS, speed_minima
from kinehub.transforms.detectors.track import NO_SPANS, Track, body_size
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.pieces import cut, events_of
from kinehub.transforms.to_skeleton import points_named

METHODS = ("activity", "repetitions", "reaches", "speed-minima", "strides", "events")
_DETECTORS: dict[str, Callable[[Track], np.ndarray]] = {
    "activity": activity,
    "repetitions": repetitions,
    "reaches": reaches,
}
_FEWEST_FRAMES = 4
_LEAST_SEEN = 0.5  # of the frames that the best point is seen in: points seen less do not take part


class Segment(Transform, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Cut each clip into pieces. This changes the number of clips, so apply it before a pipeline.

    Gaps are bridged to find the pieces, and stay gaps in them. A clip without pieces is named in a warning.

    Parameters
    ----------
    method
        `"activity"` (actions between rests), `"repetitions"` (each cycle of a repeated movement; in a walk or a run,
        one foot's strides), `"reaches"` (outward strokes of one point), `"speed-minima"` (cuts where wrists and ankles
        are slowest), `"strides"` (from each foot strike to the same foot's next, with the column `side`) or
        `"events"` (the clip's own, with their labels).
    point
        The point or points to watch in place of the whole body. `wrist` means both.
    min_duration
        Pieces shorter than this many seconds are left out.
    spacing
        The least seconds between the cuts of `"speed-minima"`.

    Examples
    --------
    >>> from kinehub import Clip
    >>> height = 1 - np.cos(np.linspace(0, 6 * np.pi, 180))
    >>> clip = Clip.from_array(np.outer(height, [0, 0, 0.2])[:, None], joints=["wrist"], fps=30, id="lift")
    >>> Segment("repetitions").transform(clip).ids.tolist()
    ['lift_01', 'lift_02', 'lift_03']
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
        """Find the pieces without cutting them.

        Parameters
        ----------
        data
            A `Dataset`, `Clips`, a `Clip`, or a list of them.

        Returns
        -------
        list of ndarray
            For each clip, the start and the excluded end of its pieces in frames: pieces × 2, and maybe no rows.
        """
        found = map_parts(lambda part: self._find(part)[0], Clips(data), "Segment")
        return list(chain.from_iterable(found))

    def transform(self, data: Data) -> Clips:
        """Cut the clips.

        Parameters
        ----------
        data
            A `Dataset`, `Clips`, a `Clip`, or a list of them.

        Returns
        -------
        Clips
            The pieces, each with its clip's columns, and `recording`, `start_time` in seconds, and `start` and `end` in
            frames of the recording.
        """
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
        spans, columns = self._find(part)
        barren = part.ids[[not len(found) for found in spans]]
        if len(barren) == len(part):
            return None, barren
        texts = {name: pa.array(values, pa.string()) for name, values in columns.items()}
        return with_columns(cut(part, spans, self.describe()), texts), barren

    def _find(self, part: Clips) -> tuple[list[np.ndarray], dict[str, list[str]]]:
        """Each clip's spans, and any columns that they bring, with a value for each span of all the clips."""
        require_known("method", METHODS, self.method)
        if not (self.min_duration >= 0 and 0 < self.spacing < np.inf):
            raise ValueError(f"Expected a min_duration of 0 or more and a positive spacing, but got {self.describe()}.")
        fewest = self.min_duration * part.fps + 1 - 1e-6
        if self.method == "strides":
            strides = [
                [stride for stride in find_strides(checked_feet(clip)) if stride.end - stride.start + 1 >= least]
                for clip, least in zip(part, fewest, strict=True)
            ]
            return list(map(spans_of, strides)), {"side": [stride.side for stride in chain.from_iterable(strides)]}
        if self.method != "events":
            spans = list(map(self._detect, self._tracks(part.batch())))
            if self.method == "repetitions" and self.point is None:
                walks = map(walking_cycles, part)
                spans = [walk if len(walk) else found for walk, found in zip(walks, spans, strict=True)]
            return [found[found[:, 1] - found[:, 0] >= least] for found, least in zip(spans, fewest, strict=True)], {}
        events = [
            [event for event in found or () if event["end"] - event["start"] >= least]
            for found, least in zip(events_of(part.facts()), fewest, strict=True)
        ]
        own = [np.array([(event["start"], event["end"]) for event in found], int).reshape(-1, 2) for found in events]
        return own, {"label": [event["label"] for event in chain.from_iterable(events)]}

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
        if batch.only_channels:
            return channel_tracks(batch, names)
        if names is None and self.method == "speed-minima" and len(batch.joints) > 1:
            names = LIMB_ENDS
        watched = batch
        if names is not None:
            if not len(names):
                raise ValueError("Expected at least one point to watch, or None for the whole body, but got none.")
            watched = batch.replace(values=points_named(batch, names))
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
