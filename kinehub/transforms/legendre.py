"""Legendre polynomial coefficients of each channel over time."""

from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import legvander

from kinehub.core.errors import require_whole
from kinehub.transforms.temporal_basis import TemporalBasis

_LEAST_SEEN = 1e-5  # of the largest singular value: up to degree 23, none is smaller


class Legendre(TemporalBasis):
    """Least-squares coefficients of degrees 0 to `degree`, channel by channel. Degree 0 is the mean posture.

    A clip with too few frames is fitted exactly at the degree that it allows, and its higher coefficients are zero.
    So are those of a point that the clip never shows. Other gaps are refused. Above degree 23, mixtures of
    polynomials that nearly vanish at every frame are left out, since their coefficients would be huge rounding errors.

    Parameters
    ----------
    degree
        The highest degree of the polynomials.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:4]
    >>> Legendre(degree=1).fit_transform(clips).shape  # 22 joints × 3 axes × 2 coefficients
    (4, 132)
    """

    def __init__(self, degree: int = 5) -> None:
        self.degree = degree

    def curves(self, frames: int) -> np.ndarray:
        return basis(frames, self.degree)

    def curve_names(self) -> list[str]:
        require_whole("degree", self.degree, 0)
        return [f"P{degree}" for degree in range(self.degree + 1)]

    def _projection(self, frames: int) -> np.ndarray:
        return _projection(frames, self.degree)


def basis(frames: int, degree: int) -> np.ndarray:
    """Frames × polynomials, from the first frame to the last."""
    return legvander(np.linspace(-1, 1, frames), degree)


@lru_cache(1024)
def _projection(frames: int, degree: int) -> np.ndarray:
    projection = np.zeros((degree + 1, frames), np.float32)
    fitted = min(degree, frames - 1)
    projection[: fitted + 1] = np.linalg.pinv(basis(frames, fitted), rtol=_LEAST_SEEN)
    return projection
