"""The flow from Gaussian noise to the places of a label's clips."""

import numpy as np
import torch
from torch import Tensor, nn

from kinehub.zoo.generators.bodies.repertoire import DIRECTIONS, Way

_WIDTH, _BLOCKS = 160, 3
_STEPS = 12  # of the midpoint rule
_ROWS_PER_CLIP, _MOST_ROWS = 50, 25_000
_BLUR = 0.3


def training_rows(
    ways: list[Way], places: list[np.ndarray], variety: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Blurred copies of the clips' places, with the same mean and spread, and the number of each one's way."""
    copies = int(np.clip(_MOST_ROWS // sum(map(len, places)), 1, _ROWS_PER_CLIP))
    blur, rows = _BLUR * variety, []
    for own in places:
        rows.append(random.normal(size=(copies * len(own), DIRECTIONS)))
        rows[-1][:, : own.shape[1]] *= blur
        rows[-1][:, : own.shape[1]] += np.sqrt(1 - blur**2) * np.tile(own, (copies, 1))
    return np.vstack(rows).astype(np.float32), np.repeat([way.number for way in ways], list(map(len, rows)))


class PlaceFlow(nn.Module):
    """Each place turns from noise into data along a quarter circle, so that an untrained flow leaves a Gaussian."""

    def __init__(self, classes: int, ways: list[Way]) -> None:
        super().__init__()
        emphasis = np.zeros((2 * classes, DIRECTIONS))
        for way in ways:
            sizes = np.linalg.norm(way.directions.astype(float), axis=1)
            emphasis[way.number, : len(sizes)] = sizes / (sizes[:4].sum() / 4 + 1e-9)
        self.register_buffer("emphasis", torch.tensor(emphasis, dtype=torch.float32), persistent=False)
        self.label, self.time = nn.Embedding(2 * classes, _WIDTH), nn.Linear(16, _WIDTH)
        self.enter, self.leave = nn.Linear(DIRECTIONS, _WIDTH), nn.Linear(_WIDTH, DIRECTIONS)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH))
            for _ in range(_BLOCKS)
        )
        nn.init.normal_(self.label.weight, std=0.5)
        for weight in (self.leave.weight, self.leave.bias):
            nn.init.zeros_(weight)

    def forward(self, places: Tensor, angles: Tensor, ways: Tensor) -> Tensor:
        """The velocity per radian."""
        phases = angles * torch.arange(1, 9, device=angles.device)
        context = self.label(ways) + self.time(torch.cat([phases.sin(), phases.cos()], dim=1))
        hidden = self.enter(2 * places * self.emphasis[ways].sqrt())
        for block in self.blocks:
            hidden = hidden + block(hidden + context)
        return self.leave(hidden)

    def loss(self, places: Tensor, ways: Tensor) -> Tensor:
        noise, angles = torch.randn_like(places), torch.rand_like(places[:, :1]) * np.pi / 2
        sine, cosine = angles.sin(), angles.cos()
        errors = self(sine * places + cosine * noise, angles, ways) - (cosine * places - sine * noise)
        return (self.emphasis[ways] * errors**2).mean()

    @torch.no_grad()
    def transport(self, noise: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        device, step = self.emphasis.device, np.pi / 2 / _STEPS
        places, ways = (
            torch.as_tensor(noise, dtype=torch.float32, device=device),
            torch.as_tensor(numbers, device=device),
        )
        for angle in step * torch.arange(_STEPS, device=device)[:, None, None]:
            halfway = places + step / 2 * self(places, angle, ways)
            places = places + step * self(halfway, angle + step / 2, ways)
        return places.cpu().numpy()
