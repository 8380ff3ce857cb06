"""Uploaded recordings on their way to a dataset: read, cut, corrected and labelled."""

import csv
import re
from dataclasses import dataclass, replace
from itertools import count, filterfalse
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from kinehub.analysis.recordings.labelling import label
from kinehub.analysis.recordings.timelines import timeline
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import collected_warnings
from kinehub.loaders.importing import Summary, import_recordings
from kinehub.loaders.parsing.recording import MissingRate
from kinehub.loaders.pattern import Pattern
from kinehub.loaders.pose.estimate import read_at_own_rate
from kinehub.transforms.pieces import cut_clip
from kinehub.transforms.segment import Segment
from kinehub.zoo.base.classifier import Classifier

_MANIFEST = {"file": str, "start_frame": int, "end_frame": int, "label": str, "subject": str}


@dataclass(frozen=True)
class Reading:
    """What the files hold. `fps` serves only those that state no rate."""

    unit: str | None = None
    up: str | None = None
    fps: float | None = None


@dataclass(frozen=True)
class Piece:
    """Frames of a recording, `end` excluded. Without a `label` it has that of its file."""

    start: int
    end: int
    label: str = ""


def safe_name(name: str) -> str:
    """The last part of an upload's name, as a file name that is harmless on every system."""
    path = PurePosixPath(normalize("NFC", name).replace("\\", "/"))
    stem, suffix = (re.sub(r"[^\w .+()-]", "_", part) for part in (path.stem, path.suffix))
    stem = stem.lstrip(". _").encode()[:150].decode(errors="ignore") or "recording"
    is_device = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", stem)
    return f"{'_' * bool(is_device)}{stem}{suffix[:12].rstrip('. ')}"


class Draft:
    """Files in a temporary folder that goes with this object, and the corrections made to them."""

    def __init__(self) -> None:
        self._holder = TemporaryDirectory(prefix="kinehub-")
        self.folder = Path(self._holder.name, "recordings")
        self.folder.mkdir()
        self.files: list[str] = []
        self.reading, self.method, self.pattern = Reading(), "", ""
        self._read: dict[str, tuple[Reading, Clip | str, list[str]]] = {}
        self._found: dict[tuple[str, str, Reading], list[Piece]] = {}
        self._corrected: dict[str, dict[str, list[Piece]]] = {}  # by file, then by method
        self._metadata: dict[str, dict[str, str]] = {}

    def add(self, name: str, content: bytes) -> str:
        """Keep a file, and return the name that it got. Another file of that name is never replaced."""
        path = wanted = self.folder / safe_name(name)
        known = {file.casefold(): file for file in self.files}
        for number in count(2):
            namesake = known.get(path.name.casefold())
            if namesake is None:
                break
            if (self.folder / namesake).read_bytes() == content:
                return namesake
            path = wanted.with_stem(f"{wanted.stem} ({number})")
        path.write_bytes(content)
        self.files.append(path.name)
        return path.name

    def remove(self, file: str) -> None:
        self.files.remove(file)
        (self.folder / file).unlink()
        for known in (self._read, self._corrected, self._metadata):
            known.pop(file, None)
        self._found = {key: pieces for key, pieces in self._found.items() if key[0] != file}

    def clip(self, file: str) -> Clip:
        found = self._outcome(file)[0]
        if isinstance(found, str):
            raise ValueError(found)
        return found

    def fault(self, file: str) -> str | None:
        """Why the file cannot be read, if it cannot."""
        found = self._outcome(file)[0]
        return found if isinstance(found, str) else None

    def warnings(self, file: str) -> list[str]:
        return self._outcome(file)[1]

    def reading_of(self, file: str) -> Reading:
        """What the file was read with: no rate if it states another."""
        has_own_rate = not self.fault(file) and self.clip(file).fps != self.reading.fps
        return replace(self.reading, fps=None) if has_own_rate else self.reading

    def _outcome(self, file: str) -> tuple[Clip | str, list[str]]:
        if file not in self._read or self._read[file][0] != self.reading:
            path, reading = self.folder / file, self.reading
            found: Clip | str
            with collected_warnings() as notes:
                try:
                    found = read_at_own_rate(path, reading.fps, unit=reading.unit, up=reading.up)
                except MissingRate:
                    found = f"{file} holds no frame rate. Give its frames per second."
                except (ValueError, OSError) as error:
                    found = str(error).replace(str(path), file)
            self._read[file] = reading, found, [note.replace(str(path), file) for note in notes]
        return self._read[file][1:]

    def metadata(self, file: str) -> dict[str, str]:
        """The `label` and `subject` of a file: as stated, or else as the pattern finds them in its name."""
        named = (self.pattern and Pattern(self.pattern).match(file)) or {}
        stated = self._metadata.get(file, {})
        return {name: stated.get(name) or named.get(name, "") for name in ("label", "subject")}

    def state(self, file: str, name: str, value: str) -> None:
        self._metadata.setdefault(file, {})[name] = value.strip()

    def pieces(self, file: str) -> list[Piece]:
        """As corrected, or else as the method finds them. Without a method, the whole recording is one."""
        corrected = self._corrected.get(file, {}).get(self.method)
        if corrected is not None:
            return corrected
        key = (file, self.method, self.reading)
        if key not in self._found:
            clip = self.clip(file)
            if self.method == "events":
                self._found[key] = [Piece(event.start, event.end, event.label) for event in clip.events]
            else:
                spans = Segment(self.method).spans(clip)[0].tolist() if self.method else [(0, len(clip.values))]
                self._found[key] = [Piece(start, end) for start, end in spans]
        return self._found[key]

    def spans(self, file: str) -> list[tuple[int, int]]:
        return [(piece.start, piece.end) for piece in self.pieces(file)]

    def is_cut(self, file: str) -> bool:
        return self.pieces(file) != [Piece(0, len(self.clip(file).values))]

    def correct(self, file: str, index: int, *pieces: Piece) -> None:
        """Put none, one or several pieces in the place of the one at `index`."""
        old = self.pieces(file)
        self._corrected.setdefault(file, {})[self.method] = [*old[:index], *pieces, *old[index + 1 :]]

    def join(self, file: str, index: int) -> None:
        """Make one piece of that at `index`, the next, and whatever lies between."""
        one, other = self.pieces(file)[index : index + 2]
        self.correct(file, index + 1)
        self.correct(file, index, Piece(min(one.start, other.start), max(one.end, other.end), one.label or other.label))

    def cut(self, file: str) -> Clips:
        pieces = self.pieces(file)
        if not pieces:
            raise ValueError(f"{file} has no segments. Add one, or choose another way to cut.")
        labels = [piece.label or self.metadata(file)["label"] for piece in pieces]
        return cut_clip(self.clip(file), np.array(self.spans(file)), "cut into segments", labels)

    def classify(self, file: str, model: Classifier) -> pl.DataFrame:
        """The model's label for each piece, with its `start` and `end` in seconds; or an uncut recording's timeline."""
        if not self.is_cut(file):
            return timeline(model, self.clip(file))
        rows = label(model, self.cut(file))
        start, end = np.transpose(self.spans(file)) / self.clip(file).fps
        return rows.with_columns(start=start, end=end)

    def overview(self) -> pl.DataFrame:
        """A row per file."""

        def row(file: str) -> dict[str, Any]:
            if self.fault(file):
                return {"file": file, "status": "cannot be read"}
            clip = self.clip(file)
            counts = {"seconds": clip.duration, "fps": clip.fps, "points": len(clip.joints)}
            return (
                {"file": file, "status": "read"} | counts | {"segments": len(self.pieces(file))} | self.metadata(file)
            )

        return pl.DataFrame(list(map(row, self.files)), infer_schema_length=None)

    def manifest(self) -> pl.DataFrame:
        """A row per piece of each readable file, as `import_recordings` takes them."""
        rows = []
        for file in filterfalse(self.fault, self.files):
            own_label, subject = self.metadata(file).values()
            rows += [(file, piece.start, piece.end, piece.label or own_label, subject) for piece in self.pieces(file)]
        return pl.DataFrame(rows, _MANIFEST, orient="row")

    def save(self, name: str, replace: bool = False) -> Summary:
        """Add the pieces to the dataset `name`, or with `replace` make its new version of them alone."""
        table = self.manifest()
        if table.is_empty():
            raise ValueError("There is no segment to save. Upload a recording, or choose another way to cut.")
        path = self.folder.with_name("manifest.csv")
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([table.columns, *table.rows()])
        return import_recordings(
            self.folder, name, manifest=path, add=not replace, replace=replace, **vars(self.reading)
        )
