"""The test against chance, and the sample size that it needs."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import special, stats

CHANCE = 0.5
_Z = 1.959964  # for 95 % intervals


@dataclass(frozen=True)
class TTest:
    """A two-sided one-sample t-test of shares against chance, with the 95 % interval of their mean and Cohen's d.

    The interval is cut off at 0 and 1. What the shares do not determine is None: the spread of one share,
    and the test of shares that are all equal.
    """

    n: int
    mean: float
    sd: float | None = None
    t: float | None = None
    df: int | None = None
    p: float | None = None
    low: float | None = None
    high: float | None = None
    d: float | None = None

    def __str__(self) -> str:
        if self.t is None or self.p is None:
            return f"{self.mean:.2%}; no t-test, which needs two or more values that differ"
        p = "p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}"
        return (
            f"{self.mean:.2%} (SD {self.sd:.2%}, 95% interval {self.low:.2%} to {self.high:.2%}); "
            f"t({self.df}) = {self.t:.2f}, {p}, d = {self.d:.2f}"
        )


def t_test(shares: ArrayLike) -> TTest:
    """Test shares against one half.

    Parameters
    ----------
    shares
        From 0 to 1, one per participant.

    Returns
    -------
    TTest
        The mean, SD, `t`, `df`, two-sided `p`, 95 % interval (`low`, `high`) and Cohen's `d`.

    Examples
    --------
    >>> round(t_test([0.9, 0.8, 0.7]).p, 3)
    0.035
    """
    values = np.asarray(shares, float)
    if values.ndim != 1 or not len(values) or not (np.abs(values - 0.5) <= 0.5).all():
        raise ValueError("Expected a row of shares from 0 to 1, one per participant. Divide percentages by 100.")
    n, mean = len(values), float(values.mean())
    if np.ptp(values) < 1e-12:  # equal but for rounding
        return TTest(n, mean, 0.0 if n > 1 else None)
    sd = float(values.std(ddof=1))
    test = stats.ttest_1samp(values, CHANCE)
    low, high = map(float, mean_interval(values)[1:].clip(0, 1))
    return TTest(n, mean, sd, float(test.statistic), n - 1, float(test.pvalue), low, high, (mean - CHANCE) / sd)


def mean_interval(values: np.ndarray) -> np.ndarray:
    """The mean and the ends of its 95 % interval by Student's t, which are NaN for one value."""
    margin = special.stdtrit(len(values) - 1, 0.975) * stats.sem(values) if len(values) > 1 else np.nan
    return values.mean() + np.array([0, -margin, margin])


def with_wilson_interval(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """The table with `low` and `high`: Wilson's 95 % interval of a share of so many `answers`."""
    share, weight = pl.col(column), _Z**2 / pl.col("answers")
    margin = (weight * share * (1 - share) + weight**2 / 4).sqrt()
    low, high = (((share + weight / 2 + sign * margin) / (1 + weight)).clip(0, 1) for sign in (-1, 1))
    return table.with_columns(low=low, high=high)


def effect_size(accuracy: float, sd: float) -> float:
    """How far an accuracy lies from chance, in standard deviations.

    Parameters
    ----------
    accuracy
        The mean over participants, from 0 to 1.
    sd
        Its standard deviation over participants, up to 0.5.

    Returns
    -------
    float
        Cohen's d.
    """
    if not (0 <= accuracy <= 1 and 0 < sd <= 0.5):
        raise ValueError(
            f"Expected an accuracy from 0 to 1 and an SD above 0 and up to 0.5, but got {accuracy} and {sd}. "
            "Divide percentages by 100."
        )
    return (accuracy - CHANCE) / sd


def power(participants: int, effect: float, alpha: float = 0.05) -> float:
    """The chance that `t_test` gives p < alpha.

    Parameters
    ----------
    participants
        How many finish.
    effect
        The true Cohen's d, as from `effect_size`.
    alpha
        The two-sided level of the test.

    Returns
    -------
    float
        From 0 to 1.
    """
    if participants < 2 or not 0 < alpha < 1 or not np.isfinite(effect):
        raise ValueError(
            "Expected two or more participants, a finite effect and an alpha between 0 and 1, "
            f"but got {participants}, {effect} and {alpha}."
        )
    df = participants - 1
    # t² follows the non-central F distribution, which covers both tails at once.
    return float(1 - special.ncfdtr(1, df, effect**2 * participants, special.stdtrit(df, alpha / 2) ** 2))


def sample_size(effect: float, wanted_power: float = 0.8, alpha: float = 0.05) -> int:
    """The fewest participants with whom `t_test` finds an effect.

    Parameters
    ----------
    effect
        The true Cohen's d, as from `effect_size`.
    wanted_power
        The chance of finding it, from 0 to 1.
    alpha
        The two-sided level of the test.

    Returns
    -------
    int
        The number who must finish.

    Examples
    --------
    >>> sample_size(0.5)
    34
    """
    if not 0 < wanted_power < 1:
        raise ValueError(f"Expected a power between 0 and 1, such as 0.8, but got {wanted_power}.")
    for start in (2**step for step in range(1, 21)):  # doubling keeps the search where the distribution behaves
        if power(start, effect, alpha) >= wanted_power:
            sizes = range(max(start // 2, 2), start + 1)
            return sizes[bisect_left(sizes, wanted_power, key=lambda n: power(n, effect, alpha))]
    raise ValueError(f"An effect of d = {effect:g} needs over a million participants. Expect a larger one.")
