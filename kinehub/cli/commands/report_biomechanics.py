from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import report
from kinehub.cli.options import AsJson, Overwrite
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import Fps, Joints, MinConfidence, Rename, Unit, Up, reading_of


@report.command()
def biomechanics(
    file: Annotated[Path, typer.Argument(help="A recording, such as a TRC or C3D file.")],
    reference: Annotated[Path | None, typer.Option(help="A recording of the same movement to compare with.")] = None,
    out: Annotated[Path, typer.Option(help="The page to write. Its tables go beside it.")] = Path("biomechanics.html"),
    shift: Annotated[float, typer.Option(help="Seconds to add to FILE's clock, to match the reference's.")] = 0.0,
    segment: Annotated[
        str, typer.Option(metavar="METHOD", help="How to find repetitions: repetitions, activity, events or none.")
    ] = "repetitions",
    marker: Annotated[str | None, typer.Option(help="The point whose path is drawn. By default a knee.")] = None,
    planes: Annotated[str, typer.Option(help="body, or lab for the paper's unsigned angles.")] = "body",
    forward: Annotated[str, typer.Option(help="With lab planes: the axis that the person faces along, x or y.")] = "x",
    static: Annotated[Path | None, typer.Option(help="A standing trial, with markers that FILE lacks.")] = None,
    foot: Annotated[str | None, typer.Option(help="The foot that hops: left or right. By default both count.")] = None,
    flight_method: Annotated[str, typer.Option(help="contact, or paper: the toe 1 mm above its minimum.")] = "contact",
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    joints: Joints = None,
    min_confidence: MinConfidence = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Angles, cyclograms, flights and agreement with a reference, after Cesar, Mochida and Ghnatios.

    The options for reading apply to all the files.
    """
    from kinehub.loaders.recordings import read
    from kinehub.reports.biomechanics import biomechanics_report

    if out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"Expected --out to end in .html, but got {out}.")
    reading = reading_of(rename, joints, fps=fps, unit=unit, up=up, min_confidence=min_confidence)
    clip, other = read(file, **reading), read(reference, **reading) if reference else None
    if shift:  # a file without a clock starts with the other
        start = (other.start_time if other and clip.start_time is None else clip.start_time) or 0.0
        clip = replace(clip, start_time=start + shift)
        other = other and replace(other, start_time=start if other.start_time is None else other.start_time)
    written = biomechanics_report(
        clip,
        out,
        other,
        segment=None if segment == "none" else segment,
        marker=marker,
        planes=planes,
        forward=forward,
        static=read(static, **reading) if static else None,
        foot=foot,
        flight_method=flight_method,
        overwrite=overwrite,
    )
    tables = {name: table.to_dicts() for name, table in written.tables.items() if name not in ("angles", "cycles")}
    if as_json:
        return print_json({"page": str(written.path)} | {name.replace("-", "_"): rows for name, rows in tables.items()})
    for name in [name for name in tables if name != "marker-agreement"]:
        print_table(tables[name], name.replace("-", " ").capitalize())
        typer.echo()
    return typer.echo(f"Open {written.path} for the figures. Its tables lie beside it.")
