from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kinehub.cli.app import (
    AsJson,
    Cluster,
    DatasetName,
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
    by: Annotated[str, typer.Option(help="What folds keep apart: subject, recording or clip.")] = "subject",
    folds: Annotated[int, typer.Option(help="The number of folds.")] = 5,
    settings: Settings = None,
    seed: Seed = 0,
    jobs: Annotated[int, typer.Option(help="Folds to run side by side.")] = 1,
    save: Annotated[str | None, typer.Option(help="Keep the result, by name or as a .parquet file.")] = None,
    cluster: Cluster = None,
    source: Source = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate an architecture by subject, or score a trained model on the split 'test'."""
    from kinehub import analysis, zoo
    from kinehub.zoo.classifier import require_classifier

    if model in zoo.list_architectures():
        untrained = require_classifier(zoo.create(model, **parse_settings(settings)))
        clips = choose_split(open_splits(dataset, source), split)
        result = analysis.cross_validate(untrained, clips, by, folds, random_state=seed, n_jobs=jobs)
    elif settings:
        raise ValueError(f"{model} is already trained, so --set cannot change it. Name an architecture instead.")
    else:
        trained, splits = require_classifier(open_model(model)), open_splits(dataset, source)
        part = split or ("test" if "test" in splits else "all")
        result = analysis.evaluate(trained, choose_split(splits, part), protocol=f"as trained, on the split {part}")
        result = replace(result, model=Path(model).name)
    if save:
        result.save(save)
    if as_json:
        return print_json(result.summary() | {"by_class": result.by_class.to_dicts()})
    print_table(result.by_class.to_dicts())
    return typer.echo(f"\nAccuracy {result.accuracy:.1%} on {len(result.ids)} clips ({result.protocol})")
