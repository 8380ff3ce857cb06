"""Legendre polynomial coefficients of each channel over time."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander

from kinehub.core.batch import Batch
from kinehub.transforms.base import FeatureTransform, require_whole


class Legendre(FeatureTransform):
    """Least-squares coefficients of degrees 0 to `degree`, channel by channel. Degree 0 is the mean posture.

    A clip with too few frames is fitted exactly at the degree that it allows, and its higher coefficients are zero.
    So are those of a point that the clip never shows. Other gaps are refused.
    """

    def __init__(self, degree: int = 5) -> None:
        self.degree = degree

    def apply(self, batch: Batch) -> np.ndarray:
        require_whole("degree", self.degree, 0)
        values = batch.without_gaps("Legendre").reshape(len(batch.values), -1)
        coefficients = np.empty((len(batch), values.shape[1], self.degree + 1), np.float32)
        for rows, frames in batch.by_length():
            coefficients[rows] = values[frames].transpose(0, 2, 1) @ _projection(frames.shape[1], self.degree)
        return coefficients.reshape(len(batch), -1)

    def invert(self, features: np.ndarray, batch: Batch) -> np.ndarray:
        coefficients = features.reshape(len(batch), -1, self.degree + 1)
        values = np.empty((len(batch.values), coefficients.shape[1]), np.float32)
        for rows, frames in batch.by_length():
            values[frames] = basis(frames.shape[1], self.degree) @ coefficients[rows].transpose(0, 2, 1)
        return values.reshape(batch.values.shape)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        if not hasattr(self, "channels_"):
            raise ValueError("Feature names come from the joints of the data. Call fit first.")
        return np.array([f"{name}.P{m}" for name in self.channels_ for m in range(self.degree + 1)], dtype=object)


def basis(frames: int, degree: int) -> np.ndarray:
    """Frames × polynomials, from the first frame to the last."""
    return legvander(np.linspace(-1, 1, frames), degree)


@lru_cache(1024)
def _projection(frames: int, degree: int) -> np.ndarray:
    projection = np.zeros((frames, degree + 1), np.float32)
    fitted = min(degree, frames - 1)
    projection[:, : fitted + 1] = np.linalg.pinv(basis(frames, fitted)).T
    return projection
