"""Skeletons as classifiers see them: a fixed number of frames, free of place, heading, size and camera tilt."""

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.joints import bones, combine, identify, recipe
from kinehub.core.body.kinematics import norm
from kinehub.core.body.vocabulary import sided
from kinehub.transforms.body_frame import BodyFrame
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.resample import Resample
from kinehub.transforms.to_skeleton import with_joints
from kinehub.zoo.features.rests import with_short_rests

_BONE_LENGTH = 0.15  # in body heights
_LANDMARKS = ("head", *sided("elbow", "wrist", "hip", "knee", "ankle"))
_MOST_UNNAMED_LANDMARKS = 11
_SUMMARY_FRAMES = 32


def in_order(batch: Batch) -> Batch:
    """The clips without gaps, and with their joints sorted by name."""
    return FillGaps().apply(with_joints(batch.replace(confidence=None), tuple(sorted(batch.joints))))


def normalised(batch: Batch, frames: int, short_rests: bool = False) -> Batch:
    """The clips in the body's frame, with their joints sorted by name."""
    if short_rests:
        moving = with_short_rests(FillGaps().apply(batch.replace(values=batch.positions, confidence=None)))
        return _in_body_frame(with_joints(Resample(frames).apply(moving), tuple(sorted(batch.joints))))
    return Resample(frames).apply(_in_body_frame(in_order(batch)))


def _in_body_frame(batch: Batch) -> Batch:
    upright = batch.up is not None
    return BodyFrame(heading=upright, level=upright, all_names=False).apply(batch)


def resampled_channels(batch: Batch, frames: int) -> np.ndarray:
    """Clips × frames × channels, of clips of channels alone. What a clip never shows is NaN."""
    return Resample(frames).apply(FillGaps().apply(batch)).stacked()[:, :, 0, :, 0]


def channel_summary(batch: Batch) -> np.ndarray:
    """Clips × features: the level, spread and pace of each channel, in units that weigh large and small ones alike."""
    series = resampled_channels(batch, _SUMMARY_FRAMES)
    steps = abs(np.diff(series, axis=1)).mean(axis=1)
    return np.arcsinh(np.hstack([series.mean(axis=1), series.std(axis=1), steps]))


def channels(batch: Batch) -> np.ndarray:
    """Clips × frames × channels of normalised clips: each person's root, joints about it and bone directions, and
    the distances between landmarks. What a clip never shows is zero.
    """
    # Persons × joints × coordinates × frames × clips: sums run along whole rows, and kernels read this order.
    points = np.ascontiguousarray(batch.stacked().transpose(2, 3, 4, 1, 0), np.float32)
    pelvis = recipe(batch.joints, "pelvis")
    root = combine(points[None], pelvis)[0, :, None] if pelvis else np.zeros_like(points[:, :1])
    parents, children = np.array(bones(batch.joints, batch.bones), int).reshape(-1, 2).T
    directions = points[:, children] - points[:, parents]
    directions *= (_BONE_LENGTH / np.maximum(norm(np.moveaxis(directions, 2, -1)), 1e-3))[:, :, None]

    found = identify(batch.joints)
    landmarks = [found[name] for name in _LANDMARKS if name in found]
    if len(landmarks) < 2:
        landmarks = list(range(len(batch.joints)))[:_MOST_UNNAMED_LANDMARKS]
    marks = points[:, landmarks].reshape(-1, *points.shape[2:])
    distances = [norm(np.moveaxis(marks[one] - marks[one + 1 :], 1, -1)) for one in range(len(marks))]
    parts = [root, points - np.nan_to_num(root), directions, *distances]
    joined = np.concatenate([part.reshape(-1, *points.shape[3:]) for part in parts], dtype=np.float32)
    joined[np.isnan(joined)] = 0
    return joined.T
