"""Which columns a push sends, and the numbers that stand in for names."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import pyarrow as pa

from kinehub.core.arrow import schema
from kinehub.core.clips import Clips
from kinehub.core.errors import listed, require_known
from kinehub.core.folds import people_in

_STAND_INS = {"id": "clip", "subject": "person", "recording": "recording"}  # columns made of file and folder names
_PLAIN_WORDS = {
    *_STAND_INS.values(),
    *("subject", "subj", "sub", "participant", "session", "ses", "trial", "take", "run", "rep", "synthetic"),
}


@dataclass(frozen=True)
class Selection:
    """The columns that go and stay, and for each numbered column what is sent in place of each name."""

    sent: list[str]
    withheld: list[str]
    numbered: dict[str, dict[str, str]]
    _private_names: dict[str, str]  # those that are no mere codes, longest first

    @classmethod
    def of(cls, splits: Iterable[Clips], allowed: Collection[str] | None, public: bool) -> "Selection":
        """Without `allowed`, all of the user's own columns go to a private repository, and none to a public one."""
        splits = list(splits)
        fields = [field for clips in splits for field in clips[:1].to_table().schema]
        present = list(dict.fromkeys(field.name for field in fields))
        require_known("column", present, *(allowed or ()))
        own = {field.name for field in fields if _is_users_own(field)}
        withheld = own.difference(allowed or ()) if public or allowed is not None else set()

        words = _PLAIN_WORDS.union(*map(_words, _distinct(splits, "label")))
        numbered = {}
        private_names: dict[str, str] = {}
        for column in [column for column in _STAND_INS if public and column not in (allowed or ())]:
            names = _distinct(splits, column)
            telling = [name for name in names if not _is_code(name, words)]
            if column == "subject":
                _refuse_points_named_after(telling, splits)
            if telling:
                numbered[column] = _numbers(names, _STAND_INS[column])
                private_names = {name: numbered[column][name] for name in telling} | private_names
        return cls(
            [name for name in present if name not in withheld],
            [name for name in present if name in withheld],
            numbered,
            dict(sorted(private_names.items(), key=lambda pair: -len(pair[0]))),
        )

    def apply(self, clips: Clips) -> Clips:
        if not self.withheld and not self.numbered:
            return clips
        return Clips.from_tables(self._rows(part.to_table()) for part in clips.parts())

    def without_names(self, text: str) -> str:
        """A description or a step of a history, with the numbered names replaced in it too."""
        found = [re.escape(name) for name in self._private_names if name in text]
        if not found:
            return text
        return re.sub(rf"(?<![^\W_])(?:{'|'.join(found)})(?![^\W_])", lambda name: self._private_names[name[0]], text)

    def _rows(self, table: pa.Table) -> pa.Table:
        changed = {
            column: pa.array([numbers.get(name, name) for name in table[column].to_pylist()], pa.string())
            for column, numbers in self.numbered.items()
            if column in table.column_names
        }
        histories = table["history"].to_pylist()
        steps = {step: self.without_names(step) for step in set().union(*histories)}
        changed["history"] = pa.array([[steps[step] for step in history] for history in histories], schema.STRINGS)
        if "not_per_frame" in table.column_names:  # which names the user's columns
            rows = table["not_per_frame"].to_pylist()
            kept = [[name for name in row or () if name not in self.withheld] for row in rows]
            changed["not_per_frame"] = pa.array(kept, schema.STRINGS)
        table = schema.with_columns(table, changed)
        return table.select([name for name in table.column_names if name not in self.withheld])


def _refuse_points_named_after(subjects: list[str], splits: list[Clips]) -> None:
    """Some systems put the person's name before each marker's, where numbering the subjects would not hide it."""
    people = [_words(person) - _PLAIN_WORDS for subject in subjects for person in people_in(subject)]
    joints = dict.fromkeys(joint for clips in splits for joint in (*clips.joints, *clips.channel_units))
    telling = [joint for joint in joints if any(name and name <= _words(joint) for name in people)]
    if telling:
        raise ValueError(
            f"These points are named after a subject, whose name would be public: {listed(telling, 3)}. Import them "
            "with --rename, or give --columns subject to publish the names."
        )


def _is_users_own(field: pa.Field) -> bool:
    if field.name in ("start", "end"):  # the frames at which a piece was cut
        return not pa.types.is_integer(field.type)
    return field.name not in {*schema.REQUIRED, *schema.OPTIONAL, *schema.PER_FRAME, *schema.EXTRA}


def _distinct(splits: list[Clips], column: str) -> list[str]:
    return list(dict.fromkeys(text for clips in splits for text in clips.column(column) if text))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))


def _is_code(name: str, words: set[str]) -> bool:
    """Whether it is like `s01_squat_2`: single letters, known words, and numbers too short for a year or a record."""
    has_date_or_record = re.search(r"\d{4}|\d\d[-./]\d\d[-./]\d\d", name)
    return not has_date_or_record and all(word in words or re.fullmatch("[a-z]", word) for word in _words(name))


def _numbers(names: list[str], noun: str) -> dict[str, str]:
    return {name: f"{noun}-{number:03}" for number, name in enumerate(names, 1)}
