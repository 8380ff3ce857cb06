"""Reads a table of measures, as kinehub wrote it or a spreadsheet saved it."""

import re
from pathlib import Path

import polars as pl

from kinehub.loaders.parsing.dialect import MISSING, number
from kinehub.loaders.parsing.text_rows import Row, read_rows

_SURE_POINT = re.compile(r"\b0\.\d|\.(\d{1,2}|\d{4,})$")  # which cannot be one between thousands
_SUBJECT = "subject|subject_id|participant|participant_id|person"


def read_measures(path: Path, *texts: str) -> pl.DataFrame:
    """Headings become lower case with `_`. The columns `texts` stay text, like those that are not mostly numbers."""
    rows = read_rows(path.expanduser(), [_SUBJECT])
    if not rows:
        raise ValueError(f"Expected a row for each movement or person in {path}, but it has only headings.")
    return pl.DataFrame([_column(rows, name, name in ("id", "subject", "label", *texts)) for name in rows[0]])


def _column(rows: list[Row], name: str, is_text: bool) -> pl.Series:
    """A column with decimal points may lie beside a user's own with decimal commas."""
    numbers, errors = [], []
    decimal = "." if any(_SURE_POINT.search(row[name]) for row in rows) else rows[0].decimal
    for row in () if is_text else rows:
        try:
            numbers.append(number(row[name], f"{row.where}, column {name!r}", decimal))
        except ValueError as error:
            errors.append(error)
    if is_text or 2 * len(errors) >= sum(row[name] not in MISSING for row in rows) > 0:
        return pl.Series(name, [row[name] or None for row in rows], pl.String)
    if errors:
        raise errors[0]
    return pl.Series(name, numbers, pl.Float64).fill_nan(None)
