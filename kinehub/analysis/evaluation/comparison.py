"""Which classes one classifier gains and loses on another, and whether chance explains the difference."""

from dataclasses import dataclass, replace
from typing import overload

import numpy as np
import polars as pl
from scipy.stats import binom

from kinehub.analysis.evaluation.result import R, Result, of_clips
from kinehub.analysis.evaluation.score_comparison import ScoreComparison, p_over_people
from kinehub.analysis.evaluation.score_result import ScoreResult
from kinehub.cards.text import counted
from kinehub.core.errors import listed


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two classifiers on the same clips. Gains are the second's accuracy less the first's, as shares.

    Parameters
    ----------
    first, second
        Their results, on the clips that both were scored on.
    clips
        `id`, `subject`, `label`, and whether the `first` and the `second` were right.
    """

    first: Result
    second: Result
    clips: pl.DataFrame

    def __repr__(self) -> str:
        return f"Comparison({self.second.model} on {self.first.model}: {self.gain:+.1%}, p={self.p_value:.2g})"

    @property
    def gain(self) -> float:
        """The second model's accuracy less the first's."""
        return self.second.accuracy - self.first.accuracy

    @property
    def p_value(self) -> float:
        """McNemar's exact two-sided test, which takes clips to be independent."""
        return float(self._by(pl.lit(0))["p_value"][0])

    @property
    def p_value_by_subject(self) -> float | None:
        """A paired t-test on each person's accuracies, which allows for one person's clips being alike."""
        return p_over_people(self.by_subject)

    @property
    def by_class(self) -> pl.DataFrame:
        """From the greatest gain to the greatest loss. `p_holm` is McNemar's p, corrected for the number of classes."""
        table = self._by(pl.col("label")).sort("p_value")
        holm = (pl.col("p_value") * (pl.len() - pl.int_range(pl.len()))).cum_max().clip(upper_bound=1)
        return table.with_columns(p_holm=holm).sort(-pl.col("gain").round(9), "label")

    @property
    def by_subject(self) -> pl.DataFrame:
        """Both accuracies, the gain and McNemar's p for each person."""
        return self._by(pl.col("subject")).sort("subject")

    def summary(self) -> dict[str, object]:
        """Both models' headline figures, the gain and its tests."""
        counts = self._by(pl.lit(0)).select("clips", "only_first", "only_second").row(0, named=True)
        figures = {"gain": self.gain, "p_value": self.p_value, "p_value_by_subject": self.p_value_by_subject}
        return {"first": self.first.summary(), "second": self.second.summary()} | counts | figures

    def verdict(self) -> str:
        """The difference and its tests in a sentence."""
        p, people = self.p_value_by_subject, self.by_subject["subject"].count()
        by_person = "" if p is None else f", and {p:.2g} over {people} people"
        return (
            f"{self.second.model} scores {self.second.accuracy:.1%} and {self.first.model} {self.first.accuracy:.1%}: "
            f"{100 * self.gain:+.1f} points, with p = {self.p_value:.2g} over {len(self.clips)} clips{by_person}."
        )

    def _by(self, key: pl.Expr) -> pl.DataFrame:
        first, second = pl.col("first"), pl.col("second")
        table = self.clips.group_by(key).agg(
            clips=pl.len(),
            first=first.mean(),
            second=second.mean(),
            gain=second.mean() - first.mean(),
            only_first=(first & ~second).sum(),
            only_second=(second & ~first).sum(),
        )
        split = table.select("only_first", "only_second").to_numpy().astype(int)
        return table.with_columns(p_value=np.minimum(2 * binom.cdf(split.min(axis=1), split.sum(axis=1), 0.5), 1))


@overload
def compare(first: Result, second: Result) -> Comparison: ...
@overload
def compare(first: ScoreResult, second: ScoreResult) -> ScoreComparison: ...
@overload
def compare(first: Result | ScoreResult, second: Result | ScoreResult) -> Comparison | ScoreComparison: ...
def compare(first: Result | ScoreResult, second: Result | ScoreResult) -> Comparison | ScoreComparison:
    """Pair two results clip by clip.

    Parameters
    ----------
    first, second
        Results of `evaluate` or `cross_validate` on the same clips, in any order. A clip that either left out is left
        out of both.

    Returns
    -------
    Comparison or ScoreComparison
        The gains by class and by person, with paired tests. Regressors have no classes.

    Examples
    --------
    >>> from kinehub import analysis, load_dataset, zoo
    >>> result = analysis.evaluate(zoo.load("quick.ui-prmd"), load_dataset("demo-exercises"))
    >>> compare(result, result).gain
    0.0
    """
    if isinstance(first, ScoreResult) and isinstance(second, ScoreResult):
        first, second = _scored_by_both(first, second)
        one, other = _paired(first, second, "actual")
        errors = [(table["predicted"] - table["actual"]).abs() for table in (one, other)]
        return ScoreComparison(first, second, one.select("id", "subject", first=errors[0], second=errors[1]))
    if isinstance(first, ScoreResult) or isinstance(second, ScoreResult):
        raise ValueError(
            "Expected two classifiers or two regressors, but got one of each. Their figures differ in kind."
        )
    first, second = _scored_by_both(first, second)
    one, other = _paired(first, second)
    return Comparison(first, second, one.select("id", "subject", "label", first="correct", second=other["correct"]))


def mistakes(first: Result, second: Result) -> pl.DataFrame:
    """The clips that either of two classifiers gets wrong.

    Parameters
    ----------
    first, second
        Results of `evaluate` or `cross_validate` on the same clips, in any order. A clip that either left out is left
        out of both.

    Returns
    -------
    DataFrame
        `id`, `label`, and what the `first` and the `second` predicted.
    """
    one, other = _paired(*_scored_by_both(first, second))
    table = one.select("id", "label", first="predicted", second=other["predicted"])
    return table.filter(pl.any_horizontal(pl.col("first", "second") != pl.col("label")))


def _scored_by_both(first: R, second: R) -> tuple[R, R]:
    """Where each left out other clips of the same data, the results on those that neither left out."""
    is_same_data = len(first.ids) + first.left_out == len(second.ids) + second.left_out
    if not (is_same_data and (first.left_out or second.left_out)):
        return first, second
    common = set(first.ids) & set(second.ids)
    if not common:
        raise ValueError("The results share no clip that both models were scored on. Score both on clips new to both.")

    def narrowed(result: R) -> R:
        kept = np.array([name in common for name in result.ids])
        more = int((~kept).sum())
        note = f"; left out {counted(more, 'clip')} that the other model was not scored on" if more else ""
        return replace(of_clips(result, kept), protocol=result.protocol + note, left_out=result.left_out + more)

    return narrowed(first), narrowed(second)


def _paired(first: R, second: R, truth: str = "label") -> tuple[pl.DataFrame, pl.DataFrame]:
    """The predictions of both, with each clip in the same row."""
    one, other = (result.predictions.sort("id", truth, maintain_order=True) for result in (first, second))
    if not one.select("id", truth).equals(other.select("id", truth)):
        odd = set(one.select("id", truth).rows()) ^ set(other.select("id", truth).rows())
        raise ValueError(
            f"Expected results on the same clips with the same labels, but they have {len(one)} and {len(other)} "
            f"clips, and differ in {listed(sorted({clip for clip, _ in odd})) or 'repeats'}. Score both on one split."
        )
    return one, other
