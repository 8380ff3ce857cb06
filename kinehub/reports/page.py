"""A self-contained HTML page of text, tables and figures."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import polars as pl
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from kinehub.core.files import PathLike
from kinehub.reports.page_files import write_page

_MOMENTS = ("start", "end", "take_off", "landing")  # in seconds, for which three digits are too few


class Page:
    """Add blocks in reading order, then `write`. All text is escaped."""

    def __init__(self, title: str, lead: str = "") -> None:
        self.title, self.lead = title, lead
        self.blocks: list[tuple[str, Any]] = []
        self.tables: dict[str, pl.DataFrame] = {}
        self.texts: dict[str, str] = {}  # further files, by names with a suffix

    def section(self, heading: str, text: str = "") -> None:
        self.blocks += [("heading", heading), ("text", text)]

    def text(self, text: str) -> None:
        self.blocks.append(("text", text))

    def code(self, code: str) -> None:
        self.blocks.append(("code", code))

    def headlines(self, figures: Mapping[str, str]) -> None:
        """Large numbers, each under its caption."""
        self.blocks.append(("headlines", figures))

    def figures(self, *figures: go.Figure) -> None:
        """Figures in a row, which wraps on a narrow screen."""
        config = {"displaylogo": False, "responsive": True}
        options = {"full_html": False, "include_plotlyjs": False, "auto_play": False, "validate": False}
        self.blocks.append(("figures", [figure.to_html(config, **options) for figure in figures]))

    def table(self, table: pl.DataFrame, name: str | None = None) -> None:
        """A table. With a `name`, it is also written beside the page as `<page>-<name>.csv`."""
        rows = [
            [(_cell(column, value), isinstance(value, int | float)) for column, value in row.items()]
            for row in table.iter_rows(named=True)
        ]
        columns = [(column.replace("_", " "), kind.is_numeric()) for column, kind in table.schema.items()]
        self.blocks.append(("table", {"columns": columns, "rows": rows}))
        if name:
            self.tables[re.sub(r"\W+", "-", name)] = table

    def write(self, path: PathLike, overwrite: bool = False, optional_tables: Iterable[str] = ()) -> Path:
        """Write the page and its tables in place of an earlier run's. Any other file needs `overwrite`.

        `optional_tables` are those that such a page may have: none is left beside it to pass for its own.
        """
        path = Path(path).expanduser().resolve()
        template = Environment(loader=PackageLoader("kinehub.reports"), autoescape=True).get_template("page.html")
        files: dict[str, pl.DataFrame | str] = {**self.tables, **self.texts}
        write_page(template.render(page=self, plotly=get_plotlyjs()), files, path, optional_tables, overwrite)
        return path


def _cell(column: str, value: object) -> str:
    if value is None or value != value:
        return "–"
    if not isinstance(value, float):
        return str(value)
    if column.endswith(_MOMENTS):
        return f"{value:.2f}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.3g}".rstrip(".")
