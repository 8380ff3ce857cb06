"""Text tables as people save them: any separator, decimal commas, a byte-order mark, empty rows, a title on top."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEAD_ROWS = 200  # a header must begin within this many rows
SEPARATORS = "\t;|,"  # the comma comes last, as it also occurs in numbers
BLANK = b' \t;|,"'
MISSING = ("", "nan", "NaN", "NAN", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "none")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
NUMBER_LIKE = re.compile(r"[-+−]?[\d.,]+([eE][-+]?\d+)?")  # in any notation
# A comma that cannot be one between thousands, and any comma in a number.
_SURE_COMMA = rb"(?:\d{4,}|0),\d+|\d+,(?:\d{1,2}|\d{4,})"
_ANY_COMMA = rb"\d+,\d+"


def utf8(content: bytes, name: str = "the file") -> bytes:
    """The text in UTF-8, without a byte-order mark."""
    if content.isascii():
        return content
    # Our order decides, not the library's score of how much a reading resembles prose: it takes "€5" for "â‚¬5".
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not readings:
        raise ValueError(f"Expected text in UTF-8, UTF-16 or Windows-1252 in {name}. Save it as UTF-8.")
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))).encode()


def column_name(text: str) -> str:
    """A heading in lower case with `_` between its words: `" Start (s)"` is `"start_s"`."""
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


def tidy(text: str) -> str:
    """Text that looks the same, spelt the same: accents composed, no-break spaces plain, none at the ends."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(tuple("=+-@")) else text


def unguarded(text: str) -> str:
    """Text without the apostrophe that keeps a spreadsheet from running it."""
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text


def number(text: str, where: str, decimal: str = ".,") -> float:
    """The number in a cell, or NaN if the cell is empty. `decimal` holds the marks that may begin its fraction."""
    text = text.strip()
    if text in MISSING:
        return math.nan
    plain = text.replace("−", "-").replace(",", "." if "," in decimal else ",")
    if _NUMBER.fullmatch(plain) and ("." in decimal or "." not in text) and math.isfinite(float(plain)):
        return float(plain)
    if re.fullmatch(r"[-+]?\d[\d.,'’\s]*\d", plain):
        raise ValueError(
            f"{where}: {text[:40]!r} is ambiguous, as a mark in it may separate thousands or decimals. "
            "Save the file with one kind of decimal mark and no thousands separators."
        )
    raise ValueError(f"{where}: expected a number, but got {text[:40]!r}. Mend the cell, or empty it.")


class Table:
    """The lines of a table, with its separator and decimal mark. Lines are indexed from 0 and shown from 1."""

    def __init__(self, content: bytes, name: str, separator: str | None = None) -> None:
        self.name, self.content = name, utf8(content, name)
        self.lines = self.content.splitlines()
        self.separator = separator or self._commonest_separator()

    def where(self, line: int) -> str:
        return f"{self.name}, line {line + 1}"

    def filled(self, start: int = 0, stop: int | None = None) -> Iterator[int]:
        """The lines that are not empty."""
        return (line for line in range(len(self.lines))[start:stop] if self.lines[line].strip(BLANK))

    def cells(self, line: int) -> list[str]:
        """The cells of a line without the spaces around them. A line past the end is empty."""
        text = self.lines[line].decode() if line < len(self.lines) else ""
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
        rows = [self.lines[line][:2000] for line in islice(self.filled(), 2 * HEAD_ROWS)]
        rows = [re.sub(rb'"[^"]*"', b"", row) if b'"' in row else row for row in rows]
        counts = {chr(byte): sum([byte in row for row in rows]) for byte in SEPARATORS.encode()}
        return next(mark for mark in SEPARATORS if 3 * counts[mark] >= 2 * max(counts.values()))
