"""Position plus motion: the zoo's own skeleton network."""

from dataclasses import dataclass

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
from kinehub.zoo.networks.skeleton_network import SkeletonNetwork

_PACE_BY_MOTION = 0.6  # the rest of the pace is by time
_LEAST_SHARE = np.float32(np.exp(-9))  # so that the partner alone cannot rule a label out
_SHARPNESS = 1.5  # undoes the doubt that smoothed labels teach


@dataclass(eq=False, repr=False, kw_only=True)
class Hybrid(SkeletonNetwork):
    """Joints and bone directions in the body's own frame, and their motion, through an ensemble of small
    convolutional networks over time, with the random convolutions of `quick` as a second opinion.

    Of a clip that lacks them, a trained model estimates the trunk, head, hands and feet from the limbs.

    Parameters
    ----------
    width, members, frames
        The channels of each network, the number of networks, and the frames that each clip is resampled to.
    partner
        The share of the second opinion; with 0 it is left out, and prediction is faster.
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 2,000 steps, in 40 to 400 epochs.
    augment
        Whether training clips are changed at random.
    joints
        A layout or a list of joints: use only those.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.

    Examples
    --------
    >>> from kinehub import load_dataset, zoo
    >>> clips = load_dataset("demo-exercises", split="test").select([0, 1])
    >>> zoo.load("hybrid.ui-prmd").embed(clips).shape
    (2, 1536)
    """

    width: int = 128
    members: int = 3
    partner: float = 0.25

    augmentation = Augmentation(turn=0.7, tilt=0.25, mirror=0.25, limbs=0.15, posture=0.1, drift=0.006, noise=0.004)
    structure = ("width", "members", "frames")
    weight_decay = 0.2

    def _build(self) -> nn.Module:
        width, members = self._setting("width"), self._setting("members")
        require_whole("width", width, 1)
        require_whole("members", members, 1)
        persons, _, dims = self.layout_.frame_shape
        return HybridModule(self.graph, persons, dims, len(self.classes_), width, members)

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
