"""The mean and spread of reference repetitions, and how far other repetitions lie from them.

Curves are arrays of repetitions × points × angles, in degrees. The settings were chosen on the odd-numbered subjects of
UI-PRMD.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from kinehub.analysis.measuring.groups import moments

FEWEST_FOR_SPREAD = 3
ASSUMED_SD = 5.0  # degrees, with fewer repetitions than that
_LEAST_SD = 1.0  # degrees
_LEAST_SHIFT = 0.01  # of a repetition: how far out of step a warp may leave it
_LEAST_LIMIT, _MOST_LIMIT = 3.0, 10.0  # standard deviations by which one angle must depart
_USUAL_SCATTER, _USUAL_WEIGHT = 0.25, 6  # the usual SD of log scores, and the repetitions that it counts for
_WINDOW = 0.2  # of a repetition
_FARTHEST_SHIFT, _WARP_COST = 0.25, 0.1


class Departure(NamedTuple):
    """Repetitions beside their reference, in step with it."""

    shares: np.ndarray  # repetitions × points: how far through each repetition it reaches the reference's points
    values: np.ndarray
    mean: np.ndarray
    sd: np.ndarray

    @property
    def z(self) -> np.ndarray:
        return (self.values - self.mean) / self.sd

    def by_angle(self) -> np.ndarray:
        """Repetitions × angles: the root mean square of z in the worst window. NaN for an angle that is not shown."""
        z = self.z
        windows = sliding_window_view(np.nan_to_num(z) ** 2, round(_WINDOW * z.shape[1]), axis=1).mean(axis=-1)
        return np.where(np.isfinite(z).any(axis=1), np.sqrt(windows.max(axis=1)), np.nan)

    def scores(self) -> np.ndarray:
        """Repetitions × 2: the root mean square of `by_angle`, and its largest."""
        by_angle = self.by_angle()
        return np.column_stack([np.sqrt(moments(by_angle.T**2)[1]), np.fmax.reduce(by_angle, axis=1)])


class Reference:
    """`limits` holds the two `scores` that a further repetition like these would seldom pass."""

    def __init__(self, curves: np.ndarray) -> None:
        self.size, self._rows = len(curves), {each.tobytes(): row for row, each in enumerate(curves)}
        self._template = moments(_in_step(curves, moments(curves)[1])[1])[1]
        shares, self._values = _in_step(curves, self._template)
        self._sums = _powers(self._values).sum(axis=1, keepdims=True)
        self.limits = np.array([np.inf, _LEAST_LIMIT])
        if self.size >= FEWEST_FOR_SPREAD:
            scores = self._beside(shares, self._values, np.ones(self.size, bool)).scores()
            count, mean, sd = moments(np.log(np.maximum(scores, 0.1)))
            freedom = count - 1 + _USUAL_WEIGHT
            sd = np.sqrt(((count - 1) * sd**2 + _USUAL_WEIGHT * _USUAL_SCATTER**2) / freedom)
            limits = np.exp(mean + stdtrit(freedom, 0.975) * sd)
            self.limits = np.fmax(limits, [_LEAST_LIMIT / 2, _LEAST_LIMIT]).clip(max=_MOST_LIMIT)

    def compare(self, curves: np.ndarray) -> Departure:
        """One that is itself among the reference repetitions is compared with the others."""
        is_own = np.array([each.tobytes() in self._rows for each in curves]) & (self.size > 1)
        return self._beside(*_in_step(curves, self._template), is_own)

    @np.errstate(invalid="ignore", divide="ignore")
    def _beside(self, shares: np.ndarray, values: np.ndarray, is_own: np.ndarray) -> Departure:
        count, total, squares = self._sums - _powers(values) * is_own[:, None, None]
        mean = np.where(2 * count >= self.size - is_own[:, None, None], total / count, np.nan)
        if self.size < FEWEST_FOR_SPREAD:
            return Departure(shares, values, mean, np.full_like(mean, ASSUMED_SD))
        variance = np.where(count > 1, np.maximum(squares - count * mean**2, 0) / (count - 1), np.nan)
        throughout = moments(variance.swapaxes(0, 1))[1][:, None]  # steadies what few repetitions say of one moment
        slack = _LEAST_SHIFT * np.nan_to_num(np.gradient(self._template, axis=0)) * (len(self._template) - 1)
        return Departure(shares, values, mean, np.sqrt((variance + throughout) / 2 + _LEAST_SD**2 + slack**2))


def _powers(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num([np.isfinite(values), values, values**2])


def _in_step(curves: np.ndarray, template: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares of each repetition at which it is most like the template's points, and its values there.

    One warp of time serves all angles, so that an angle which is early or late beside the others still departs.
    """
    count, points, _ = curves.shape
    rows, at = np.arange(count)[:, None], np.arange(points)
    shifts = np.pad(_warps(curves, template) - at, ((0, 0), (2, 2)), mode="edge")
    frames = np.clip(at + sliding_window_view(shifts, 5, axis=1).mean(axis=-1), 0, points - 1)
    before, after = curves[rows, np.floor(frames).astype(int)], curves[rows, np.ceil(frames).astype(int)]
    return frames / (points - 1), before + (frames % 1)[..., None] * (after - before)


def _warps(curves: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Dynamic time warping in steps of 0, 1 or 2 points, on the angles' changes about their means."""
    curves = np.nan_to_num(curves - moments(curves.swapaxes(0, 1))[1][:, None])
    template = np.nan_to_num(template - moments(template)[1])
    at, size, squares = np.arange(len(template)), max((template**2).sum(axis=1).mean(), 1), (curves**2).sum(axis=2)

    def cost(point: int) -> np.ndarray:
        is_near = np.abs(at - point) <= _FARTHEST_SHIFT * len(at)
        return np.where(is_near, (squares - 2 * curves @ template[point]) / size, np.inf)

    totals, steps = cost(0) + _WARP_COST * at, []
    for point in at[1:]:
        padded = np.hstack([np.full((len(curves), 2), np.inf), totals])
        choices = np.stack([padded[:, 2:] + _WARP_COST, padded[:, 1:-1], padded[:, :-2] + _WARP_COST])
        steps.append(choices.argmin(axis=0).astype(np.int8))
        totals = choices.min(axis=0) + cost(point)
    path = [(totals + _WARP_COST * at[::-1]).argmin(axis=1)]
    for step in reversed(steps):
        path.append(path[-1] - step[np.arange(len(curves)), path[-1]])
    return np.column_stack(path[::-1])
