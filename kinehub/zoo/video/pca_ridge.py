"""The baseline from video to markers."""

from dataclasses import dataclass

import numpy as np

from kinehub.core.errors import require_positive, require_whole
from kinehub.zoo.video.base import VideoModel
from kinehub.zoo.video.subspace import Subspace


@dataclass(eq=False, repr=False, kw_only=True)
class PCARidge(VideoModel):
    """Markers from video, by ridge regression on the principal components of small pictures of each view.

    Each marker is fitted on the frames that show it.

    Parameters
    ----------
    components
        The number of principal components.
    penalty
        The ridge's, relative to the variance of a whole frame.
    side
        Pictures are scaled to about `side` × `side` pixels.
    cutoff
        The markers are smoothed at this frequency in Hz; None for no smoothing.
    """

    components: int = 64
    penalty: float = 0.01
    side: int = 32
    cutoff: float | None = 6.0

    def _check_settings(self) -> None:
        super()._check_settings()
        require_whole("components", self.components, 1)
        require_positive("penalty", self.penalty)

    def _check_weights(self) -> None:
        if self.coefficients_.shape != (self.subspace_.axes.shape[1] + 1, self.pose_.size):
            raise ValueError("The model's coefficients disagree with its components and markers. Fit or save it again.")

    def _fit(self, pictures: list[np.ndarray], markers: np.ndarray) -> None:
        self.subspace_ = Subspace.of(_rows(pictures), self.components)
        features = self._features(pictures)
        ridge = np.diag([self.penalty * features.var(axis=0).sum() + 1e-9] * (features.shape[1] - 1) + [1e-9])

        def solve(track: np.ndarray) -> np.ndarray:
            seen = np.isfinite(track[:, 0])
            return np.linalg.solve(features[seen].T @ features[seen] + ridge, features[seen].T @ track[seen])

        self.coefficients_ = np.hstack([solve(track) for track in (markers - self.pose_).swapaxes(0, 1)])

    def _markers(self, pictures: list[np.ndarray]) -> np.ndarray:
        return self._features(pictures) @ self.coefficients_

    def _features(self, pictures: list[np.ndarray]) -> np.ndarray:
        return np.column_stack([self.subspace_.coordinates(_rows(pictures)), np.ones(len(pictures[0]))])


def _rows(pictures: list[np.ndarray]) -> np.ndarray:
    return np.hstack([view.reshape(len(view), -1) for view in pictures]).astype(np.float32)
