"""The columns by which a table over several clips tells them apart."""

import polars as pl
import pyarrow as pa

from kinehub.core.arrow.schema import OPTIONAL, REQUIRED
from kinehub.core.clips import Clips

_MOST_GROUPS = 50


def clip_columns(clips: Clips) -> pl.DataFrame:
    """A row per clip: `id`, `subject`, `label`, and those of the user's own columns that hold a single value."""
    facts = clips.facts()
    own = [
        each.name for each in facts.schema if each.name not in REQUIRED | OPTIONAL and not pa.types.is_nested(each.type)
    ]
    return pl.DataFrame(facts.select(["id", "subject", "label", *own]))


def beside(own: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The clips' columns and then the results. A column of the user's with a result's name gets `own_` before it."""
    return own.rename({name: f"own_{name}" for name in own.columns if name in results.columns}).hstack(results)


def grouping_columns(clips: Clips, table: pl.DataFrame | None = None) -> list[str]:
    """The columns that divide clips, or the rows of a table made from them, into a few groups. People do not count."""
    own = clip_columns(clips)
    table = own if table is None else table
    names = [name for name in dict.fromkeys([*own.columns, "side"]) if name in table and name not in ("id", "subject")]
    counts = {name: table[name].drop_nulls().n_unique() for name in names}
    return [name for name in names if counts[name] > 1 and (name == "label" or counts[name] <= _MOST_GROUPS)]


def level_columns(clips: Clips, fewest: int, most: int) -> list[str]:
    """The columns that hold so many different numbers."""
    numbers = clip_columns(clips).select(pl.selectors.numeric())
    return [column.name for column in numbers if fewest <= column.drop_nulls().n_unique() <= most]
