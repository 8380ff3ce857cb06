"""What a study's answers say."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from kinehub.core.files import PathLike
from kinehub.perception.answer_tables import Collected, read_answers, stored_answers
from kinehub.perception.answers import SIDES
from kinehub.perception.statistics import CHANCE, TTest, t_test
from kinehub.perception.study import load_study

_Z = 1.959964  # for 95 % intervals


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
    """

    answers: pl.DataFrame
    participants: pl.DataFrame
    trials: int  # that make a finished participant
    skipped_rows: int = 0
    missed: int = 0
    files: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"StudyResult({' '.join(self.describe())})"

    @property
    def by_participant(self) -> pl.DataFrame:
        """A row for each participant who finished, with their accuracy and their share of answers for the left."""
        return self.participants.filter("finished").drop("finished")

    @property
    def unfinished(self) -> pl.DataFrame:
        """The same for those who did not finish."""
        return self.participants.filter(~pl.col("finished")).drop("finished")

    @property
    def by_pair(self) -> pl.DataFrame:
        """Each pair's accuracy, with Wilson's 95 % interval."""
        counted = self.answers.filter("finished", pl.col("pair").is_not_null()).group_by("pair")
        share, weight = pl.col("accuracy"), _Z**2 / pl.col("answers")
        margin = (weight * share * (1 - share) + weight**2 / 4).sqrt()
        low, high = (((share + weight / 2 + sign * margin) / (1 + weight)).clip(0, 1) for sign in (-1, 1))
        table = counted.agg(answers=pl.len(), accuracy=pl.mean("correct")).with_columns(low=low, high=high)
        return table.sort(pl.col("pair").str.len_chars(), "pair")

    @property
    def accuracy(self) -> TTest | None:
        """Participants' accuracies against chance: the paper's test."""
        return _tested(self.by_participant["accuracy"])

    @property
    def balanced(self) -> TTest | None:
        """The same with targets on the left and on the right weighted equally, which no side bias can raise."""
        left, right = (pl.col("correct").filter(pl.col("target_side") == side).mean() for side in SIDES)
        scores = self.answers.filter("finished").group_by("participant", maintain_order=True).agg((left + right) / 2)
        return _tested(scores["correct"])

    @property
    def sides_are_uneven(self) -> bool:
        """Whether most participants had more targets on the same side, so that a side bias shifts `accuracy`."""
        lefts = self.answers.filter("finished").group_by("participant").agg((pl.col("target_side") == "left").mean())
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
        shown = self.answers.select("participant", "pair").drop_nulls()
        return len(shown) - shown.n_unique() if len(shown) else 0

    def summary(self) -> dict[str, Any]:
        """The counts and the tests, as plain values for JSON."""
        tests = {name: getattr(self, name) for name in ("accuracy", "balanced", "over_pairs", "side_bias")}
        counts = {"finished": len(self.by_participant), "unfinished": len(self.unfinished), "trials": self.trials}
        counts |= {"answers": len(self.answers), "repeats": self.repeats, "skipped_rows": self.skipped_rows}
        counts["missed"] = self.missed
        return counts | {name: test and asdict(test) for name, test in tests.items()}

    def describe(self) -> list[str]:
        """The result in sentences."""
        tests = {"Accuracy": self.accuracy, "Over pairs": self.over_pairs, "Chose left": self.side_bias}
        if self.sides_are_uneven:
            tests["One side held more targets, so a bias could raise accuracy. With equal weights"] = self.balanced
        counts = {
            "Missed trials of those who finished, counted neither right nor wrong": self.missed,
            "Rows left out as practice or for holding no answer": self.skipped_rows,
            "Further answers to the same pair, counted like the first": self.repeats,
        }
        return [
            f"Finished all {self.trials} trials: {len(self.by_participant)}. "
            f"Unfinished and set apart: {len(self.unfinished)}.",
            *(f"{name}: {test}." for name, test in tests.items() if test),
            *(f"{name}: {count}." for name, count in counts.items() if count),
        ]


def analyze(
    source: PathLike | Sequence[PathLike],
    *,
    study: PathLike | None = None,
    trials: int | None = None,
    columns: Mapping[str, str] | None = None,
) -> StudyResult:
    """Analyse the answers to a two-alternative study.

    Parameters
    ----------
    source
        A study's folder, or one or more CSV files with a row per answer.
    study
        The folder of the study that was shown. It scores files that name the videos but hold no key.
    trials
        The trials of a whole session, repeats and missed ones included. By default as many as most people had.
    columns
        The heading of each column whose role is not recognised, as in `{"response": "keys"}`.

    Returns
    -------
    StudyResult
        The answers, and their tests against chance.

    Examples
    --------
    >>> from tempfile import mkdtemp
    >>> path = Path(mkdtemp(), "answers.csv")
    >>> _ = path.write_text("participant,correct\\nann,1\\nann,1\\nbo,1\\nbo,0")
    >>> analyze(path).accuracy.mean
    0.75
    """
    given = [Path(path).expanduser() for path in ([source] if isinstance(source, str | os.PathLike) else source)]
    paths = list({path.resolve(): path for path in given}.values())  # overlapping patterns name a file twice
    if not paths or (trials is not None and trials < 1):
        raise ValueError(f"Expected a study or files of answers, and 1 or more trials, but got {paths} and {trials}.")
    if len(paths) == 1 and paths[0].is_dir():
        if study or columns:
            raise ValueError(f"A study and columns are for CSV files, but {paths[0]} is a folder. Leave them out.")
        shown = load_study(paths[0])
        return _result(stored_answers(shown), trials or shown.pairs, shown.pairs)
    key = load_study(study) if study else None
    return _result(read_answers(paths, key, columns or {}), trials, key.pairs if key else None)


def _result(collected: Collected, trials: int | None, pairs: int | None) -> StudyResult:
    """Someone has finished who was shown every pair and all the trials, and answered at least half."""
    scores = collected.trials.group_by("participant").agg(
        shown=pl.len(),
        pairs=pl.col("pair").drop_nulls().n_unique() + pl.col("pair").null_count(),
        answers=pl.count("correct"),
        accuracy=pl.mean("correct"),
        chose_left=(pl.col("response") == "left").mean(),
    )
    table = collected.people.join(scores, "participant", "left", maintain_order="left")
    table = table.with_columns(pl.col("shown", "pairs", "answers").fill_null(0))
    if trials:
        pairs = min(trials, pairs or _commonest(scores["pairs"]))
    elif table["finished"].null_count():
        pairs, trials = _full_counts(scores, pairs)
    else:
        pairs = trials = max(scores["shown"])
    has_finished = (pl.col("pairs") >= pairs) & (pl.col("shown") >= trials) & (2 * pl.col("answers") >= trials)
    table = table.with_columns(pl.col("finished").fill_null(has_finished))
    notes = [name for name in ("consented_at", "comment") if name in table]
    participants = table.select("participant", "finished", "answers", "accuracy", "chose_left", *notes)
    shown = collected.trials.join(table.select("participant", "finished"), "participant", maintain_order="left")
    missed = shown.filter("finished")["correct"].null_count()
    return StudyResult(
        shown.drop_nulls("correct"), participants, trials, collected.skipped_rows, missed, collected.files
    )


def _full_counts(scores: pl.DataFrame, pairs: int | None) -> tuple[int, int]:
    """The different pairs and the trials of a whole session. A few people with more make these ambiguous."""
    if pairs is None:
        pairs = _commonest(scores["pairs"])
        if pairs < max(scores["pairs"]):
            raise _ambiguous("pairs", pairs, max(scores["pairs"]))
    counts = scores.filter(pl.col("pairs") >= pairs)["shown"]
    if counts.is_empty():
        return pairs, pairs
    trials = _commonest(counts)
    if max(counts) >= trials + pairs:  # less than a further round comes of starting again
        raise _ambiguous("trials", trials, max(counts))
    return pairs, trials


def _commonest(counts: pl.Series) -> int:
    return max(counts.mode())


def _ambiguous(what: str, usual: int, most: int) -> ValueError:
    return ValueError(
        f"The commonest number of {what} shown is {usual}, but some have {most}. "
        "Say with --trials how many trials make a finished participant."
    )


def _tested(shares: pl.Series) -> TTest | None:
    return t_test(shares.drop_nulls().to_numpy()) if shares.count() else None
