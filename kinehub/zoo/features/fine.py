"""Small movements of points that the vocabulary does not know, such as the opening of the fingers.

They would be lost beside the sweep of the limbs, so they get convolutions of their own.
"""

from dataclasses import dataclass

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.joints import identify
from kinehub.core.body.kinematics import norm
from kinehub.core.folds import some_rows
from kinehub.zoo.features.kernels import Kernels
from kinehub.zoo.registry import storable

_NEAR = 0.15  # body heights: a little more than a hand's length
_LOOSE = 0.1  # a distance must vary by this share of itself, which that between the markers of a cluster does not
_MOST_PAIRS, _MIXTURES_PER_PAIR = 200, 5
_MOST_POSTURES = 200


@storable
@dataclass(frozen=True)
class FineDistances:
    pairs: np.ndarray  # 2 × pairs: indices of the joints of normalised clips
    kernels: Kernels

    @classmethod
    def learn(cls, parts: list[Batch], mixtures: int, random: np.random.Generator) -> "FineDistances | None":
        """From batches of normalised clips. None if they have no such points."""
        from scipy.spatial.distance import pdist

        joints = parts[0].joints
        others = np.setdiff1d(np.arange(len(joints)), list(identify(joints).values()))
        if len(others) < 2:
            return None
        postures = np.vstack([part.values[:, 0, others] for part in parts])
        postures = postures[some_rows(len(postures), _MOST_POSTURES)]
        distances = np.ma.masked_invalid([pdist(points).astype(np.float32) for points in postures])
        mean, spread = distances.mean(axis=0).filled(np.inf), distances.std(axis=0).filled(0)
        found = np.flatnonzero((mean < _NEAR) & (spread > _LOOSE * mean))
        if not len(found):
            return None
        found = found[np.argsort(-spread[found], kind="stable")[:_MOST_PAIRS]]
        pairs = others[np.array(np.triu_indices(len(others), 1))[:, found]]
        series = np.vstack([_series(part, pairs) for part in parts])
        return cls(pairs, Kernels.draw(series, min(mixtures, _MIXTURES_PER_PAIR * len(found)), random))

    def apply(self, batch: Batch) -> np.ndarray:
        """Clips × features, of normalised clips."""
        return self.kernels.apply(_series(batch, self.pairs))


def _series(batch: Batch, pairs: np.ndarray) -> np.ndarray:
    points = batch.stacked()[:, :, 0]
    return np.nan_to_num(norm(points.take(pairs[0], axis=2) - points.take(pairs[1], axis=2)))
