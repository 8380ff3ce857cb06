"""Position plus motion: the zoo's own skeleton network."""

import numpy as np
import torch
from scipy.special import softmax
from torch import nn
from torch.nn import functional

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import require_whole
from kinehub.zoo.classifiers.quick import Quick
from kinehub.zoo.features.missing_joints import with_estimated_joints
from kinehub.zoo.networks.augment import Augmentation
from kinehub.zoo.networks.hybrid import HybridModule
from kinehub.zoo.networks.skeleton_network import CheckpointFile, JointChoice, SkeletonNetwork, Weights

_PACE_BY_MOTION = 0.6  # the rest of the pace is by time
_LEAST_SHARE = np.float32(np.exp(-9))  # so that the partner alone cannot rule a label out
_SHARPNESS = 1.5  # undoes the doubt that smoothed labels teach


class Hybrid(SkeletonNetwork):
    """Joints and bone directions in the body's own frame, and their motion, through an ensemble of small
    convolutional networks over time, with the random convolutions of `quick` as a second opinion.

    `partner` is the share of that opinion; with 0 it is left out, and prediction is faster.
    """

    augmentation = Augmentation(turn=0.7, tilt=0.25, mirror=0.25, limbs=0.15, posture=0.1, drift=0.006, noise=0.004)
    structure = ("width", "members", "frames")
    weight_decay = 0.2

    def __init__(
        self, width: int = 128, members: int = 3, frames: int = 32, partner: float = 0.25, epochs: int | None = None,
        batch_size: int = 32, learning_rate: float = 0.005, augment: bool = True, joints: JointChoice = None,
        init: Weights = None, random_state: int = 0, device: str | None = None, checkpoint: CheckpointFile = None,
    ) -> None:  # fmt: skip
        self.width = width
        self.members = members
        self.frames = frames
        self.partner = partner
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

    def _check_settings(self) -> None:
        super()._check_settings()
        if not (isinstance(self.partner, int | float) and 0 <= self.partner < 1):
            raise ValueError(f"Expected partner to be a share of at least 0 and below 1, but got {self.partner!r}.")

    def _conform(self, batch: Batch) -> Batch:
        self._require_fit()
        if not batch.is_profile:
            batch = with_estimated_joints(batch, self.layout_.joints, self.layout_.required)
        return super()._conform(batch)

    def _prepare(self, batch: Batch) -> Batch:
        return _paced(super()._prepare(batch))

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        super()._fit(clips, codes)
        self.quick_ = Quick(random_state=self.random_state) if self.partner else None
        if self.quick_ is not None:
            self.quick_._fit(clips, codes)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        scores = self._infer(lambda points: self.module(points).mean(dim=2), self._prepare(batch))
        if self.quick_ is not None:
            second = np.log(np.maximum(self.quick_._probabilities(batch), _LEAST_SHARE))
            scores = (1 - self.partner) * scores + self.partner * second
        return softmax(_SHARPNESS * scores, axis=1)


def _paced(batch: Batch) -> Batch:
    """Clips of one length, read at a pace that lingers where they move, so that pauses count for little."""
    clips, frames = len(batch), int(batch.lengths[0])
    flat = torch.from_numpy(np.nan_to_num(batch.stacked())).flatten(2)
    smooth = functional.avg_pool2d(flat[:, None], (5, 1), 1, (2, 0), count_include_pad=False)[:, 0]
    steps = smooth.diff(dim=1).norm(dim=2).double().numpy() + 1e-6
    shares = _PACE_BY_MOTION * steps / steps.sum(axis=1, keepdims=True) + (1 - _PACE_BY_MOTION) / (frames - 1)
    apart = 2 * np.arange(clips)[:, None]  # lays the clips end to end, for one interpolation
    reached, wanted = np.pad(shares.cumsum(axis=1), [(0, 0), (1, 0)]), np.linspace(0, 1 - 1e-9, frames)
    at = np.interp((wanted + apart).ravel(), (reached + apart).ravel(), np.tile(np.arange(frames), clips))
    return batch.interpolate(at, batch.lengths, batch.fps)
