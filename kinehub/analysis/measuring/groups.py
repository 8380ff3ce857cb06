"""Measures compared between groups or conditions, with each person counted once."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import gammaln, nctdtr, stdtr, stdtrit

from kinehub.analysis.measuring.design import Contrast, Design, chosen_measures, is_spread
from kinehub.core.errors import listed, require_known

CORRECTIONS = {"holm": "Holm's method", "fdr": "Benjamini and Hochberg's method for the false discovery rate"}
CONSTANT, TOO_FEW = "does not vary between people", "too few people have it"


def compare_measures(
    table: pl.DataFrame,
    by: str = "label",
    *,
    measures: str | Sequence[str] | None = None,
    levels: Sequence[object] | None = None,
    paired: bool | None = None,
    correction: str = "holm",
) -> pl.DataFrame:
    """Compare measures between groups or conditions. Each person's rows are averaged first.

    Groups of different people get Welch's t test, and conditions of the same people the paired t test.

    Parameters
    ----------
    table
        The table of `measures` or `strides`, or any with a column `subject`.
    by
        The column that holds the group or condition. With more than two, every pair is compared.
    measures
        The columns to compare; by default all measures. The fewer, the less the correction costs.
    levels
        The values of `by` to compare, the baseline first. By default all, in the order of the table.
    paired
        By default, conditions are paired if the same people have them.
    correction
        For the many tests: `"holm"` bounds the chance of any false finding, and `"fdr"` their expected share.

    Returns
    -------
    DataFrame
        A row per `measure` and pair of levels `a` and `b`: the `unit`, `paired`, and each level's `people`, `mean` and
        `sd`; the `difference` (b less a) with its 95 % interval from `low` to `high`; the `effect_size` (Hedges' g; if
        paired, in standard deviations of the differences) from `effect_low` to `effect_high`; `t`, `df`, `p` and
        `p_adjusted`; and a `note` where there is no test. The intervals are not corrected.

    Examples
    --------
    >>> table = pl.DataFrame({"subject": [*"abcabc"], "label": [*"xxxyyy"], "reach": [3, 5, 4, 5, 8, 8]})
    >>> compare_measures(table)["paired", "difference"].row(0)
    (True, 3.0)
    """
    require_known("correction", CORRECTIONS, correction)
    design = Design(table, by, levels)
    design.warn_of_pooling()
    units = chosen_measures(design.rows, by, measures)
    means = design.means(list(units))
    result = pl.concat(_tests(design, means, each, units) for each in design.contrasts(paired))
    untested = dict(result.drop_nulls("note")["measure", "note"].iter_rows())
    reasons = listed(f"{name} ({note})" for name, note in untested.items())
    if not result["p"].count():
        raise ValueError(f"Expected a measure that can be tested, but got only {reasons}. Choose other measures.")
    if untested:
        warnings.warn(f"Not tested: {reasons}.", stacklevel=2)
    adjusted = pl.Series("p_adjusted", _adjusted(result["p"].to_numpy(), correction), nan_to_null=True)
    return result.insert_column(result.width - 1, adjusted)


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, mean and standard deviation over people × columns, without NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        count = np.isfinite(values).sum(axis=0)
        mean = np.nansum(values, axis=0) / count
        return count, mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / np.where(count > 1, count - 1, np.nan))


@np.errstate(invalid="ignore", divide="ignore")
def _tests(design: Design, means: pl.DataFrame, contrast: Contrast, units: dict[str, str]) -> pl.DataFrame:
    a, b = design.values(means, contrast.a, contrast.people_a), design.values(means, contrast.b, contrast.people_b)
    if contrast.paired:
        a, b = a + 0 * b, b + 0 * a  # a gap in one is a gap in both
    (count_a, mean_a, sd_a), (count_b, mean_b, sd_b) = moments(a), moments(b)
    if contrast.paired:
        spread, size = moments(b - a)[2], count_a
        error, freedom, effect_freedom = spread / np.sqrt(size), size - 1.0, size - 1.0
    else:
        part_a, part_b, effect_freedom = sd_a**2 / count_a, sd_b**2 / count_b, count_a + count_b - 2.0
        error, size = np.sqrt(part_a + part_b), count_a * count_b / (count_a + count_b)
        freedom = error**4 / (part_a**2 / (count_a - 1) + part_b**2 / (count_b - 1))
        spread = np.sqrt(((count_a - 1) * sd_a**2 + (count_b - 1) * sd_b**2) / effect_freedom)
    is_tested, difference = is_spread(spread, a, b), mean_b - mean_a
    margin, t, effect = stdtrit(freedom, 0.975) * error, difference / error, difference / spread
    low, high = (_noncentrality(effect * np.sqrt(size), effect_freedom, p) / np.sqrt(size) for p in (0.975, 0.025))
    unbiased = np.exp(gammaln(effect_freedom / 2) - gammaln((effect_freedom - 1) / 2)) / np.sqrt(effect_freedom / 2)
    tests = {"low": difference - margin, "high": difference + margin}
    tests |= {"effect_size": np.where(effect_freedom > 1, unbiased, 1) * effect, "effect_low": low, "effect_high": high}
    tests |= {"t": t, "df": freedom, "p": 2 * stdtr(freedom, -np.abs(t))}
    notes = [None if ok else TOO_FEW if np.isnan(sd) else CONSTANT for ok, sd in zip(is_tested, spread, strict=True)]
    return pl.DataFrame(
        {"measure": list(units), "unit": list(units.values())}
        | {"a": contrast.a, "b": contrast.b, "paired": contrast.paired, "people_a": count_a, "people_b": count_b}
        | {"mean_a": mean_a, "sd_a": sd_a, "mean_b": mean_b, "sd_b": sd_b, "difference": difference}
        | {name: np.where(is_tested, values, np.nan) for name, values in tests.items()}
        | {"note": pl.Series(notes, dtype=pl.String)},
        nan_to_null=True,
    )


def _noncentrality(t: np.ndarray, freedom: np.ndarray, share: float) -> np.ndarray:
    """That of the t distribution which has this share below `t`, by halving. SciPy's inverse fails in the tails."""
    reach = 4 + 2 * np.abs(t)
    low, high = t - reach, t + reach
    for _ in range(32):
        middle = (low + high) / 2
        below = nctdtr(freedom, middle, t)
        is_low = np.where(np.isnan(below), middle < t, below > share)
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return (low + high) / 2


def _adjusted(p: np.ndarray, correction: str) -> np.ndarray:
    order, result = np.argsort(p)[: np.isfinite(p).sum()], np.full(len(p), np.nan)
    ranks = np.arange(1, len(order) + 1)
    if correction == "holm":
        result[order] = np.maximum.accumulate(p[order] * ranks[::-1])
    else:
        result[order] = np.minimum.accumulate((p[order] * len(order) / ranks)[::-1])[::-1]
    return np.minimum(result, 1)
