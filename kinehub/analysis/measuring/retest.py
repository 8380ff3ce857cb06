"""Test–retest reliability."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import fdtri

from kinehub.analysis.measuring.design import Design, chosen_measures, is_spread
from kinehub.analysis.measuring.groups import CONSTANT, TOO_FEW
from kinehub.core.errors import listed

_FIGURES = ("mean", "icc", "icc_low", "icc_high", "change", "sem", "sdc")
_FEWEST_PEOPLE = 3


def reliability(
    table: pl.DataFrame,
    by: str = "session",
    *,
    measures: str | Sequence[str] | None = None,
    levels: Sequence[object] | None = None,
) -> pl.DataFrame:
    """How well measures repeat when the same people are measured again. Each session's rows are averaged first.

    Parameters
    ----------
    table
        The table of `measures` or `strides`, or any with a column `subject`, of one task.
    by
        The column that holds the session, day or rater.
    measures
        The columns to judge; by default all measures.
    levels
        The sessions to use, in order; by default all.

    Returns
    -------
    DataFrame
        A row per `measure`: its `unit`, the `people` who have every session, the `sessions` and the `mean`; the `icc`
        (two-way, absolute agreement, of one session: ICC(2,1)) with its 95 % interval from `icc_low` to `icc_high`; the
        mean `change` from the first session to the last; the standard error of measurement `sem`, which includes such
        change; the smallest detectable change `sdc` (1.96 × √2 × sem); and a `note` where there is no figure.
    """
    design = Design(table, by, levels)
    design.warn_of_pooling()
    units = chosen_measures(design.rows, by, measures)
    present = {level: set(design.people(level)) for level in design.levels}
    everyone, people = sorted(set.union(*present.values())), sorted(set.intersection(*present.values()))
    lacking = [f"{name} has no {by} {level}" for name in everyone for level in present if name not in present[level]]
    if len(people) < _FEWEST_PEOPLE:
        raise ValueError(
            f"Expected at least {_FEWEST_PEOPLE} people who have every {by} ({listed(design.levels)}), but got "
            f"{len(people)}. {listed(lacking, 6)}{'.' * bool(lacking)}"
        )
    if lacking:
        warnings.warn(f"Left out of the reliability: {listed(lacking)}.", stacklevel=2)
    means, rows = design.means(list(units)), []
    values = np.stack([design.values(means, level, people) for level in design.levels])
    for (name, unit), scores in zip(units.items(), values.T, strict=True):
        scores = scores[np.isfinite(scores).all(axis=1)]
        note = TOO_FEW if len(scores) < _FEWEST_PEOPLE else None
        if not note and not is_spread(np.ptp(scores, axis=0), scores).any():
            note = CONSTANT
        rows.append((name, unit, *scores.shape, *([None] * len(_FIGURES) if note else _figures(scores)), note))
    if unjudged := [f"{name} ({note})" for name, *_, note in rows if note]:
        if len(unjudged) == len(rows):
            raise ValueError(f"Expected a measure that can be judged, but got only {listed(unjudged)}.")
        warnings.warn(f"No reliability is given for {listed(unjudged)}.", stacklevel=2)
    schema = {"measure": pl.String, "unit": pl.String, "people": pl.Int64, "sessions": pl.Int64}
    return pl.DataFrame(rows, schema | dict.fromkeys(_FIGURES, pl.Float64) | {"note": pl.String}, orient="row")


def _figures(scores: np.ndarray) -> tuple[float, ...]:
    """Of people × sessions, with the interval of McGraw and Wong (1996)."""
    (n, k), mean = scores.shape, scores.mean()
    by_person, by_session = scores.mean(axis=1) - mean, scores.mean(axis=0) - mean
    people, sessions = k * by_person.var(ddof=1), n * by_session.var(ddof=1)  # mean squares
    error = ((scores - mean - by_person[:, None] - by_session) ** 2).sum() / ((n - 1) * (k - 1))
    icc = (people - error) / (people + (k - 1) * error + k * (sessions - error) / n)
    low = high = 1.0
    if icc < 1 - 1e-12:
        of_sessions, of_error = k * icc * sessions, (n * (1 - icc) + k * icc * (n - 1)) * error
        freedom = (of_sessions + of_error) ** 2 / (of_sessions**2 / (k - 1) + of_error**2 / ((n - 1) * (k - 1)))
        ratios = np.array([1 / fdtri(n - 1, freedom, 0.975), fdtri(freedom, n - 1, 0.975)])
        low, high = n * (ratios * people - error) / (k * sessions + (k * n - k - n) * error + n * ratios * people)
    sem = np.sqrt(error + max(sessions - error, 0) / n)
    return mean, icc, low, high, by_session[-1] - by_session[0], sem, 1.96 * np.sqrt(2) * sem
