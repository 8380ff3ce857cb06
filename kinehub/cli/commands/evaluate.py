from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinehub.cli.app import app
from kinehub.cli.opening import choose_split, open_model, open_splits
from kinehub.cli.options import (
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
    Target,
    parse_settings,
    refuse_given,
)
from kinehub.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from kinehub.analysis.evaluation.timeline_scores import TimelineResult
    from kinehub.cards.model import Evaluation


@app.command()
def evaluate(
    model: Annotated[str, typer.Argument(help="An architecture to cross-validate, or a trained model to score.")],
    dataset: DatasetName,
    target: Target = None,
    split: Split = None,
    by: By = "subject",
    folds: Folds = 5,
    settings: Settings = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    save: Annotated[str | None, typer.Option(help="Keep the result, by name or as a .parquet file.")] = None,
    keep_seen: Annotated[bool, typer.Option("--keep-seen", help="Also score clips that were trained on.")] = False,
    cluster: Cluster = None,
    source: Source = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate an architecture by subject, or score a trained model on the split 'test'.

    A classifier gets its accuracy, and a regressor or a model from video to markers its errors. The clips that a
    trained model learned from are left out. Recordings with events and no label are scored by their timelines.
    """
    from kinehub import analysis, zoo
    from kinehub.analysis.evaluation.result_files import result_path
    from kinehub.analysis.evaluation.video_models import (
        cross_validate_video_model,
        evaluate_video_model,
        is_video_model,
    )
    from kinehub.zoo.base.classifier import Classifier
    from kinehub.zoo.base.events import are_annotated
    from kinehub.zoo.base.regressor import require_predictor

    if save:
        result_path(save)  # a bad name is refused before the work
    is_trained = model not in zoo.list_architectures()
    chosen = open_model(model) if is_trained else zoo.create(model, **parse_settings(settings))
    if not is_video_model(chosen):
        require_predictor(chosen)
    elif save:
        raise ValueError("--save keeps predicted labels or scores. For markers, use --json or 'kinehub predict'.")
    else:
        refuse_given("a model from video to markers", target=target)
    if is_trained and (settings or (by, folds) != ("subject", 5)):
        raise ValueError(
            f"{model} is already trained, so --set, --by and --folds do not apply. "
            f"To cross-validate, name an architecture, such as {chosen.architecture}."
        )
    splits = open_splits(dataset, source)
    if isinstance(chosen, Classifier) and not (target or chosen.target_) and any(map(are_annotated, splits.values())):
        refuse_given("recordings with events", save=save, keep_seen=keep_seen or None)
        if is_trained:
            return _print_timelines(analysis.evaluate_timelines(chosen, splits, split=split), as_json)
        clips = choose_split(splits, split)
        timelines = analysis.evaluate_timelines(chosen, clips, by=by, folds=folds, random_state=seed)
        return _print_timelines(timelines, as_json)
    if is_trained:
        if is_video_model(chosen):
            return _print_errors(evaluate_video_model(chosen, splits, split, keep_seen), as_json)
        result = analysis.evaluate(chosen, splits, target=target, split=split, keep_seen=keep_seen)
        result = replace(result, model=Path(model).name)
    else:
        refuse_given("cross-validation", keep_seen=keep_seen or None)
        clips = choose_split(splits, split)
        if is_video_model(chosen):
            return _print_errors(cross_validate_video_model(chosen, clips, by, folds, seed, jobs), as_json)
        result = analysis.cross_validate(chosen, clips, by, folds, target=target, random_state=seed, n_jobs=jobs)
    if save:
        result.save(save)
    part = "by_subject" if isinstance(result, analysis.ScoreResult) else "by_class"
    if as_json:
        return print_json(result.summary() | {part: getattr(result, part).to_dicts()})
    print_table(getattr(result, part).to_dicts())
    return typer.echo(f"\n{result.headline()}")


def _print_timelines(result: "TimelineResult", as_json: bool) -> None:
    if as_json:
        figures = {name: getattr(result, name) for name in ("segment_f1", "frame_accuracy", "protocol")}
        return print_json(figures | {"by_person": result.by_person.to_dicts()})
    print_table(result.by_person.to_dicts())
    return typer.echo(f"\n{result.headline()}")


def _print_errors(figures: list["Evaluation"], as_json: bool) -> None:
    from kinehub.cards.text import counted

    if as_json:
        return print_json({"evaluations": [asdict(figure) for figure in figures]})
    print_table([{"metric": figure.metric, "value": figure.value} for figure in figures])
    return typer.echo(f"\nOn {counted(figures[0].clips, 'clip')} ({figures[0].protocol})")
