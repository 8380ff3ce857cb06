"""Where in the cycle the curves of groups or conditions differ, by permutation of people."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kinehub.analysis.measuring.design import Contrast, Design, both_sides, is_spread
from kinehub.analysis.measuring.dictionary import curve_unit
from kinehub.analysis.measuring.groups import moments
from kinehub.analysis.measuring.permutations import shuffles, t_and_maxima
from kinehub.core.errors import listed, require_known, require_whole

_TIE = 1e-9
_MOST_PERMUTATIONS = 1_000_000


@dataclass(frozen=True, repr=False)
class CurveComparison:
    """What `compare_curves` found.

    Parameters
    ----------
    curves
        A row per `curve`, `level` and `percent`: the number of `people`, and the `mean` and `sd` of their means.
    tests
        A row per `curve`, pair of levels `a` and `b`, and `percent`: the `difference` (b less a), `t` and `p_adjusted`.
    stretches
        A row per stretch that differs: its `curve`, `a` and `b`, its `start` and `end` in %, and the `difference`, `t`
        and `p_adjusted` at `percent`, where `|t|` is largest.
    contrasts
        A row per pair of levels: whether it is `paired`, `people_a` and `people_b`, the number of `permutations`, the
        `threshold` that `|t|` must pass, and the `least_p` that so many people can give.
    units
        The unit of each curve, where it is known.
    by, alpha
        As they were given.
    """

    curves: pl.DataFrame
    tests: pl.DataFrame
    stretches: pl.DataFrame
    contrasts: pl.DataFrame
    units: dict[str, str]
    by: str
    alpha: float

    def describe(self) -> str:
        """A sentence for each stretch that differs."""
        sentences = [
            f"{row['curve'].replace('_', ' ')} is {'higher' if row['t'] > 0 else 'lower'} in {row['b']} than in "
            f"{row['a']} from {row['start']:g} to {row['end']:g} % (by {abs(row['difference']):.3g}"
            f"{(' ' + self.units[row['curve']]).rstrip()} at {row['percent']:g} %, p = {row['p_adjusted']:.2g})."
            for row in self.stretches.iter_rows(named=True)
        ]
        if sentences:
            return "\n".join(sentence[0].upper() + sentence[1:] for sentence in sentences)
        if (self.contrasts["least_p"] > self.alpha).all():
            return f"There are too few people for any stretch to differ at p ≤ {self.alpha:g}."
        return f"No stretch was found to differ at p ≤ {self.alpha:g}, which does not show that the curves are alike."

    __repr__ = describe


def compare_curves(
    cycles: pl.DataFrame,
    by: str = "label",
    *,
    curves: str | Sequence[str] | None = None,
    levels: Sequence[object] | None = None,
    paired: bool | None = None,
    alpha: float = 0.05,
    permutations: int = 10_000,
    random_state: int = 0,
) -> CurveComparison:
    """Find the stretches of the cycle in which groups or conditions differ. Each person's cycles are averaged first.

    The test is the two-sided permutation test on the largest t (Nichols and Holmes 2002), known in biomechanics as
    nonparametric SPM. The chance of any false stretch, over all the curves and pairs of levels, is at most `alpha`.

    Parameters
    ----------
    cycles
        The table of `measure_cycles` or `angle_cycles`, or any with the columns `subject` and `percent`.
    by
        The column that holds the group or condition. With more than two, every pair is compared.
    curves
        The columns to compare; by default those after `percent`. The fewer, the smaller the difference that is found.
    levels, paired
        As for `compare_measures`.
    alpha
        The chance of a false finding that is accepted.
    permutations
        The number of random permutations. If there are no more than this in all, all are used.
    random_state
        The same seed gives the same result.

    Returns
    -------
    CurveComparison
        The mean curves, the tests and the stretches that differ.
    """
    require_whole("permutations", permutations, 100)
    if permutations > _MOST_PERMUTATIONS or not 0 < alpha < 1:
        raise ValueError(f"Expected at most a million permutations and alpha below 1, but got {permutations}, {alpha}.")
    design = Design(cycles, by, levels)
    design.warn_of_pooling()
    names = _chosen_curves(design, curves)
    percents, means = _person_curves(design, names)
    grid = pl.DataFrame({"curve": np.repeat(names, len(percents)), "percent": np.tile(percents, len(names))})
    summaries = []
    for level, people in means.items():
        count, mean, sd = moments(np.array([*people.values()]).reshape(-1, len(grid)))
        summaries.append(grid.select("curve", pl.lit(level).alias("level"), "percent", people=count, mean=mean, sd=sd))
    contrasts, random = design.contrasts(paired), np.random.default_rng(random_state)
    tests, rows = [], []
    for each in contrasts:
        a = np.array([means[each.a][person] for person in each.people_a])
        b = np.array([means[each.b][person] for person in each.people_b])
        weights = shuffles((len(a),) if each.paired else (len(a), len(b)), permutations, random)
        columns, maxima = _test(a, b, each, weights, len(contrasts))
        tests.append(grid.select("curve", pl.lit(each.a).alias("a"), pl.lit(each.b).alias("b"), "percent", **columns))
        rows.append(_contrast_row(each, maxima, len(contrasts), alpha, is_exact=len(weights) < permutations))
    table = pl.concat(tests).fill_nan(None)
    if untested := [name for name in names if not table.filter(curve=name)["t"].count()]:
        warnings.warn(f"Not tested: {listed(untested)}, which too few people have or does not vary.", stacklevel=2)
    summary = pl.concat(summaries).fill_nan(None)
    units = {name: curve_unit(design.rows, name) for name in names}
    return CurveComparison(summary, table, _stretches(table, alpha), pl.DataFrame(rows), units, by, alpha)


def _chosen_curves(design: Design, wanted: str | Sequence[str] | None) -> list[str]:
    rows = design.rows
    if "percent" not in rows.columns:
        raise ValueError("Expected cycles with a column percent, as from measure_cycles or angle_cycles. It has none.")
    numbers = [name for name, kind in rows.schema.items() if kind.is_numeric() and name != "percent"]
    if wanted is None:
        later = rows.columns[rows.columns.index("percent") :]
        wanted = [name for name in numbers if name in later and rows[name].count()]
    names = both_sides(wanted, numbers)
    require_known("curve", numbers, *names)
    if not names:
        raise ValueError("Expected columns of numbers after percent, but there are none. Name them with curves=.")
    return names


def _person_curves(design: Design, names: list[str]) -> tuple[np.ndarray, dict[str, dict[str, np.ndarray]]]:
    """The percents, and by level and person the mean curves end to end."""
    means = design.means(names, within="percent").drop_nulls("percent")
    percents, at = np.unique(means["percent"].to_numpy(), return_inverse=True)
    people = means.select(pl.struct("subject", design.by).rle_id()).to_series().to_numpy()
    firsts = np.unique(people, return_index=True)[1]
    if len(means) < len(firsts) * len(percents) / 2:
        raise ValueError("Expected all cycles at the same percents, but they differ. Use time_normalise on each.")
    values = np.full((len(firsts), len(names), len(percents)), np.nan)
    values[people, :, at] = means[:, 3:].to_numpy()
    curves: dict[str, dict[str, np.ndarray]] = {level: {} for level in design.levels}
    for (person, level), own in zip(means[firsts, :2].iter_rows(), values, strict=True):
        curves[level][person] = own.ravel()
    return percents.astype(float), curves


def _test(
    a: np.ndarray, b: np.ndarray, contrast: Contrast, weights: np.ndarray, pairs: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The columns of `tests` for people × points, and the shuffles' largest |t| in rising order."""
    values = b - a if contrast.paired else np.vstack([a, b])
    if contrast.paired:
        _, difference, spread = moments(values)
    else:
        (_, mean_a, sd_a), (_, mean_b, sd_b) = moments(a), moments(b)
        difference, spread = mean_b - mean_a, sd_a + sd_b
    is_tested, t = is_spread(spread, a, b), np.full(len(spread), np.nan)
    if not is_tested.any():
        raise ValueError(
            f"Expected curves that vary between the people of {contrast.a} and {contrast.b}, but they are constant, or "
            "too few people have them. Choose other curves."
        )
    t[is_tested], maxima = t_and_maxima(values[:, is_tested], weights, contrast.paired)
    maxima.sort()
    share = 1 - np.searchsorted(maxima, np.abs(t) * (1 - _TIE)).clip(max=len(maxima) - 1) / len(maxima)
    p = np.where(is_tested, np.minimum(pairs * share, 1).round(12), np.nan)
    return {"difference": difference, "t": t, "p_adjusted": p}, maxima


def _contrast_row(contrast: Contrast, maxima: np.ndarray, pairs: int, alpha: float, is_exact: bool) -> dict:
    sizes = {"people_a": len(contrast.people_a), "people_b": len(contrast.people_b)}
    has_mirror = is_exact and len(set(sizes.values())) == 1  # the opposite of each shuffle has the same |t|
    least = min(pairs * (1 + has_mirror) / len(maxima), 1)
    if least > alpha:
        warnings.warn(
            f"With so few people, no difference between {contrast.a} and {contrast.b} can reach p ≤ {alpha:g}: the "
            f"least possible is {least:.2g}. Two conditions need 6 people, and two groups 4 each.",
            stacklevel=3,
        )
    threshold = maxima[-1 - int(alpha / pairs * len(maxima) + _TIE)]
    names = {"a": contrast.a, "b": contrast.b, "paired": contrast.paired}
    return names | sizes | {"permutations": len(maxima), "threshold": threshold, "least_p": least}


def _stretches(tests: pl.DataFrame, alpha: float) -> pl.DataFrame:
    sign = (pl.col("t").sign() * (pl.col("p_adjusted") <= alpha)).fill_null(0)
    runs = tests.with_columns(sign=sign).with_columns(run=pl.struct("curve", "a", "b", "sign").rle_id())
    at_peak = pl.col("percent", "difference", "t", "p_adjusted").get(pl.col("t").abs().arg_max())
    bounds = pl.min("percent").alias("start"), pl.max("percent").alias("end")
    differing = runs.filter(pl.col("sign") != 0).group_by("run", "curve", "a", "b", maintain_order=True)
    return differing.agg(*bounds, at_peak).drop("run")
