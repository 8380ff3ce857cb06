"""Tells clips in which nothing moves."""

from dataclasses import replace

import numpy as np

from kinehub.core.batch import Batch, counting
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
                liveliest = replace(track, points=points[:, [np.ptp(points, axis=0).max(axis=1).argmax()]])
                is_still[clip] = not (liveliest.moves(0, len(points)) or track.moves(0, len(points)))
    return is_still


def held_postures(clips: Clips, codes: np.ndarray) -> list[int]:
    """The classes whose clips are mostly motionless."""
    rows = some_of_each(codes, _SAMPLE)
    sampled, still = np.bincount(codes[rows]), np.zeros(codes.max() + 1)
    rows = rows[codes[rows].argsort(kind="stable")]
    turns = counting(sampled)
    for turn in range(_SAMPLE):
        may_be_still = still + sampled - turn > sampled / 2
        asked = rows[(turns == turn) & may_be_still[codes[rows]]]
        if len(asked):
            still[codes[asked]] += map_rows(motionless, clips[asked], "Finding postures")
    return np.flatnonzero(still > sampled / 2).tolist()
