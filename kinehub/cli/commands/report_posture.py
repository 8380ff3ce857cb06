from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import report
from kinehub.cli.opening import choose_split, open_splits
from kinehub.cli.options import AsJson, DatasetName, Folds, Jobs, Overwrite, Report, Seed, Source, Split
from kinehub.cli.printing import print_json, print_table


@report.command()
def posture(
    dataset: DatasetName,
    out: Report = Path("posture.html"),
    split: Split = None,
    by: Annotated[str | None, typer.Option(help="What the strict folds keep apart: subject or recording.")] = None,
    folds: Folds = 5,
    primitives: Annotated[int, typer.Option(help="The number of movement primitives.")] = 5,
    points: Annotated[int, typer.Option(help="The points of their grid.")] = 35,
    width: Annotated[str, typer.Option(help="Their kernel's width: paper, evidence or a number.")] = "paper",
    noise: Annotated[float, typer.Option(help="Their error's s.d.; lower it for small movements.")] = 0.03,
    trees: Annotated[int, typer.Option(min=1, help="The trees of each forest.")] = 200,
    epochs: Annotated[int, typer.Option(min=1, help="The most epochs of the autoencoder.")] = 100,
    seed: Seed = 0,
    jobs: Jobs = -1,
    source: Source = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Compare posture, movement primitives and an autoencoder, after Farahmandi and Blohm."""
    from joblib import effective_n_jobs

    from kinehub.analysis.features.representations import paper_representations
    from kinehub.analysis.papers.posture_study import posture_study
    from kinehub.reports.page_files import replaced_files
    from kinehub.reports.posture import TABLES, posture_report

    replaced_files(out, TABLES, overwrite)  # refuses before the training
    used = paper_representations(seed)
    kernel = float(width) if width.replace(".", "", 1).isdecimal() else width
    used["TMP"].set_params(primitives=primitives, points=points, width=kernel, noise=noise).check_settings()
    used["Autoencoder"].set_params(epochs=epochs)
    clips = choose_split(open_splits(dataset, source), split)
    workers = min(effective_n_jobs(jobs), folds)
    findings = posture_study(clips, used, by, folds, trees=trees, random_state=seed, n_jobs=workers)
    path = posture_report(findings, Path(dataset).name or dataset, out, overwrite)
    if as_json:
        rows = [row for scores in findings.scores for row in scores.compared.table.to_dicts()]
        return print_json({"page": str(path), "scores": rows})
    rows = [
        {"representation": name}
        | {each.name: each.compared.results[name, "forest"].accuracy for each in findings.scores}
        for name in used
    ]
    print_table(rows, "Accuracy of a forest")
    return typer.echo(f"\nOpen {path} for the whole analysis. Its tables lie beside it.")
