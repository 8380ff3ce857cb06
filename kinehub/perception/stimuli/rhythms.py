"""Gives walks and other rhythmic movements an equal duration by cutting them, since stretching changes their rate."""

import warnings
from functools import partial

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.parallel.runner import map_clips_with, map_rows
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.zoo.generators.bodies.rhythm import period_of

_RHYTHMIC_SHARE = 0.4  # of a label's clips, since short ones cannot show their rhythm
_UNNOTICED = 0.95  # of the duration: a clip that is this long is slowed without a word


def in_own_rhythm(clips: Clips, shown: int, seconds: float, may_shorten: bool) -> tuple[Clips, float]:
    """Skeletons with those of rhythmic labels cut to their middle, and how long the videos last.

    That is `seconds`, or with `may_shorten` no longer than any rhythmic clip among the first `shown`.
    """
    codes = np.unique(clips.labels.astype(str), return_inverse=True)[1]
    repeats = map_rows(_repeats, clips, "Looking for rhythms")
    is_rhythmic = (np.bincount(codes, repeats) >= _RHYTHMIC_SHARE * np.bincount(codes))[codes]
    durations = np.where(is_rhythmic, clips.durations, np.inf)[:shown]
    if may_shorten:
        seconds = min(seconds, float(durations.min()))
    if slowed := clips.ids[:shown][durations < _UNNOTICED * seconds].tolist():
        warnings.warn(
            f"Slowed to fill {seconds:g} s, which changes their rhythm: {listed(slowed)}. "
            f"A duration of {durations.min():.2f} s or less keeps it.",
            stacklevel=2,
        )
    if not is_rhythmic.any():
        return clips, seconds
    return map_clips_with(partial(_middles, seconds), clips, is_rhythmic, "cut to an equal duration"), seconds


def _repeats(batch: Batch) -> np.ndarray:
    points = np.nan_to_num(FillGaps().apply(batch).positions[:, 0])
    postures = (points - points.mean(axis=1, keepdims=True)).reshape(len(points), -1)
    clips = np.split(postures, batch.offsets[1:-1])
    return np.array([period_of(clip, fps) is not None for clip, fps in zip(clips, batch.fps, strict=True)])


def _middles(seconds: float, is_rhythmic: np.ndarray, batch: Batch) -> Batch:
    wanted = np.maximum(np.rint(seconds * batch.fps).astype(int), 1) + 1
    lengths = np.where(is_rhythmic, np.minimum(wanted, batch.lengths), batch.lengths)
    starts = batch.offsets[:-1] + (batch.lengths - lengths) // 2
    return batch.between(np.column_stack([starts, starts + lengths]))
