"""The app that commands join, and the arguments that they share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from kinehub.core.clips import Clips

app = typer.Typer(
    help="Datasets, transforms and models for human movement.",
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None,
)  # fmt: skip
report = typer.Typer(help="Run a paper's analysis on your data, and write it as a page.", no_args_is_help=True)
app.add_typer(report, name="report")


def _connect(context: typer.Context, address: str | None) -> str | None:
    if address is not None:
        from kinehub.core.workers import parallel

        context.with_resource(parallel(cluster=address))
    return address


def _require_page(option: typer.CallbackParam, out: Path) -> Path:
    if out.is_dir():
        raise ValueError(f"Expected a file to write, but {out} is a folder. Try --out {out / str(option.default)}.")
    return out


Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", callback=_connect, help="Run on the Dask scheduler at this address.")
]
DatasetName = Annotated[
    str, typer.Argument(metavar="DATASET", help="NAME[.CONFIG][@REVISION], a folder, or OWNER/NAME on the Hub.")
]
ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="NAME[@REVISION], a folder, or OWNER/NAME on the Hub.")]
Source = Annotated[Path | None, typer.Option(help="A folder or archive of the makers' files, in place of a download.")]
Split = Annotated[str | None, typer.Option(help="A split of the dataset, or 'all'.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting; may be repeated.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
By = Annotated[str, typer.Option(help="What folds keep apart: subject, recording or clip.")]
Folds = Annotated[int, typer.Option(help="The number of folds.")]
Jobs = Annotated[int, typer.Option(help="Folds to run side by side; -1 for one per core.")]
Report = Annotated[Path, typer.Option(callback=_require_page, help="The page to write. Its tables go beside it.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
Kind = Annotated[str | None, typer.Option(help="'dataset' or 'model', where one of each has the name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def open_splits(name: str, source: Path | None = None) -> dict[str, "Clips"]:
    from kinehub.loaders.load import load_dataset
    from kinehub.loaders.splits import splits_of

    return splits_of(load_dataset(name, source=source))


def choose_split(splits: dict[str, "Clips"], split: str | None, usual: str = "all") -> "Clips":
    """The named split. Without a name: the `usual` one if there is one, else all."""
    from kinehub.core.clips import Clips
    from kinehub.core.errors import unknown

    if split not in (None, "all", *splits):
        raise unknown("split", split, [*splits, "all"])
    chosen = [splits[name]] if (name := split or usual) in splits else list(splits.values())
    return chosen[0] if len(chosen) == 1 else Clips(chosen)


def open_model(name: str) -> Any:
    from kinehub import zoo

    return zoo.load(name)


def parse_settings(settings: list[str] | None) -> dict[str, Any]:
    """Values are Python literals; anything else is text."""
    from ast import literal_eval

    parsed = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise ValueError(f"Expected a setting as NAME=VALUE, but got {setting!r}.")
        words = {"true": True, "false": False, "none": None}
        try:
            parsed[name.replace("-", "_")] = literal_eval(value)
        except (ValueError, SyntaxError):
            parsed[name.replace("-", "_")] = words.get(value.lower(), value)
    return parsed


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
