"""Answers as one tidy table, from a study's own file or from CSV files written by other software."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import polars as pl

from kinehub.core.errors import listed, require_known
from kinehub.loaders.parsing.dialect import MISSING, column_name
from kinehub.loaders.parsing.text_rows import Row, read_rows
from kinehub.perception.answers import PRACTICE, SIDES
from kinehub.perception.study import Study

T = TypeVar("T")

SCHEMA = {
    "participant": pl.String, "trial": pl.Int64, "pair": pl.String, "target_side": pl.String, "response": pl.String,
    "correct": pl.Boolean, "seconds": pl.Float64, "plays": pl.Int64, "answered_at": pl.String,
}  # fmt: skip

# The headings that each column may have, with those of PsychoPy and jsPsych.
COLUMNS = {
    "participant": "participant_id|subject|subject_id|prolific_pid",
    "pair": "pair_id|item",
    "response": "answer|choice|key_resp_keys",
    "target_side": "correct_side|correct_response|correct_answer|corrans",
    "correct": "is_correct|key_resp_corr",
    "left_video": "left",
    "finished": "completed",
}
_OTHER_SOFTWARE = ("trial_type", "psychopyversion")  # columns of files that also have rows for other screens
_OF_A_TRIAL = ("pair", "left_video", "target_side", "correct")  # and those that such rows leave empty
_SIDE = {word: side for n, side in enumerate(SIDES) for word in (side, side[0], f"arrow{side}", f"{n}")}
_TRUTH = dict.fromkeys(("1", "true", "yes", "correct"), True) | dict.fromkeys(("0", "false", "no", "incorrect"), False)


def stored_answers(study: Study) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The answers without practice, and a row for everyone who joined."""
    trials = [row for row in study.answers.rows("trials") if row["response"] and row["trial"] != PRACTICE]
    rows = [row | {"pair": str(row["pair"]), "correct": row["response"] == row["target_side"]} for row in trials]
    people = dict.fromkeys(("participant", "consented_at", "comment"), pl.String)
    return pl.DataFrame(rows, SCHEMA), pl.DataFrame(study.answers.rows("participants"), people)


def read_answers(
    paths: Sequence[Path], study: Study | None, columns: Mapping[str, str]
) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    """The answers, a row for everyone named with what the files say about finishing, and the rows without an answer."""
    require_known("column", COLUMNS, *sorted(columns))
    headings = {name: f"{name}|{aliases}" for name, aliases in COLUMNS.items()}
    required = [*map(column_name, columns.values()), *([] if "participant" in columns else [headings["participant"]])]
    optional = [heading for name, heading in headings.items() if name not in {"participant", *columns}]
    key = {PureWindowsPath(s.video).name: (s.pair, row % 2) for row, s in enumerate(study.stimuli)} if study else {}
    answers, people, skipped = [], dict[str, bool](), 0
    for path in paths:
        rows = read_rows(path, required, optional)
        for row in rows:
            row.update({name: row.get(column_name(heading), "") for name, heading in columns.items()})
        answered = _answered(rows)
        skipped += len(rows) - len(answered)
        for row in rows:
            if name := row["participant"]:
                people[name] = people.get(name, True) and _word(row, "finished", _TRUTH) is not False
        for row in answered:
            if not (answer := _scored(row, key)):
                skipped += 1
            elif not row["participant"]:
                raise ValueError(f"{row.where}: expected a participant for this answer, but the cell is empty.")
            else:
                answers.append(answer)
    if not answers:
        raise ValueError(
            f"Found no answers in {paths[0]}. Expected a column 'correct' or 'response'; name another with --column."
        )
    joined = pl.DataFrame({"participant": list(people), "may_finish": list(people.values())})
    trial = pl.int_range(1, pl.len() + 1).over("participant")
    return pl.DataFrame(answers, SCHEMA).with_columns(trial=trial), joined, skipped


def _answered(rows: list[Row]) -> list[Row]:
    """A file's rows without other screens and missed trials, which PsychoPy scores as wrong.

    If all are scored already and the responses are not sides, such as the keys f and j, only the scores are kept.
    """
    rows = [
        row for row in rows
        if any(row[name] for name in _OF_A_TRIAL) or not any(row.get(name) for name in _OTHER_SOFTWARE)
    ]  # fmt: skip
    if any(row["response"] for row in rows):
        rows = [row for row in rows if row["response"] not in MISSING or _word(row, "correct", _TRUTH)]
    words = {_plain(row[name]) for row in rows for name in ("response", "target_side") if row[name] not in MISSING}
    if words - _SIDE.keys() and all(row["correct"] not in MISSING for row in rows):
        for row in rows:
            row.update(response="", target_side="")
    return rows


def _scored(row: Row, key: dict[str, tuple[int, int]]) -> dict[str, object] | None:
    """A row's answer; None for practice, and for a row that holds none."""
    pair, shown = None if row["pair"] in MISSING else row["pair"], PureWindowsPath(row["left_video"]).name
    response, target = _word(row, "response", _SIDE), _word(row, "target_side", _SIDE)
    if key and shown:
        if shown not in key:
            raise ValueError(
                f"{row.where}: {shown[:40]!r} is not a video of this study. Give the study that was shown."
            )
        pair, target = str(key[shown][0]), SIDES[key[shown][1]]
        if key[shown][0] == PRACTICE:
            return None
    correct = _word(row, "correct", _TRUTH)
    if response and target:
        if correct not in (None, response == target):
            raise ValueError(f"{row.where}: 'correct' contradicts the response and the target's side. Check the key.")
        correct = response == target
    if correct is None and response:
        raise ValueError(
            f"{row.where}: this response cannot be scored. Add a column 'correct' or 'target_side', "
            "or keep 'left_video' and give the study with --study."
        )
    fields = {"participant": row["participant"], "pair": pair, "target_side": target, "response": response}
    return None if correct is None else fields | {"correct": correct}


def _word(row: Row, column: str, meanings: Mapping[str, T]) -> T | None:
    if row[column] in MISSING:
        return None
    word = _plain(row[column])
    if word not in meanings:
        raise ValueError(
            f"{row.where}: expected one of {listed(meanings)} in {column!r}, but got {row[column][:40]!r}. Recode it."
        )
    return meanings[word]


def _plain(cell: str) -> str:
    return re.sub(r"^([01])[.,]0+$", r"\1", cell.lower())
