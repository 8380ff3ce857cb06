"""Small tables of text with named columns, such as manifests."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path

from kinehub.core.errors import listed
from kinehub.loaders.parsing.dialect import HEAD_ROWS, SEPARATORS, Table, column_name, number, tidy, unguarded
from kinehub.loaders.parsing.workbook import tables_in


class Row(dict[str, str]):
    """The text of a row by column name. `where` names its file and line, for messages."""

    where: str
    decimal: str

    def number(self, column: str) -> float:
        """A cell as a number, in the file's own decimal notation; NaN if it is empty."""
        return number(self[column], f"{self.where}, column {column!r}", self.decimal)


def read_rows(path: str | Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows of a small CSV file or workbook, such as a manifest. See `parse_rows`."""
    return parse_rows(Path(path).read_bytes(), str(path), required, optional)


def parse_rows(content: bytes, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows below the first line that holds every `required` column, as text by `column_name`.

    `"file|path"` accepts either heading and calls the column `file`. An absent `optional` column is empty in every
    row. Columns that were not asked for are kept. Text is `tidy`, but for the paths in a column `file`.
    """
    found, errors = {}, []
    for title, table in tables_in(content, name).items():
        try:
            found[title] = _below_header(table, required, optional)
        except ValueError as error:
            errors.append(error)
    if len(found) > 1:
        raise ValueError(f"{name} has such a table in each of the sheets {listed(found)}. Join them, or save one.")
    if not found:
        raise errors[0]
    return list(*found.values())


def _below_header(table: Table, required: Sequence[str], optional: Sequence[str]) -> Iterator[Row]:
    known = {column_name(alias): names.split("|")[0] for names in (*required, *optional) for alias in names.split("|")}
    needed = {names.split("|")[0] for names in required}
    nearest: list[str] = []
    for separator in dict.fromkeys(table.separator + SEPARATORS):
        table.separator = separator
        for line in islice(table.filled(), HEAD_ROWS):
            written = [column_name(unguarded(cell)) for cell in table.cells(line)]
            aliases = {alias: key for alias, key in known.items() if key not in written}
            header = [aliases.get(cell, cell) for cell in written]
            if needed <= set(header):
                return _rows(table, line, header, dict.fromkeys(known.values(), ""))
            nearest = max(nearest, header, key=lambda cells: (len(needed & set(cells)), len(cells)))
    raise ValueError(
        f"Expected {table.name} to have a header with the columns {listed(sorted(needed), 20)}, but the nearest line "
        f"has {listed([cell[:40] for cell in nearest if cell], 20) or 'none'}. Add or rename columns."
    )


def _rows(table: Table, start: int, header: list[str], empty: dict[str, str]) -> Iterator[Row]:
    twice = [cell for cell, count in Counter(header).items() if cell and count > 1]
    if twice:
        raise ValueError(f"{table.where(start)}: more than one column is {listed(twice)}. Keep one of each.")
    body = b"\n".join(table.lines[start + 1 :])
    decimal, line, headings, is_paired = table.decimal(body), start + 1, table.cells(start), body.count(b'"') % 2 == 0
    reader = csv.reader(StringIO(body.decode()), delimiter=table.separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = list(zip_longest(header, (unguarded(cell.strip()) for cell in raw), fillvalue=""))
            if not is_paired and any("\n" in cell for cell in raw):
                raise csv.Error("a quotation mark is never closed")
            stray = [cell for key, cell in cells[1:] if cell and not key]
            if stray:  # the first may be a row number
                raise csv.Error(f"{stray[0][:40]!r} has no heading. Put quotes around cells that hold the separator")
            if any(cell for _, cell in cells) and raw != headings:  # files that were joined repeat their header
                row = Row(empty | {key: cell if key == "file" else tidy(cell) for key, cell in cells if key})
                row.where, row.decimal = table.where(line), decimal
                yield row
            line = start + 1 + reader.line_num
    except csv.Error as error:
        raise ValueError(f"{table.where(line)}: expected a row of the table, but {error}.") from error
