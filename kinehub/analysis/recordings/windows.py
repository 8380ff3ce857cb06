"""A recording as a classifier sees it, and its verdict on any spans of that."""

from dataclasses import dataclass

import numpy as np

from kinehub.analysis.recordings.labelling import STILL, UNSEEN, shows_a_posture
from kinehub.core.batch import Batch
from kinehub.core.body.joints import either_side
from kinehub.core.progress import progress
from kinehub.transforms.detectors.repetitions import repetitions
from kinehub.transforms.detectors.track import Track, body_size
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.profile import Profile
from kinehub.transforms.to_skeleton import with_joints
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.encoders.cutting import FEWEST_BONES, bones_shown, shows_limbs, standard_points

LEAST_SEEN = 0.5  # of the frames of a span
_VALUES_AT_ONCE = 1 << 22
_FEWEST_FRAMES = 4  # in which to count


@dataclass(frozen=True)
class Judged:
    """Spans of frames with a model's answers. Those are NaN where the state is `still` or `not seen`, and not empty."""

    spans: np.ndarray
    probabilities: np.ndarray
    novelty: np.ndarray
    states: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Judged":
        return Judged(*(column[rows] for column in vars(self).values()))

    def __add__(self, later: "Judged") -> "Judged":
        return Judged(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))


def as_seen_by(model: Classifier, batch: Batch, point: str | None = None) -> Batch:
    """The points that the model reads. What the whole recording lacks is refused."""
    if point:
        return with_joints(batch, tuple(either_side(batch.joints, point)))
    if model.any_skeleton:
        return standard_points(batch)
    return model.layout_.conform(batch, model.any_unit, any_rate=True)


def shares_seen(is_seen: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each span, the share of its frames in which each flag is set."""
    totals = np.insert(is_seen.cumsum(axis=0, dtype=np.int32), 0, 0, axis=0)
    return ((totals[spans[:, 1]] - totals[spans[:, 0]]).T / np.diff(spans)[:, 0]).T


class Watched:
    """One recording from `as_seen_by`. Frames are counted so that the batch's first is `origin`."""

    def __init__(
        self, model: Classifier, batch: Batch, point: str | None = None, rests: bool = True, origin: int = 0
    ) -> None:
        self.model, self.batch, self.point, self.rests, self.origin = model, batch, point, rests, origin
        self.fps = float(batch.fps[0])
        first_person = batch.replace(values=batch.values[:, :1], confidence=None)
        self._is_seen = np.isfinite(first_person.values[:, 0]).all(axis=2)
        self.present = bones_shown(self._is_seen) >= FEWEST_BONES if model.any_skeleton else self._is_seen.any(axis=1)
        points = FillGaps().apply(first_person).values[:, 0, self._is_seen.any(axis=0)]
        self._track = Track(points, self.fps, batch.unit, batch.up, body_size(points))

    def judge(self, spans: np.ndarray) -> Judged:
        states = self.states(spans)
        probabilities = np.full((len(spans), len(self.model.classes_)), np.nan)
        novelty = np.full(len(spans), np.nan)
        rows = np.flatnonzero((states == "") | ((states == STILL) & bool(self.model.postures_)))
        size = np.diff(spans[rows]).sum() * self.batch.values[0].size
        parts = np.array_split(rows, min(len(rows), size // _VALUES_AT_ONCE + 1)) if size else []
        for some in progress(parts, "Labelling") if len(parts) > 1 else parts:
            pieces = self.batch.between(spans[some] - self.origin)
            if self.point:
                pieces = Profile(self.point).apply(FillGaps().apply(pieces))
            probabilities[some], novelty[some] = self.model.assess_batch(pieces)
        states = np.where((states == STILL) & shows_a_posture(self.model, probabilities, novelty), "", states)
        probabilities[states != ""], novelty[states != ""] = np.nan, np.nan
        return Judged(spans, probabilities, novelty, states)

    def states(self, spans: np.ndarray) -> np.ndarray:
        """For each span `not seen`, `still`, or nothing."""
        spans = spans - self.origin
        shares = shares_seen(self._is_seen, spans)
        is_seen = shares_seen(self.present, spans) >= LEAST_SEEN
        if self.model.any_skeleton:
            is_seen &= shows_limbs(shares)
        elif not self.point:
            required = [self.batch.joints.index(joint) for joint in self.model.layout_.required]
            is_seen &= (shares[:, required] > 0).all(axis=1)
        states = np.where(is_seen, "", UNSEEN)
        for row in np.flatnonzero(is_seen & (np.diff(spans)[:, 0] > 2) & self.rests):
            if not self._track.moves(*spans[row]):
                states[row] = STILL
        return states

    def shows_anyone(self, spans: np.ndarray) -> np.ndarray:
        return shares_seen(self.present, spans - self.origin) > 0

    def repetitions(self, start: int, end: int, is_part: bool = False) -> np.ndarray:
        """The spans of the repetitions between two frames."""
        start, whole = max(start, self.origin), self._track
        track = Track(whole.points[start - self.origin : end - self.origin], self.fps, whole.unit, whole.up, whole.size)
        if len(track) < _FEWEST_FRAMES or not track.points.size:
            return np.empty((0, 2), int)
        return start + repetitions(track, is_part)
