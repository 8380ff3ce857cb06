"""Tells clips in which nothing moves."""

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.detectors.track import Track, body_size
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.zoo.base.labels import some_of_each

_SAMPLE = 3  # clips that speak for a class


def motionless(batch: Batch) -> np.ndarray:
    """Whether no person in each clip moves by more than sway and the sensor's jitter. One frame is a posture."""
    if batch.is_profile:
        return batch.sum(np.nan_to_num(batch.values[:, 0]) != 0) == 0
    if batch.only_channels:  # whose scale says nothing of what counts as rest
        return np.zeros(len(batch), bool)
    is_still = batch.lengths > 2
    for clip, values in enumerate(np.split(FillGaps().apply(batch).values, batch.offsets[1:-1])):
        for person in np.moveaxis(values, 1, 0):
            points = person[:, np.isfinite(person[0]).all(axis=1)]
            if is_still[clip] and points.size:
                track = Track(points, batch.fps[clip], batch.unit, batch.up, body_size(points))
                is_still[clip] = not track.moves(0, len(points))
    return is_still


def held_postures(clips: Clips, codes: np.ndarray) -> list[int]:
    """The classes whose clips are mostly motionless."""
    rows = some_of_each(codes, _SAMPLE)
    still = np.bincount(codes[rows], map_rows(motionless, clips[rows], "Finding postures"))
    return np.flatnonzero(still > np.bincount(codes[rows]) / 2).tolist()
