"""Fills missing values from their neighbours in time."""

import numpy as np

from kinehub.core.batch import Batch
from kinehub.transforms.base import ClipTransform


class FillGaps(ClipTransform):
    """Interpolate gaps linearly, and hold the nearest value across a gap at either end.

    A point that a clip never shows stays NaN.

    Parameters
    ----------
    max_gap
        Gaps longer than this many seconds stay NaN. None fills them all.

    Examples
    --------
    >>> from kinehub import Clip
    >>> clip = Clip.from_array([[[0, 0]], [[np.nan, np.nan]], [[2, 4]]], joints=["wrist"], fps=30)
    >>> FillGaps().transform(clip)[0].positions[1].tolist()
    [[[1.0, 2.0]]]
    """

    def __init__(self, max_gap: float | None = None) -> None:
        self.max_gap = max_gap

    def apply(self, batch: Batch) -> Batch:
        flat = batch.values.reshape(len(batch.values), -1)
        missing = ~np.isfinite(flat)
        if not missing.any():
            return batch
        fillable = missing & batch.per_frame(batch.sum(missing) < batch.lengths[:, None])
        channels, frames = np.nonzero(fillable.T)
        filled = np.where(missing, np.nan, flat)
        if len(frames):
            clips = np.searchsorted(batch.offsets, frames, side="right") - 1
            starts_gap = np.append(True, (np.diff(frames) != 1) | (np.diff(channels) != 0) | (np.diff(clips) != 0))
            gap = np.cumsum(starts_gap) - 1
            before, after = frames[starts_gap][gap] - 1, frames[np.roll(starts_gap, -1)][gap] + 1
            seconds, weight = (after - before - 1) / batch.fps[clips], (frames - before) / (after - before)
            before = np.where(before < batch.offsets[clips], after, before)
            after = np.where(after == batch.offsets[clips + 1], before, after)
            line = flat[before, channels] + weight * (flat[after, channels] - flat[before, channels])
            filled[frames, channels] = line if self.max_gap is None else np.where(seconds > self.max_gap, np.nan, line)
        return batch.replace(values=filled.reshape(batch.values.shape))
