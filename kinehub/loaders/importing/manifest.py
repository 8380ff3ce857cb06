"""A user's CSV table of recordings: who did what in which file, and when."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.loaders.metadata import is_total, readable
from kinehub.loaders.parsing.dialect import number
from kinehub.loaders.parsing.text_rows import Row, read_rows

_FILE = "file|path|filename|file_name|filepath|file_path|recording|video"
_OPTIONAL = (
    "label|class|activity|action|exercise",
    "subject|subject_id|participant|participant_id|person",
    "start|start_s|start_sec|start_seconds|start_time|start_time_s|onset|begin",
    "end|end_s|end_sec|end_seconds|end_time|end_time_s|stop",
    "start_frame|frame_start|startframe",
    "end_frame|frame_end|endframe",
    "fps|frame_rate",
    "unit|units",
    "up",
    "license|licence",
)
_BOUNDS = ("start", "end", "start_frame", "end_frame")
_SECOND_CHOICES = (".txt", ".dat", ".xlsx", ".npy", ".npz", ".mat", ".h5", ".mot", ".sto")  # for a name without suffix
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)|(\d{1,4}):([0-5]\d(?:[.,]\d+)?)")
_ROUNDED_UP = 0.5  # seconds by which an end may lie past the last frame


@dataclass(frozen=True)
class Entry:
    """What is known about one recording, or one segment of it."""

    file: str
    metadata: dict[str, str] = field(default_factory=dict)  # label, subject and any other columns
    reading: dict[str, Any] = field(default_factory=dict)  # fps, unit and up
    bounds: tuple[float, float] | None = None  # NaN leaves that side open
    in_frames: bool = False
    where: str = ""

    def span(self, clip: Clip) -> tuple[int, int]:
        """The first frame and the excluded last one. Times count from the first frame."""
        count = len(clip.values)
        start, end = self.bounds or (math.nan, math.nan)
        if not self.in_frames:
            start, end = start * clip.fps, end * clip.fps
        start, end = 0 if math.isnan(start) else round(start, 0), count if math.isnan(end) else round(end, 0)
        if 0 <= start < min(end, count) and end <= count + (0 if self.in_frames else _ROUNDED_UP * clip.fps):
            return int(start), int(min(end, count))
        held = f"frames 0 to {count}" if self.in_frames else f"0 to {count / clip.fps:g} s"
        given = " to ".join("(open)" if math.isnan(bound) else f"{bound:g}" for bound in self.bounds or ())
        hint = "" if self.in_frames else " If these are frames, call the columns start_frame and end_frame."
        raise ValueError(f"{self.where}: expected a segment within {held}, but got {given}.{hint}")


def read_manifest(path: str | Path, names: "Names") -> list[Entry]:
    """An entry per row. Every faulty row is named in one error."""
    entries, faults, seen = [], [], dict[tuple[str, str], str]()
    for row in read_rows(Path(path).expanduser(), [_FILE], _OPTIONAL):
        if is_total(row, row["file"]) and row["file"] not in names:
            continue
        try:
            entry = _entry(row)
        except ValueError as error:
            faults.append(str(error))
            continue
        entries.append(entry)
        first = seen.setdefault((_key(entry.file), str(entry.bounds)), row.where)
        if first != row.where:
            faults.append(f"{row.where}: {entry.file} is listed already ({first}). Drop one, or give start and end.")
    if faults or not entries:
        raise ValueError("\n".join(faults) or f"Expected a row per recording in {path}, but it has only a header.")
    return entries


def _entry(row: Row) -> Entry:
    if not row["file"]:
        raise ValueError(f"{row.where}: expected the name of a file, but the cell is empty. Repeat it in every row.")
    times, frames = (_seconds(row, "start"), _seconds(row, "end")), (row.number("start_frame"), row.number("end_frame"))
    for column, bound in zip(_BOUNDS, (*times, *frames), strict=True):
        if row[column] and math.isnan(bound):
            raise ValueError(f"{row.where}: {column} is {row[column]!r}. Give a number, or empty it to leave it open.")
    garbled = [row[column] for column in ("label", "subject") if _CONTROL.search(row[column])]
    if garbled:
        raise ValueError(f"{row.where}: {garbled[0]!r} holds a line break or another control character. Remove it.")
    has_times, in_frames = (not all(map(math.isnan, bounds)) for bounds in (times, frames))
    if has_times and in_frames:
        raise ValueError(f"{row.where}: expected start and end in seconds or in frames, but got both. Keep one pair.")
    if any(frame % 1 > 0 for frame in frames):
        given = f"{row['start_frame']!r} and {row['end_frame']!r}"
        raise ValueError(f"{row.where}: expected whole frame numbers without thousands separators, but got {given}.")
    reading: dict[str, Any] = {name: row[name].lower() for name in ("unit", "up") if row[name]}
    fps = row.number("fps")
    if not math.isnan(fps):
        reading["fps"] = fps
    used = ("file", *_BOUNDS, "fps", "unit", "up")
    metadata = {name: text for name, text in row.items() if text and name not in used}
    bounds = frames if in_frames else times if has_times else None
    return Entry(row["file"], metadata, reading, bounds, in_frames, row.where)


def _seconds(row: Row, column: str) -> float:
    """A number of seconds, or a time as a video player shows it: `1:05.5` or `0:01:05.5`."""
    clock = _CLOCK.fullmatch(row[column])
    if not clock:
        return row.number(column)
    numbers = [number(text, row.where) for text in clock.groups() if text]
    return sum(value * 60**power for power, value in enumerate(reversed(numbers)))


class Names:
    """Finds the file that a row means: by its path, or by the end of it, with or without suffix and in any case."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._exact, self._ends, self._whole = set(paths), defaultdict(set), defaultdict(set)
        for path in paths:
            for key in {_key(path), _key(str(PurePosixPath(path).with_suffix("")))}:
                self._whole[key].add(path)
                for end in _ends(key):
                    self._ends[end].add(path)

    def __contains__(self, file: str) -> bool:
        return bool(self._ends.get(_key(file)))

    def find(self, entry: Entry, folder: Path) -> str:
        key, written = _key(entry.file), entry.file.replace("\\", "/")
        if written in self._exact:
            return written
        found = (
            self._whole.get(key) or self._ends.get(key) or self._whole.get(key.removeprefix(_key(folder.name) + "/"))
        )
        _, through, inside = key.rpartition(f"/{_key(folder.name)}/")
        if not found and through:  # a path from further up, perhaps on another computer
            found = self._whole.get(inside)
        if not found:
            raise ValueError(f"{entry.where} names it, but {folder} holds no such recording.")
        found = {path for path in found if not path.lower().endswith(_SECOND_CHOICES)} or found
        if len(found) > 1:
            raise ValueError(f"{entry.where} is ambiguous: it may mean {listed(sorted(found))}. Give the whole path.")
        return next(iter(found))


def _key(path: str) -> str:
    """A path as any system may spell it. Windows ignores case."""
    return str(PurePosixPath(readable(path).replace("\\", "/").casefold()))


def _ends(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(len(names))]
