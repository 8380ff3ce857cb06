"""How a selection of rows reaches another process: by the name of its file, or else as those rows alone."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from kinehub.core.arrow.rows import Common, Rows
from kinehub.core.parallel.shards import Shards, shards_holding, unpickle_by_origin


@dataclass(frozen=True, eq=False)
class Parcel:
    payload: bytes | pa.Table  # the pickle of memory-mapped `Rows`, or the selected rows themselves
    rows: np.ndarray
    common: Common
    shards: Shards | None = None

    @classmethod
    def by_reference(cls, table: Rows, rows: np.ndarray) -> "Parcel":
        return cls(table.pickled, rows, table.common, shards_holding(table.source, rows))

    def open(self) -> tuple[Rows, np.ndarray]:
        if self.shards and not self.shards.is_unpacked:
            source, rows = self.shards.read(self.rows)
        elif isinstance(self.payload, bytes):
            return _reopened(self.payload), self.rows
        else:
            source, rows = self.payload, self.rows
        return Rows(source, rows, common=self.common), rows


@lru_cache(2)
def _reopened(pickled: bytes) -> Rows:
    """Once for all the batches that a process is given, since it takes time in proportion to the whole table."""
    _, *arguments = unpickle_by_origin(pickled)
    return Rows(*arguments)
