from pathlib import Path
from typing import Annotated, Any

import typer

from kinehub.cli.app import app
from kinehub.cli.measuring import Angles, rows_where
from kinehub.cli.opening import clips_in, recording_files
from kinehub.cli.options import AsJson, Overwrite, require_new
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import Fps, Joints, MinConfidence, Rename, SegmentMethod, Unit, Up, reading_of


@app.command()
def deviations(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="A dataset; or recordings or their folders.")],
    reference: Annotated[
        list[str] | None, typer.Option(help="The repetitions as they should be, named likewise; may be repeated.")
    ] = None,
    where: Annotated[
        str | None, typer.Option(metavar="COLUMN=VALUE", help="Only such clips are references, such as label=correct.")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="A column in which a clip and its references agree; may be repeated.")
    ] = None,
    segment: SegmentMethod = None,
    angles: Angles = None,
    out: Annotated[Path | None, typer.Option(help="Also write a .csv table, or an .html page with figures.")] = None,
    fps: Fps = None,
    unit: Unit = None,
    up: Up = None,
    rename: Rename = None,
    joints: Joints = None,
    min_confidence: MinConfidence = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Say which angle of each repetition departs from the reference, when, and by how much.

    Without --reference, the inputs are their own: each repetition is judged by the others.
    """
    from kinehub.analysis.clip_columns import clip_columns
    from kinehub.analysis.measuring import deviating
    from kinehub.analysis.measuring.table import pieces
    from kinehub.core.files import staged
    from kinehub.core.tables import write_csv

    if out and out.suffix.lower() not in (".csv", ".html"):
        raise ValueError(f"Expected --out to end in .csv or .html, but got {out}.")
    is_table = out is not None and out.suffix.lower() == ".csv"
    require_new([out] if out and is_table else [], overwrite)
    reading = reading_of(rename, joints, fps=fps, unit=unit, up=up, min_confidence=min_confidence)
    has_files = any(recording_files(names) for names in (inputs, reference) if names)

    def repetitions(names: list[str]) -> Any:
        found = list(clips_in(names, {} if has_files and not recording_files(names) else reading))
        return pieces(found[0] if len(found) == 1 else found, segment)

    clips = repetitions(inputs)
    references = repetitions(reference) if reference else clips
    if where:
        references = references[rows_where(clip_columns(references), where)]
    options: dict[str, Any] = {"by": by or None, "angles": angles or True}
    table = deviating.deviations(clips, references, **options)
    if out and is_table:
        with staged(out.expanduser()) as draft:
            write_csv(table, draft)
    elif out:
        from kinehub.reports.deviations import deviations_report

        deviations_report(clips, references, table, out, overwrite, **options)
    if as_json:
        return print_json(table.to_dicts())
    return print_table(table["id", "score", "references", "description"].to_dicts())
