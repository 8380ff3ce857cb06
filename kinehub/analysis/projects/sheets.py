"""A user's table of labels, subjects and times, applied to the files of a project."""

from collections import defaultdict
from dataclasses import replace

from kinehub.analysis.projects.recording import Piece, Recording
from kinehub.analysis.projects.review import Review
from kinehub.analysis.projects.uploads import Upload, temporary_files
from kinehub.cards.text import counted
from kinehub.core.errors import listed
from kinehub.loaders.importing.manifest import Entry, Names, read_manifest

_OF_A_PIECE = ("label", "side", "labelled_by")


def apply_sheet(review: Review, sheet: Upload) -> list[str]:
    """Apply a manifest, as `import_recordings` takes it, as one edit. Returns sentences on the outcome."""
    project, names = review.project, Names(list(review.checked))
    rows, absent = defaultdict(list), []
    with temporary_files([sheet]) as (path,):
        for entry in read_manifest(path, names):
            if entry.file in names:
                rows[names.find(entry, project.folder)].append(entry)
            else:
                absent.append(entry.file)

        def edited(old: Recording) -> Recording:
            entries = rows[old.file]
            reading = next((entry.reading for entry in entries if entry.reading), {})
            new = replace(old, reading=replace(old.reading, **reading), stated=old.stated | _shared(entries))
            if len(entries) == 1 and not entries[0].bounds:
                return new
            clip, new = project.clip(new), replace(new, cutting="", point="")
            pieces = sorted({entry.span(clip): _piece(entry, *entry.span(clip)) for entry in entries}.values())
            return replace(new, corrected=new.corrected | {new.way: (len(clip.values), pieces)})

        project.change(list(rows), "apply a table to", edited)
    unmet = f"The project has no file named {listed(dict.fromkeys(absent), 5)}."
    return [f"The table describes {counted(len(rows), 'file')}.", *[unmet] * bool(absent)]


def _shared(entries: list[Entry]) -> dict[str, str]:
    """The columns of a whole file."""
    if len(entries) == 1 and not entries[0].bounds:
        return entries[0].metadata
    shared: dict[str, str] = {}
    for entry in entries:
        for name, text in entry.metadata.items():
            if name not in _OF_A_PIECE and shared.setdefault(name, text) != text:
                raise ValueError(
                    f"{entry.where}: the pieces of one file share all but their label, but {entry.file} has both "
                    f"{shared[name]!r} and {text!r} as its {name}. Make them alike, or drop that column."
                )
    return shared


def _piece(entry: Entry, start: int, end: int) -> Piece:
    label, side = entry.metadata.get("label", ""), entry.metadata.get("side", "")
    if entry.metadata.get("labelled_by") == "model":
        return Piece(start, end, proposal=label, side=side)
    return Piece(start, end, label, side=side)
