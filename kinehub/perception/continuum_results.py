"""What the answers to a continuum say."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kinehub.analysis.psychometric import fit_psychometric
from kinehub.perception.statistics import mean_interval, with_wilson_interval
from kinehub.perception.study_result import StudyResult


@dataclass(frozen=True, repr=False)
class ContinuumResult(StudyResult):
    """What the answers to a continuum say. No answer is right or wrong, so the tests of accuracy are None.

    Parameters
    ----------
    answers
        A row per answer of everyone, with the columns `continuum_level`, `chose_target` and `finished`.
    participants
        A row for everyone, with the column `finished`.
    trials
        The number of trials in a whole session.
    skipped_rows
        The rows of the files that are practice or hold no answer.
    missed
        The trials that those who finished left without a response.
    files
        The CSV files that were used.
    study
        The study that was shown, if it is known.
    """

    @cached_property
    def by_participant(self) -> pl.DataFrame:
        """A row for everyone who finished, with the `threshold`, `slope` and intervals of `fit_psychometric`."""
        people, levels = super().by_participant, self.answers["continuum_level"].unique().sort()
        if people.is_empty():
            return people.hstack(fit_psychometric([0, 1, 2], [0, 0, 0], 0).clear())
        rows = self.answers.join(people.select("participant").with_row_index("row"), "participant")
        cells = rows["row"].to_numpy(), levels.search_sorted(rows["continuum_level"]).to_numpy()
        chosen, trials = np.zeros((2, len(people), len(levels)))
        np.add.at(chosen, cells, rows["chose_target"].to_numpy())
        np.add.at(trials, cells, 1)
        return people.hstack(fit_psychometric(levels.to_numpy(), chosen, trials))

    @property
    def by_level(self) -> pl.DataFrame:
        """Each level's share of answers for the target, over all who finished, with Wilson's 95 % interval."""
        counted = self.answers.filter("finished").group_by(level="continuum_level")
        table = counted.agg(answers=pl.len(), chose_target=pl.mean("chose_target")).sort("level")
        return with_wilson_interval(table, "chose_target")

    @property
    def threshold(self) -> dict[str, float | None] | None:
        """The `mean` of the `n` participants' thresholds, and its 95 % interval from `low` to `high`."""
        thresholds, levels = self.by_participant["threshold"].drop_nulls(), self.answers["continuum_level"].to_numpy()
        if thresholds.is_empty():
            return None
        return _estimate(np.clip(mean_interval(thresholds.to_numpy()), levels.min(), levels.max()), len(thresholds))

    @property
    def slope(self) -> dict[str, float | None] | None:
        """The same for their slopes, whose mean is geometric."""
        slopes = self.by_participant["slope"].drop_nulls()
        return _estimate(np.exp(mean_interval(np.log(slopes.to_numpy()))), len(slopes)) if len(slopes) else None

    @property
    def target(self) -> str:
        """The label at the high end of the continuum, or a stand-in if the study is not known."""
        return repr(self.study.labels[0]) if self.study else "the target"

    def summary(self) -> dict[str, Any]:
        """The counts, and the threshold and slope of the group and of each participant, as plain values for JSON."""
        curves = self.by_participant.select("participant", "^threshold.*$", "^slope.*$", "lapse").to_dicts()
        return super().summary() | {"threshold": self.threshold, "slope": self.slope, "curves": curves}

    def _findings(self) -> list[str]:
        lines = []
        if self.threshold and self.slope:
            lines.append(
                f"Threshold, the level at which half the answers are {self.target}: {_worded(self.threshold)}."
            )
            lines.append(f"Slope there, in shares of answers per unit of level: {_worded(self.slope)}.")
        if without := self.by_participant["threshold"].null_count():
            lines.append(f"Without a threshold, since their answers do not clearly rise through one half: {without}.")
        return lines


def _estimate(values: np.ndarray, count: int) -> dict[str, float | None]:
    mean, low, high = (None if np.isnan(value) else float(value) for value in values)
    return {"n": count, "mean": mean, "low": low, "high": high}


def _worded(estimate: dict[str, Any]) -> str:
    if estimate["low"] is None:
        return f"{estimate['mean']:.3g} (one participant)"
    return "{mean:.3g} (95% interval {low:.3g} to {high:.3g}, over {n} participants)".format(**estimate)
