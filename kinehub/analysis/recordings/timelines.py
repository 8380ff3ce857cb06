"""What a classifier sees in a recording, and when."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kinehub.analysis.recordings.labelling import verdicts
from kinehub.core.body.joints import either_side, identify
from kinehub.core.body.landmarks import Landmarks
from kinehub.core.body.vocabulary import sided
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.progress import progress
from kinehub.transforms.detectors.track import Track, between, body_size
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.pieces import cut_clip
from kinehub.transforms.profile import Profile
from kinehub.transforms.segment import Segment, as_segment
from kinehub.transforms.to_skeleton import with_joints

STILL, UNSEEN = "still", "not seen"
_LONG = 2  # training clips: a longer recording gets a timeline
_STEPS_PER_WINDOW = 6
_LEAST_SEEN = 0.5  # of the frames of a piece
_CUT_VALUES = 1 << 22  # in the pieces that are held at one time


def timeline(
    model: Any, data: Data, segment: Segment | str | None = None, point: str | None = None, rests: bool = True
) -> pl.DataFrame:
    """What the first person does when: rows of `id`, `start` and `end` in seconds from the first frame, and a label.

    With `segment`, each piece that it finds is a row. Without, a recording up to twice as long as the model's training
    clips is one row. A longer one is seen through sliding windows of their length, which vote, and each run of one
    label is a row. Rows are `not seen` where the person is missing, and with `rests`, `still` where nothing moves.
    A model of profiles needs the `point` to follow.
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


def _with_hips(clips: Clips, needed: tuple[str, ...]) -> Clips:
    """Markers alone show no hip centres. For a model that needs them, they are estimated from those on the pelvis."""
    has, needs = identify(clips.joints), identify(needed)
    if "left_hip" in has or "left_hip" not in needs or "left_asis" not in has or clips.frame_shape[2:] != (3,):
        return clips
    clip = clips[0]
    hips = np.array([[*Landmarks(clip, person).hips().values()] for person in range(clip.values.shape[1])], np.float32)
    values = np.concatenate([clip.values, hips.transpose(2, 0, 1, 3)], axis=2)
    return Clips(replace(clip, values=values, joints=(*clip.joints, *sided("hip")), confidence=None))


class _Recording:
    def __init__(self, model: Any, clip: Clips, point: str | None, rests: bool) -> None:
        clip = _with_hips(clip, model.layout_.joints)
        self.model, self.clip, self.point, self.rests = model, clip, point, rests
        self.frames, self.fps, batch = int(clip.lengths[0]), float(clip.fps[0]), clip.batch()
        if point:
            joints = tuple(either_side(batch.joints, point))
            required: tuple[str, ...] = ()
        else:
            model.layout_.conform(batch, model.any_unit, any_rate=True)  # says what the whole recording lacks
            joints, required = model.layout_.joints, model.layout_.required
        batch = with_joints(batch.replace(values=batch.positions[:, :1], confidence=None), joints)
        seen = np.isfinite(batch.positions[:, 0]).all(axis=2)
        self.present, self.required = seen.any(axis=1), seen[:, [joints.index(joint) for joint in required]]
        points = FillGaps().apply(batch).values[:, 0, seen.any(axis=0)]
        self.track = Track(points, self.fps, batch.unit, batch.up, body_size(points))

    def timeline(self, segment: Segment | None) -> pl.DataFrame:
        training = self.model.training_
        usual = sum(part["frames"] for part in training.splits.values()) / training.clips / np.mean(training.fps)
        if segment is None and self.frames > _LONG * usual * self.fps:
            return self._voted(max(1, round(usual * self.fps / _STEPS_PER_WINDOW)))
        spans = np.array([[0, self.frames]]) if segment is None else segment.spans(self.clip)[0]
        if not len(spans):
            raise ValueError(f"{segment!r} found no pieces in {self.clip.ids[0]}. Try another method, or none.")
        return self._rows(spans, *self._judge(spans))

    def _voted(self, step: int) -> pl.DataFrame:
        edges = np.append(np.arange(0, self.frames - step // 2, step), self.frames)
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
        rows = self._rows(steps, probabilities, novelty, states)
        return (
            rows.group_by(run=pl.col("predicted").rle_id(), maintain_order=True)
            .agg(pl.first("id", "start"), pl.last("end"), pl.first("predicted"), pl.mean("confidence", "novelty"))
            .drop("run")
        )

    def _judge(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The probabilities and novelty of each span. They are NaN where its state is `not seen` or `still`."""
        states = np.array([self._state(start, end) for start, end in spans])
        probabilities, novelty = np.full((len(spans), len(self.model.classes_)), np.nan), np.full(len(spans), np.nan)
        rows = np.flatnonzero(states == "")
        size = np.diff(spans[rows]).sum() * np.prod(self.clip.frame_shape)
        parts = np.array_split(rows, min(len(rows), size // _CUT_VALUES + 1)) if size else []
        for part in progress(parts, "Labelling"):
            pieces = cut_clip(self.clip, spans[part], "timeline")
            if self.point:
                pieces = Profile(self.point).transform(FillGaps().transform(pieces))
            probabilities[part], novelty[part] = self.model.predict_proba(pieces), self.model.novelty(pieces)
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
