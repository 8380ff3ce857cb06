from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import report
from kinehub.cli.opening import choose_split, open_splits
from kinehub.cli.options import AsJson, By, DatasetName, Folds, Jobs, Overwrite, Report, Seed, Source, Split
from kinehub.cli.printing import print_json, print_table


@report.command()
def manner(
    dataset: DatasetName,
    out: Report = Path("manner.html"),
    classifiers: Annotated[str, typer.Option(help="Names with commas between, or none.")] = "arima,lstm,gru,cnn",
    generators: Annotated[str, typer.Option(help="The same. They take longest.")] = "cgan,cwgan,cvae,cvq-vae,flow",
    split: Split = None,
    by: By = "subject",
    folds: Folds = 5,
    shuffles: Annotated[int, typer.Option(min=1, help="Shuffles of the folds for quick and arima.")] = 3,
    epochs: Annotated[int | None, typer.Option(min=1, help="Of every network, in place of its own choice.")] = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    source: Source = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Classify, explain and generate the manner of a dataset of profiles."""
    from kinehub.analysis.papers.manner_study import manner_study
    from kinehub.reports.manner import TABLES, manner_report
    from kinehub.reports.page_files import replaced_files

    replaced_files(out, TABLES, overwrite)  # refuses before the training
    chosen = [
        [name for name in names.replace(",", " ").split() if name != "none"] for names in (classifiers, generators)
    ]
    clips = choose_split(open_splits(dataset, source), split)
    findings = manner_study(
        clips, chosen[0], chosen[1], by, folds, shuffles=shuffles, epochs=epochs, random_state=seed, n_jobs=jobs
    )
    path = manner_report(findings, Path(dataset).name or dataset, out, overwrite)
    tables = {"classifiers": findings.grid_table.to_dicts(), "quick": findings.quick_table.to_dicts()}
    tables["generators"] = findings.assessment.rows if findings.assessment else []
    if as_json:
        return print_json({"page": str(path)} | tables)
    for title, rows in tables.items():
        if rows:
            print_table(rows, title.capitalize())
            typer.echo()
    return typer.echo(f"Open {path} for the whole analysis. Its tables lie beside it.")
