"""The most accurate skeleton classifier of the zoo."""

import numpy as np
from torch import Tensor, nn

from kinehub.core.batch import Batch
from kinehub.transforms.base import require_whole
from kinehub.zoo.networks.augment import Augmentation
from kinehub.zoo.networks.hybrid import HybridModule
from kinehub.zoo.skeleton_network import Checkpoint, Joints, SkeletonNetwork, Weights, halved


class Hybrid(SkeletonNetwork):
    """Joints and bones in the body's frame, and their motion, through a few convolutions over time."""

    augmentation = Augmentation(turn=0.7, tilt=0.25, mirror=0.25, limbs=0.15, posture=0.1, drift=0.006, noise=0.004)
    structure = ("width", "members", "frames")
    weight_decay = 0.2

    def __init__(
        self, width: int = 128, members: int = 3, frames: int = 32, epochs: int | None = None, batch_size: int = 32,
        learning_rate: float = 0.003, augment: bool = True, joints: Joints = None, init: Weights = None,
        random_state: int = 0, device: str | None = None, checkpoint: Checkpoint = None,
    ) -> None:  # fmt: skip
        self.width = width
        self.members = members
        self.frames = frames
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.augment = augment
        self.joints = joints
        self.init = init
        self.random_state = random_state
        self.device = device
        self.checkpoint = checkpoint

    def _build(self) -> nn.Module:
        require_whole("width", self.width, 1)
        require_whole("members", self.members, 1)
        persons, _, dims = self.layout_.frame_shape
        return HybridModule(self.graph, persons, dims, len(self.classes_), self.width, self.members)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        def shares(points: Tensor) -> Tensor:
            return self.module(points).mean(dim=2).softmax(dim=1)

        return self._infer(shares, self._prepare(batch))

    def _keep(self, module: nn.Module) -> None:
        super()._keep(module)
        self.weights_ = halved(self.weights_)
