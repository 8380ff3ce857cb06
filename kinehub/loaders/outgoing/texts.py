"""Takes local paths and the user's name out of every text in clips."""

from collections.abc import Callable
from dataclasses import asdict

import pyarrow as pa
import pyarrow.compute as pc

from kinehub.cards.dataset import About
from kinehub.core.arrow import schema
from kinehub.core.clips import Clips
from kinehub.hub.privacy import Scrubber, map_texts
from kinehub.hub.video_files import without_paths

_WORDS = {"label", "joints", "bones", "events", "unit", "up", "anchor", "license"}  # never searched for a user's name
_CREDIT = ("makers", "citation", "homepage", "terms")  # where a name is there on purpose


def scrubbed_about(about: About, scrubber: Scrubber, without_names: Callable[[str], str]) -> About:
    fields = asdict(about)
    for name, value in fields.items():
        if name in _CREDIT:
            fields[name] = map_texts(scrubber.paths, value)
        else:
            fields[name] = map_texts(scrubber.text, map_texts(without_names, value))
    return About(**fields)


def names_in(clips: Clips) -> set[str]:
    """The texts that tell rows and groups of rows apart, and which no replacement may become."""
    return {text for name in ("id", "label", "subject", "recording") for text in clips.column(name) if text}


def scrubbed(clips: Clips, scrubber: Scrubber) -> Clips:
    """The clips without anything of this machine."""
    metadata = without_paths(clips.facts())
    changed: dict[str, pa.Array] = {}
    for name in metadata.column_names:
        clean = scrubber.paths if name in _WORDS else scrubber.text
        if any(clean(text) != text for text in _texts(metadata[name])):
            changed[name] = pa.array(map_texts(clean, metadata[name].to_pylist()), metadata[name].type)
    if "videos" in changed:  # the files are copied from their paths, which are not stored
        pairs = zip(changed["videos"].to_pylist(), clips.facts()["videos"].to_pylist(), strict=True)
        rows = [[old | new for new, old in zip(a or (), b or (), strict=True)] for a, b in pairs]
        changed["videos"] = pa.array(rows, schema.VIDEOS)
    return clips.with_columns(**changed) if changed else clips


def _texts(column: pa.ChunkedArray) -> list[str]:
    """The distinct texts in a column, however deeply they are nested."""
    if "string" not in str(column.type):
        return []
    if pa.types.is_struct(column.type):
        return [text for field in column.flatten() for text in _texts(field)]
    if pa.types.is_map(column.type):
        column = column.cast(pa.list_(column.type.field(0)))
    return _texts(pc.list_flatten(column)) if column.type.num_fields else column.unique().drop_null().to_pylist()
