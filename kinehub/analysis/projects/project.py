"""A project's folder in the store: its files, and the edits to what is known of them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from kinehub.analysis.projects.findings import read_file
from kinehub.analysis.projects.journal import Facts, Journal
from kinehub.analysis.projects.recording import Reading, Recording, compiled
from kinehub.analysis.projects.uploads import Delivery, Upload, numbered, write_files
from kinehub.cards.text import counted
from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.core.files import staged
from kinehub.core.home import home
from kinehub.loaders.save import check_dataset_name

_JOURNAL = "project.sqlite"


def project_names() -> list[str]:
    """The projects in the store, the last worked on first."""
    journals = sorted((home() / "projects").glob(f"*/{_JOURNAL}"), key=lambda path: -path.stat().st_mtime)
    return [path.parent.name for path in journals]


@dataclass(frozen=True)
class Project:
    """`files/` holds a folder for each upload, which never changes. All else is in the journal."""

    folder: Path

    @classmethod
    def named(cls, name: str) -> "Project":
        """The store's project of this name, which is made if need be. "My Lab" is taken as `my-lab`."""
        if name not in project_names():  # a folder that was copied in may be called anything
            name = "-".join(name.lower().split())
            check_dataset_name(name)  # which its dataset will have
        return cls.at(home().absolute() / "projects" / name)

    @classmethod
    def at(cls, folder: Path) -> "Project":
        folder.mkdir(parents=True, exist_ok=True)
        project = cls(folder)
        if project.journal.notes(["mark"]) == [None]:
            project.journal.note("mark", uuid4().hex[:8])
        return project

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def journal(self) -> Journal:
        return Journal(self.folder / _JOURNAL)

    @property
    def mark(self) -> str:
        """The step in a clip's history by which this project knows what it has saved."""
        return f"saved from project {self.journal.notes(['mark'])[0]}"

    @property
    def model(self) -> str | None:
        """The name of the model that was last trained from it."""
        return self.journal.notes(["model"])[0]

    def recordings(self) -> list[Recording]:
        """In the natural order of their names."""
        recordings = map(Recording.of, self.journal.facts().values())
        return sorted(recordings, key=lambda each: re.sub(r"\d+", lambda run: run[0].zfill(12), each.file.lower()))

    def path(self, recording: Recording) -> Path:
        return self.folder / "files" / recording.stored

    def clip(self, recording: Recording) -> Clip:
        return read_file(self.path(recording), recording.reading)[0]

    def keypoints(self, recording: Recording) -> Clip:
        """A video's points in the pixels of its picture."""
        return read_file(self.path(recording), Reading(fps=recording.reading.fps), dims=2)[0]

    def add(self, uploads: Iterable[Upload]) -> list[str]:
        """Keep the recordings among the files, as one edit. Returns a sentence on each kind of outcome."""
        delivery, upload = Delivery.of(uploads), uuid4().hex[:12]
        outcomes: dict[str, list[str]] = {}

        def changes(facts: Facts) -> Facts:
            placing = _Placing(self, [Recording.of(fact) for fact in facts.values()], bool(delivery.side_files))
            files = {}
            for path, parts in delivery.recordings.items():
                new = Recording(path, f"{upload}/{path}", delivery.digest(path))
                outcome, is_kept = placing.place(new, parts.get(path, b""))
                outcomes.setdefault(outcome, []).append(path)
                files.update(parts if is_kept else {})
            if files:
                with staged(self.folder / "files" / upload) as folder:
                    write_files(folder, files | delivery.side_files)
            return placing.changes

        self.journal.edit(f"add {_named(list(delivery.recordings))}", changes)
        if delivery.unknown:
            outcomes["Not added, being of no known format"] = delivery.unknown
        if delivery.side_files and not delivery.recordings:
            outcomes["Add these together with the recordings that they describe"] = list(delivery.side_files)
        return [f"{outcome}: {listed(paths, 5)}." for outcome, paths in outcomes.items()]

    def change(self, files: Sequence[str], description: str, edited: Callable[[Recording], Recording | None]) -> None:
        """Edit those of the files that are still there, as one step. None removes a recording."""

        def changes(facts: Facts) -> Facts:
            after = {file: edited(Recording.of(facts[file])) for file in files if file in facts}
            return {file: recording and recording.fact() for file, recording in after.items()}

        self.journal.edit(f"{description} {_named(files)}", changes)

    def remove(self, files: Sequence[str]) -> None:
        """The files stay on disk, so that this can be undone."""
        self.change(files, "remove", lambda _: None)

    def read_as(self, files: Sequence[str], **reading: Any) -> None:
        """Set fields of the files' `Reading`."""
        self.change(files, "change the reading of", lambda old: replace(old, reading=replace(old.reading, **reading)))

    def cut_by(self, files: Sequence[str], cutting: str, point: str = "") -> None:
        self.change(files, "change the cutting of", lambda old: replace(old, cutting=cutting, point=point))

    def accept(self, files: Sequence[str], doubt: str) -> None:
        self.change(files, "accept", lambda old: replace(old, accepted=tuple(sorted({*old.accepted, doubt}))))

    def state(self, files: Sequence[str], column: str, text: str) -> None:
        """Give files a label, a subject or a further column. Without a text, their pattern tells it again."""
        column, text = "_".join(column.lower().split()), " ".join(text.split())
        if not column.isidentifier():
            raise ValueError(f"Expected a column's name of letters and digits, such as group, but got {column!r}.")

        def edited(old: Recording) -> Recording:
            return replace(old, stated={name: value for name, value in (old.stated | {column: text}).items() if value})

        self.change(files, f"set the {column} of", edited)

    def name_by(self, files: Sequence[str], pattern: str) -> None:
        """Take columns from the paths of the files that fit the pattern. The others keep theirs."""
        pattern, chosen = pattern.strip(), set(files)
        if pattern:
            compiled(pattern)
            files = [each.file for each in self.recordings() if each.file in chosen and each.fields_by(pattern)]
        if not files:
            raise ValueError(f"The pattern {pattern} fits none of these names: {listed(sorted(chosen), 3)}.")
        self.change(files, "set the pattern of", lambda old: replace(old, pattern=pattern))


class _Placing:
    """Finds each new recording its place among those of a project."""

    def __init__(self, project: Project, recordings: list[Recording], has_side_files: bool) -> None:
        self.project, self.has_side_files = project, has_side_files
        self.by_name = {each.file.lower(): each for each in recordings}
        self.by_digest = {each.digest: each for each in recordings}
        self.patterns = sorted({each.pattern for each in recordings}, key=len, reverse=True)
        ways = {(each.cutting, each.point) for each in recordings}
        self.way = ways.pop() if len(ways) == 1 else ("", "")
        self.changes: dict[str, Mapping[str, Any] | None] = {}

    def place(self, new: Recording, content: bytes) -> tuple[str, bool]:
        """What became of it, in words, and whether its files are needed."""
        twin, namesake = self.by_digest.get(new.digest), self.by_name.get(new.file.lower())
        if namesake and not twin and self._is_completed(namesake, content):
            self._put(replace(namesake, stored=new.stored, digest=new.digest, accepted=(), corrected={}))
            return "Put in the place of a copy that was cut off", True
        if namesake and twin is namesake and (self.has_side_files or not self.project.path(twin).exists()):
            self._put(replace(namesake, stored=new.stored))
            return "Read again", True
        pattern = next(filter(new.fields_by, self.patterns), "")
        if twin and not namesake and _lies_deeper(new.file, twin.file):
            self.changes[twin.file] = None
            self._put(replace(twin, file=new.file, stored=new.stored, pattern=twin.pattern or pattern))
            return "Here already, and now known by their folders", True
        if twin:
            return "Not added, as the project holds the same content", False
        cutting, point = self.way
        self._put(replace(new, file=numbered(new.file, self.by_name), pattern=pattern, cutting=cutting, point=point))
        return "Added with a number, as another recording has that name" if namesake else "Added", True

    def _put(self, recording: Recording) -> None:
        self.by_name[recording.file.lower()] = self.by_digest[recording.digest] = recording
        self.changes[recording.file] = recording.fact()

    def _is_completed(self, known: Recording, content: bytes) -> bool:
        """Whether the known file is the beginning of this one. A name alone may be another person's too."""
        path = self.project.path(known)
        return path.is_file() and path.stat().st_size < len(content) and content.startswith(path.read_bytes())


def _lies_deeper(path: str, known: str) -> bool:
    """Whether the path ends in the known one, which may have been numbered."""
    return path.endswith("/" + re.sub(r" \(\d+\)(?=\.\w+$)", "", known))


def _named(files: Sequence[str]) -> str:
    return files[0] if len(files) == 1 else counted(len(files), "file")
