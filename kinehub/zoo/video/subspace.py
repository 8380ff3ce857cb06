"""Principal components of small pictures, and how far other pictures lie from them."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from sklearn.utils.extmath import randomized_svd

from kinehub.zoo.registry import storable

_MOST_PIXELS = 1024
_COMPONENTS, _BLOCKS, _MOST_FRAMES = 16, 5, 2000
_TOLERANCE = 2.5  # times the usual residual of held-out training frames
_LEAST_RESIDUAL = 1.0  # grey levels


@storable
@dataclass(frozen=True)
class Subspace:
    mean: np.ndarray
    axes: np.ndarray  # features × components

    @classmethod
    def of(cls, rows: np.ndarray, components: int) -> "Subspace":
        mean = rows.mean(axis=0)
        return cls(mean, randomized_svd(rows - mean, min(components, *rows.shape), n_iter=4, random_state=0)[2].T)

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.mean) @ self.axes

    def residuals(self, rows: np.ndarray) -> np.ndarray:
        """The root mean square of what the components leave out of each row."""
        return np.sqrt(np.square(rows - self.mean - self.coordinates(rows) @ self.axes.T).mean(axis=1))


@storable
@dataclass(frozen=True)
class UsualPictures:
    """Tells when a picture is unlike a view's training pictures. The limit comes from stretches of them held out."""

    subspace: Subspace
    limit: float

    @classmethod
    def learn(cls, pictures: np.ndarray) -> "UsualPictures":
        rows = coarse(pictures[:: ceil(len(pictures) / _MOST_FRAMES)])
        block = np.arange(len(rows)) * _BLOCKS // len(rows)
        held_out = [Subspace.of(rows[block != n], _COMPONENTS).residuals(rows[block == n]) for n in range(_BLOCKS)]
        usual = max(float(np.quantile(np.concatenate(held_out), 0.75)), _LEAST_RESIDUAL)
        return cls(Subspace.of(rows, _COMPONENTS), _TOLERANCE * usual)

    def novelty(self, pictures: np.ndarray) -> np.ndarray:
        return self.subspace.residuals(coarse(pictures)) / self.limit


def coarse(pictures: np.ndarray) -> np.ndarray:
    """A row per picture, halved until it has about a thousand pixels at most."""
    pictures = pictures.astype(np.float32)
    while pictures.shape[1] * pictures.shape[2] > _MOST_PIXELS and not (pictures.shape[1] | pictures.shape[2]) % 2:
        pictures = sum(pictures[:, row::2, column::2] for row in (0, 1) for column in (0, 1)) / 4  # type: ignore[assignment]
    return pictures.reshape(len(pictures), -1)
