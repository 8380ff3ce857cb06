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
    batch = with_short_rests(in_order(batch)) if short_rests else in_order(batch)
    upright = batch.up is not None
    return Resample(frames).apply(BodyFrame(heading=upright, level=upright, all_names=False).apply(batch))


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
    points = batch.positions
    pelvis = recipe(batch.joints, "pelvis")
    root = combine(points, pelvis)[:, :, None] if pelvis else np.zeros_like(points[:, :, :1])
    parents, children = np.array(bones(batch.joints, batch.bones), int).reshape(-1, 2).T
    vectors = points.take(children, axis=2) - points.take(parents, axis=2)
    directions = vectors * (_BONE_LENGTH / np.maximum(norm(vectors), 1e-3))[..., None]

    found = identify(batch.joints)
    landmarks = [found[name] for name in _LANDMARKS if name in found]
    if len(landmarks) < 2:
        landmarks = list(range(len(batch.joints)))[:_MOST_UNNAMED_LANDMARKS]
    marks = points.take(landmarks, axis=2).reshape(len(points), -1, points.shape[-1])
    one, other = np.triu_indices(marks.shape[1], 1)
    distances = norm(marks.take(one, axis=1) - marks.take(other, axis=1))
    parts = [root, points - np.nan_to_num(root), directions, distances]
    joined = np.hstack([part.reshape(len(points), -1) for part in parts], dtype=np.float32)
    joined[np.isnan(joined)] = 0
    return joined.reshape(len(batch), -1, joined.shape[1])
