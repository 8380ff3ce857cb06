"""The arguments that commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer


def _connect(context: typer.Context, address: str | None) -> str | None:
    if address is not None:
        from kinehub.core.parallel.workers import parallel

        context.with_resource(parallel(cluster=address))
    return address


def _require_page(option: typer.CallbackParam, out: Path) -> Path:
    if out.is_dir():
        raise ValueError(f"Expected a file to write, but {out} is a folder. Try --out {out / str(option.default)}.")
    if out.suffix.lower() == ".csv":
        raise ValueError(f"Expected --out to name a page, such as {out.stem}.html. Its tables are written beside it.")
    return out


Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", callback=_connect, help="Run on the Dask scheduler at this address.")
]
DatasetName = Annotated[
    str, typer.Argument(metavar="DATASET", help="NAME[.CONFIG][@REVISION], a folder, or OWNER/NAME on the Hub.")
]
ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="NAME[@REVISION], a folder, or OWNER/NAME on the Hub.")]
Source = Annotated[
    list[Path] | None,
    typer.Option(help="A folder or archive of the makers' files, in place of a download; may be repeated."),
]
Split = Annotated[str | None, typer.Option(help="A split of the dataset, or 'all'.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting; may be repeated.")]
Target = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column with the scores or classes, in place of the labels.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
By = Annotated[str, typer.Option(help="What folds keep apart: subject, recording or clip.")]
Folds = Annotated[int, typer.Option(help="The number of folds.")]
Jobs = Annotated[int, typer.Option(help="Folds to run side by side; -1 for one per core.")]
Report = Annotated[Path, typer.Option(callback=_require_page, help="The page to write. Its tables go beside it.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
Encoder = Annotated[str | None, typer.Option(help="Another trained encoder than encoder.everyday.")]
Kind = Annotated[str | None, typer.Option(help="'dataset' or 'model', where one of each has the name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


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


def refuse_given(use: str, **options: object) -> None:
    """Refuse the options that were given, which that use would ignore."""
    given = [f"--{name.replace('_', '-')}" for name, value in options.items() if value is not None]
    if given:
        raise ValueError(f"{', '.join(given)} does not apply to {use}. Leave it out.")


def require_new(paths: Iterable[Path], overwrite: bool) -> None:
    """Refuse before the work is done, not after."""
    taken = [str(path) for path in paths if path.expanduser().exists()]
    if taken and not overwrite:
        raise FileExistsError(f"Would replace {' and '.join(taken)}. Choose another --out, or give --overwrite.")
