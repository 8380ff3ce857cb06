"""Psychometric curves: how the share of answers for the target rises along a continuum."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import special

FEWEST_LEVELS, MOST_LEVELS = 3, 101
_THRESHOLDS = np.linspace(-0.25, 1.25, 151)  # in ranges of the levels, from the lowest
_STEEPNESSES = 40
_LAPSES = np.array([0.005, 0.015, 0.03, 0.05, 0.08, 0.12])
_LAPSE_PRIOR = np.array([0.33, 0.22, 0.19, 0.14, 0.08, 0.04])
_WIDTH = 2 * np.log(19)  # of the logistic function, from 5 to 95 %
_LEAST_EVIDENCE = np.log(3)  # the Bayes factor of a rising curve over a level line, for a threshold to be given
_OBSERVERS_AT_ONCE = 64
_COLUMNS = ("threshold", "threshold_low", "threshold_high", "slope", "slope_low", "slope_high", "lapse")


def psychometric_curve(levels: ArrayLike, threshold: ArrayLike, slope: ArrayLike, lapse: ArrayLike = 0) -> np.ndarray:
    """The chance of an answer for the target: a logistic function that starts at `lapse` and ends at `1 - lapse`.

    Parameters
    ----------
    levels
        Places on the continuum.
    threshold
        The level at which both answers are equally likely: the point of subjective equality.
    slope
        How fast the chance rises there, per unit of level, if lapses are left aside.
    lapse
        The share of slips at either end.

    Returns
    -------
    numpy.ndarray
        From 0 to 1, for each level.

    Examples
    --------
    >>> psychometric_curve([0.4, 1], threshold=0.4, slope=5, lapse=0.02).round(2).tolist()
    [0.5, 0.98]
    """
    rise = special.expit(4 * np.multiply(slope, np.subtract(levels, threshold)))
    return np.add(lapse, (1 - np.multiply(2, lapse)) * rise)


def fit_psychometric(levels: ArrayLike, chosen: ArrayLike, trials: ArrayLike) -> pl.DataFrame:
    """Fit `psychometric_curve` to each observer's answers.

    The posterior is computed on a grid, so the fit needs no starting values and also holds for answers without any
    overlap. The prior is flat in the threshold and in the logarithm of the slope, and favours few lapses.

    Parameters
    ----------
    levels
        From 3 to 101 different places on the continuum, in any unit.
    chosen
        The number of answers for the target at each level: a row, or observers × levels.
    trials
        The number of answers: one for all, one for each level, or observers × levels.

    Returns
    -------
    polars.DataFrame
        A row per observer: the posterior medians `threshold` and `slope`, their 95 % intervals (`threshold_low`,
        `threshold_high`, `slope_low`, `slope_high`), and `lapse`. All are null where the answers do not rise through
        one half within the levels.

    Examples
    --------
    >>> round(fit_psychometric([0, 1, 2, 3, 4], [0, 2, 10, 18, 20], 20)["threshold"][0], 1)
    2.0
    """
    levels, chosen = np.asarray(levels, float), np.atleast_2d(np.asarray(chosen, float))
    if levels.ndim != 1 or not np.isfinite(levels).all() or not FEWEST_LEVELS <= len(set(levels)) <= MOST_LEVELS:
        raise ValueError(
            f"A psychometric curve needs {FEWEST_LEVELS} to {MOST_LEVELS} different levels, all finite, but got "
            f"{np.unique(levels).size}. Round levels that differ only slightly."
        )
    if chosen.shape[1:] != levels.shape or np.shape(trials) not in ((), levels.shape, chosen.shape):
        raise ValueError(
            f"Expected counts for each of {len(levels)} levels, but got {chosen.shape}, {np.shape(trials)}."
        )
    counts = np.hstack([chosen, np.subtract(trials, chosen)])
    if not (np.isfinite(counts) & (counts >= 0) & (counts == counts.round())).all():
        raise ValueError("Expected whole numbers of answers, from 0 to the number of trials. Give counts, not shares.")

    lowest, span = levels.min(), np.ptp(levels)
    narrowest = np.diff(np.unique(levels)).mean() / span / 2  # a steeper curve would fall between two levels
    log_slopes = np.log(_WIDTH / 4 / np.geomspace(4, narrowest, _STEEPNESSES))
    grid = np.ix_((levels - lowest) / span, _THRESHOLDS, np.exp(log_slopes), _LAPSES)
    chances = psychometric_curve(*grid).reshape(len(levels), -1)
    log_chances = np.vstack([np.log(chances), np.log1p(-chances)])
    groups = np.split(counts, range(_OBSERVERS_AT_ONCE, len(counts), _OBSERVERS_AT_ONCE))
    fits = np.vstack([_fitted(group, log_chances, log_slopes) for group in groups])
    fits[:, :3] = lowest + span * fits[:, :3]
    fits[:, 3:6] /= span
    return pl.DataFrame(fits, _COLUMNS, orient="row").fill_nan(None)


def _fitted(counts: np.ndarray, log_chances: np.ndarray, log_slopes: np.ndarray) -> np.ndarray:
    """Observers × `_COLUMNS`, for levels from 0 to 1."""
    likelihood = counts @ log_chances
    peak = likelihood.max(axis=1, keepdims=True)
    likelihood -= peak
    # Far below the peak, exp would spend its time on numbers that add nothing.
    likelihood = np.exp(np.maximum(likelihood, -60).astype(np.float32))
    likelihood = likelihood.reshape(len(counts), len(_THRESHOLDS), _STEEPNESSES, len(_LAPSES))
    posterior = likelihood @ _LAPSE_PRIOR.astype(np.float32)
    thresholds = _median_and_interval(posterior.sum(axis=2), _THRESHOLDS)
    slopes = np.exp(_median_and_interval(posterior.sum(axis=1), log_slopes))
    lapse = (likelihood @ (_LAPSE_PRIOR * _LAPSES).astype(np.float32)).sum(axis=(1, 2)) / posterior.sum(axis=(1, 2))

    chosen, others = (half.sum(axis=1) for half in np.hsplit(counts, 2))
    evidence = peak[:, 0] + np.log(posterior.mean(axis=(1, 2))) - special.betaln(chosen + 1, others + 1)
    has_threshold = (evidence > _LEAST_EVIDENCE) & (np.abs(thresholds[:, 0] - 0.5) <= 0.5)
    return np.where(has_threshold[:, None], np.column_stack([thresholds, slopes, lapse]), np.nan)


def _median_and_interval(masses: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """For each row of masses on an even grid, each spread over its cell: the quantiles 50, 2.5 and 97.5 %."""
    edges = np.append(grid, 2 * grid[-1] - grid[-2]) - (grid[1] - grid[0]) / 2
    totals = np.pad(masses.cumsum(axis=1, dtype=float), [(0, 0), (1, 0)])
    return np.array([np.interp([0.5, 0.025, 0.975], total / total[-1], edges) for total in totals]).reshape(-1, 3)
