"""The posture classifier of Farahmandi and Blohm."""

from collections.abc import Sequence
from typing import Any

from kinehub.transforms import Legendre
from kinehub.zoo.classifiers.feature_heads import FeatureHead


class PostureForest(FeatureHead):
    """A random forest on the mean posture (Legendre degree 0), after Farahmandi and Blohm, "Classifying daily
    activities needs posture, reconstructing them needs motion". Postures are taken in the body's own frame.
    """

    def __init__(self, trees: int = 200, joints: str | Sequence[str] | None = None, random_state: int = 0) -> None:
        self.trees = trees
        self.joints = joints
        self.random_state = random_state

    def _representation(self) -> Any:
        return Legendre(0)
