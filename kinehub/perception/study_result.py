"""What a study's answers say."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from kinehub.perception.answers import SIDES
from kinehub.perception.statistics import CHANCE, TTest, t_test, with_wilson_interval
from kinehub.perception.study import Study


@dataclass(frozen=True, repr=False)
class StudyResult:
    """What a study's answers say. All figures use only the participants who finished.

    Parameters
    ----------
    answers
        A row per answer of everyone, with the column `finished`.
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

    answers: pl.DataFrame
    participants: pl.DataFrame
    trials: int  # that make a finished participant
    skipped_rows: int = 0
    missed: int = 0
    files: tuple[Path, ...] = ()
    study: Study | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({' '.join(self.describe())})"

    @property
    def by_participant(self) -> pl.DataFrame:
        """A row for each participant who finished, with their accuracy and their share of answers for the left."""
        return self.participants.filter("finished").drop("finished")

    @property
    def unfinished(self) -> pl.DataFrame:
        """The same for those who did not finish."""
        return self.participants.filter(~pl.col("finished")).drop("finished")

    @property
    def _scored(self) -> pl.DataFrame:
        """The answers of those who finished, if they can be right or wrong."""
        if "correct" in self.answers:
            return self.answers.filter("finished")
        return self.answers.rename({"item": "pair", "chose_target": "correct"}).clear()

    @property
    def by_pair(self) -> pl.DataFrame:
        """Each pair's accuracy, with Wilson's 95 % interval."""
        counted = self._scored.filter(pl.col("pair").is_not_null()).group_by("pair")
        table = with_wilson_interval(counted.agg(answers=pl.len(), accuracy=pl.mean("correct")), "accuracy")
        return table.sort(pl.col("pair").str.len_chars(), "pair")

    @property
    def accuracy(self) -> TTest | None:
        """Participants' accuracies against chance: the paper's test."""
        return _tested(self.by_participant["accuracy"]) if len(self._scored) else None

    @property
    def balanced(self) -> TTest | None:
        """The same with targets on the left and on the right weighted equally, which no side bias can raise."""
        left, right = (pl.col("correct").filter(pl.col("target_side") == side).mean() for side in SIDES)
        scores = self._scored.group_by("participant", maintain_order=True).agg((left + right) / 2)
        return _tested(scores["correct"])

    @property
    def sides_are_uneven(self) -> bool:
        """Whether most participants had more targets on the same side, so that a side bias shifts `accuracy`."""
        lefts = self._scored.group_by("participant").agg((pl.col("target_side") == "left").mean())
        test = _tested(lefts["target_side"])
        return bool(test and test.n > 1 and (test.mean != CHANCE if test.p is None else test.p < 0.001))

    @property
    def over_pairs(self) -> TTest | None:
        """Pairs' accuracies against chance, which tells whether the result rests on a few stimuli."""
        return _tested(self.by_pair["accuracy"])

    @property
    def side_bias(self) -> TTest | None:
        """Participants' shares of answers for the left side, against one half."""
        return _tested(self.by_participant["chose_left"])

    @property
    def repeats(self) -> int:
        """The answers to a pair that their participant had answered before."""
        shown = self.answers.select("participant", "^(pair|item)$").drop_nulls()
        return len(shown) - shown.n_unique() if len(shown) else 0

    @property
    def conditions(self) -> list[str]:
        """What was shown and asked, with any control and mask, in sentences. Empty if the study is not known."""
        return self.study.conditions() if self.study else []

    def summary(self) -> dict[str, Any]:
        """The counts and the tests, as plain values for JSON."""
        tests = {name: getattr(self, name) for name in ("accuracy", "balanced", "over_pairs", "side_bias")}
        counts = {"finished": len(self.by_participant), "unfinished": len(self.unfinished), "trials": self.trials}
        counts |= {"answers": len(self.answers), "repeats": self.repeats, "skipped_rows": self.skipped_rows}
        counts["missed"] = self.missed
        shown = {"design": self.study and self.study.design, "conditions": self.conditions}
        return counts | shown | {name: test and asdict(test) for name, test in tests.items()}

    def describe(self) -> list[str]:
        """The result in sentences, and then the conditions."""
        counts = {
            "Missed trials of those who finished, counted neither right nor wrong": self.missed,
            "Rows left out as practice or for holding no answer": self.skipped_rows,
            "Further answers to the same pair, counted like the first": self.repeats,
        }
        return [
            f"Finished all {self.trials} trials: {len(self.by_participant)}. "
            f"Unfinished and set apart: {len(self.unfinished)}.",
            *self._findings(),
            *(f"{name}: {count}." for name, count in counts.items() if count),
            *self.conditions,
        ]

    def _findings(self) -> list[str]:
        tests = {"Accuracy": self.accuracy, "Over pairs": self.over_pairs, "Chose left": self.side_bias}
        if self.sides_are_uneven:
            tests["One side held more targets, so a bias could raise accuracy. With equal weights"] = self.balanced
        return [f"{name}: {test}." for name, test in tests.items() if test]


def _tested(shares: pl.Series) -> TTest | None:
    return t_test(shares.drop_nulls().to_numpy()) if shares.count() else None
