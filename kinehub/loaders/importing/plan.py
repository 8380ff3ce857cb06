"""Which files of a folder an import reads, and what their names or a manifest say about them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from kinehub.core.errors import collected_warnings, listed
from kinehub.loaders.importing.manifest import Entry, Names, read_manifest
from kinehub.loaders.metadata import OWN_FIELDS, as_columns, readable, unify_spellings
from kinehub.loaders.parsing.recording import NoPositions
from kinehub.loaders.pattern import Pattern
from kinehub.loaders.pose.estimate import is_video
from kinehub.loaders.recordings import is_recording, read
from kinehub.loaders.tidying.naming import distinct

_ONLY_IF_NAMED = (".txt", ".dat")  # most such files are notes
_GENERAL_SUFFIXES = (".xlsx", ".npy", ".npz", ".mat", ".h5")


def is_general(path: str) -> bool:
    """Whether a file is of a format that holds other things as often as recordings."""
    return path.lower().endswith(_GENERAL_SUFFIXES)


@dataclass
class Plan:
    """Paths are relative to `folder`, with `/` between their names."""

    folder: Path
    entries: dict[str, list[Entry]] = field(default_factory=dict)  # of each recording to read
    bad: dict[str, str] = field(default_factory=dict)  # the cause of each
    left_out: dict[str, list[str]] = field(default_factory=dict)  # paths by reason
    notes: list[str] = field(default_factory=list)

    def ids(self) -> dict[str, str]:
        """A name for each recording: its path, without the suffix unless that alone tells it from another."""
        stems = {path: readable(str(PurePosixPath(path).with_suffix(""))) for path in self.entries}
        counts = Counter(stems.values())
        names = [stem if counts[stem] == 1 else readable(path) for path, stem in stems.items()]
        return dict(zip(stems, distinct(names), strict=True))


def plan_import(source: Path, pattern: str | None = None, manifest: Path | None = None) -> Plan:
    """Where both a pattern and a manifest give a column, the manifest's value holds."""
    if not source.exists():
        raise FileNotFoundError(f"Expected a folder of recordings at {source}, but there is none.")
    is_single = source.is_file() or is_recording(source)
    plan = Plan(source.parent if is_single else source)
    found, others = list[str](), list[str]()
    for path in [source] if is_single else _walk(source, set()):
        if not (manifest and path.exists() and manifest.exists() and path.samefile(manifest)):
            is_named = is_single or manifest is not None or (pattern or "").lower().endswith(path.suffix.lower())
            is_known = (is_recording(path) or is_video(path)) and (
                is_named or path.suffix.lower() not in _ONLY_IF_NAMED
            )
            (found if is_known else others).append(path.relative_to(plan.folder).as_posix())
    plan.left_out["of no known format"] = others

    if manifest is None:
        plan.entries = {path: [Entry(path)] for path in found}
    else:
        _add_manifest(plan, found, manifest)
    if pattern is not None:
        _add_pattern(plan, Pattern(pattern))
    if manifest is None:
        _leave_out_copies(plan)
    plan.left_out = {reason: [*map(readable, paths)] for reason, paths in plan.left_out.items() if paths}
    if not (plan.entries or plan.bad):
        reasons = (f" {len(paths)} files are {reason}: {listed(paths, 5)}." for reason, paths in plan.left_out.items())
        raise ValueError(f"Found no recordings to import in {source}.{''.join(reasons) or ' It is empty.'}")
    _settle_metadata(plan)
    return plan


def _walk(folder: Path, entered: set[str]) -> Iterator[Path]:
    """Files and OpenPose folders, in natural order, without those that systems and editors leave behind."""
    entered.add(os.path.realpath(folder))
    for path in sorted(folder.iterdir(), key=lambda path: (re.sub(r"\d+", _padded, path.name.lower()), path.name)):
        if path.name.startswith((".", "~$", "__MACOSX")) or path.name.lower() in ("thumbs.db", "desktop.ini"):
            continue
        if not path.is_dir() or is_recording(path):
            yield path
        elif os.path.realpath(path) not in entered:  # links may lead in a circle
            yield from _walk(path, entered)


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(12)


def _add_manifest(plan: Plan, found: list[str], manifest: Path) -> None:
    names, rows = Names(found), defaultdict(list)
    for entry in read_manifest(manifest, names):
        try:
            rows[names.find(entry, plan.folder)].append(entry)
        except ValueError as error:
            plan.bad.setdefault(entry.file, str(error))
    for path in filter(rows.__contains__, found):
        if len({str(entry.reading) for entry in rows[path]} - {"{}"}) > 1:
            plan.bad[path] = f"Its rows differ in fps, unit or up ({listed(entry.where for entry in rows[path])})."
        elif len(rows[path]) > 1 and not all(entry.bounds for entry in rows[path]):
            places = listed(entry.where for entry in rows[path])
            plan.bad[path] = f"It has several rows ({places}), so each needs a start or an end."
        else:
            plan.entries[path] = rows[path]
    plan.left_out["not in the manifest"] = [path for path in found if path not in rows]


def _add_pattern(plan: Plan, pattern: Pattern) -> None:
    misfits = plan.left_out[f"not named as {pattern.text}"] = []
    for path, entries in list(plan.entries.items()):
        fields = pattern.match(path)
        if fields is None:
            misfits.append(path)
            del plan.entries[path]
        else:
            plan.entries[path] = [replace(entry, metadata=fields | entry.metadata) for entry in entries]


def recordings_in(folder: Path) -> list[Path]:
    """What an import would take from a folder, for work that stops at the first file it cannot read."""
    paths = [folder / name for name in plan_import(folder).entries]
    return [path for path in paths if not _lacks_positions(path)] or paths


def _lacks_positions(path: Path) -> bool:
    if not is_general(path.name):
        return path.suffix.lower() in (".mot", ".sto")
    try:
        with collected_warnings():
            read(path, fps=1)
    except ValueError as error:
        return isinstance(error, NoPositions)
    return False


def _leave_out_copies(plan: Plan) -> None:
    """DeepLabCut, for one, saves the same results as HDF5 and as CSV."""
    stems = {path: path.rpartition(".")[0] for path in plan.entries}
    taken = {stem for path, stem in stems.items() if not (is_general(path) or is_video(plan.folder / path))}
    copies = [path for path, stem in stems.items() if is_general(path) and stem in taken]
    plan.left_out["beside a recording of the same name"] = copies
    for path in copies:
        del plan.entries[path]


def _settle_metadata(plan: Plan) -> None:
    for entries in plan.entries.values():
        entries[:] = [replace(entry, metadata=as_columns(entry.metadata)) for entry in entries]
    rows = [entry.metadata for entries in plan.entries.values() for entry in entries]
    columns = dict.fromkeys(name for row in rows for name in row if name not in OWN_FIELDS)
    if columns:
        plan.notes.append(f"Kept as further columns: {listed(columns, 20)}.")
    plan.notes += unify_spellings(rows)
