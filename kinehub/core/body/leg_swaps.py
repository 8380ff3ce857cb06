"""Finds the frames in which a pose estimator took one leg for the other, as it often does in a side view."""

from itertools import product

import numpy as np

from kinehub.core.body.kinematics import norm
from kinehub.core.body.landmarks import Landmarks, is_shown

LOWER_LEG = ("knee", "ankle", "heel", "foot")
# In the legs' usual greatest distance: what a change of sides costs, and each second of overruling the estimator.
_CHANGE, _OVERRULING = 0.25, 1.5
_SLOWEST_RATE = 15  # frames per second, below which legs that pass each other look like a swap
_STEPS = (1, -1)  # from one frame to the next, the sides stay or change


def swapped_frames(points: Landmarks) -> np.ndarray:
    """For each frame, whether swapping the legs back belongs to the smoothest movement that is worth its swaps."""
    apart = np.array([points[f"left_{part}"] - points[f"right_{part}"] for part in LOWER_LEG])
    distances, none = norm(apart), np.zeros(apart.shape[1], bool)
    if len(none) < 3 or points.clip.fps < _SLOWEST_RATE or not is_shown(distances):
        return none
    apart /= np.nanquantile(distances, 0.9) or 1
    jolts = np.empty((len(none) - 2, 2, 2))  # by frame, the step into it and the step out of it
    for (into, before), (out, after) in product(enumerate(_STEPS), repeat=2):
        sizes = norm(before * apart[:, :-2] - 2 * apart[:, 1:-1] + after * apart[:, 2:])
        jolts[:, into, out] = np.nansum(sizes, axis=0) / np.maximum(np.isfinite(sizes).sum(axis=0), 1)
    if (jolts[:, 0, 0] - jolts.min(axis=(1, 2))).max() < _CHANGE / 2:
        return none
    return _cheapest(jolts, _OVERRULING / points.clip.fps)


def _cheapest(jolts: np.ndarray, overruling: float) -> np.ndarray:
    """Viterbi's algorithm. A state is whether the last frame but one is swapped, and whether the last is."""
    first, second, third = np.indices((2, 2, 2))
    costs = jolts[:, first ^ second, second ^ third] + _CHANGE * (second ^ third) + overruling * third
    totals = (_CHANGE * (first ^ second) + overruling * (first + second))[..., 0]
    origins = []
    for cost in costs:
        ways = totals[..., None] + cost
        origins.append(ways.argmin(axis=0))
        totals = ways.min(axis=0)
    backwards = list(np.unravel_index(totals.argmin(), totals.shape))[::-1]
    for origin in reversed(origins):
        backwards.append(origin[backwards[-1], backwards[-2]])
    return np.array(backwards[::-1], bool)
