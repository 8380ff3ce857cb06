"""Converts between joint layouts."""

from collections.abc import Sequence

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.joints import (
    Joints,
    combine,
    either_side,
    possible_recipes,
    require_joints,
    skeleton,
    standard_names,
)
from kinehub.core.body.points import body_points, has_point, never_shown
from kinehub.core.body.vocabulary import SKELETONS
from kinehub.transforms.base import ClipTransform


class ToSkeleton(ClipTransform):
    """Convert to another layout of joints.

    Joints are matched by name, and derived where a rule exists, such as the pelvis between the hips, or the
    hips from markers on the pelvis.

    Parameters
    ----------
    skeleton
        `limbs`, `coco`, `h36m`, `kinect`, `ntu`, or a list of joints.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:4]
    >>> len(ToSkeleton("limbs").transform(clips).joints)
    12
    """

    def __init__(self, skeleton: str | Sequence[str] = "limbs") -> None:
        self.skeleton = skeleton

    def apply(self, batch: Batch) -> Batch:
        return with_joints(batch, skeleton(self.skeleton))


def with_joints(batch: Batch, wanted: Joints, names: Joints | None = None) -> Batch:
    """The batch with the wanted joints, under `names` if those are given."""
    positions, names = batch.positions, names or wanted
    if not wanted or len(set(names)) < len(names):
        raise ValueError(f"Expected one or more different joints, but got {list(wanted)}.")
    if names == batch.joints:
        return batch
    possible, points = possible_recipes(batch.joints, wanted), standard_names(wanted)
    unmade = [index for index, weights in enumerate(possible) if not weights]
    require_joints(batch.joints, [wanted[index] for index in unmade if not has_point(batch, points[index])])
    made = [weights for weights in possible if weights]
    if unmade:
        values = body_points(batch, points)
        for index, weights in enumerate(possible):
            if weights and not has_point(batch, points[index]):  # a joint outside the vocabulary
                values[:, :, index] = combine(positions, weights)
        return batch.replace(values=values, joints=names, bones=(), confidence=None)

    def convert(values: np.ndarray) -> np.ndarray:
        result = values.take([next(iter(weights)) for weights in made], axis=2)
        for index, weights in enumerate(made):
            if len(weights) > 1:
                result[:, :, index] = combine(values, weights)
        return result

    renamed = {batch.joints[next(iter(w))]: name for w, name in zip(made, names, strict=True) if len(w) == 1}
    bones = tuple((renamed[a], renamed[b]) for a, b in batch.bones if a in renamed and b in renamed)
    if len(bones) < len(batch.bones) and len(bones) < len(names) - 1:
        bones = ()  # what is left no longer holds the skeleton together, so the vocabulary's bones serve better
    confidence = None if batch.confidence is None else convert(batch.confidence)
    values = convert(positions)
    if not set(wanted) <= set(batch.joints):
        _fill_empty_limbs(batch, values, points)
    return batch.replace(values=values, joints=names, bones=bones, confidence=confidence)


def points_named(batch: Batch, names: Sequence[str]) -> np.ndarray:
    """Frames × persons × points × coordinates, found or estimated. A name without a side gives each side."""
    points = [each for name in names for each in either_side(batch.joints, name)]
    batch = batch.replace(values=batch.positions, confidence=None)
    return np.concatenate([with_joints(batch, (point,)).values for point in points], axis=2)


def _fill_empty_limbs(batch: Batch, values: np.ndarray, points: Joints) -> None:
    """Where a limb's joint has an empty column but can be had otherwise, finds the clip's empty points anew."""
    is_limb = np.isin(points, SKELETONS["limbs"])
    if not np.isnan(values[batch.offsets[:-1], 0][:, is_limb]).any():
        return
    found, is_empty = body_points(batch, points), never_shown(batch, values)
    gains_limb = (is_empty & ~never_shown(batch, found) & is_limb).any(axis=2, keepdims=True)
    np.copyto(values, found, where=batch.per_frame(is_empty & gains_limb)[..., None])
