"""Text tables as people save them: any separator, decimal commas, a byte-order mark, empty rows, a title on top."""

import csv
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path

from kinehub.core.errors import listed

HEAD_ROWS = 200  # a header must begin within this many rows
SEPARATORS = "\t;|,"  # the comma comes last, as it also occurs in numbers
BLANK = b' \t;|,"'
MISSING = ("", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "none")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# A comma that cannot be one between thousands, and any comma in a number.
_SURE_COMMA = rb"(?:\d{4,}|0),\d+|\d+,(?:\d{1,2}|\d{4,})"
_ANY_COMMA = rb"\d+,\d+"


def utf8(content: bytes) -> bytes:
    """The text in UTF-8, without a byte-order mark."""
    encoding = json.detect_encoding(content)
    return content if encoding == "utf-8" else content.decode(encoding, "replace").encode()


def column_name(text: str) -> str:
    """A heading in lower case with `_` between its words: `" Start (s)"` is `"start_s"`."""
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


def tidy(text: str) -> str:
    """Text that looks the same, spelt the same: accents composed, no-break spaces plain, none at the ends."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def unguarded(text: str) -> str:
    """Text without the apostrophe that keeps a spreadsheet from running it."""
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text


def number(text: str, where: str, decimal: str = ".,") -> float:
    """The number in a cell, or NaN if the cell is empty. `decimal` holds the marks that may begin its fraction."""
    text = text.strip()
    if text in MISSING:
        return math.nan
    plain = text.replace("−", "-").replace(",", "." if "," in decimal else ",")
    if _NUMBER.fullmatch(plain) and ("." in decimal or "." not in text) and math.isfinite(value := float(plain)):
        return value
    if re.fullmatch(r"[-+]?\d[\d.,'’\s]*\d", plain):
        raise ValueError(
            f"{where}: {text[:40]!r} is ambiguous, as a mark in it may separate thousands or decimals. "
            "Save the file with one kind of decimal mark and no thousands separators."
        )
    raise ValueError(f"{where}: expected a number, but got {text[:40]!r}. Mend the cell, or empty it.")


class Table:
    """The lines of a table, with its separator and decimal mark. Lines are indexed from 0 and shown from 1."""

    def __init__(self, content: bytes, name: str, separator: str | None = None) -> None:
        self.name, self.content = name, utf8(content)
        self.lines = self.content.splitlines()
        self.separator = separator or self._commonest_separator()

    def where(self, line: int) -> str:
        return f"{self.name}, line {line + 1}"

    def filled(self, start: int = 0, stop: int | None = None) -> Iterator[int]:
        """The lines that are not empty."""
        return (line for line in range(len(self.lines))[start:stop] if self.lines[line].strip(BLANK))

    def cells(self, line: int) -> list[str]:
        """The cells of a line without the spaces around them. A line past the end is empty."""
        text = self.lines[line].decode(errors="replace") if line < len(self.lines) else ""
        try:
            quoted = '"' in text and next(csv.reader([text], delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"{self.where(line)}: expected a row of a table, but {error}.") from error
        return list(map(str.strip if text.isascii() else tidy, quoted or text.split(self.separator)))

    def cell(self, line: int, column: int) -> str:
        """One cell, which is empty past the end of its line."""
        return "".join(self.cells(line)[column : column + 1])

    @cached_property
    def captions(self) -> dict[str, int]:
        """The first line that begins with each heading, among those at the top of the file."""
        found: dict[str, int] = {}
        for line in islice(self.filled(), HEAD_ROWS):
            first = self.lines[line][:200].lstrip(BLANK).partition(self.separator.encode())[0]
            if first[:1].isalpha():
                found.setdefault(column_name(first.decode(errors="replace")), line)
        return found

    def decimal(self, text: bytes) -> str:
        """The decimal mark of some rows. In a file without semicolons, `1,234` alone does not prove a comma."""
        if self.separator == ",":
            is_comma = b'"' in text and re.search(rb'"\s*[-+]?(?:%s)(?:[eE][-+]?\d+)?\s*"' % _SURE_COMMA, text)
        else:
            comma, edge = _ANY_COMMA if self.separator == ";" else _SURE_COMMA, self.separator.encode() + rb"\r\n"
            cell = rb'(?<![^%s])[ "]*[-+]?(?:%s)(?:[eE][-+]?\d+)?[ "]*(?![^%s])' % (edge, comma, edge)
            is_comma = b"," in text and re.search(cell, text)
        return "," if is_comma else "."

    def _commonest_separator(self) -> str:
        rows = [re.sub(rb'"[^"]*"', b"", self.lines[line][:2000]) for line in islice(self.filled(), 2 * HEAD_ROWS)]
        counts = {mark: sum(mark.encode() in row for row in rows) for mark in SEPARATORS}
        return next(mark for mark in SEPARATORS if 3 * counts[mark] >= 2 * max(counts.values()))


class Row(dict[str, str]):
    """The text of a row by column name. `where` names its file and line, for messages."""

    where: str
    decimal: str

    def number(self, column: str) -> float:
        """A cell as a number, in the file's own decimal notation; NaN if it is empty."""
        return number(self[column], f"{self.where}, column {column!r}", self.decimal)


def read_rows(path: str | Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows of a small CSV file, such as a manifest. See `parse_rows`."""
    return parse_rows(Path(path).read_bytes(), str(path), required, optional)


def parse_rows(content: bytes, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows below the first line that holds every `required` column, as text by `column_name`.

    `"file|path"` accepts either heading and calls the column `file`. An absent `optional` column is empty in every
    row. Columns that were not asked for are kept. Text is `tidy`, but for the paths in a column `file`.
    """
    table = Table(content, name)
    text = table.content.decode(errors="replace")
    if "\ufffd" in text:
        line = text.partition("\ufffd")[0].count("\n")
        raise ValueError(f"{table.where(line)}: expected text in UTF-8. Save the file as 'CSV UTF-8'.")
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
                return list(_rows(table, line, header, dict.fromkeys(known.values(), "")))
            nearest = max(nearest, header, key=lambda cells: (len(needed & set(cells)), len(cells)))
    raise ValueError(
        f"Expected {name} to have a header with the columns {listed(sorted(needed), 20)}, but the nearest line has "
        f"{listed([cell[:40] for cell in nearest if cell], 20) or 'none'}. Add or rename columns."
    )


def _rows(table: Table, start: int, header: list[str], empty: dict[str, str]) -> Iterator[Row]:
    if twice := [cell for cell, count in Counter(header).items() if cell and count > 1]:
        raise ValueError(f"{table.where(start)}: more than one column is {listed(twice)}. Keep one of each.")
    body = b"\n".join(table.lines[start + 1 :])
    decimal, line, headings, is_paired = table.decimal(body), start + 1, table.cells(start), body.count(b'"') % 2 == 0
    reader = csv.reader(StringIO(body.decode()), delimiter=table.separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = list(zip_longest(header, (unguarded(cell.strip()) for cell in raw), fillvalue=""))
            if not is_paired and any("\n" in cell for cell in raw):
                raise csv.Error("a quotation mark is never closed")
            if stray := [cell for key, cell in cells[1:] if cell and not key]:  # the first may be a row number
                raise csv.Error(f"{stray[0][:40]!r} has no heading. Put quotes around cells that hold the separator")
            if any(cell for _, cell in cells) and raw != headings:  # files that were joined repeat their header
                row = Row(empty | {key: cell if key == "file" else tidy(cell) for key, cell in cells if key})
                row.where, row.decimal = table.where(line), decimal
                yield row
            line = start + 1 + reader.line_num
    except csv.Error as error:
        raise ValueError(f"{table.where(line)}: expected a row of the table, but {error}.") from error
