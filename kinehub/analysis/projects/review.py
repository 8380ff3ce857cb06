"""Which recordings of a project will go into its dataset, which will not, and why."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from typing import NamedTuple

import polars as pl

from kinehub.analysis.projects.findings import Findings, inspect, reworded
from kinehub.analysis.projects.project import Project
from kinehub.analysis.projects.recording import Piece, Recording
from kinehub.analysis.projects.videos import ENGINE, Search, search, video_fault
from kinehub.core.progress import progress
from kinehub.loaders.importing.plan import is_general
from kinehub.loaders.metadata import unify_spellings
from kinehub.loaders.pose.environment import environment
from kinehub.loaders.pose.estimate import is_video

READY, HELD, WAITING, LEFT_OUT = "ready", "needs attention", "waiting", "left out"
CUT_OFF, SMALL = "cut off", "small"  # the doubts that a user may accept
NO_ENGINE = "A video needs the pose engine, which is not installed yet."
_GIVE_UNIT = "Give the unit that its numbers are in."
_VERSION = version("kinehub")  # another may read a file differently
_LEAST_HEIGHT, _SMALLEST_PERSON, _MOST_HEIGHT = 0.02, 0.4, 3.0  # metres


@dataclass(frozen=True)
class Checked:
    """A recording, with what was found in it and what follows from that."""

    recording: Recording
    findings: Findings
    state: str = READY
    reason: str = ""
    doubt: str = ""  # which, if accepted, ends this reason
    search: Search | None = None  # of a video whose keypoints are not there yet

    @property
    def file(self) -> str:
        return self.recording.file

    @property
    def is_read(self) -> bool:
        return bool(self.findings.frames)

    @property
    def likely_unit(self) -> str | None:
        """If its unit is what keeps it out, the one in which the body has a usual height."""
        return self.findings.likely_unit if self.reason.endswith(_GIVE_UNIT) else None

    @cached_property
    def pieces(self) -> list[Piece]:
        return self.recording.pieces(self.findings.frames, self.findings.pieces)

    @property
    def is_cut(self) -> bool:
        return [piece[:2] for piece in self.pieces] != [(0, self.findings.frames)]


class Listed(NamedTuple):
    """A piece that will be a clip."""

    checked: Checked
    piece: Piece
    columns: dict[str, str]

    @property
    def key(self) -> tuple[str, int, int]:
        return self.checked.file, self.piece.start, self.piece.end

    @property
    def label(self) -> str:
        return self.columns.get("label", "")

    @property
    def is_example(self) -> bool:
        """Whether a person gave or confirmed its label."""
        return bool(self.label) and "labelled_by" not in self.columns


@dataclass(frozen=True)
class Review:
    project: Project
    checked: dict[str, Checked] = field(default_factory=dict)  # by file

    @classmethod
    def of(cls, project: Project) -> "Review":
        """Only the files that are new, or are to be read or cut in a new way, are read."""
        recordings, journal = project.recordings(), project.journal
        notes = journal.notes(map(_key, recordings))
        known = {each.file: Findings.of(note) for each, note in zip(recordings, notes, strict=True) if note}
        checked = {}
        for recording in progress([each for each in recordings if each.file not in known], "Reading"):
            waiting = _waiting_video(project, recording)
            if waiting:
                checked[recording.file] = waiting
            else:
                known[recording.file] = inspect(project.path(recording), recording)
                journal.note(_key(recording), vars(known[recording.file]))
        checked |= {each.file: _judged(each, known[each.file]) for each in recordings if each.file in known}
        usual = _usual_kind(list(checked.values()))
        return cls(project, {each.file: _of_a_kind(checked[each.file], usual) for each in recordings})

    def having(self, *states: str) -> list[Checked]:
        return [each for each in self.checked.values() if each.state in states]

    @cached_property
    def listed(self) -> list[Listed]:
        """The pieces of the recordings that are ready. Labels and people that differ in spelling alone are one."""
        listed = []
        for checked in self.having(READY):
            shared = checked.recording.columns()
            for piece in checked.pieces:
                label = piece.label or shared.get("label")
                own = (
                    {"label": label} if label else {"label": piece.proposal, "labelled_by": piece.proposal and "model"}
                )
                own["side"] = piece.side
                listed.append(Listed(checked, piece, shared | {name: text for name, text in own.items() if text}))
        unify_spellings([each.columns for each in listed])
        return listed

    def values(self, column: str) -> list[str]:
        """The labels, for one, or the subjects of the clips."""
        return sorted({each.columns.get(column, "") for each in self.listed} - {""})

    def table(self) -> pl.DataFrame:
        """A row for each recording."""
        labels: dict[str, dict[str, None]] = {}
        for each in self.listed:
            labels.setdefault(each.checked.file, {})[each.label] = None
        rows = []
        for file, checked in self.checked.items():
            found, columns = checked.findings, checked.recording.columns()
            label = ", ".join(filter(None, labels.get(file, [columns.get("label")])))
            row = {"subject": None} | columns | {"label": label or None, "file": file, "state": checked.state}
            numbers = {
                "clips": len(checked.pieces) if checked.state == READY else 0,
                "seconds": (found.frames - 1) / found.fps if checked.is_read else None,
                "remark": checked.reason or found.damage or " ".join(found.notes) or None,
            }
            rows.append(row | numbers)
        table = pl.DataFrame(rows, infer_schema_length=None)
        first = ["file", "state", "subject", "label"]
        return table.select(*first, pl.exclude(*first, "remark"), "remark") if rows else table

    def manifest(self) -> pl.DataFrame:
        """A row for each clip, as `import_recordings` takes them."""
        rows = []
        for checked, piece, columns in self.listed:
            reading = {name: value for name, value in vars(checked.recording.reading).items() if value}
            row = {"file": checked.file, "start_frame": piece.start, "end_frame": piece.end}
            rows.append(
                row | columns | row | {name: reading[name] for name in ("unit", "up", "fps") if name in reading}
            )
        return pl.DataFrame(rows, infer_schema_length=None)


def _key(recording: Recording) -> str:
    return json.dumps([_VERSION, recording.stored, vars(recording.reading), recording.way])


def _waiting_video(project: Project, recording: Recording) -> Checked | None:
    """None unless it is a sound video whose keypoints are yet to be found."""
    path, key = project.path(recording), f"searched {recording.stored}"
    if not is_video(path) or project.journal.notes([key])[0] or video_fault(path):
        return None
    if not environment(ENGINE).is_built:
        return Checked(recording, Findings(), WAITING, NO_ENGINE)
    begun = search(path)
    if not begun.is_over:
        return Checked(recording, Findings(), WAITING, "Its keypoints are being found.", search=begun)
    if begun.failure:
        return Checked(recording, Findings(), HELD, reworded(begun.failure, path), search=begun)
    project.journal.note(key, True)
    return None


def _judged(recording: Recording, found: Findings) -> Checked:
    checked = Checked(recording, found)
    if not found.has_positions and (is_general(recording.file) or recording.file.lower().endswith((".txt", ".dat"))):
        return replace(checked, state=LEFT_OUT, reason=found.fault)
    reason, doubt = (found.fault, "") if found.fault else _objection(checked)
    return replace(checked, state=HELD, reason=reason, doubt=doubt) if reason else checked


def _objection(checked: Checked) -> tuple[str, str]:
    """The first reason not to save a file that was read, and the doubt that a user may accept to end it."""
    found, accepted = checked.findings, checked.recording.accepted
    if found.damage and CUT_OFF not in accepted:
        return f"It is cut off. {found.damage} Add the whole file, or accept this part.", CUT_OFF
    if found.dims > 1 and found.unit is None:
        return f"It states no unit. {_GIVE_UNIT}", ""
    if found.unit == "m" and found.height and not _SMALLEST_PERSON < found.height < _MOST_HEIGHT:
        reason = f"In this unit the body is about {found.height:.2g} m tall. {_GIVE_UNIT}"
        if not _LEAST_HEIGHT < found.height < _MOST_HEIGHT:
            return reason, ""
        if SMALL not in accepted:
            return reason, SMALL
    if found.dims > 1 and found.up is None:
        return "Its vertical is not known. Say which axis points up.", ""
    if not checked.pieces and found.pieces:
        return "All its pieces were deleted. Add one under Cut, or remove the file.", ""
    if not checked.pieces:
        return f"{found.cutting_fault or 'No piece was found in it.'} Cut it another way, or take it whole.", ""
    return "", ""


def _usual_kind(checked: list[Checked]) -> str:
    """That of most recordings of points. Only a project without any is one of channels."""
    kinds = Counter(each.findings.kind for each in checked if each.state == READY and each.findings.dims > 1)
    if kinds or any(each.findings.dims > 1 for each in checked):
        return max(kinds, key=kinds.__getitem__, default="")
    return Findings(dims=1).kind


def _of_a_kind(checked: Checked, usual: str) -> Checked:
    found = checked.findings
    if found.dims == 1 and found.kind != usual:
        return replace(checked, state=LEFT_OUT, reason="It holds channels, such as forces or angles, and no points.")
    if checked.state == READY and found.kind != usual:
        reason = f"It holds {found.kind}, but the others hold {usual}. Give another unit, or use another project."
        return replace(checked, state=HELD, reason=reason)
    return checked
