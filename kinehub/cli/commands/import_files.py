from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from kinehub.cli.app import app
from kinehub.cli.options import AsJson, Cluster, refuse_given
from kinehub.cli.printing import print_json
from kinehub.cli.reading import (
    DefaultUnit,
    DefaultUp,
    Engine,
    Joints,
    MinConfidence,
    Rename,
    SegmentMethod,
    Unit,
    Up,
    parse_joints,
    parse_rename,
)


@app.command("import")
def import_files(
    name: Annotated[str, typer.Option(help="The dataset's name. Importing again adds a version.")],
    folder: Annotated[Path | None, typer.Argument(help="A folder of recordings or videos, or one of them.")] = None,
    pattern: Annotated[str | None, typer.Option(help="File names, such as {subject}/{label}_{trial}.c3d.")] = None,
    manifest: Annotated[
        Path | None, typer.Option(help="A CSV or Excel table: file, label, subject, start, end…")
    ] = None,
    fps: Annotated[float | None, typer.Option(help="Frames per second of files without, or of all --paired.")] = None,
    unit: Unit = None,
    up: Up = None,
    default_unit: DefaultUnit = None,
    default_up: DefaultUp = None,
    rename: Rename = None,
    joints: Joints = None,
    min_confidence: MinConfidence = None,
    segment: SegmentMethod = None,
    expect: Annotated[int | None, typer.Option(min=1, help="List recordings that give another count of clips.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="POINT", help="Keep only this point's speed profile.")] = None,
    paired: Annotated[Path | None, typer.Option(metavar="MANIFEST", help="Import videos with their markers.")] = None,
    license: Annotated[str | None, typer.Option(help="The terms, such as cc-by-4.0, or in your own words.")] = None,
    engine: Engine = "mediapipe",
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Import the rest if some files are bad.")] = False,
    add: Annotated[bool, typer.Option("--add", help="Keep the recordings that the dataset has already.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Drop its recordings that are not among these.")] = False,
    jobs: Annotated[int, typer.Option(help="Files to read at a time; -1 for one per core.")] = 1,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Make a versioned dataset, with a card, of your own recordings or videos."""
    from kinehub.loaders.importing import import_pairs, import_recordings

    shared: dict[str, Any] = {"fps": fps, "unit": unit, "up": up, "rename": parse_rename(rename), "license": license}
    shared |= {"add": add, "replace": replace}
    choices: dict[str, Any] = {
        "pattern": pattern,
        "manifest": manifest,
        "segment": segment,
        "expect": expect,
        "profile": profile,
        "joints": parse_joints(joints),
        "min_confidence": min_confidence,
        "default_unit": default_unit,
        "default_up": default_up,
    }
    if paired:
        refuse_given("--paired, whose manifest says everything", skip_bad=skip_bad or None, **choices)
        summary = import_pairs(folder / paired if folder and not paired.exists() else paired, name, **shared)
    elif folder or manifest:
        source = folder or (manifest or Path()).parent
        summary = import_recordings(source, name, engine=engine, skip_bad=skip_bad, n_jobs=jobs, **shared, **choices)
    else:
        raise ValueError("Expected a folder of recordings, as in: kinehub import FOLDER --name NAME.")
    return print_json(asdict(summary)) if as_json else typer.echo(summary)
