from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import report
from kinehub.cli.opening import choose_split, open_splits
from kinehub.cli.options import AsJson, DatasetName, Overwrite, Report, Seed, Settings, Source, parse_settings
from kinehub.cli.printing import print_json, print_table


@report.command()
def taylor(
    dataset: DatasetName,
    out: Report = Path("taylor.html"),
    size: Annotated[str, typer.Option(help="small, full, or paper for the published recipes.")] = "small",
    shipped: Annotated[bool, typer.Option("--shipped", help="Use the shipped weights, and train nothing.")] = False,
    settings: Settings = None,
    seed: Seed = 0,
    source: Source = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Train ST-GCN and Hyperformer on joints and on Taylor skeletons, and compare the four."""
    from kinehub.analysis.evaluation.validation import LabelledFolds
    from kinehub.analysis.papers.taylor_study import shipped_cells, untrained_cells
    from kinehub.core.folds import groups_of
    from kinehub.reports.taylor import taylor_report

    if shipped and (settings or seed or size != "small"):
        raise ValueError("The shipped weights are already trained, so --set, --seed and --size cannot change them.")
    chosen = {"random_state": seed} | parse_settings(settings)
    cells, splits = shipped_cells(dataset) if shipped else untrained_cells(size, **chosen), open_splits(dataset, source)
    if {"train", "test"} <= splits.keys():
        train, test = splits["train"], splits["test"]
    else:
        clips = choose_split(splits, "all")
        folded = LabelledFolds(clips, groups_of(clips)[1], 3, seed)
        train, test = (clips[rows] for rows in folded.splits[0])
    table, path = taylor_report(cells, train, test, Path(dataset).name or dataset, out, overwrite)
    if as_json:
        return print_json({"page": str(path), "scores": table.to_dicts()})
    print_table(table.to_dicts())
    return typer.echo(f"\nOpen {path} for the whole analysis. Its tables lie beside it.")
