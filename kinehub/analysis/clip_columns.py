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
