"""Which rows of a file are trials, among the practice and the other screens that PsychoPy and jsPsych also write."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import groupby
from pathlib import PureWindowsPath
from statistics import mode
from typing import TypeVar

from kinehub.core.errors import listed
from kinehub.loaders.parsing.dialect import MISSING
from kinehub.loaders.parsing.text_rows import Row
from kinehub.perception.answers import SIDES

T = TypeVar("T")

SIDE_WORDS = {word: side for n, side in enumerate(SIDES) for word in (side, side[0], f"arrow{side}", f"{n}")}
TRUTH_WORDS = {"1": True, "true": True, "yes": True, "correct": True}
TRUTH_WORDS |= {"0": False, "false": False, "no": False, "incorrect": False}

_TRIAL_COLUMNS = ("pair", "left_video", "target_side", "correct")  # other screens leave these empty
_PHASE_COLUMNS = ("pair", "trial", "trial_type", "type", "task", "block", "phase", "part", "stage")
_PRACTICE = re.compile(r"(?<![a-z])(prac(ti[cs]e|t?(?![a-z]))|training|warm.?up)", re.IGNORECASE)
_FILE_NAME_OR_NUMBER = re.compile(r"[\w-]{1,200}\.\w{3,4}|\d+")


def word_of(cell: str) -> str:
    """A cell in lower case, with `1.0` as `1`."""
    return re.sub(r"^([01])[.,]0+$", r"\1", cell.lower())


def is_logged(row: Row) -> bool:
    """Whether PsychoPy or jsPsych wrote the row, which they do only for a screen that was shown."""
    return "psychopyversion" in row or "trial_type" in row


def is_practice(row: Row) -> bool:
    """By the video's folder, the name of the phase or of PsychoPy's loop, or a column `practice`."""
    names = [PureWindowsPath(row["left_video"]).parent.name, *(row.get(column, "") for column in _PHASE_COLUMNS)]
    names += [column for column, cell in row.items() if column.endswith("_thisn") and cell not in MISSING]
    is_flagged = any(TRUTH_WORDS.get(word_of(row.get(column, ""))) for column in ("practice", "is_practice"))
    return is_flagged or any(_PRACTICE.search(name) for name in names)


def trial_rows(rows: list[Row], response_column: str | None) -> list[Row]:
    """A file's rows that belong to a trial. What a PsychoPy keyboard took becomes their `response` and `correct`."""
    keyboard = _keyboard(rows, response_column)
    if keyboard is None:
        return [row for row in rows if _is_in_trial(row)]
    score = keyboard.removesuffix("keys") + "corr"
    for row in rows:
        row.update(response=row[keyboard], correct=row["correct"] or row.get(score, ""))
    # A time-out is scored as wrong. A trial that was broken off, or that another keyboard took, has no score.
    return [row for row in rows if _is_in_trial(row) and (row["response"] or row.get(score) != "")]


def answer_screens(rows: list[Row]) -> list[Row]:
    """The trial rows without jsPsych's other screens within a trial, such as a video with a "next" button."""
    trials = [list(trial) for _, trial in groupby((row for row in rows if "trial_type" in row), _trial_of)]
    screens = _narrowed(
        _by_screen(trials),
        lambda own: any(row["correct"] not in MISSING for row in own),
        lambda own: any(word_of(row["response"]) in SIDE_WORDS for row in own),
        lambda own: not _is_next_button(own),
    )
    screen_of = {row.where: screen for screen, own in enumerate(screens) for row in own}
    for trial in trials:
        unscored = {screen_of[row.where] for row in trial if row.where in screen_of and row["correct"] in MISSING}
        if len(unscored) > 1 and _names_its_pair(trial[0]):
            raise ValueError(
                f"{trial[0].where}: expected one answer to this pair, but {len(unscored)} of its screens took one. "
                "Fill a column 'correct' on the screen that asks the question, or delete the rows of the others."
            )
    return [row for row in rows if "trial_type" not in row or row.where in screen_of]


def _is_in_trial(row: Row) -> bool:
    return not is_logged(row) or any(row[column] for column in _TRIAL_COLUMNS)


def _keyboard(rows: list[Row], response_column: str | None) -> str | None:
    """The column of the PsychoPy keyboard that took the answers, unless another column holds them."""
    if response_column:
        return response_column if response_column.endswith("_keys") else None
    if not rows or any(row["response"] for row in rows):
        return None
    trials = [row for row in rows if _is_in_trial(row)] or rows
    # PsychoPy may write a keyboard twice: by itself, and under its loop's name.
    columns = {tuple(row[name] for row in trials): name for name in rows[0] if name.endswith("_keys")}
    keyboards = _narrowed(
        [name for cells, name in columns.items() if any(cells)],
        lambda name: name.removesuffix("keys") + "corr" in rows[0],
        lambda name: any(word_of(row[name]) in SIDE_WORDS for row in trials),
    )
    if len(keyboards) > 1:
        raise ValueError(
            f"{trials[0].where}: expected one keyboard to take the answers, but found {listed(keyboards)}. "
            f"Name it, as in --column response={keyboards[-1]}."
        )
    return keyboards[0] if keyboards else None


def _narrowed(candidates: list[T], *tests: Callable[[T], bool]) -> list[T]:
    """Those that pass each test in turn. A test that none passes tells nothing."""
    for test in tests:
        candidates = list(filter(test, candidates)) or candidates
    return candidates


def _trial_of(row: Row) -> tuple[str, ...]:
    return row["participant"], row["pair"], row["left_video"], row["target_side"]


def _names_its_pair(row: Row) -> bool:
    return bool(row["pair"] or row["left_video"])


def _look_of(row: Row) -> tuple[str, ...]:
    """What stays the same about a screen from pair to pair."""
    return row["trial_type"], row.get("task", ""), _FILE_NAME_OR_NUMBER.sub("", row.get("stimulus", ""))


def _by_screen(trials: list[list[Row]]) -> list[list[Row]]:
    """The rows of each screen. Screens that look alike are told apart by their order within a trial."""
    counts = defaultdict(list)
    for trial in trials:
        for look, count in Counter(map(_look_of, trial)).items():
            counts[look].append(count if _names_its_pair(trial[0]) else 1)
    usual = {look: mode(own) for look, own in counts.items()}  # a pair may come twice in a row
    screens = defaultdict(list)
    for trial in trials:
        seen = Counter[tuple[str, ...]]()
        for row in trial:
            look = _look_of(row)
            screens[look, seen[look] % usual[look]].append(row)
            seen[look] += 1
    return list(screens.values())


def _is_next_button(screen: list[Row]) -> bool:
    """Whether everyone pressed its first button, whichever pair was shown."""
    responses = {word_of(row["response"]) for row in screen if row["response"] not in MISSING}
    return responses == {"0"} and len({_trial_of(row)[1:] for row in screen}) > 1
