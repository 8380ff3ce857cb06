"""Converts between joint layouts."""

from collections.abc import Sequence

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.joints import Joints, combine, recipes, skeleton
from kinehub.transforms.base import ClipTransform


class ToSkeleton(ClipTransform):
    """Convert to another layout of joints.

    Joints are matched by name, and derived where a rule exists, such as the pelvis between the hips.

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
    made = recipes(batch.joints, wanted)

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
    return batch.replace(values=convert(positions), joints=names, bones=bones, confidence=confidence)
