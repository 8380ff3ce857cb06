"""What transforms share that describe each channel as a weighted sum of curves over time."""

from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from kinehub.core.batch import Batch
from kinehub.transforms.base import FeatureTransform


class TemporalBasis(FeatureTransform):
    """A subclass gives the curves at each length of clip. Features run channel by channel, then curve by curve."""

    def curve_names(self) -> list[str]:
        """A name for each curve."""
        raise NotImplementedError

    def curves(self, frames: int) -> np.ndarray:
        """Frames × curves."""
        raise NotImplementedError

    def _projection(self, frames: int) -> np.ndarray:
        """Curves × frames, in float32: from a channel to its weights."""
        raise NotImplementedError

    def apply(self, batch: Batch) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            weights = self._project(batch, batch.values)
        if not np.isfinite(weights).all():  # a gap spoils its weights, which are fewer to search than the frames
            weights = self._project(batch, batch.without_gaps(type(self).__name__))
        return weights

    def _project(self, batch: Batch, values: np.ndarray) -> np.ndarray:
        values = np.ascontiguousarray(values, np.float32).reshape(len(values), -1)
        weights = np.empty((len(batch), len(self.curve_names()), values.shape[1]), np.float32)
        projections = {frames: self._projection(frames) for frames in set(batch.lengths.tolist())}
        # A product per clip, where its frames lie, takes half the time of gathering the clips of each length.
        for own, (start, end) in zip(weights, pairwise(batch.offsets.tolist()), strict=True):
            projections[end - start].dot(values[start:end], own)
        return weights.transpose(0, 2, 1).reshape(len(batch), -1)

    def invert(self, features: np.ndarray, batch: Batch) -> np.ndarray:
        weights = features.reshape(len(batch), -1, len(self.curve_names()))
        values = np.empty((len(batch.values), weights.shape[1]), np.float32)
        for rows, frames in batch.by_length():
            values[frames] = self.curves(frames.shape[1]) @ weights[rows].transpose(0, 2, 1)
        return values.reshape(batch.values.shape)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A name for each feature, such as `left_wrist.z.P2`. `input_features` is ignored."""
        if not hasattr(self, "channels_"):
            raise NotFittedError("Feature names come from the joints of the data. Call fit first.")
        return np.array([f"{name}.{curve}" for name in self.channels_ for curve in self.curve_names()], dtype=object)
