from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import (
    AsJson,
    DatasetName,
    Seed,
    Source,
    Split,
    choose_split,
    open_splits,
    print_json,
    print_table,
    report,
)


@report.command()
def manner(
    dataset: DatasetName,
    out: Annotated[Path, typer.Option(help="The page to write. Its tables go beside it.")] = Path("manner.html"),
    classifiers: Annotated[str, typer.Option(help="Names with commas between, or none.")] = "arima,lstm,gru,cnn",
    generators: Annotated[str, typer.Option(help="The same. They take longest.")] = "cgan,cwgan,cvae,cvq-vae,flow",
    split: Split = None,
    by: Annotated[str, typer.Option(help="What folds keep apart: subject, recording or clip.")] = "subject",
    folds: Annotated[int, typer.Option(help="The number of folds.")] = 5,
    shuffles: Annotated[int, typer.Option(min=1, help="Shuffles of the folds for quick and arima.")] = 3,
    epochs: Annotated[int | None, typer.Option(min=1, help="Of every network, in place of its own choice.")] = None,
    seed: Seed = 0,
    jobs: Annotated[int, typer.Option(help="Trainings to run side by side; -1 for one per core.")] = 1,
    source: Source = None,
    as_json: AsJson = False,
) -> None:
    """Classify, explain and generate the manner of a dataset of profiles."""
    from kinehub.analysis.manner_study import manner_study
    from kinehub.reports.manner import manner_report

    if out.is_dir():
        raise ValueError(f"Expected a file to write, but {out} is a folder. Try --out {out / 'manner.html'}.")
    chosen = [
        [name for name in names.replace(",", " ").split() if name != "none"] for names in (classifiers, generators)
    ]
    clips = choose_split(open_splits(dataset, source), split)
    findings = manner_study(
        clips, chosen[0], chosen[1], by, folds, shuffles=shuffles, epochs=epochs, random_state=seed, n_jobs=jobs
    )
    path = manner_report(findings, Path(dataset).name or dataset, out)
    tables = {"classifiers": findings.grid_table.to_dicts(), "quick": findings.quick_table.to_dicts()}
    tables["generators"] = findings.assessment.rows if findings.assessment else []
    if as_json:
        return print_json({"page": str(path)} | tables)
    for title, rows in tables.items():
        if rows:
            print_table(rows, title.capitalize())
            typer.echo()
    return typer.echo(f"Open {path} for the whole analysis. Its tables lie beside it.")
