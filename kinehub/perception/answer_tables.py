"""Answers as one tidy table, from a study's own file or from CSV files written by other software."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import polars as pl

from kinehub.core.errors import listed, require_known
from kinehub.loaders.parsing.dialect import MISSING, column_name
from kinehub.loaders.parsing.text_rows import Row, read_rows
from kinehub.perception.answers import PRACTICE, SIDES
from kinehub.perception.study import Study
from kinehub.perception.trial_rows import (
    SIDE_WORDS,
    TRUTH_WORDS,
    answer_screens,
    is_logged,
    is_practice,
    trial_rows,
    word_of,
)

T = TypeVar("T")

SCHEMA = {
    "participant": pl.String, "trial": pl.Int64, "pair": pl.String, "target_side": pl.String, "response": pl.String,
    "correct": pl.Boolean, "seconds": pl.Float64, "plays": pl.Int64, "answered_at": pl.String,
}  # fmt: skip

# In a continuum, a trial also has a level, and "correct" stands for an answer for the target.
LEVEL = "continuum_level"
LEVEL_HEADINGS = {"pair": "item", "correct": "chose_target"}
_A_WORD = "word"  # in place of a label as the response, which may itself be "left" or "1"

# The other headings that each column may have.
COLUMNS = {
    "participant": "participant_id|subject|subject_id|prolific_pid",
    "pair": "pair_id|item",
    "response": "answer|choice",
    "target_side": "correct_side|correct_response|correct_answer|corrans",
    "correct": "is_correct",
    "left_video": "left",
    "finished": "completed",
    LEVEL: "morph_level",
    "chose_target": "is_target_chosen",
}
# How the headers begin of the tables that kinehub itself writes, which a pattern such as *.csv takes in.
_OWN_ANSWERS = (
    "_".join([*SCHEMA, "finished"]),
    "_".join([*(LEVEL_HEADINGS.get(name, name) for name in SCHEMA), LEVEL, "finished"]),
)
_OWN_OTHER_TABLES = (
    "participant_finished_answers_accuracy_chose_left",
    "pair_answers_accuracy_low_high",
    "participant_finished_answers_chose_target_chose_left",
    "level_answers_chose_target_low_high",
    "video_frame_time_person_dot_x_y",
)
_OWN_CONDITIONS = (
    "pair_left_video_right_video_question_target_side",
    "item_video_continuum_level_question_left_label_right_label_target_side",
)


@dataclass(frozen=True)
class Collected:
    """`trials` has a row per trial that was shown; `correct` is null for a missed one.

    `people` has a row for everyone, in which `finished` is null unless the files settle it.
    """

    trials: pl.DataFrame
    people: pl.DataFrame
    skipped_rows: int = 0
    files: tuple[Path, ...] = ()


def stored_answers(study: Study) -> Collected:
    """The answers that the study's own page collected, without practice."""
    trials = [row for row in study.answers.rows("trials") if row["response"] and row["trial"] != PRACTICE]
    rows = [row | {"pair": str(row["pair"]), "correct": row["response"] == row["target_side"]} for row in trials]
    columns = dict.fromkeys(("participant", "consented_at", "comment"), pl.String)
    people = pl.DataFrame(study.answers.rows("participants"), columns)
    table = pl.DataFrame(rows, SCHEMA)
    if study.is_continuum:
        table = table.with_columns(pl.Series(LEVEL, [study.stimuli[row["pair"]].level for row in trials], pl.Float64))
    return Collected(table, people.with_columns(finished=pl.lit(None, pl.Boolean)))


def read_answers(paths: Sequence[Path], study: Study | None, columns: Mapping[str, str]) -> Collected:
    """The answers in CSV files, without practice, other screens and the tables of an earlier analysis."""
    require_known("column", COLUMNS, *sorted(columns))
    columns = {role: column_name(heading) for role, heading in columns.items()}
    key = {}
    for row, stimulus in enumerate(study.stimuli if study and not study.is_continuum else ()):
        key[PureWindowsPath(stimulus.video).name] = (stimulus.pair, SIDES[row % 2])
    files = _read_files(paths, columns)
    if study and study.is_continuum:
        _score_words(list(chain.from_iterable(files.values())), study.labels)
    candidates = [
        trial_rows([row for row in rows if not is_practice(row)], columns.get("response")) for rows in files.values()
    ]
    kept = {row.where for row in _without_unreached(answer_screens(list(chain.from_iterable(candidates))))}
    trials = [trial for rows in candidates for trial in _scored([row for row in rows if row.where in kept], key)]
    marks = (row[name] not in MISSING for rows in candidates for row in rows for name in (LEVEL, "chose_target"))
    has_levels = study.is_continuum if study else any(marks)
    schema = SCHEMA | {LEVEL: pl.Float64} if has_levels else SCHEMA
    table = pl.DataFrame(trials, schema).with_columns(trial=pl.int_range(1, pl.len() + 1).over("participant"))
    if not table["correct"].count():
        raise ValueError(
            f"Found no answers in {paths[0]}. Expected a column 'correct' or 'response'; name another with --column."
        )
    if has_levels and (bare := table.filter(pl.col("correct").is_not_null(), pl.col(LEVEL).is_null())).height:
        raise ValueError(
            f"Expected a level for every answer, but trial {bare['trial'][0]} of {bare['participant'][0]} has none. "
            f"Fill the column {LEVEL!r}, or name another with --column {LEVEL}=NAME."
        )
    skipped = sum(map(len, files.values())) - table["correct"].count()
    return Collected(table, _people(files), skipped, tuple(files))


def _score_words(rows: list[Row], labels: tuple[str, str]) -> None:
    """A response that is one of a continuum's labels needs no side."""
    scores = {labels[0].casefold(): "1", labels[1].casefold(): "0"}
    for row in rows:
        is_side = row["target_side"] and word_of(row["response"]) in SIDE_WORDS
        if row["response"].casefold() in scores and not is_side:
            row.update(correct=scores[row["response"].casefold()], response=_A_WORD)


def _header(path: Path) -> str:
    with path.open("rb") as file:
        return column_name(file.readline(1000).decode(errors="ignore"))


def _read_files(paths: Sequence[Path], columns: Mapping[str, str]) -> dict[Path, list[Row]]:
    """The rows of each file. An earlier table of answers counts only if the other files hold none of its people."""
    originals, earlier = {}, {}
    for path in paths:
        header = _header(path)
        if header in _OWN_ANSWERS:
            earlier[path] = _read_file(path, {})
        elif header not in _OWN_CONDITIONS and not header.startswith(_OWN_OTHER_TABLES):
            originals[path] = _read_file(path, columns)
    named = {row["participant"] for rows in originals.values() for row in rows}
    return originals | {
        path: rows for path, rows in earlier.items() if named.isdisjoint(row["participant"] for row in rows)
    }


def _read_file(path: Path, columns: Mapping[str, str]) -> list[Row]:
    headings = {role: f"{role}|{aliases}" for role, aliases in COLUMNS.items() if role not in columns}
    required = list(columns.values())
    if "participant" in headings:
        required.append(headings.pop("participant"))
    rows = read_rows(path, required, list(headings.values()))
    for row in rows:
        row.update({role: row.get(heading, "") for role, heading in columns.items()})
        if "key_resp_keys" not in row and not row["correct"]:
            row["correct"] = row.get("key_resp_corr", "")
        if row["chose_target"]:  # only then is a plain "level" sure to be that of a continuum
            row.update({"correct": row["chose_target"], LEVEL: row[LEVEL] or row.get("level", "")})
    return rows


def _people(files: Mapping[Path, list[Row]]) -> pl.DataFrame:
    """Any file can say that someone did not finish. An earlier analysis, which saw the missed trials, also who did."""
    finished: dict[str, bool | None] = {}
    for path, rows in files.items():
        is_earlier = _header(path) in _OWN_ANSWERS
        for row in rows:
            if row["participant"] and finished.get(row["participant"]) is not False:
                stated = _meaning(row, "finished", TRUTH_WORDS)
                finished[row["participant"]] = stated if is_earlier or not stated else None
    return pl.DataFrame(list(finished.items()), {"participant": pl.String, "finished": pl.Boolean}, orient="row")


def _without_unreached(rows: list[Row]) -> list[Row]:
    """In a sheet that was laid out beforehand, two or more empty trials at a person's end are where they stopped."""
    last_empty: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if is_logged(row) or row["response"] or row["correct"] not in MISSING:
            last_empty[row["participant"]].clear()
        else:
            last_empty[row["participant"]].append(row.where)
    unreached = {where for own in last_empty.values() if len(own) > 1 for where in own}
    return [row for row in rows if row.where not in unreached]


def _is_missed(row: Row) -> bool:
    """PsychoPy and jsPsych score a trial without a response as wrong."""
    return row["response"] in MISSING and not _meaning(row, "correct", TRUTH_WORDS)


def _are_sides(rows: list[Row]) -> bool:
    """Whether the responses name sides, so that any other word among them is a slip. Keys such as a and l do not."""
    words = {word_of(row["response"]) for row in rows} & SIDE_WORDS.keys()
    return len({SIDE_WORDS[word] for word in words}) == 2 or any(len(word) > 1 for word in words)


def _scored(rows: list[Row], key: Mapping[str, tuple[int, str]]) -> list[dict[str, object]]:
    """The trials of one file. If they are scored already and the responses are other keys, only the scores count."""
    has_responses = any(row["response"] for row in rows)
    missed = [has_responses and _is_missed(row) for row in rows]
    answered = [row for row, is_missed in zip(rows, missed, strict=True) if not is_missed]
    words = {word_of(row[name]) for row in rows for name in ("response", "target_side") if row[name] not in MISSING}
    if words - SIDE_WORDS.keys() and not _are_sides(rows) and all(row["correct"] not in MISSING for row in answered):
        for row in rows:
            row.update(response="", target_side="")
    for row, is_missed in zip(rows, missed, strict=True):
        if is_missed:
            row["correct"] = ""
    return [trial for row in rows if (trial := _trial(row, key))]


def _trial(row: Row, key: Mapping[str, tuple[int, str]]) -> dict[str, object] | None:
    """A row's trial; None for the study's practice pair, and for a row that is nobody's and holds no answer."""
    pair = None if row["pair"] in MISSING else row["pair"]
    video = PureWindowsPath(row["left_video"]).name
    response = _meaning(row, "response", SIDE_WORDS)
    target = _meaning(row, "target_side", SIDE_WORDS)
    if key and video:
        if video not in key:
            raise ValueError(
                f"{row.where}: {video[:40]!r} is not a video of this study. Give the study that was shown."
            )
        number, target = key[video]
        if number == PRACTICE:
            return None
        pair = str(number)
    correct = _meaning(row, "correct", TRUTH_WORDS)
    if response and target:
        if correct not in (None, response == target):
            raise ValueError(f"{row.where}: 'correct' contradicts the response and the target's side. Check the key.")
        correct = response == target
    if correct is None and response:
        raise ValueError(
            f"{row.where}: this response cannot be scored. Add a column 'correct' or 'target_side', "
            "or keep 'left_video' and give the study with --study."
        )
    if not row["participant"]:
        if correct is None:
            return None
        raise ValueError(f"{row.where}: expected a participant for this answer, but the cell is empty.")
    return {
        "participant": row["participant"],
        "pair": pair,
        "target_side": target,
        "response": response,
        "correct": correct,
        LEVEL: None if row[LEVEL] in MISSING else row.number(LEVEL),
    }


def _meaning(row: Row, column: str, meanings: Mapping[str, T]) -> T | None:
    if row[column] in MISSING:
        return None
    word = word_of(row[column])
    if word not in meanings:
        raise ValueError(
            f"{row.where}: expected one of {listed(meanings)} in {column!r}, but got {row[column][:40]!r}. Recode it."
        )
    return meanings[word]
