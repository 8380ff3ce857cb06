"""The rows of numbers in a table, read and written by Arrow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, NoReturn

import numpy as np
import pyarrow as pa
from pyarrow import csv

from kinehub.core.progress import progress
from kinehub.loaders.parsing.dialect import MISSING, Table, number, tidy
from kinehub.loaders.parsing.recording import gaps, warn

_CHUNK_BYTES = 4 << 20
_SEPARATOR = "\x1f"  # between cells that were tidied, which may hold any other
LARGEST = 1e30  # so that converting units cannot overflow single precision


@dataclass
class Block:
    """`points` is rows × points × values per point. `lines` are the rows' places in the table."""

    table: Table
    lines: list[int]
    points: np.ndarray
    numbers: dict[int, np.ndarray]
    texts: dict[int, np.ndarray]

    def frames(self, column: int, *, rising: bool = True) -> np.ndarray:
        """A column of frame numbers."""
        values = self.numbers[column]
        self.refuse((values != np.round(values)) | (abs(values) > 2**52), "expected a whole frame number")
        if rising:
            self.refuse(np.append(False, np.diff(values) <= 0), "expected a frame number above that of the row before")
        return values.astype(np.int64)

    def refuse(self, faulty: np.ndarray, problem: str) -> None:
        if faulty.any():
            line = self.lines[faulty.argmax()]
            shown = self.table.lines[line][:40].decode(errors="replace")
            raise ValueError(f"{self.table.where(line)}: {problem}, but the row begins {shown!r}. Mend or remove it.")


def triples(headings: Sequence[str]) -> list[int]:
    """The first column of every X, Y, Z."""
    axes = [heading.lower() for heading in headings]
    return [column for column, axis in enumerate(axes) if axis == "x" and axes[column + 1 : column + 3] == ["y", "z"]]


def read_block(
    table: Table,
    lines: list[int],
    points: np.ndarray,
    *,
    width: int | None,
    numbers: Sequence[int] = (),
    texts: Sequence[int] = (),
    declared: float = 0,
) -> Block:
    """The given lines. `points` holds the columns of each point; `numbers` and `texts` are further columns.

    Cells past `width` must be empty. A short row is padded, unless it ends inside a point. A last row that the end of
    the file cuts is dropped with a warning: `declared`, the header's number of rows, helps to tell.
    """
    if not points.size:
        raise ValueError(f"{table.name}: expected the header to name some positions, but it names none. Export them.")
    used = [*numbers, *points.ravel().tolist()]
    if lines and _ends_inside(table, lines, used, declared):
        warn(f"{table.where(lines[-1])}: the file ends inside this row, which is left out.")
        lines = lines[:-1]
    if not lines:
        raise ValueError(f"{table.where(len(table.lines) - 1)}: the file ends before its first whole frame.")
    values = gaps((len(lines), points.size), len(table.content), table.name)
    others, words = np.empty((len(numbers), len(lines))), np.empty((len(texts), len(lines)), object)
    step = max(1, _CHUNK_BYTES * len(table.lines) // len(table.content))
    decimal = table.decimal(table.content[table.content.find(table.lines[lines[0]]) :])
    starts = range(0, len(lines), step)
    for start in progress(starts, f"Reading {table.name}") if len(starts) > 1 else starts:
        span = slice(start, start + step)
        rows = [table.lines[line] for line in lines[span]]
        parsed = _parsed(rows, len(table.cells(lines[start])), table.separator, decimal, used, texts, width)
        if parsed is None:  # Cortex, for one, ends each row at the last marker that it saw
            count = max([*used, *texts]) + 1
            rows = _evened(table, lines[span], points, count, width)
            parsed = _parsed(rows, count, _SEPARATOR, decimal, used, texts, width)
        found, words[:, span] = parsed or _refuse_cell(table, lines[span], used, decimal)
        others[:, span], values[span] = found[:, : len(numbers)].T, found[:, len(numbers) :]
    by_column = dict(zip(numbers, others, strict=True)), dict(zip(texts, words, strict=True))
    return Block(table, lines, values.reshape(len(lines), *points.shape), *by_column)


def _ends_inside(table: Table, lines: list[int], used: list[int], declared: float) -> bool:
    """Whether the file ends, with no line break, in a row that lacks cells or whose last number is cut."""
    if lines[-1] < len(table.lines) - 1 or table.content.endswith((b"\n", b"\r")):
        return False
    last, needed = table.cells(lines[-1]), max(used) + 1
    if len(last) != needed or last[-1].endswith(("e", "-", "+")):
        return len(last) <= needed
    # Rows are missing, so the file was cut: after this row, or inside it if its last number is the shorter.
    before = table.cell(lines[-2], needed - 1) if len(lines) > 1 else ""
    return len(lines) < declared and (not before or len(last[-1]) < len(before))


def _parsed(
    rows: list[bytes],
    count: int,
    separator: str,
    decimal: str,
    used: list[int],
    texts: Sequence[int],
    width: int | None,
) -> tuple[np.ndarray, np.ndarray] | None:
    """Rows × `used` numbers and `texts` × rows, or None unless all rows have `count` cells that Arrow can read."""
    names = [str(column) for column in range(count)]
    if len(names) <= max([*used, *texts]):
        return None
    kinds = {names[column]: pa.float64() for column in used} | {names[column]: pa.string() for column in texts}
    kinds |= dict.fromkeys(names[width or len(names) :], pa.null())
    text = b"\n".join([*rows, b""])
    try:
        parsed = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            csv.ParseOptions(delimiter=separator, quote_char=separator != _SEPARATOR and '"'),
            csv.ConvertOptions(
                column_types=kinds, include_columns=list(kinds), null_values=list(MISSING), decimal_point=decimal
            ),
        ).combine_chunks()
    except pa.ArrowInvalid:
        return None
    if len(parsed) != len(rows):
        return None
    batch = parsed.to_batches()[0]
    values = batch.select([names[column] for column in used]).to_tensor(null_to_nan=True, row_major=False).to_numpy()
    if (abs(values) > LARGEST).any():
        return None
    words = [batch[names[column]].dictionary_encode() for column in texts]
    stripped = [np.array([*map(tidy, w.dictionary.to_pylist())], object)[w.indices] for w in words]
    return values, np.array(stripped, object).reshape(len(texts), len(rows))


def _evened(table: Table, lines: list[int], points: np.ndarray, count: int, width: int | None) -> list[bytes]:
    """The lines as rows of `count` tidy cells."""
    inside = np.zeros(count + 1, bool)  # whether a row of this length ends inside a point
    for low, high in zip(points.min(axis=1), points.max(axis=1), strict=True):
        inside[low + 1 : high + 1] = True
    rows = []
    for line in lines:
        cells = table.cells(line)
        if (width and any(cells[width:])) or (inside[min(len(cells), count)] and cells[-1]):
            raise ValueError(
                f"{table.where(line)}: expected {width or count} cells as in the header, but got {len(cells)}. "
                "Mend the row. Decimal commas need semicolons or tabs between the cells."
            )
        cells += [""] * (count - len(cells))
        rows.append(_SEPARATOR.join(cells[:count]).replace("−", "-").encode())
    return rows


def _refuse_cell(table: Table, lines: list[int], used: list[int], decimal: str) -> NoReturn:
    """Name the first cell that holds no measurement."""
    for line in lines:
        cells = dict(enumerate(table.cells(line)))
        for column in used:
            where = f"{table.where(line)}, column {column + 1}"
            value = number(cells.get(column, ""), where, decimal)
            if abs(value) > LARGEST:
                raise ValueError(f"{where}: {value:g} is too large to be a measurement. Mend the cell, or empty it.")
    raise ValueError(f"{table.where(lines[0])}: a row from here on holds a control character. Export the file again.")


def write_block(file: BinaryIO, columns: Sequence[np.ndarray], separator: str, *, spell_nan: bool = False) -> None:
    """Write rows in which numbers have the fewest digits that read back the same, and NaN is empty or `nan`."""
    arrays = {str(index): pa.array(column, from_pandas=not spell_nan) for index, column in enumerate(columns)}
    csv.write_csv(
        pa.table(arrays), file, csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    )
