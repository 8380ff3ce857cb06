"""Columns of text for tables, and tables for spreadsheets."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

_FORMULA = r"^([=+\-@\t\r])"


def text_columns(**columns: Iterable[str | None]) -> dict[str, pl.Series]:
    """Columns that are text even if they hold only None. Polars would take NumPy's arrays of text for objects."""
    return {name: pl.Series(list(column), dtype=pl.String) for name, column in columns.items()}


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Write a CSV file in which text that a spreadsheet would run as a formula gets a leading apostrophe."""
    names = pl.Series(table.columns, dtype=pl.String).str.replace(_FORMULA, "'$1")
    safe = table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
    safe.rename(dict(zip(table.columns, names, strict=True))).write_csv(path)
