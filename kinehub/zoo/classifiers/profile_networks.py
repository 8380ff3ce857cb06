"""The paper's three networks that classify one signal of a profile."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import require_known
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.signals import as_batch, curves, splined
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.networks.profile_network import FRAMES, ProfileNetwork, backbone, head

_STATE = 32
_CLIPS_AT_ONCE = 512


@dataclass(eq=False, repr=False, kw_only=True)
class SignalNetwork(ProfileNetwork, Classifier):
    """It sees one `signal` (speed, acceleration or jerk), stretched to 128 frames: its amplitude, not its duration."""

    signal: str = "acceleration"
    batch_size: int = 32

    usual_steps, most_epochs = 800, 100

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        rows = map_rows(lambda batch: curves(batch, self.signal, FRAMES), clips, "Reading profiles")
        self.centre_, self.spread_ = float(rows.mean()), float(rows.std()) or 1.0
        self._train((rows - self.centre_) / self.spread_, codes)

    def _inputs(self, batch: Batch) -> tuple[Tensor, ...]:
        return self._floats((curves(batch, self.signal, FRAMES) - self.centre_) / self.spread_).split(_CLIPS_AT_ONCE)

    @torch.no_grad()
    def _probabilities(self, batch: Batch) -> np.ndarray:
        return torch.cat([self.module(rows).softmax(dim=1) for rows in self._inputs(batch)]).cpu().numpy()


class LSTM(SignalNetwork):
    """A long short-term memory network over one signal of a profile, whose last state is classified.

    Parameters
    ----------
    signal
        `speed`, `acceleration` or `jerk`. It is stretched to 128 frames, so its amplitude counts but not its duration.
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 800 steps, in at most 100 epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    def _build(self) -> nn.Module:
        return _Module(_Recurrent(nn.LSTM), nn.Linear(_STATE, len(self.classes_) - 1))


class GRU(SignalNetwork):
    """A gated recurrent network over one signal of a profile, whose last state is classified.

    Parameters
    ----------
    signal
        `speed`, `acceleration` or `jerk`. It is stretched to 128 frames, so its amplitude counts but not its duration.
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 800 steps, in at most 100 epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    def _build(self) -> nn.Module:
        return _Module(_Recurrent(nn.GRU), nn.Linear(_STATE, len(self.classes_) - 1))


class CNN(SignalNetwork):
    """Three blocks of convolution and pooling over one signal of a profile, then a perceptron of two layers.

    Parameters
    ----------
    signal
        `speed`, `acceleration` or `jerk`. It is stretched to 128 frames, so its amplitude counts but not its duration.
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 800 steps, in at most 100 epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    def _build(self) -> nn.Module:
        *hidden, last = head(len(self.classes_) - 1)
        return _Module(nn.Sequential(backbone(1), *hidden), last)

    def attention(self, batch: Batch, label: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Which moments speak for a label, by Grad-CAM on the last convolution.

        Parameters
        ----------
        batch
            Profiles, as `Clips.batch` gives them.
        label
            The label to explain; by default each clip's likeliest.

        Returns
        -------
        tuple of ndarray
            The label explained in each clip, and a value from 0 to 1 for each frame.
        """
        batch, names = self._conform(batch), list(map(str, self.classes_))
        if label is not None:
            require_known("label", names, str(label))
        layers, *hidden = self.module.features
        codes, heats = [], []
        for rows in self._inputs(batch):
            with torch.enable_grad():
                maps = layers[:-1](rows[:, None])
                scores = self.module.scores(nn.Sequential(layers[-1], *hidden)(maps))
                codes.append(scores.argmax(dim=1))
                if label is not None:
                    codes[-1].fill_(names.index(str(label)))
                leads = (scores - scores.mean(dim=1, keepdim=True)).gather(1, codes[-1][:, None])
                (gradient,) = torch.autograd.grad(leads.sum(), maps)
            heat = (gradient.mean(dim=2, keepdim=True) * maps.detach()).sum(dim=1, keepdim=True).relu()
            heats.append(nn.functional.interpolate(heat, FRAMES, mode="linear")[:, 0])
        frames = splined(as_batch(torch.cat(heats).cpu().numpy()), batch.lengths).values[:, 0]
        peaks = np.maximum(np.maximum.reduceat(frames, batch.offsets[:-1]), 1e-30)
        return self.classes_[torch.cat(codes).cpu().numpy()], frames / batch.per_frame(peaks)


class _Recurrent(nn.Module):
    def __init__(self, kind: type[nn.RNNBase]) -> None:
        super().__init__()
        self.cell = kind(1, _STATE, batch_first=True)

    def forward(self, series: Tensor) -> Tensor:
        return self.cell(series.mT)[0][:, -1]


class _Module(nn.Module):
    """The first class scores 0, so two classes have the paper's single logit and its binary cross-entropy."""

    def __init__(self, features: nn.Module, last: nn.Module) -> None:
        super().__init__()
        self.features, self.label = features, last

    def scores(self, features: Tensor) -> Tensor:
        return nn.functional.pad(self.label(features), (1, 0))

    def forward(self, rows: Tensor) -> Tensor:
        return self.scores(self.features(rows[:, None]))

    def loss(self, rows: Tensor, codes: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(rows), codes)
