from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from kinehub.cli.app import (
    AsJson,
    By,
    Folds,
    Jobs,
    Seed,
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

Side = Annotated[str, typer.Argument(help="An architecture or a trained model; without a dataset, a saved result.")]
SideSettings = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A setting of that architecture.")]


@app.command()
def compare(
    first: Side,
    second: Side,
    dataset: Annotated[str | None, typer.Argument(help="The dataset to score both on.")] = None,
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
    split 'train', and both are scored on 'test'.
    """
    from kinehub import analysis
    from kinehub.analysis.comparison import compare

    sides = (first, set_first), (second, set_second)
    if dataset is None:
        if set_first or set_second or split:
            raise ValueError("Saved results take no settings and no split. Name a dataset to score models on it.")
        results = [analysis.load_result(name) for name, _ in sides]
    else:
        models, splits = [_model(*side) for side in sides], open_splits(dataset, source)
        if untrained := [model for model in models if not hasattr(model, "layout_")]:
            is_held_out = "train" in splits and (split or "test") in splits.keys() - {"train"}
            if len(untrained) == 1 and not is_held_out:
                raise ValueError("An architecture beside a trained model needs the split 'train' and another to score.")
        if len(untrained) == 2:
            clips = choose_split(splits, split)
            results = [analysis.cross_validate(m, clips, by, folds, random_state=seed, n_jobs=jobs) for m in models]
        else:
            part = split or ("test" if "test" in splits else "all")
            for model in untrained:
                model.fit(splits["train"])
            results = [analysis.evaluate(m, choose_split(splits, part), protocol=f"the split {part}") for m in models]
    names = (" ".join([Path(name).name, *(settings or ())]) for name, settings in sides)
    comparison = compare(*(replace(result, model=name) for result, name in zip(results, names, strict=True)))
    if as_json:
        return print_json(comparison.summary() | {"by_class": comparison.by_class.to_dicts()})
    print_table(comparison.by_class.to_dicts())
    typer.echo()
    both = comparison.first, comparison.second
    print_table([{"model": r.model, "top_1": r.accuracy, "top_5": r.top(5), "protocol": r.protocol} for r in both])
    return typer.echo(f"\n{comparison.verdict()}")


def _model(name: str, settings: list[str] | None) -> Any:
    from kinehub import zoo
    from kinehub.zoo.classifier import require_classifier

    if name in zoo.list_architectures():
        return require_classifier(zoo.create(name, **parse_settings(settings)))
    if settings:
        raise ValueError(f"{name} is already trained, so settings cannot change it. Name an architecture instead.")
    return require_classifier(open_model(name))
