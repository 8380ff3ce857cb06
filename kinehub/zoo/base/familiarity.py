"""Tells when a clip is unlike all that a model was trained on, where the encoder cannot: for profiles, for points
that are no limbs, and in models stored by kinehub 0.1.

A clip is described by the mean, spread and speed of its points or limbs. It and its mirror image are compared with
each class by Mahalanobis distance. The threshold comes from people held out while the classes were described.
"""

from dataclasses import dataclass, replace

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.joints import mirrored, recipe
from kinehub.core.body.vocabulary import SKELETONS
from kinehub.core.clips import Clips
from kinehub.core.folds import assign_folds, groups_of, some_rows
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.body_frame import BodyFrame
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.legendre import Legendre
from kinehub.transforms.resample import Resample
from kinehub.transforms.to_skeleton import with_joints
from kinehub.zoo.features.channels import channel_summary
from kinehub.zoo.registry import storable

FAMILIAR_SHARE = 0.95  # of held-out people's clips
_SHRINKAGE = 1.0
_MOST_CLIPS = 5000
_MOST_POINTS = 32
_LIMBS = SKELETONS["limbs"]
_STARTS, _ENDS = np.array([
    (0, 1), (1, 2), (3, 4), (4, 5), (6, 7), (7, 8), (9, 10), (10, 11),  # arms and legs
    (0, 6), (3, 9), (3, 0), (9, 6),  # the frame of the trunk
]).T  # fmt: skip
_PACE_FPS = 6  # low enough to leave out a sensor's jitter
_PACE_WEIGHT = 5


@storable
@dataclass(frozen=True)
class Familiarity:
    centre: np.ndarray
    whitening: np.ndarray
    classes: np.ndarray  # the mean of each, whitened
    threshold: float

    @classmethod
    def learn(cls, clips: Clips, codes: np.ndarray) -> "Familiarity":
        rows = some_rows(len(clips), _MOST_CLIPS)
        features, codes = map_rows(_describe, clips[rows], "Describing classes"), codes[rows]
        fold_of, distances = assign_folds(groups_of(clips[rows])[0], 5), []
        for held in (fold_of == fold for fold in np.unique(fold_of)):
            known = held & np.isin(codes, codes[~held])
            if known.any():
                distances.append(cls._of(features[~held, 0], codes[~held], 1.0)._distances(features[known]))
        found = np.concatenate([[], *distances])
        described = cls._of(features[:, 0], codes, 1.0)
        if len(found):
            threshold = np.quantile(found, FAMILIAR_SHARE)
        else:  # nobody can be held out, so the usual distance to the nearest other class sets the scale
            apart = np.linalg.norm(described.classes[:, None] - described.classes, axis=2)
            threshold = np.median(np.sort(apart, axis=1)[:, min(1, len(apart) - 1)])
        return replace(described, threshold=max(float(threshold), 1e-6))

    @classmethod
    def _of(cls, features: np.ndarray, codes: np.ndarray, threshold: float) -> "Familiarity":
        seen = np.isfinite(features)
        centre = np.where(seen, features, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
        centred = np.where(seen, features - centre, 0)
        present, codes = np.unique(codes, return_inverse=True)
        means = np.stack([centred[codes == code].mean(axis=0) for code in range(len(present))])
        residuals = centred - means[codes]
        variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
        whitening = axes / np.sqrt(np.maximum(variances, 0) + _SHRINKAGE * variances.mean() + 1e-8)
        return cls(*(array.astype(np.float32) for array in (centre, whitening, means @ whitening)), threshold)  # type: ignore[call-arg]

    def novelty(self, batch: Batch, predicted: np.ndarray) -> np.ndarray:
        """The distance to the nearest class, whichever was predicted."""
        return self._distances(_describe(batch)) / self.threshold

    def _distances(self, features: np.ndarray) -> np.ndarray:
        points = np.nan_to_num(features - self.centre).astype(float) @ self.whitening
        squares = (points**2).sum(axis=2, keepdims=True) - 2 * points @ self.classes.T + (self.classes**2).sum(axis=1)
        return np.sqrt(np.maximum(squares.min(axis=(1, 2)), 0))


def _describe(batch: Batch) -> np.ndarray:
    """Clips × views × features. Where the limbs are known, the second view is the mirror image."""
    if batch.only_channels:
        return channel_summary(batch)[:, None]
    if batch.is_profile:
        batch = FillGaps().apply(batch.replace(values=batch.values[:, :1]))
        level = np.maximum(batch.mean(np.abs(batch.values)), 1e-9)
        shape = Legendre(5).apply(batch.replace(values=batch.values / batch.per_frame(level)))
        return np.column_stack([shape, np.log(level), np.log(batch.lengths / batch.fps)])[:, None]
    has_limbs, upright = all(recipe(batch.joints, point) for point in _LIMBS), batch.up is not None
    points = _LIMBS if has_limbs else tuple(sorted(batch.joints)[:_MOST_POINTS])
    batch = FillGaps().apply(with_joints(batch.replace(values=batch.values[:, :1], confidence=None), points))
    centre = "frame" if len(points) > 2 else "clip"
    batch = BodyFrame(centre, heading=upright, level=upright, all_names=False).apply(batch)
    views = batch.values
    if has_limbs:
        views = np.concatenate([views, mirrored(views, _LIMBS)], axis=1)
        views = views[:, :, _ENDS] - views[:, :, _STARTS]
        views /= np.maximum(np.linalg.norm(views, axis=3, keepdims=True), 1e-6)
    posture = batch.mean(views)
    spread = np.sqrt(batch.mean((views - batch.per_frame(posture)) ** 2))
    slow = Resample(fps=_PACE_FPS).apply(batch.replace(values=views))
    steps = np.linalg.norm(np.diff(slow.values, axis=0, prepend=slow.values[:1]), axis=3, keepdims=True)
    steps[slow.offsets[:-1]] = 0
    return np.concatenate([posture, spread, _PACE_WEIGHT * slow.mean(steps)], axis=3).reshape(*posture.shape[:2], -1)
