"""What the generators of speed profiles share.

They all model one row per profile: the logarithms of its duration and mean speed, then its shape, which is the
square root of its speed over that mean. The root evens out the variation, and its square cannot be negative.
"""

import numpy as np
import torch
from torch import Tensor, nn

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.signals import as_batch, curves, from_speed, splined
from kinehub.zoo.base.generator import Generator, Samples
from kinehub.zoo.generators.lengths import frame_counts
from kinehub.zoo.networks.profile_network import FRAMES, POSITIONS, WIDTH, ProfileNetwork

SCALARS = 2  # duration and mean speed
CHANNELS = SCALARS + 1
LATENT, EMBEDDING = 16, 4  # sizes of the noise and of a label
_MARGIN = 0.5  # standard deviations by which a sample's duration or mean speed may lie beyond the training data's


class ProfileGenerator(ProfileNetwork, Generator):
    """A subclass writes `_build`, and `_draw` unless its module makes rows from Gaussian noise and codes."""

    limits = (  # type: ignore[assignment]
        *Generator.limits,
        "It makes the speed. Acceleration and jerk are derived from it, so they leave out any change of direction.",
        "Synthetic people have no manner of their own.",
    )

    def _draw(self, codes: Tensor, random: np.random.Generator) -> Tensor:
        """A standardised row per code."""
        return self.module(self._floats(random.normal(size=(len(codes), LATENT))), codes)

    def _prepare(self, rows: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Learn how to standardise rows, and return those to train on with their codes. `_restore` undoes it."""
        self.centre_ = np.append(rows[:, :SCALARS].mean(axis=0), np.full(FRAMES, rows[:, SCALARS:].mean()))
        self.spread_ = np.append(rows[:, :SCALARS].std(axis=0), np.full(FRAMES, rows[:, SCALARS:].std())) + 1e-6
        return (rows - self.centre_) / self.spread_, codes

    def _restore(self, rows: np.ndarray) -> np.ndarray:
        return rows * self.spread_ + self.centre_

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        rows, codes = self._prepare(map_rows(_describe, clips, "Reading profiles"), codes)
        self.fps_ = float(np.median(clips.fps))
        self.bounds_ = np.stack([rows[:, :SCALARS].min(axis=0) - _MARGIN, rows[:, :SCALARS].max(axis=0) + _MARGIN])
        self._train(rows.astype(np.float32), codes)

    @torch.no_grad()
    def _sample(self, codes: np.ndarray, styles: np.ndarray, random: np.random.Generator) -> Samples:
        rows = self._draw(self._tensor(codes), random).cpu().numpy().astype(float)
        rows[:, :SCALARS] = rows[:, :SCALARS].clip(*self.bounds_)
        rows = self._restore(rows)
        durations, levels = np.exp(rows[:, :SCALARS]).T
        shapes = np.maximum(rows[:, SCALARS:], 1e-6) ** 2
        speeds = as_batch(shapes * (levels / shapes.mean(axis=1))[:, None])
        lengths = frame_counts(np.rint(durations * self.fps_) + 1, self.layout_.frame_shape)
        fps = np.full(len(codes), self.fps_)
        return Samples(from_speed(splined(speeds, lengths).replace(fps=fps)).values, lengths, fps)


def _describe(batch: Batch) -> np.ndarray:
    speeds = curves(batch, "speed", FRAMES).astype(float)
    levels = speeds.mean(axis=1)
    batch.refuse(levels == 0, "A generator needs profiles that move, but these never do", "Drop them")
    return np.column_stack([np.log(batch.durations), np.log(levels), np.sqrt(speeds / levels[:, None])])


def as_channels(rows: Tensor, *constants: Tensor) -> Tensor:
    """Clips × channels × FRAMES: the shape, then its scalars and any further constants, repeated over time."""
    repeated = torch.cat([rows[:, :SCALARS], *constants], dim=1)[:, :, None].expand(-1, -1, FRAMES)
    return torch.cat([rows[:, None, SCALARS:], repeated], dim=1)


def squared_error(made: Tensor, rows: Tensor) -> Tensor:
    """The mean over the channels of `as_channels`, in which a scalar weighs as much as the whole shape."""
    return (as_channels(made - rows) ** 2).mean()


class Decoder(nn.Sequential):
    """The mirror of the backbone: three transposed convolutions from WIDTH × POSITIONS to rows."""

    def __init__(self) -> None:
        super().__init__(
            nn.ConvTranspose1d(WIDTH, 32, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose1d(32, 16, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose1d(16, CHANNELS, 4, 2, 1),
        )

    def forward(self, maps: Tensor) -> Tensor:
        channels = super().forward(maps)
        return torch.cat([channels[:, 1:].mean(dim=2), channels[:, 0]], dim=1)


def noise_decoder() -> nn.Sequential:
    """From LATENT numbers and the embedding of a label to rows."""
    spread = nn.Linear(LATENT + EMBEDDING, WIDTH * POSITIONS)
    return nn.Sequential(spread, nn.ReLU(), nn.Unflatten(1, (WIDTH, POSITIONS)), Decoder())
