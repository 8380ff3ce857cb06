from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import choose_split, open_model, open_splits
from kinehub.cli.options import AsJson, By, Folds, Jobs, Seed, Source, Split, Target, parse_settings
from kinehub.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from kinehub.core.clips import Clips
    from kinehub.zoo.base.classifier import Classifier
    from kinehub.zoo.base.regressor import Regressor

Side = Annotated[str, typer.Argument(help="An architecture or a trained model; without a dataset, a saved result.")]
SideSettings = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A setting of that architecture.")]


@app.command()
def compare(
    first: Side,
    second: Side,
    dataset: Annotated[str | None, typer.Argument(help="The dataset to score both on.")] = None,
    target: Target = None,
    split: Split = None,
    by: By = "subject",
    folds: Folds = 5,
    set_first: SideSettings = None,
    set_second: SideSettings = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    source: Source = None,
    as_json: AsJson = False,
) -> None:
    """Show the classes that the second classifier gains and loses on the first, with a paired test.

    Two architectures are cross-validated on the same folds. Beside a trained model, an architecture learns from the
    split 'train', and both are scored on 'test', less the clips that either learned from. Two regressors are compared
    by their errors for each person.
    """
    from kinehub import analysis
    from kinehub.analysis.evaluation.comparison import compare
    from kinehub.zoo.base.events import are_annotated

    sides, asks_for_folds = ((first, set_first), (second, set_second)), (by, folds, seed) != ("subject", 5, 0)
    if dataset is None:
        if set_first or set_second or split or target or asks_for_folds:
            raise ValueError("Saved results take no settings, target, split or folds. Name a dataset for those.")
        results = [analysis.load_result(name) for name, _ in sides]
    else:
        models, splits = [_model(*side) for side in sides], open_splits(dataset, source)
        target = target or next((model.target_ for model in models if model.target_), None)
        if not target and any(map(are_annotated, splits.values())):
            raise ValueError(f"{dataset} has events and no labels. Score each model on it with 'kinehub evaluate'.")
        if not any(model.is_trained for model in models):
            clips = choose_split(splits, split)
            results = [
                analysis.cross_validate(m, clips, by, folds, target=target, random_state=seed, n_jobs=jobs)
                for m in models
            ]
        elif asks_for_folds:
            raise ValueError("--by, --folds and --seed make folds, which need two architectures and no trained model.")
        else:
            trained = [_trained(model, splits, split, target) for model in models]
            results = [analysis.evaluate(model, splits, target=target, split=split) for model in trained]
    names = (" ".join([Path(name).name, *(settings or ())]) for name, settings in sides)
    comparison = compare(*(replace(result, model=name) for result, name in zip(results, names, strict=True)))
    both = comparison.first, comparison.second
    if isinstance(comparison, analysis.ScoreComparison):
        part, shown = "by_subject", {"mae": "mae", "spearman": "spearman", "baseline_mae": "baseline_mae"}
    else:
        part, shown = "by_class", {"top_1": "accuracy", "top_5": "top_5"}
    if as_json:
        return print_json(comparison.summary() | {part: getattr(comparison, part).to_dicts()})
    print_table(getattr(comparison, part).to_dicts())
    typer.echo()
    shown = {"model": "model"} | shown | {"protocol": "protocol"}
    print_table([{heading: result.summary()[key] for heading, key in shown.items()} for result in both])
    return typer.echo(f"\n{comparison.verdict()}")


def _trained(
    model: "Classifier | Regressor", splits: dict[str, "Clips"], split: str | None, target: str | None
) -> "Classifier | Regressor":
    if model.is_trained:
        return model
    if "train" not in splits or split in ("train", "all") or (split is None and "test" not in splits):
        raise ValueError("An architecture beside a trained model needs the split 'train' and another to score.")
    return model.fit(splits["train"], target=target)


def _model(name: str, settings: list[str] | None) -> "Classifier | Regressor":
    from kinehub import zoo
    from kinehub.zoo.base.regressor import require_predictor

    if name in zoo.list_architectures():
        return require_predictor(zoo.create(name, **parse_settings(settings)))
    if settings:
        raise ValueError(f"{name} is already trained, so settings cannot change it. Name an architecture instead.")
    return require_predictor(open_model(name))
