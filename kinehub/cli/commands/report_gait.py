from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kinehub.cli.app import report
from kinehub.cli.opening import recording_files
from kinehub.cli.options import AsJson, Overwrite
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import Fps, Rename, Unit, Up, parse_rename

if TYPE_CHECKING:
    from kinehub.core.clip import Clip


@report.command()
def gait(
    files: Annotated[list[str], typer.Argument(help="Recordings of one person's walks or runs, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The page to write. Its tables go beside it.")] = Path("gait.html"),
    events: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="file, plates or markers. By default the best at hand.")
    ] = None,
    mass: Annotated[float | None, typer.Option(help="The person's mass in kg. By default the file's.")] = None,
    static: Annotated[Path | None, typer.Option(help="A standing trial, with markers that the walks lack.")] = None,
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Gait parameters, and left and right angles and forces over the gait cycle."""
    from kinehub.loaders.recordings import read
    from kinehub.reports.gait import gait_report

    if out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"Expected --out to end in .html, but got {out}.")
    paths = list(recording_files(files).values())
    if not paths:
        raise ValueError(f"Expected recordings or a folder of them, but found none in {files[0]}.")
    unread: list[str] = []
    reading: dict[str, Any] = {"fps": fps, "unit": unit, "up": up, "rename": parse_rename(rename)}
    clips, standing = _read(paths, unread, **reading), read(static, **reading) if static else None
    page, tables = gait_report(clips, out, source=events, mass=mass, static=standing, notes=unread, overwrite=overwrite)
    if as_json:
        return print_json({"page": str(page)} | {name: tables[name].to_dicts() for name in ("parameters", "strides")})
    print_table(tables["parameters"].drop("left_sd", "right_sd").to_dicts())
    return typer.echo(f"Open {page} for the figures. Its tables lie beside it.")


def _read(paths: list[Path], unread: list[str], **reading: Any) -> Iterator["Clip"]:
    """One at a time, each under a name of its own. What is wrong with a damaged file joins `unread`."""
    from kinehub.core.progress import progress
    from kinehub.loaders.recordings import read

    stems = Counter(path.stem for path in paths)
    for path in progress(paths, "Trials"):
        try:
            clip = read(path, **reading)
        except ValueError as error:
            unread.append(f"{path.name} is left out. {error}")
        else:
            yield clip if stems[path.stem] == 1 else replace(clip, id=path.as_posix())
