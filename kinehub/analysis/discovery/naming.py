"""From named groups to a manifest, and to recordings that a classifier can learn from."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from kinehub.core.clip import Clip, Event
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.tables import text_columns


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
            f"Expected names for some of the groups {listed(groups, 40)}, but got {listed(names) or 'none'}."
        )
    labelled = pieces.with_columns(**text_columns(label=map(names.get, pieces["group"])))
    runs = labelled.group_by(run=pl.struct("id", "label").rle_id(), maintain_order=True).agg(
        pl.first("id").alias("file"), pl.first("label", "subject", "start"), pl.last("end")
    )
    return runs.drop("run").drop_nulls("label")


def with_events(recordings: Data, manifest: pl.DataFrame) -> Clips:
    """Mark the rows of a manifest in their recordings.

    Parameters
    ----------
    recordings
        The whole recordings.
    manifest
        A table with `file` (a recording's id), `label`, and `start` and `end` in seconds.

    Returns
    -------
    Clips
        The recordings with these `events` in place of any others, and with no label. Any classifier can be fitted on
        them, and `Segment("events")` cuts them into clips.
    """
    clips = Clips(recordings)
    rows = {name: own for (name,), own in manifest.partition_by("file", as_dict=True).items()}
    strangers = sorted(rows.keys() - set(clips.ids))
    if strangers:
        raise ValueError(f"Expected the ids of recordings in the column file, but there is no {listed(strangers)}.")
    marked = (Clips([_marked(clip, rows.get(clip.id)) for clip in part]).to_table() for part in clips.parts())
    return Clips.from_tables(marked)


def _marked(clip: Clip, rows: pl.DataFrame | None) -> Clip:
    events = []
    for label, start, end in () if rows is None else rows.select("label", "start", "end").iter_rows():
        event = Event(label, round(start * clip.fps), min(round(end * clip.fps), len(clip.values)))
        if not 0 <= event.start < event.end:
            raise ValueError(
                f"Expected a span within 0 to {clip.duration:.2f} s of {clip.id}, but got {start} to {end}."
            )
        events.append(event)
    return replace(clip, label=None, events=tuple(events))
