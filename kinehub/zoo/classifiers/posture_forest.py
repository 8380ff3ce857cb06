"""The posture classifier of Farahmandi and Blohm."""

from collections.abc import Sequence
from typing import Any

from kinehub.transforms import BodyFrame, FillGaps, Legendre, ToSkeleton
from kinehub.zoo.classifiers.pipeline import PipelineBased


class PostureForest(PipelineBased):
    """A random forest on the mean posture (Legendre degree 0), after Farahmandi and Blohm, "Classifying daily
    activities needs posture, reconstructing them needs motion". Postures are taken in the body's own frame.
    """

    any_unit = any_rate = True

    def __init__(self, trees: int = 200, joints: str | Sequence[str] | None = None, random_state: int = 0) -> None:
        self.trees = trees
        self.joints = joints
        self.random_state = random_state

    def _pipeline(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.pipeline import make_pipeline

        forest = RandomForestClassifier(self.trees, random_state=self.random_state)
        return make_pipeline(
            ToSkeleton(sorted(self.layout_.joints)), FillGaps(), BodyFrame("frame"), Legendre(0), forest
        )
