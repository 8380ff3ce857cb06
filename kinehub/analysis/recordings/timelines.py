"""What a classifier sees in a recording, and when."""

import warnings

import numpy as np
import polars as pl

from kinehub.analysis.recordings.labelling import STILL, UNSEEN, shows_a_posture, verdicts
from kinehub.analysis.recordings.spans import best_spans
from kinehub.core.body.joints import either_side
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.progress import progress
from kinehub.transforms.detectors.track import Track, between, body_size
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.pieces import cut_clip
from kinehub.transforms.profile import Profile
from kinehub.transforms.segment import Segment, as_segment
from kinehub.transforms.to_skeleton import with_joints
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.model import UNFAMILIAR
from kinehub.zoo.encoders.cutting import FEWEST_BONES, bones_shown, require_limbs, standard_points

_LONG = 2  # training clips: a longer recording gets a timeline
_STEPS_PER_WINDOW = 6
_SEARCH_STEPS, _SEARCH_WIDTHS = 10, (3, 5, 7, 10, 14)  # the steps in a training clip, and in each window
_COST_OF_A_ROW = 0.08  # in sure training clips: one whole movement beats its two halves
_LEAST_SEEN = 0.5  # of the frames of a piece
_CUT_VALUES = 1 << 22  # in the pieces that are held at one time


def timeline(
    model: Classifier, data: Data, segment: Segment | str | None = None, point: str | None = None, rests: bool = True
) -> pl.DataFrame:
    """What the first person does when.

    A recording up to twice as long as the model's training clips is one row. A longer one is seen through sliding
    windows, and each run of one label is a row: `transfer` takes the best windows of several lengths, and the windows
    of any other model vote.

    Parameters
    ----------
    model
        A trained classifier.
    data
        The recordings.
    segment
        A way to cut them; each piece that it finds is then a row.
    point
        The point to follow, for a model of profiles.
    rests
        Call a row `still` where nothing moves, unless it shows a held posture that the model has learned.

    Returns
    -------
    DataFrame
        `id`, `start` and `end` in seconds from the first frame, and the columns of `label`. Rows are `not seen` where
        the person is missing.
    """
    if model.layout_.is_profile and not point:
        raise ValueError("The model was trained on the profile of one point. Name it, as in --profile wrist.")
    if point and not model.layout_.is_profile:
        raise ValueError(f"The model was trained on skeletons, so it cannot follow {point} alone. Leave the point out.")
    clips, segment = Clips(data), as_segment(segment, point)
    if not clips.is_profile and clips.frame_shape[0] > (most := 1 if point else model.layout_.frame_shape[0]):
        warnings.warn(
            f"Labelled the first {most} of {clips.frame_shape[0]} people in {listed(clips.ids)}.", stacklevel=2
        )
    tables = [_Recording(model, clips[row : row + 1], point, rests).timeline(segment) for row in range(len(clips))]
    return pl.concat(tables)


class _Recording:
    def __init__(self, model: Classifier, clip: Clips, point: str | None, rests: bool) -> None:
        self.model, self.clip, self.point, self.rests = model, clip, point, rests
        self.frames, self.fps, batch = int(clip.lengths[0]), float(clip.fps[0]), clip.batch()
        batch = batch.replace(values=batch.positions[:, :1], confidence=None)
        if point:
            batch = with_joints(batch, tuple(either_side(batch.joints, point)))
        elif model.any_skeleton:
            batch = standard_points(batch)
            require_limbs(batch)
        else:  # this says what the whole recording lacks
            batch = model.layout_.conform(batch, model.any_unit, any_rate=True)
        seen = np.isfinite(batch.positions[:, 0]).all(axis=2)
        required = () if point else model.layout_.required
        self.present, self.required = seen.any(axis=1), seen[:, [batch.joints.index(joint) for joint in required]]
        if model.any_skeleton:
            self.present = bones_shown(seen) >= FEWEST_BONES
        points = FillGaps().apply(batch).values[:, 0, seen.any(axis=0)]
        self.track = Track(points, self.fps, batch.unit, batch.up, body_size(points))

    def timeline(self, segment: Segment | None) -> pl.DataFrame:
        if segment is not None:
            spans = segment.spans(self.clip)[0]
            if not len(spans):
                raise ValueError(f"{segment!r} found no pieces in {self.clip.ids[0]}. Try another method, or none.")
            return self._rows(spans, *self._judge(spans))
        usual = self.model.usual_seconds * self.fps
        first, end = self.present.argmax(), self.frames - self.present[::-1].argmax()
        if end - first <= _LONG * usual:
            spans = np.array([[first, end]])
            return self._rows(spans, *self._judge(spans))
        rows = self._searched(usual) if self.model.any_skeleton else self._voted(usual)
        return (
            rows.group_by(run=pl.col("predicted").rle_id(), maintain_order=True)
            .agg(pl.first("id", "start"), pl.last("end"), pl.first("predicted"), pl.mean("confidence", "novelty"))
            .drop("run")
        )

    def _edges(self, step: float) -> np.ndarray:
        frames = max(1, round(step))
        return np.append(np.arange(0, self.frames - frames // 2, frames), self.frames)

    def _searched(self, usual: float) -> pl.DataFrame:
        """The surest windows that do not overlap, and the steps between them."""
        edges = self._edges(usual / _SEARCH_STEPS)
        windows = np.vstack([np.column_stack([edges[:-width], edges[width:]]) for width in _SEARCH_WIDTHS])
        probabilities, novelty, states = self._judge(windows)
        sureness = np.where(novelty <= 1, probabilities.max(axis=1) * (1 - novelty / 2), 0)
        best = best_spans(windows, sureness * np.diff(windows)[:, 0] / usual - _COST_OF_A_ROW)
        found = self._rows(windows[best], probabilities[best], novelty[best], states[best])

        gaps = np.concatenate([[0], windows[best].ravel(), [self.frames]]).reshape(-1, 2)
        steps = between(edges)
        steps = steps[steps[:, 0] < gaps[np.searchsorted(gaps[:, 0], steps[:, 0], side="right") - 1, 1]]
        states = np.array([self._state(start, end) or UNFAMILIAR for start, end in steps], str)
        unjudged = np.full((len(steps), len(self.model.classes_)), np.nan)
        return pl.concat([found, self._rows(steps, unjudged, unjudged[:, 0], states)]).sort("start")

    def _voted(self, usual: float) -> pl.DataFrame:
        edges = self._edges(usual / _STEPS_PER_WINDOW)
        width = min(_STEPS_PER_WINDOW, len(edges) - 1)
        probabilities, novelty, states = self._judge(np.column_stack([edges[:-width], edges[width:]]))

        def covering(per_window: np.ndarray) -> np.ndarray:
            """For each step, the sum over the windows that cover it."""
            return np.apply_along_axis(np.convolve, 0, per_window.astype(float), np.ones(width))

        votes, steps = covering(states == ""), between(edges)
        with np.errstate(invalid="ignore"):
            probabilities = covering(np.nan_to_num(probabilities)) / votes[:, None]
            novelty = covering(np.nan_to_num(novelty)) / votes
        is_still, is_present = covering(states == STILL) > 0, np.maximum.reduceat(self.present, edges[:-1])
        states = np.select([~is_present, is_still, votes == 0], [UNSEEN, STILL, UNSEEN], "")
        return self._rows(steps, probabilities, novelty, states)

    def _judge(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The probabilities and novelty of each span. They are NaN where its state is `not seen` or `still`."""
        states = np.array([self._state(start, end) for start, end in spans])
        probabilities, novelty = np.full((len(spans), len(self.model.classes_)), np.nan), np.full(len(spans), np.nan)
        rows = np.flatnonzero((states == "") | ((states == STILL) & bool(self.model.postures_)))
        size = np.diff(spans[rows]).sum() * np.prod(self.clip.frame_shape)
        runs = np.array_split(rows, min(len(rows), size // _CUT_VALUES + 1)) if size else []
        for some in progress(runs, "Labelling"):
            pieces = cut_clip(self.clip, spans[some], "timeline")
            if self.point:
                pieces = Profile(self.point).transform(FillGaps().transform(pieces))
            probabilities[some], novelty[some] = self.model.assess(pieces)
        states = np.where((states == STILL) & shows_a_posture(self.model, probabilities, novelty), "", states)
        probabilities[states != ""], novelty[states != ""] = np.nan, np.nan
        return probabilities, novelty, states

    def _state(self, start: int, end: int) -> str:
        if self.present[start:end].mean() < _LEAST_SEEN or not self.required[start:end].any(axis=0).all():
            return UNSEEN
        return STILL if self.rests and end - start > 2 and not self.track.moves(start, end) else ""

    def _rows(
        self, spans: np.ndarray, probabilities: np.ndarray, novelty: np.ndarray, states: np.ndarray
    ) -> pl.DataFrame:
        times = {"id": self.clip.ids[0], "start": spans[:, 0] / self.fps, "end": spans[:, 1] / self.fps}
        return pl.DataFrame(times).hstack(verdicts(self.model, probabilities, novelty, states))
