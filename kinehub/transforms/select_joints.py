"""Keeps some of the joints."""

from collections.abc import Sequence

from kinehub.core.batch import Batch
from kinehub.core.body.joints import possible_recipes
from kinehub.transforms.base import ClipTransform
from kinehub.transforms.to_skeleton import with_joints


class SelectJoints(ClipTransform):
    """Keep some of the joints, under the recording's own names.

    Parameters
    ----------
    joints
        The joints to keep, in order, each by any of its names.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:4]
    >>> SelectJoints(["pelvis", "left_elbow"]).transform(clips).joints
    ('waist', 'left_forearm')
    """

    def __init__(self, joints: Sequence[str]) -> None:
        self.joints = joints

    def apply(self, batch: Batch) -> Batch:
        wanted = (self.joints,) if isinstance(self.joints, str) else tuple(self.joints)
        made = possible_recipes(batch.joints, wanted)
        names = tuple(
            batch.joints[next(iter(weights))] if weights and len(weights) == 1 else name
            for weights, name in zip(made, wanted, strict=True)
        )
        return with_joints(batch, wanted, names)
