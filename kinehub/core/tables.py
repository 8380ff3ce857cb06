"""Writes tables for spreadsheets."""

from pathlib import Path

import polars as pl

_FORMULA = r"^([=+\-@\t\r])"


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Write a CSV file in which text that a spreadsheet would run as a formula gets a leading apostrophe."""
    names = pl.Series(table.columns, dtype=pl.String).str.replace(_FORMULA, "'$1")
    safe = table.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
    safe.rename(dict(zip(table.columns, names, strict=True))).write_csv(path)
