"""Temporal movement primitives."""

import warnings
from collections.abc import Iterator, Sequence
from numbers import Real

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from kinehub.core.clips import Clips
from kinehub.core.errors import require_positive, require_whole
from kinehub.transforms.temporal_basis import TemporalBasis
from kinehub.transforms.tmp_solver import JITTER, Kernel, Problem, Solution
from kinehub.transforms.tmp_sums import Sums

MOST_POINTS = 200
MOST_UNKNOWNS = 4000  # primitives × points: the side of the system that each round solves
_USUAL_VARIANCE = 0.16  # the authors' default
_WIDTHS = 9  # tried between one grid step and half the grid


class TMP(TemporalBasis):
    """Each channel as a weighted sum of a few smooth curves that all clips share, after Farahmandi and Blohm.

    The curves have a Gaussian-process prior, and the weights a standard normal one. A clip of any length is encoded.
    A point that a clip never shows gets zeros, and other gaps are refused.

    Parameters
    ----------
    primitives
        The number of curves.
    points
        The size of the grid on which the curves are learned.
    width
        The kernel's width in grid steps: `"paper"` (from the data's autocorrelation), `"evidence"` (the most probable,
        which suits fast actions better) or a number.
    noise
        The standard deviation of the noise. The default presumes metres or body heights.

    Attributes
    ----------
    primitives_
        Primitives × points, orthogonal, largest first.
    width_, variance_
        The kernel that was used.
    log_posterior_, log_evidence_
        How probable the fit is. The evidence is Laplace's, with a block-diagonal Hessian.
    vaf_
        The share of the variance that is accounted for, pooled over the training clips.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:4]
    >>> TMP(primitives=2, points=10).fit(clips).primitives_.shape
    (2, 10)
    """

    learns = True

    def __init__(
        self, primitives: int = 5, points: int = 35, width: str | float = "paper", noise: float = 0.03
    ) -> None:
        self.primitives = primitives
        self.points = points
        self.width = width
        self.noise = noise

    def _fit(self, clips: Clips) -> None:
        self.check_settings()
        (best,) = self.solutions(Sums.of(clips, [self.points]), [self.primitives])
        if not best.converged:
            message = f"TMP was still improving after {best.rounds} rounds. Use fewer primitives."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        self.primitives_, self.width_, self.variance_ = best.primitives, best.kernel.width, best.kernel.variance
        self.log_posterior_, self.log_evidence_, self.vaf_ = best.log_posterior, best.log_evidence, best.vaf
        self.n_iter_ = best.rounds
        values, vectors = best.kernel.spectrum
        self.dual_ = vectors @ (vectors.T @ best.primitives.T / values[:, None])  # C⁻¹Φᵀ

    def check_settings(self) -> None:
        """Refuse settings that are meaningless, or too large to solve."""
        require_whole("primitives", self.primitives, 1)
        require_whole("points", self.points, max(2, self.primitives))
        if self.points > MOST_POINTS or self.primitives * self.points > MOST_UNKNOWNS:
            raise ValueError(
                f"Expected at most {MOST_POINTS} points and {MOST_UNKNOWNS} primitives × points, but got "
                f"{self.describe()}. Use fewer, or cut long clips with Segment."
            )
        if self.width not in ("paper", "evidence") and not (isinstance(self.width, Real) and 1 <= self.width < np.inf):
            raise ValueError(f"Expected width to be 'paper', 'evidence' or at least 1 step, but got {self.width!r}.")
        require_positive("noise", self.noise)

    def solutions(self, sums: Sums, primitives: Sequence[int]) -> Iterator[Solution]:
        """The fit to the sums for each number of primitives, under the other settings of this transform."""
        variance, width = sums.kernel(self.points)
        widths = {"paper": [max(width, 1)], "evidence": np.geomspace(1, self.points / 2, _WIDTHS)}
        if variance < 10 * JITTER:  # clips that do not move still need a prior that can carry their posture
            variance = _USUAL_VARIANCE
        kernels = [Kernel(self.points, variance, float(width)) for width in widths.get(self.width, [self.width])]  # type: ignore
        problems = [Problem(sums, kernel, self.noise) for kernel in kernels]
        for count in primitives:
            yield max((problem.solve(count) for problem in problems), key=lambda solution: solution.log_evidence)

    def curves(self, frames: int) -> np.ndarray:
        """Frames × primitives: the primitives over a clip of this length."""
        check_is_fitted(self, "dual_")
        return Kernel(len(self.dual_), self.variance_, self.width_).at_frames(frames) @ self.dual_

    def curve_names(self) -> list[str]:
        check_is_fitted(self, "dual_")
        return [f"TMP{number + 1}" for number in range(self.dual_.shape[1])]

    def _projection(self, frames: int) -> np.ndarray:
        curves = self.curves(frames)
        return np.linalg.solve(curves.T @ curves + self.noise**2 * np.eye(curves.shape[1]), curves.T).astype(np.float32)
