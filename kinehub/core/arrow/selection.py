"""Finds the rows of its table that a filtered, shuffled or selected `Dataset` shows, without copying any frames."""

import sys
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
import pyarrow as pa

from kinehub.core.arrow.spool import Source, Spool
from kinehub.core.batch import counting

if TYPE_CHECKING:
    from datasets import Dataset

_ROWS_AT_ONCE = 256


def is_dataset(value: object, kind: str = "Dataset") -> TypeGuard["Dataset"]:
    """Whether the value is of that class of `datasets`. Nothing is until someone has imported it, which is slow."""
    if "datasets" not in sys.modules:
        return False
    import datasets

    return isinstance(value, getattr(datasets, kind, ()))  # a user's own module may have that name


def class_names(data: "Dataset") -> list[str] | None:
    """What the labels stand for, if the dataset holds them as numbers."""
    label = data.features.get("label")
    return getattr(label, "names", None)


def table_and_rows(data: "Dataset") -> tuple[Source, np.ndarray]:
    """A table, and the numbers of the dataset's rows in it.

    `datasets` does not tell those numbers, but it hands out a column as views of its table, and where a view lies in
    memory tells its row. Where that fails, as for a dataset joined to itself, the rows are spooled to a new table.
    """
    if not len(data) or "fps" not in data.column_names:  # there is nothing to find, and `Rows` says why
        return data.data, np.arange(len(data))
    view, rates = data.with_format("arrow"), data.data.column("fps")
    if pa.types.is_primitive(rates.type) and not pa.types.is_null(rates.type):
        known, shown = _addresses(rates), _addresses(view["fps"])
        distinct, rows = np.unique(known, return_index=True)
        places = np.searchsorted(distinct, shown).clip(max=len(distinct) - 1)
        if len(distinct) == len(known) and np.array_equal(distinct[places], shown):
            return data.data, rows[places]
    spool = Spool()
    for table in view.iter(_ROWS_AT_ONCE):
        spool.add(table.combine_chunks())
    return spool.finish(), np.arange(len(data))


def _addresses(column: pa.ChunkedArray) -> np.ndarray:
    """Where in memory each number of the column lies."""
    chunks, size = [chunk for chunk in column.chunks if len(chunk)], column.type.bit_width // 8
    lengths = np.array([len(chunk) for chunk in chunks])
    starts = [chunk.buffers()[1].address + chunk.offset * size for chunk in chunks]
    return np.repeat(starts, lengths) + counting(lengths) * size
