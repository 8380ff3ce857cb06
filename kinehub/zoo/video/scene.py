"""What one fixed camera sees: where the action is, and the background behind it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_opening

from kinehub.loaders.video import Box
from kinehub.zoo.registry import storable

_CHANGED = 48  # grey levels
_STRAY = 0.005  # of the changed pixels, which may lie beyond each edge of the crop
_MARGIN = 0.08
GRID = 8  # pictures are whole multiples of this, so that a network can halve them three times


@storable
@dataclass(frozen=True)
class Scene:
    view: str
    aspect: float  # width over height of the whole video
    box: Box
    background: np.ndarray  # the median picture: height × width × RGB

    @property
    def size(self) -> tuple[int, int]:
        return self.background.shape[1], self.background.shape[0]

    @property
    def crop_aspect(self) -> float:
        return crop_aspect(self.aspect, self.box)


def background_of(pictures: np.ndarray) -> np.ndarray:
    return np.median(pictures, axis=0).astype(np.uint8)


def action_box(pictures: np.ndarray) -> Box:
    """The part of these pictures in which things move, with a margin."""
    difference = np.abs(pictures.astype(np.int16) - background_of(pictures)).max(axis=3)
    changed = binary_opening(difference > _CHANGED, np.ones((1, 2, 2))).any(axis=0)
    if not changed.any():
        raise ValueError("Nothing moves in the training videos. Check the files, and the offsets that pair them.")
    edges = []
    for places, extent in zip(np.nonzero(changed), changed.shape, strict=True):
        low, high = (np.quantile(places, [_STRAY, 1 - _STRAY]) + np.array([0, 1])) / extent
        edges.append(np.clip([low - _MARGIN * (high - low), high + _MARGIN * (high - low)], 0, 1).tolist())
    (top, bottom), (left, right) = edges
    return left, top, right, bottom


def crop_aspect(aspect: float, box: Box) -> float:
    return aspect * (box[2] - box[0]) / (box[3] - box[1])


def size_for(aspect: float, side: int) -> tuple[int, int]:
    """A width and height with about this ratio, and about `side` squared pixels."""
    width, height = (max(1, round(side * aspect**power / GRID)) * GRID for power in (0.5, -0.5))
    return width, height
