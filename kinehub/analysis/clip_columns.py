"""The columns by which a table over several clips tells them apart."""

import polars as pl
import pyarrow as pa

from kinehub.core.arrow.schema import OPTIONAL, REQUIRED
from kinehub.core.clips import Clips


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
