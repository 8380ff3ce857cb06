"""Whether one regressor errs less than another by more than chance explains."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.stats import ttest_1samp

from kinehub.analysis.evaluation.score_result import ScoreResult


@dataclass(frozen=True, eq=False, repr=False)
class ScoreComparison:
    """Two regressors on the same clips. Gains are the first's mean absolute error less the second's.

    Parameters
    ----------
    first, second
        Their results, on the clips that both were scored on.
    clips
        `id`, `subject`, and the absolute errors of the `first` and the `second`.
    """

    first: ScoreResult
    second: ScoreResult
    clips: pl.DataFrame

    def __repr__(self) -> str:
        return f"ScoreComparison({self.second.model} on {self.first.model}: {self.gain:+.3g})"

    @property
    def gain(self) -> float:
        """By how much the second model errs less, in the unit of the scores."""
        return self.first.mae - self.second.mae

    @property
    def by_subject(self) -> pl.DataFrame:
        """Both mean absolute errors and the gain for each person."""
        table = self.clips.group_by("subject").agg(pl.len().alias("clips"), pl.mean("first", "second"))
        return table.with_columns(gain=pl.col("first") - pl.col("second")).sort("subject")

    @property
    def p_value_by_subject(self) -> float | None:
        """A paired t-test on each person's errors; None for one person."""
        return p_over_people(self.by_subject)

    def summary(self) -> dict[str, object]:
        """Both models' headline figures, the gain and its test."""
        figures = {"clips": len(self.clips), "gain": self.gain, "p_value_by_subject": self.p_value_by_subject}
        return {"first": self.first.summary(), "second": self.second.summary(), **figures}

    def verdict(self) -> str:
        """The difference and its test in a sentence."""
        p, people = self.p_value_by_subject, self.by_subject["subject"].count()
        test = "" if p is None else f", with p = {p:.2g} over {people} people"
        return (
            f"{self.second.model} has a mean absolute error of {self.second.mae:.3g} and {self.first.model} of "
            f"{self.first.mae:.3g} on {len(self.clips)} clips{test}."
        )


def p_over_people(by_subject: pl.DataFrame) -> float | None:
    """The t-test of the column `gain`, unless there is one person or all gain alike."""
    gains = by_subject.drop_nulls("subject")["gain"].to_numpy()
    return float(ttest_1samp(gains, 0).pvalue) if len(gains) > 1 and np.ptp(gains) > 1e-9 else None
