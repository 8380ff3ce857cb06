"""From answers to a result: who finished, and how they answered."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from kinehub.core.files import PathLike
from kinehub.perception.answer_tables import LEVEL, LEVEL_HEADINGS, Collected, read_answers, stored_answers
from kinehub.perception.continuum_results import ContinuumResult
from kinehub.perception.study import Study, load_study
from kinehub.perception.study_result import StudyResult as StudyResult


def analyze(
    source: PathLike | Sequence[PathLike],
    *,
    study: PathLike | None = None,
    trials: int | None = None,
    columns: Mapping[str, str] | None = None,
) -> StudyResult:
    """Analyse the answers to a two-alternative study, of pairs or over a continuum.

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
        The answers, and their tests against chance. For a continuum it is a `ContinuumResult`, with fitted curves.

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
        return _result(stored_answers(shown), trials or shown.pairs, shown)
    key = load_study(study) if study else None
    return _result(read_answers(paths, key, columns or {}), trials, key)


def _result(collected: Collected, trials: int | None, study: Study | None) -> StudyResult:
    """Someone has finished who was shown every pair and all the trials, and answered at least half."""
    pairs = study.pairs if study else None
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
    answers, rest = shown.drop_nulls("correct"), (trials, collected.skipped_rows, missed, collected.files, study)
    if LEVEL not in answers:
        return StudyResult(answers, participants, *rest)
    return ContinuumResult(answers.rename(LEVEL_HEADINGS), participants.rename({"accuracy": "chose_target"}), *rest)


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
