"""How a selection of rows reaches another process: by the name of its file, or else as those rows alone."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from datasets.table import InMemoryTable

from kinehub.core.rows import Rows
from kinehub.core.shards import Shards, shards_holding


@dataclass(frozen=True, eq=False)
class Parcel:
    """`layout` is what the whole selection has in common, which some of its rows alone may not show."""

    layout: dict[str, Any]
    rows: np.ndarray
    whole: bytes | pa.Table  # the pickle of memory-mapped `Rows`, or the rows themselves
    stored: tuple[Shards, np.ndarray] | None = None

    @classmethod
    def of(cls, table: Rows, rows: np.ndarray, tables: Iterable[pa.Table]) -> "Parcel":
        """`tables` hold the selected rows, and are only read if no file does."""
        layout = {"joints": table.joints, "bones": table.bones, "anchor": table.anchor}
        if table.is_mapped or not len(rows):
            return cls(layout, rows, table.pickled, shards_holding(table.source, rows))
        return cls(layout, np.arange(len(rows)), pa.concat_tables(tables))

    def open(self) -> tuple[Rows, np.ndarray]:
        if self.stored and not self.stored[0].is_unpacked:
            source, rows = self.stored[0].read(self.stored[1])
        elif isinstance(self.whole, bytes):
            return _reopened(self.whole), self.rows
        else:
            source, rows = InMemoryTable(self.whole), self.rows
        table = Rows(source, rows)
        vars(table).update(self.layout)
        return table, rows


@lru_cache(2)
def _reopened(pickled: bytes) -> Rows:
    """Once for all the batches that a process is given, since it takes time in proportion to the whole table."""
    _, source, selected, class_names = pickle.loads(pickled)
    return Rows(source, np.asarray(selected), class_names)
