from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import clips_in, recording_files
from kinehub.cli.options import AsJson, Cluster, Encoder, Overwrite, require_new
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import Fps, Joints, Rename, Unit, Up, reading_of

if TYPE_CHECKING:
    import polars as pl

    from kinehub.core.clips import Clips


@app.command()
def search(
    example: Annotated[str, typer.Argument(help="A recording or video that shows the movement; or a dataset.")],
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Datasets, recordings or their folders.")],
    clip: Annotated[str | None, typer.Option(metavar="ID", help="The example's id, if it is in a dataset.")] = None,
    start: Annotated[float | None, typer.Option(help="The second at which the movement begins in the example.")] = None,
    end: Annotated[float | None, typer.Option(help="The second at which it ends.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many matches to list.")] = 20,
    out: Annotated[Path | None, typer.Option(help="Also write a .csv table, or an .html page that plays them.")] = None,
    encoder: Encoder = None,
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    joints: Joints = None,
    overwrite: Overwrite = False,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Find the clips, and the spans of long recordings, that are most like an example."""
    from kinehub.analysis.discovery.search import similar, span_of
    from kinehub.core.files import staged
    from kinehub.core.tables import write_csv

    if out and out.suffix.lower() not in (".csv", ".html"):
        raise ValueError(f"Expected --out to end in .csv or .html, but got {out}.")
    require_new([out] if out else [], overwrite)
    reading = reading_of(rename, joints, fps=fps, unit=unit, up=up)
    shown = _example(next(clips_in([example], reading if recording_files([example]) else {})), clip)
    if start is not None or end is not None:
        shown = span_of(shown, start, end)
    paths = [name for name in dict.fromkeys(inputs) if recording_files([name])]
    files = list(clips_in(paths, reading, needs_limbs=True)) if paths else []
    datasets = [name for name in dict.fromkeys(inputs) if name not in paths]
    found = similar(shown, [*datasets, *files], top=top, encoder=encoder)
    if out and out.suffix.lower() == ".csv":
        with staged(out.expanduser().absolute()) as draft:
            write_csv(found, draft)
    elif out:
        _write_page(shown, found, files, out, overwrite)
    if as_json:
        return print_json(found.to_dicts())
    return print_table(found.select(name for name in found.columns if found[name].count()).to_dicts())


def _example(clips: "Clips", name: str | None) -> "Clips":
    from kinehub.core.errors import listed, require_known

    if name is not None:
        require_known("clip", list(clips.ids), name)
        return clips[clips.ids == name][:1]
    if len(clips) > 1:
        raise ValueError(f"Expected one example, but got {len(clips)} clips. Choose with --clip: {listed(clips.ids)}.")
    return clips


def _write_page(example: "Clips", found: "pl.DataFrame", files: list["Clips"], out: Path, overwrite: bool) -> None:
    from kinehub.analysis.discovery.search import found_clips
    from kinehub.reports.discovery import MOST_PLAYED, search_page

    search_page(example[0], found, found_clips(found.head(MOST_PLAYED), files)).write(out, overwrite)
