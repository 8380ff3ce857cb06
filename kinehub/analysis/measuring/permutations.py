"""The t statistic of curves, and its largest value when people or their conditions are shuffled."""

from itertools import combinations
from math import comb

import numpy as np

_VALUES_AT_ONCE = 1 << 16  # which stay in the processor's cache


def shuffles(sizes: tuple[int, ...], most: int, random: np.random.Generator) -> np.ndarray:
    """Shuffles × people, the true one first: signs for one group of differences, or who is in the second of two.

    All are given if there are at most `most`.
    """
    people = sum(sizes)
    if len(sizes) == 1:
        if 2**people <= most:
            return 1.0 - 2 * (np.arange(2**people)[:, None] >> np.arange(people) & 1)
        return np.vstack([np.ones(people), random.choice([-1.0, 1.0], (most - 1, people))])
    if comb(people, sizes[1]) <= most:
        members = np.array([*combinations(range(people), sizes[1])][::-1])
        result = np.zeros((len(members), people))
        np.put_along_axis(result, members, 1, axis=1)
        return result
    truth = np.repeat([0.0, 1.0], sizes)
    return np.vstack([truth, random.permuted(np.tile(truth, (most - 1, 1)), axis=1)])


def t_and_maxima(values: np.ndarray, weights: np.ndarray, paired: bool) -> tuple[np.ndarray, np.ndarray]:
    """Student's t at each column of people × columns, which may hold NaN, and the largest |t| of each shuffle."""
    is_seen = np.isfinite(values)
    count, seen = is_seen.sum(axis=0), is_seen.astype(float)
    scaled = np.nan_to_num(values if paired else values - np.nanmean(values, axis=0))
    scaled /= np.sqrt((scaled**2).sum(axis=0))
    freedom, is_whole = count - (1 if paired else 2), is_seen.all()

    def correlations(weights: np.ndarray) -> np.ndarray:
        """Of the values with each shuffle. No shuffle changes the sum of squares, so t follows from these."""
        if paired:
            return weights @ (scaled / np.sqrt(count))
        second = weights[0].sum() if is_whole else weights @ seen
        return weights @ scaled / np.sqrt(np.maximum(second * (count - second), 1) / count)

    def t_of(r: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        return r * np.sqrt(freedom / np.maximum(1 - r**2, 1e-15))

    maxima = []
    for some in np.array_split(weights, min(len(weights), len(weights) * values.shape[1] // _VALUES_AT_ONCE + 1)):
        r = np.abs(correlations(some))
        maxima.append(t_of(r.max(axis=1), freedom[0]) if is_whole else t_of(r, freedom).max(axis=1))
    return t_of(correlations(weights[:1])[0], freedom), np.concatenate(maxima)
