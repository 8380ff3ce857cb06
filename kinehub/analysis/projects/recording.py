"""What a user has said about one file of a project. Projects store these fields by name."""

from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from kinehub.loaders.metadata import as_columns
from kinehub.loaders.pattern import Pattern

compiled = lru_cache(64)(Pattern)


@dataclass(frozen=True)
class Reading:
    """What the file holds, where it does not say so or is wrong. But for `height`, these are options of `read`."""

    unit: str | None = None
    up: str | None = None
    fps: float | None = None
    joints: str | None = None
    rename: tuple[tuple[str, str], ...] = ()
    height: float | None = None  # in metres: a body without a unit is scaled to it

    def options(self) -> dict[str, Any]:
        """Those that were given, for `read`."""
        options = vars(self) | {"rename": dict(self.rename), "height": None}
        return {name: value for name, value in options.items() if value}


def renames(text: str) -> tuple[tuple[str, str], ...]:
    """The old and new names in a text such as `LWR=left_wrist, RWR=right_wrist`."""
    pairs = [term.partition("=") for term in text.replace(";", ",").split(",") if term.strip()]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise ValueError(f"Expected old and new names, as in LWR=left_wrist, RWR=right_wrist, but got {text!r}.")
    return tuple((old.strip(), new.strip()) for old, _, new in pairs)


class Piece(NamedTuple):
    """Frames of a recording, `end` excluded. Without a `label` it has that of its file, or else the `proposal`."""

    start: int
    end: int
    label: str = ""
    proposal: str = ""  # a model's label, accepted unseen
    side: str = ""  # of a stride


@dataclass(frozen=True)
class Recording:
    file: str  # its name in the project
    stored: str  # the folder of its upload, then the path that it came with
    digest: str
    reading: Reading = field(default_factory=Reading)
    cutting: str = ""  # a method of `Segment`
    point: str = ""  # which the method watches
    pattern: str = ""
    stated: dict[str, str] = field(default_factory=dict)  # label, subject and further columns
    accepted: tuple[str, ...] = ()  # the doubts in spite of which it is saved
    corrected: dict[str, Any] = field(default_factory=dict)  # by way of cutting: the number of frames, and the pieces

    @classmethod
    def of(cls, fact: dict[str, Any]) -> "Recording":
        reading = Reading(**fact["reading"] | {"rename": tuple(map(tuple, fact["reading"]["rename"]))})
        return replace(cls(**fact), reading=reading, accepted=tuple(fact["accepted"]))

    def fact(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def way(self) -> str:
        """Corrections are kept for each way of cutting, so that trying another loses none."""
        return f"{self.cutting} {self.point}" if self.cutting else ""

    def fields_by(self, pattern: str) -> dict[str, str] | None:
        """What a pattern finds in the path that the file came with; None if it does not fit."""
        return compiled(pattern).match(self.stored.partition("/")[2]) if pattern else None

    def columns(self) -> dict[str, str]:
        """Its label, subject and further columns: as stated, or else as the pattern finds them."""
        columns = as_columns((self.fields_by(self.pattern) or {}) | self.stated)
        return {name: text for name, text in columns.items() if text}

    def pieces(self, frames: int, found: list[Piece]) -> list[Piece]:
        """As corrected, or else as found. Corrections keep their place if another rate gives other frames."""
        if self.way not in self.corrected:
            return found
        then, pieces = self.corrected[self.way]
        moved = [Piece(round(start * frames / then), round(end * frames / then), *rest) for start, end, *rest in pieces]
        return [piece for piece in moved if piece.start < piece.end]
