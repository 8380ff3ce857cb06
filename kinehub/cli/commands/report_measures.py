from pathlib import Path
from typing import Annotated, Any

import typer

from kinehub.cli.app import report
from kinehub.cli.measuring import (
    Angles,
    Channels,
    Cutoff,
    Distances,
    Point,
    Threshold,
    column_in,
    measure_settings,
    rows_where,
)
from kinehub.cli.opening import choose_split, open_splits, recording_files
from kinehub.cli.options import AsJson, Overwrite, Report, Source, Split, refuse_given
from kinehub.cli.printing import print_json, print_table
from kinehub.cli.reading import SegmentMethod

_SHOWN = ("measure", "unit", "a", "b", "difference", "low", "high", "effect_size", "p_adjusted")
_MOST_ROWS = 15


@report.command()
def measures(
    data: Annotated[str, typer.Argument(help="A dataset, or a table of measures (.csv, .xlsx) with a column subject.")],
    by: Annotated[str | None, typer.Option(help="The column of groups or conditions. By default the label.")] = None,
    levels: Annotated[
        list[str] | None, typer.Option("--level", help="Only this value of --by, the baseline first; may be repeated.")
    ] = None,
    paired: Annotated[
        bool | None, typer.Option("--paired/--unpaired", help="By default paired if the same people have both.")
    ] = None,
    retest: Annotated[str | None, typer.Option(metavar="COLUMN", help="The sessions, for reliability.")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Only such rows, as in label=walk; may be repeated."),
    ] = None,
    names: Annotated[list[str] | None, typer.Option("--measure", help="Only this measure; may be repeated.")] = None,
    curves: Annotated[
        list[str] | None, typer.Option("--curve", help="Only this curve, or 'none'; may be repeated.")
    ] = None,
    correction: Annotated[str, typer.Option(help="For many measures: holm or fdr.")] = "holm",
    point: Point = None,
    segment: SegmentMethod = None,
    angles: Angles = None,
    distances: Distances = None,
    channels: Channels = None,
    cutoff: Cutoff = 6.0,
    threshold: Threshold = None,
    out: Report = Path("measures.html"),
    split: Split = None,
    source: Source = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Compare groups or conditions, and judge reliability: a page with CSV tables, SVG figures and methods."""
    from kinehub.analysis.clip_columns import clip_columns
    from kinehub.analysis.measuring.table_files import read_measures
    from kinehub.loaders.parsing.dialect import column_name
    from kinehub.reports.measures import measures_report

    if out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"Expected --out to end in .html, but got {out}.")
    by = by or (None if retest else "label")
    settings: dict[str, Any] = {"point": point, "segment": segment, "threshold": threshold}
    if Path(data).suffix.lower() in (".csv", ".tsv", ".xlsx"):
        options = {"angle": angles, "distance": distances, "channel": channels, "curve": curves}
        refuse_given("a table", **settings, **options, cutoff=None if cutoff == 6 else cutoff, split=split)
        by, retest, names = by and column_name(by), retest and column_name(retest), [*map(column_name, names or ())]
        measured: Any = read_measures(Path(data), *filter(None, (by, retest)))
        for condition in where or ():
            measured = measured.filter(rows_where(measured, condition))
    elif recording_files([data]):
        raise ValueError(
            f"Expected a dataset, which says who did what, but {data} holds recordings. Import them first, as in: "
            "kinehub import FOLDER --name study --pattern '{subject}/{label}_{trial}.c3d'"
        )
    else:
        measured = choose_split(open_splits(data, source), split)
        by, retest = (name and column_in(clip_columns(measured), name) for name in (by, retest))
        for condition in where or ():
            measured = measured[rows_where(clip_columns(measured), condition)]
    settings |= measure_settings(angles, distances, channels, cutoff)
    settings |= {"levels": levels or None, "paired": paired, "measures": names or None, "correction": correction}
    settings["curves"] = False if curves == ["none"] else curves or True
    page, tables = measures_report(measured, out, by=by, retest=retest, overwrite=overwrite, **settings)
    results = {name: tables[name] for name in ("comparisons", "stretches", "reliability") if name in tables}
    if as_json:
        return print_json({"page": str(page)} | {name: table.to_dicts() for name, table in results.items()})
    if "comparisons" in results:
        results["comparisons"] = results["comparisons"].sort("p", nulls_last=True)[_SHOWN]
    for name, table in results.items():
        if len(table):
            title = name.capitalize() + f" (the first {_MOST_ROWS} of {len(table)})" * (len(table) > _MOST_ROWS)
            print_table([_with_least_p(row) for row in table.head(_MOST_ROWS).to_dicts()], title)
    return typer.echo(f"Open {page} for the figures and the methods. Its CSV and SVG files lie beside it.")


def _with_least_p(row: dict[str, Any]) -> dict[str, Any]:
    """A p value is never shown as 0.000."""
    p = row.get("p_adjusted")
    return row | {"p_adjusted": "< 0.001"} if p is not None and p < 0.001 else row
