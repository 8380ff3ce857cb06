"""Varied copies of skeletons in the body's frame, from which a classifier learns what may differ between people."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from kinehub.core.batch import Batch
from kinehub.zoo.storage.frozen import Affine

FEW = 3  # clips of each class, on average, up to which copies are made
_COPIES, _MOST_ROWS = 12, 1500
_PENALTY = 0.3  # per feature
_SHARPNESS = 8.0  # from scores to log odds


def varied(batch: Batch, random: np.random.Generator) -> Batch:
    """A copy of each clip, all of one length, with other timing, amplitude, posture and heading."""
    count, frames = len(batch), batch.lengths[0]
    waves = np.cos(np.pi * np.arange(4)[:, None] * np.linspace(0, 1, frames))
    progress = np.exp(0.3 * random.standard_normal((count, 4)) @ waves).cumsum(axis=1)
    start, end = random.normal(0, 0.1, (2, count, 1)).clip(-0.3, 0.22)
    at = (start + (1 - start - end) * progress / progress[:, -1:]) * (frames - 1)
    points = batch.interpolate(at.ravel(), batch.lengths, batch.fps).stacked()

    rest = (points[:, :1] + points[:, -1:]) / 2
    points = rest + (points - rest) * np.exp(random.normal(0, 0.2, (count, 1, 1, 1, 1)))
    points += random.normal(0, 0.015, rest.shape)
    if points.shape[-1] == 3:
        turns = Rotation.from_rotvec(random.normal(0, [0.06, 0.04, 0.15], (count, 3)))
        points = points @ turns.as_matrix()[:, None, None]
    return batch.replace(values=points.reshape(batch.values.shape).astype(np.float32))


def fit_on_copies(
    features_of: Callable[[Batch], np.ndarray], batch: Batch, codes: np.ndarray, random: np.random.Generator
) -> Affine:
    """A ridge from features to log odds, for so few clips that no person can be held out to set it."""
    copies = min(_COPIES, _MOST_ROWS // len(batch))
    features = np.vstack([features_of(batch), *(features_of(varied(batch, random)) for _ in range(copies))])
    mean, spread = features.mean(axis=0), features.std(axis=0)
    scale = np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0).astype(np.float32)
    features = (features - mean) * scale
    targets = np.eye(codes.max() + 1)[np.tile(codes, 1 + copies)]
    kernel = features @ features.T + _PENALTY * len(mean) * np.eye(len(features))
    weights = _SHARPNESS * scale[:, None] * (features.T @ np.linalg.solve(kernel, targets).astype(np.float32))
    return Affine(weights, -mean @ weights)
