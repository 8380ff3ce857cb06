"""Keeps some of the joints."""

from collections.abc import Sequence

from kinehub.core.batch import Batch
from kinehub.core.body.joints import recipes
from kinehub.transforms.base import ClipTransform
from kinehub.transforms.to_skeleton import with_joints


class SelectJoints(ClipTransform):
    """Keep these joints, in this order. Each is given by any of its names, and keeps the recording's own."""

    def __init__(self, joints: Sequence[str]) -> None:
        self.joints = joints

    def apply(self, batch: Batch) -> Batch:
        wanted = (self.joints,) if isinstance(self.joints, str) else tuple(self.joints)
        made = recipes(batch.joints, wanted)
        names = tuple(batch.joints[next(iter(p))] if len(p) == 1 else n for p, n in zip(made, wanted, strict=True))
        return with_joints(batch, wanted, names)
