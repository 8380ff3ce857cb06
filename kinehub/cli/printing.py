"""Output for scripts and for terminals."""

import json
from typing import Any

import typer


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=1, default=lambda other: other.tolist()))


def print_table(rows: list[dict[str, Any]], title: str | None = None) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from kinehub.cards.text import printable

    def cell(value: Any) -> Text:
        shown = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
        return Text(printable(shown))

    table = Table(title=title and Text(title), title_justify="left", box=None, pad_edge=False)
    for name in rows[0] if rows else ():
        table.add_column(cell(name.replace("_", " ")), overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row.values()))
    console = Console()
    console.width = console.width if console.is_terminal else 10_000
    console.print(table)
