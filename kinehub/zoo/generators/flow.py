"""Conditional flow matching on the spectrum of speed profiles."""

import os

import numpy as np
import torch
from scipy.fft import dct, idct
from torch import Tensor, nn

from kinehub.zoo.generators.profiles import SCALARS, ProfileGenerator
from kinehub.zoo.profile_network import FRAMES

_WIDTH, _BLOCKS = 192, 4
_STEPS = 12  # of the midpoint rule, from noise to a sample


class Flow(ProfileGenerator):
    """Conditional flow matching on the duration, mean speed and cosine spectrum of speed profiles."""

    usual_steps, most_epochs, average = 3000, 300, 0.99

    def __init__(
        self, epochs: int | None = None, batch_size: int = 256, learning_rate: float = 3e-3, init: str | None = None,
        random_state: int = 0, device: str | None = None, checkpoint: str | os.PathLike[str] | None = None,
    ) -> None:  # fmt: skip
        super().__init__(epochs, batch_size, learning_rate, init, random_state, device, checkpoint)

    def _build(self) -> nn.Module:
        return _Module(len(self.classes_))

    def _learn_scales(self, rows: np.ndarray) -> np.ndarray:
        scalars, shapes = np.split(super()._learn_scales(rows), [SCALARS], axis=1)
        spectra, terms = dct(shapes, norm="ortho"), _terms(scalars)
        self.mean_spectrum_ = spectra.mean(axis=0)
        spectra -= self.mean_spectrum_
        self.decay_ = np.linalg.lstsq(terms, np.log(np.abs(spectra) + 1e-6))[0]
        self.decay_[0] += np.log((spectra / np.exp(terms @ self.decay_)).std(axis=0) + 1e-6)
        return np.hstack([scalars, spectra / np.exp(terms @ self.decay_)])

    def _restore(self, rows: np.ndarray) -> np.ndarray:
        scalars, spectra = np.split(rows, [SCALARS], axis=1)
        shapes = idct(spectra * np.exp(_terms(scalars) @ self.decay_) + self.mean_spectrum_, norm="ortho")
        return super()._restore(np.hstack([scalars, shapes]))

    def _draw(self, codes: Tensor, random: np.random.Generator) -> Tensor:
        rows = self._floats(random.normal(size=(len(codes), SCALARS + FRAMES)))
        for time in self._floats(np.arange(_STEPS).reshape(-1, 1, 1) / _STEPS):
            halfway = rows + self.module(rows, time, codes) / (2 * _STEPS)
            rows = rows + self.module(halfway, time + 0.5 / _STEPS, codes) / _STEPS
        return rows


def _terms(scalars: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(scalars)), scalars, np.tanh(scalars[:, 0])])


class _Module(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.label, self.time = nn.Embedding(classes, _WIDTH), nn.Linear(16, _WIDTH)
        self.enter, self.leave = nn.Linear(SCALARS + FRAMES, _WIDTH), nn.Linear(_WIDTH, SCALARS + FRAMES)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH))
            for _ in range(_BLOCKS)
        )
        for weight in (self.label.weight, self.leave.weight, self.leave.bias):
            nn.init.zeros_(weight)

    def forward(self, rows: Tensor, time: Tensor, codes: Tensor) -> Tensor:
        angles = time * torch.arange(1, 9, device=time.device) * 2
        context = self.label(codes) + self.time(torch.cat([angles.sin(), angles.cos()], dim=1))
        hidden = self.enter(rows)
        for block in self.blocks:
            hidden = hidden + block(hidden + context)
        return self.leave(hidden) + rows * (2 * time - 1) / (time**2 + (1 - time) ** 2)

    def loss(self, rows: Tensor, codes: Tensor) -> Tensor:
        noise, time = torch.randn_like(rows), torch.rand_like(rows[:, :1])
        return ((self(torch.lerp(noise, rows, time), time, codes) - (rows - noise)) ** 2).mean()
