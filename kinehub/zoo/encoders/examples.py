"""Labelled pieces, and the varied copies of them that a classifier learns from."""

from dataclasses import dataclass, replace

import numpy as np

from kinehub.zoo.encoders import segments as body
from kinehub.zoo.encoders.segments import Pieces, mirror_images
from kinehub.zoo.encoders.variations import by_another_person, by_another_sensor, retimed, seen_in_part

_IN_PART = 0.4  # of the copies, which may be 2D or lack limbs
_OTHER_ARMS = 0.4  # of the copies whose arms do not matter


@dataclass(frozen=True)
class Examples:
    """Pieces in the body's frame. Each has a class, a weight, a chance of being mirrored, and maybe free arms."""

    pieces: Pieces
    codes: np.ndarray
    weights: np.ndarray
    mirroring: np.ndarray
    has_free_arms: np.ndarray

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Rows in proportion to their weights, spread evenly, in a random order."""
        places = (np.arange(count) + random.random()) / count
        return random.permutation(np.searchsorted(self.weights.cumsum() / self.weights.sum(), places))

    def copies(self, rows: np.ndarray, random: np.random.Generator) -> Pieces:
        """One new performance and recording of each row."""
        count, pieces = len(rows), retimed(self.pieces[rows], random)
        donors, frames = random.integers(len(self.pieces), size=count), random.integers(2 * body.FRAMES, size=count)
        held_arms = self.pieces.segments[:, body.ARMS, frames, donors][:, :, None]
        borrows = self.has_free_arms[rows] & (random.random(count) < _OTHER_ARMS)
        pieces.segments[:, body.ARMS] = np.where(borrows, held_arms, pieces.segments[:, body.ARMS])
        pieces = replace(pieces, segments=mirror_images(pieces.segments, random.random(count) < self.mirroring[rows]))
        return seen_in_part(by_another_sensor(by_another_person(pieces, random), random), random, _IN_PART)
