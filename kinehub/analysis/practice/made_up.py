"""Practice files that come from formulas."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

from kinehub.core.clip import Clip

_FPS = 100
_REST = 0.4  # seconds before and after a reach
_NOISE = 0.0002  # metres


def reaching() -> Iterator[tuple[str, Clip]]:
    """A patient's reach is slower, and ends in a correction. The hand opens alike in both groups."""
    random = np.random.default_rng(0)
    for number in range(16):
        group = "patient" if number % 2 else "control"
        seconds = random.normal(1.3 if group == "patient" else 1.0, 0.12)
        shortfall = random.uniform(0.15, 0.3) if group == "patient" else random.uniform(0, 0.04)
        opening = random.normal(0.09, 0.01)
        for day, trial in product((1, 2), (1, 2, 3)):
            varied = np.array([seconds, shortfall, opening]) * random.normal(1, [0.06, 0.1, 0.06])
            yield f"{group}/p{number + 1:02}/day{day}_{trial}.c3d", _reach(*varied, random=random)


def answers() -> Iterator[tuple[str, pl.DataFrame]]:
    random, people, pairs = np.random.default_rng(0), 20, 15
    is_left = random.permuted(np.arange(people * pairs).reshape(people, pairs) % 2 == 0, axis=1)
    is_right_answer = random.random((people, pairs)) < random.normal(0.7, 0.1, (people, 1))
    table = {
        "participant": np.repeat([f"p{number + 1:02}" for number in range(people)], pairs),
        "pair": np.tile(np.arange(1, pairs + 1), people),
        "target_side": np.where(is_left, "left", "right").ravel(),
        "response": np.where(is_left == is_right_answer, "left", "right").ravel(),
    }
    yield "simulated.csv", pl.DataFrame(table)


def _reach(seconds: float, shortfall: float, opening: float, *, random: np.random.Generator) -> Clip:
    """The first stroke stops short by that share of the way, and a second one makes up for it."""
    phase = np.arange(-_REST, seconds + _REST, 1 / _FPS) / seconds
    way = (1 - shortfall) * _stroke(phase, 0, 1 - 1.3 * shortfall) + shortfall * _stroke(phase, 0.6, 1)
    wrist = np.column_stack([0.2 - 0.1 * way, 0.1 + 0.35 * way, 0.75 + 0.1 * way])
    aperture = 0.02 + (opening - 0.02) * _stroke(phase, 0, 0.65) - (opening - 0.05) * _stroke(phase, 0.65, 1)
    grip, half = wrist + np.array([0, 0.12, 0]), np.outer(aperture / 2, [1, 0, 0])
    points = np.stack([wrist, grip - half, grip + half], axis=1)
    points += random.normal(0, _NOISE, points.shape)
    return Clip.from_array(points, joints=["wrist", "thumb", "index"], fps=_FPS, unit="m", up="z")


def _stroke(phase: np.ndarray, start: float, end: float) -> np.ndarray:
    """From 0 to 1 with the least jerk."""
    time = np.clip((phase - start) / (end - start), 0, 1)
    return 10 * time**3 - 15 * time**4 + 6 * time**5
