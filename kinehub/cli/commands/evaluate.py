from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import (
    AsJson,
    By,
    Cluster,
    DatasetName,
    Folds,
    Jobs,
    Seed,
    Settings,
    Source,
    Split,
    app,
    choose_split,
    open_model,
    open_splits,
    parse_settings,
    print_json,
    print_table,
)


@app.command()
def evaluate(
    model: Annotated[str, typer.Argument(help="An architecture to cross-validate, or a trained model to score.")],
    dataset: DatasetName,
    split: Split = None,
    by: By = "subject",
    folds: Folds = 5,
    settings: Settings = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    save: Annotated[str | None, typer.Option(help="Keep the result, by name or as a .parquet file.")] = None,
    cluster: Cluster = None,
    source: Source = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate an architecture by subject, or score a trained model on the split 'test'."""
    from kinehub import analysis, zoo
    from kinehub.analysis.result import result_path
    from kinehub.loaders.load import dataset_manifest
    from kinehub.zoo.classifier import require_classifier

    if save:
        result_path(save)  # a bad name is refused before the work
    if model in zoo.list_architectures():
        untrained = require_classifier(zoo.create(model, **parse_settings(settings)))
        clips = choose_split(open_splits(dataset, source), split)
        result = analysis.cross_validate(untrained, clips, by, folds, random_state=seed, n_jobs=jobs)
    else:
        trained = require_classifier(open_model(model))
        if settings or (by, folds) != ("subject", 5):
            raise ValueError(
                f"{model} is already trained, so --set, --by and --folds do not apply. "
                f"To cross-validate, name an architecture, such as {trained.architecture}."
            )
        splits = open_splits(dataset, source)
        part = split or ("test" if "test" in splits else "all")
        is_seen = part != "test" and trained.dataset_.endswith(f"@{dataset_manifest(dataset).revision}")
        protocol = f"as trained, on the split {part}" + " of the dataset that it learned from" * is_seen
        result = analysis.evaluate(trained, choose_split(splits, part), protocol=protocol)
        result = replace(result, model=Path(model).name)
    if save:
        result.save(save)
    if as_json:
        return print_json(result.summary() | {"by_class": result.by_class.to_dicts()})
    print_table(result.by_class.to_dicts())
    return typer.echo(f"\nAccuracy {result.accuracy:.1%} on {len(result.ids)} clips ({result.protocol})")
