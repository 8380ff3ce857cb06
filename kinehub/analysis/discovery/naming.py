"""From named groups to a manifest, and to recordings that a classifier can learn from."""

import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import polars as pl

from kinehub.core.clip import Clip, Event
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.core.files import PathLike
from kinehub.core.tables import text_columns
from kinehub.loaders.importing.manifest import Entry, Names, read_manifest
from kinehub.loaders.metadata import unify_spellings
from kinehub.loaders.parsing.text_rows import read_rows
from kinehub.zoo.base.events import actions_of


def name_groups(pieces: pl.DataFrame, names: Mapping[int, str]) -> pl.DataFrame:
    """A manifest of the pieces in the named groups.

    Parameters
    ----------
    pieces
        What `discover` returned.
    names
        A label for some of the groups. Groups with one label are joined, and those with none are left out.

    Returns
    -------
    DataFrame
        `file` (the recording's id), `label`, `subject`, and `start` and `end` in seconds, as an import takes them.

    Examples
    --------
    >>> pieces = pl.DataFrame({"id": "a.c3d", "subject": "s1", "start": [0, 4], "end": [4, 9], "group": [1, 2]})
    >>> name_groups(pieces, {2: "walk"}).row(0)
    ('a.c3d', 'walk', 's1', 4, 9)
    """
    names = {group: name.strip() for group, name in names.items() if name and name.strip()}
    groups = sorted(pieces["group"].drop_nulls().unique())
    if not names or not names.keys() <= set(groups):
        raise ValueError(
            f"Expected names for some of the groups {listed(groups, 40)}, but got {listed(map(repr, names)) or 'none'}."
        )
    labelled = pieces.with_columns(**text_columns(label=map(names.get, pieces["group"])))
    follows = pl.all_horizontal(
        pl.col("id", "label") == pl.col("id", "label").shift(), pl.col("start") == pl.col("end").shift()
    )
    runs = labelled.group_by(run=(~follows.fill_null(False)).cum_sum(), maintain_order=True).agg(
        pl.first("id").alias("file"), pl.first("label", "subject", "start"), pl.last("end")
    )
    return runs.drop("run").drop_nulls("label")


def read_pieces(path: PathLike) -> pl.DataFrame:
    """The table of pieces that `kinehub discover` wrote, as a spreadsheet may have saved it again."""
    rows = read_rows(Path(path).expanduser(), ["id", "start", "end", "group"], ["subject"])
    numbers = {name: [row.number(name) for row in rows] for name in ("start", "end", "group")}
    texts = text_columns(id=[row["id"] for row in rows], subject=[row["subject"] or None for row in rows])
    pieces = pl.DataFrame(texts | numbers).fill_nan(None).with_columns(pl.col("group").cast(pl.Int64))
    if pieces["start"].has_nulls() or pieces["end"].has_nulls():
        raise ValueError(f"Expected a start and an end in every row of {path}, but some are empty. Fill or drop them.")
    return pieces.sort("id", "start")


def with_events(recordings: Data, manifest: pl.DataFrame | PathLike) -> Clips:
    """Mark the rows of a manifest in their recordings.

    Parameters
    ----------
    recordings
        The whole recordings.
    manifest
        A table, or its file, with `file` (a recording's id or file), `label`, and `start` and `end` in seconds.

    Returns
    -------
    Clips
        The recordings with these `events` in place of any others that last, and with no label. Any classifier can be
        fitted on them, and `Segment("events")` cuts them into clips. Moments such as foot strikes stay, and so do the
        events of a recording that the table does not name.
    """
    clips, entries = Clips(recordings), defaultdict(list)
    ids, names = set(clips.ids), Names(list(clips.ids))
    rows = _entries(manifest) if isinstance(manifest, pl.DataFrame) else read_manifest(Path(manifest), names)
    for entry in rows:
        if not entry.metadata.get("label"):
            raise ValueError(f"{entry.where}: expected a label, but there is none. Give one, or drop the row.")
        entries[_recording(entry, ids, names)].append(entry)
    earlier = zip(clips.ids, actions_of(clips), strict=True)
    staying = [event for name, events in earlier if name not in entries for event in events]
    for note in unify_spellings([entry.metadata for entry in rows], established=staying):
        warnings.warn(note, stacklevel=2)

    def marked(clip: Clip) -> Clip:
        events = [Event(entry.metadata["label"], *entry.span(clip)) for entry in entries[clip.id]]
        events += [event for event in clip.events if not events or not (event.lasts or event in events)]
        return replace(clip, label=None, events=tuple(sorted(events, key=lambda event: event.start)))

    return Clips.from_tables(Clips(list(map(marked, part))).to_table() for part in clips.parts())


def _recording(entry: Entry, ids: set[str], names: Names) -> str:
    """The id that a row means. An imported recording's id is its path within the folder, without the suffix."""
    for file in (entry.file, entry.file.rpartition(".")[0]):
        if file in names:
            return names.find(replace(entry, file=file), Path())
        parts = PureWindowsPath(file).parts
        for first in range(1, len(parts)):
            if "/".join(parts[first:]) in ids:
                return "/".join(parts[first:])
    raise ValueError(f"{entry.where} names {entry.file}, but the recordings are {listed(sorted(ids))}.")


def _entries(manifest: pl.DataFrame) -> list[Entry]:
    require_known("column of the manifest", manifest.columns, "file", "label", "start", "end")
    texts, times = pl.col("file", "label").cast(pl.String).fill_null(""), pl.col("start", "end").fill_null(float("nan"))
    return [
        Entry(file, {"label": label.strip()}, bounds=(start, end), where=f"Row {number}")
        for number, (file, label, start, end) in enumerate(manifest.select(texts, times).iter_rows(), 1)
    ]
