"""Reads a table of measures, as kinehub wrote it or a spreadsheet saved it."""

from pathlib import Path

import polars as pl

from kinehub.loaders.parsing.dialect import MISSING
from kinehub.loaders.parsing.text_rows import Row, read_rows

_SUBJECT = "subject|subject_id|participant|participant_id|person"


def read_measures(path: Path, *texts: str) -> pl.DataFrame:
    """Headings become lower case with `_`. The columns `texts` stay text, like those that are not mostly numbers."""
    rows = read_rows(path.expanduser(), [_SUBJECT])
    if not rows:
        raise ValueError(f"Expected a row for each movement or person in {path}, but it has only headings.")
    return pl.DataFrame([_column(rows, name, name in ("id", "subject", "label", *texts)) for name in rows[0]])


def _column(rows: list[Row], name: str, is_text: bool) -> pl.Series:
    numbers, errors = [], []
    for row in () if is_text else rows:
        try:
            numbers.append(row.number(name))
        except ValueError as error:
            errors.append(error)
    if is_text or 2 * len(errors) >= sum(row[name] not in MISSING for row in rows) > 0:
        return pl.Series(name, [row[name] or None for row in rows], pl.String)
    if errors:
        raise errors[0]
    return pl.Series(name, numbers, pl.Float64).fill_nan(None)
