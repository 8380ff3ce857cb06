from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.measuring import Angles, Channels, Cutoff, Distances, Point, Threshold, measure_settings
from kinehub.cli.opening import clips_in
from kinehub.cli.options import AsJson, Cluster, Overwrite, Source, Split, refuse_given, require_new
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import Fps, Joints, MinConfidence, Rename, SegmentMethod, Unit, Up, reading_of

if TYPE_CHECKING:
    import polars as pl

_SHOWN = ("id", "subject", "label", "point", "duration", "movement_time", "path_length", "peak_speed", "sparc", "ldlj")
_SHOWN_OF_STRIDES = ("id", "subject", "label", "side", "speed", "cadence", "step_length", "stance")
_MOST_ROWS = 40


@app.command()
def measure(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="A dataset; or recordings or their folders.")],
    point: Point = None,
    segment: SegmentMethod = None,
    gait: Annotated[bool, typer.Option("--gait", help="Give each stride's speed, lengths and phases instead.")] = False,
    angles: Angles = None,
    distances: Distances = None,
    channels: Channels = None,
    cutoff: Cutoff = 6.0,
    threshold: Threshold = None,
    person: Annotated[int, typer.Option(help="Which person of each clip, counted from 0.")] = 0,
    out: Annotated[Path | None, typer.Option(help="The .csv table to write. Its dictionary goes beside it.")] = None,
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    joints: Joints = None,
    min_confidence: MinConfidence = None,
    split: Split = None,
    source: Source = None,
    overwrite: Overwrite = False,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Measure timing, speed, smoothness and ranges of angles: a row for each clip, repetition or stride."""
    import polars as pl

    from kinehub.analysis.measuring.dictionary import measure_dictionary
    from kinehub.analysis.measuring.table import measures
    from kinehub.core.files import staged
    from kinehub.core.tables import write_csv

    if out and out.suffix.lower() != ".csv":
        raise ValueError(f"Expected --out to end in .csv, but got {out}.")
    paths = [out.expanduser(), out.expanduser().with_stem(f"{out.stem}-dictionary")] if out else []
    require_new(paths, overwrite)
    reading = reading_of(rename, joints, fps=fps, unit=unit, up=up, min_confidence=min_confidence)
    settings = measure_settings(angles, distances, channels, cutoff)
    table_of: Callable[..., pl.DataFrame] = partial(
        measures, point=point, segment=segment, threshold=threshold, person=person, **settings
    )
    if gait:
        from kinehub.analysis.biomechanics.gait import strides

        options = {"point": point, "angle": angles, "distance": distances, "channel": channels, "threshold": threshold}
        options |= {"segment": None if segment == "strides" else segment, "cutoff": None if cutoff == 6 else cutoff}
        refuse_given("--gait", **options)
        table_of = partial(strides, person=person)
    tables, errors = [], []
    for clips in clips_in(inputs, reading, split, source):
        try:
            tables.append(table_of(clips))
        except ValueError as error:
            errors.append((clips.ids[0], error))
    if not tables:
        raise errors[0][1]
    for name, reason in errors:
        typer.echo(f"Warning: {name} is left out. {reason}", err=True)
    table = pl.concat(tables, how="diagonal_relaxed")
    if table.is_empty():
        raise ValueError("Expected walking or running, but found no whole stride. Leave --gait out.")
    dictionary = measure_dictionary(table)
    for path, content in zip(paths, (table, dictionary), strict=False):
        with staged(path) as draft:
            write_csv(content, draft)
    if as_json:
        return print_json(table.to_dicts())
    _show(table, dictionary)
    if out:
        typer.echo(f"Wrote {paths[0]}, with each column's unit and meaning in {paths[1].name}.")
    elif len(table) > 1:
        typer.echo(f"Give --out FILE.csv for all {table.height} rows and {table.width} columns.")
    return None


def _show(table: "pl.DataFrame", dictionary: "pl.DataFrame") -> None:
    """One clip's measures in a column, or the main measures of the first clips."""
    units = dict(dictionary["column", "unit"].iter_rows())
    filled = [name for name in table.columns if table[name].count()]
    if len(table) == 1:
        print_table([{"measure": name, "value": table[name][0], "unit": units[name]} for name in filled])
        return
    shown = [name for name in (_SHOWN_OF_STRIDES if "stride_time" in filled else _SHOWN) if name in filled]
    if "length_unit" in (units.get("path_length"), units.get("step_length")):
        shown.append("length_unit")
    if "peak_speed" not in shown:
        shown += [name for name in filled if name.endswith("_peak")][:5]
    headings = {name: f"{name} ({units[name]})" for name in shown if units[name]}
    print_table(table[shown].rename(headings).head(_MOST_ROWS).to_dicts())
