"""The most probable primitives for given sums, by alternating exact solves.

A clip is X = W Φ Rᵀ + noise. The work is done on Z, where Φ = Z Lᵀ and L Lᵀ is the prior's covariance: Z has a
standard normal prior, and the solves stay well conditioned however smooth the kernel is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh

from kinehub.transforms.tmp_sums import Sums

JITTER = 1e-6
_TOLERANCE = 1e-7  # of the energy: a smaller gain ends the fit
_MOST_ROUNDS = 500


@dataclass(frozen=True)
class Kernel:
    """The Gaussian process over the grid 0 … points - 1. `width` is in grid steps."""

    points: int
    variance: float
    width: float

    def against_grid(self, times: np.ndarray) -> np.ndarray:
        return self.variance * np.exp(-0.5 * ((times[:, None] - np.arange(self.points)) / self.width) ** 2)

    def at_frames(self, frames: int) -> np.ndarray:
        """Frames × points. As in the paper, the frames cover one step more than the grid."""
        return self.against_grid(np.arange(frames) * (self.points / frames))

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The covariance's eigenvalues, largest first, and its eigenvectors."""
        values, vectors = np.linalg.eigh(self.against_grid(np.arange(self.points)))
        return np.maximum(values[::-1], 0) + JITTER, vectors[:, ::-1]


@dataclass(frozen=True)
class Solution:
    kernel: Kernel
    primitives: np.ndarray  # primitives × points
    log_posterior: float
    log_evidence: float
    vaf: float
    rounds: int
    converged: bool


class Problem:
    """The sums as one kernel sees them: RᵀXᵀXR and RᵀR for each length, in the coordinates of Z."""

    def __init__(self, sums: Sums, kernel: Kernel, noise: float) -> None:
        self.sums, self.kernel, self.variance = sums, kernel, noise**2
        values, vectors = kernel.spectrum
        rank = np.count_nonzero(values - JITTER > 1e-14 * values[0])  # no frame can see the other directions
        self.factor = vectors[:, :rank] * np.sqrt(values[:rank])
        whitening = vectors[:, :rank] / np.sqrt(values[:rank])
        series = sums.series(lambda shares: kernel.against_grid(shares * kernel.points) @ whitening)
        self.grams, self.scatters = np.empty((2, len(sums.products), rank, rank))
        for row, length in enumerate(sums.products):
            design = kernel.at_frames(length) @ whitening
            self.grams[row], self.scatters[row] = design.T @ design, sums.scatter(design, series)
        self.counts = np.array([sums.channels[length] for length in sums.products])

    def solve(self, primitives: int) -> Solution:
        z, last, converged, rounds = self._principal(primitives), np.inf, False, 0
        while not converged and rounds < _MOST_ROUNDS:
            moments, crosses, energy = self._weights(z)
            z = _balanced(self._primitives(moments, crosses), moments.sum(axis=0))
            converged, last, rounds = last - energy <= _TOLERANCE * max(energy, 1), energy, rounds + 1
        return self._solution(self._oriented(z), primitives, rounds, converged)

    def _principal(self, primitives: int) -> np.ndarray:
        """The start: the principal curves, as if every clip had the average length."""
        gram = np.tensordot(self.counts / self.counts.sum(), self.grams, 1)
        ridge = (1e-3 * self.variance + 1e-12 * gram.trace()) * np.eye(len(gram))
        return eigh(self.scatters.sum(axis=0), gram + ridge)[1].T[::-1][:primitives]

    def _weights(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """WᵀW and WᵀXR for each length under the best weights for `z`, and the energy that these leave."""
        inverses = np.linalg.inv(z @ self.grams @ z.T + self.variance * np.eye(len(z)))
        crosses = inverses @ (z @ self.scatters)
        explained = np.vdot(crosses.sum(axis=0), z)
        energy = (self.sums.squares - explained) / (2 * self.variance) + np.vdot(z, z) / 2
        return crosses @ z.T @ inverses, crosses, float(energy)

    def _primitives(self, moments: np.ndarray, crosses: np.ndarray) -> np.ndarray:
        """The best `z` for the weights."""
        _, count, rank = crosses.shape
        system = np.tensordot(moments, self.grams, (0, 0)).transpose(0, 2, 1, 3).reshape(count * rank, -1)
        system.flat[:: len(system) + 1] += self.variance + 1e-14 * system.diagonal()
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, crosses.sum(axis=0).ravel(), check_finite=False).reshape(count, rank)

    def _oriented(self, z: np.ndarray) -> np.ndarray:
        """Rotations leave the fit alone, so pick one: orthogonal primitives, largest first, each peaking above 0."""
        z = np.linalg.svd(z @ self.factor.T, full_matrices=False)[0].T @ z
        curves = z @ self.factor.T
        return z * np.where(curves.max(axis=1) >= -curves.min(axis=1), 1, -1)[:, None]

    def _solution(self, z: np.ndarray, primitives: int, rounds: int, converged: bool) -> Solution:
        sums, (moments, _, energy) = self.sums, self._weights(z)
        fit = -energy - sums.samples / 2 * np.log(2 * np.pi * self.variance)
        parameters = primitives * (self.kernel.points + self.counts.sum())
        priors = parameters * np.log(2 * np.pi) + primitives * np.log(self.kernel.spectrum[0]).sum()
        # The Hessian's blocks, each divided by its prior's: one per channel of each clip, and one per primitive.
        of_weights = np.eye(len(z)) + z @ self.grams @ z.T / self.variance
        of_primitives = np.eye(z.shape[1]) + np.einsum("lkk,lab->kab", moments, self.grams) / self.variance
        curvature = self.counts @ np.linalg.slogdet(of_weights)[1] + np.linalg.slogdet(of_primitives)[1].sum()
        residual = self.variance * (2 * energy - np.vdot(z, z) - moments.sum(axis=0).trace())
        usual = sums.variation / self.counts.sum()
        vaf = 1 - residual / sums.samples / usual if usual > 1e-12 * sums.squares / sums.samples else np.nan
        curves = np.pad(z @ self.factor.T, [(0, primitives - len(z)), (0, 0)])
        return Solution(self.kernel, curves, fit - priors / 2, fit - curvature / 2, vaf, rounds, converged)


def _balanced(z: np.ndarray, moment: np.ndarray) -> np.ndarray:
    """The most probable of all `z` that give the same product W z. Without this step, the scale creeps for ever."""
    values, vectors = np.linalg.eigh(moment)
    _, sizes, directions = np.linalg.svd((vectors * np.sqrt(np.maximum(values, 0))).T @ z, full_matrices=False)
    return np.sqrt(sizes)[:, None] * directions
