"""Models ranked on one dataset, protocol by protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.score_result import BASELINE, MAE, SPEARMAN, ScoreResult
from kinehub.analysis.evaluation.validation import choose_split, cross_validate, cross_validate_few, evaluate
from kinehub.analysis.library.inventory import model_table
from kinehub.core.errors import listed
from kinehub.hub.store import name_and_revision
from kinehub.loaders.load import dataset_manifest, load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.regressor import Regressor, require_predictor
from kinehub.zoo.storage.files import WEIGHTS, model_files

_FIGURES = {"accuracy": "accuracy", MAE: "mae", SPEARMAN: "spearman", BASELINE: "baseline_mae"}
_COLUMNS = {
    "protocol": pl.String,
    "model": pl.String,
    **dict.fromkeys(_FIGURES.values(), pl.Float64),
    "clips": pl.Int64,
    "size_mb": pl.Float64,
    "ms_per_clip": pl.Float64,
    "origin": pl.String,
}


@dataclass(frozen=True)
class Entry:
    """A result, with the model that gave it where one is at hand."""

    result: Any  # a Result or a ScoreResult
    origin: str
    model: Classifier | Regressor | None = None
    size_mb: float | None = None


def score(name: str, dataset: str, *, target: str | None = None, by: str | None = None, folds: int = 5) -> Entry:
    """Score a classifier or a regressor on a dataset, for a leaderboard.

    Parameters
    ----------
    name
        Trained weights, which are scored as `evaluate` does it; or an architecture, which first learns from the split
        `train`, or is cross-validated if there is no split `test`.
    dataset
        `name` or `name@revision`.
    target
        The column with the scores or classes; by default the labels, or the one that the weights learned.
    by, folds
        With `by`, an architecture is cross-validated on all splits, as `kinehub evaluate` does it by `subject`.

    Returns
    -------
    Entry
        Its `result`, and the trained `model` if there is one.
    """
    splits = splits_of(load_dataset(dataset))
    has_test = {"train", "test"} <= splits.keys()
    if name in zoo.list_architectures():
        model, origin = require_predictor(zoo.create(name)), "trained now"
        if by:
            return Entry(cross_validate(model, choose_split(splits, "all"), by, folds, target=target), origin)
        if not has_test:
            return Entry(cross_validate_few(model, list(splits.values()), target=target), origin)
        model.fit(splits["train"], target=target)
    else:
        model, origin = require_predictor(zoo.load(name)), "stored weights"
    result = replace(evaluate(model, splits, target=target), model=name)
    return Entry(result, origin, model, len(model_files(model)[WEIGHTS]) / 1e6)


def results_on(
    dataset: str, results: Mapping[str, Result | ScoreResult], target: str | None = None
) -> dict[str, Entry]:
    """Pick the results whose clips are a dataset's: from the same sources, and with its ids.

    Parameters
    ----------
    dataset
        `name` or `name@revision`.
    results
        Results by name, such as the first part of `saved_results()`.
    target
        The column that they must be about. Without it, they are those of classifiers on the labels.

    Returns
    -------
    dict
        Entries for `leaderboard`, by name.
    """
    manifest = dataset_manifest(dataset)
    sources = {*manifest.contents.sources, f"{manifest.name}@{manifest.revision}"}
    alike = {name: result for name, result in results.items() if set(result.dataset.split(", ")) <= sources}
    alike = {name: result for name, result in alike.items() if _is_about(result, target)}
    ids = {name for clips in splits_of(load_dataset(dataset)).values() for name in clips.ids} if alike else set()
    sizes = dict(model_table()["model", "size_mb"].rows())
    return {
        name: Entry(result, "saved result", size_mb=sizes.get(result.model))
        for name, result in alike.items()
        if ids.issuperset(result.ids)
    }


def _is_about(result: Result | ScoreResult, target: str | None) -> bool:
    return result.target == target if target else isinstance(result, Result) and not result.target


def leaderboard(dataset: str, entries: Mapping[str, Entry], target: str | None = None) -> pl.DataFrame:
    """Rank models on a dataset, with the figures on it that other models' cards state.

    Parameters
    ----------
    dataset
        `name` or `name@revision`.
    entries
        What `score` and `results_on` returned, by the names to show.
    target
        The column that the cards' figures must be about; by default that of the entries, or else the labels.

    Returns
    -------
    DataFrame
        A row per model and protocol, with the best first in each protocol. Classifiers have an `accuracy`, and
        regressors `mae`, `spearman` and `baseline_mae`.
    """
    targets = {entry.result.target for entry in entries.values()} | ({target} if target else set())
    if len(targets) > 1:
        names = listed(sorted(name or "the labels" for name in targets))
        raise ValueError(f"Expected results on one target, but got {names}. Make a leaderboard for each.")
    rows = [_row(name, entry) for name, entry in entries.items()]
    scored = {(entry.result.model, entry.result.protocol) for entry in entries.values()}
    stated = _card_rows(dataset, next(iter(targets), ""))
    board = pl.DataFrame(rows + [row for row in stated if (row["model"], row["protocol"]) not in scored], _COLUMNS)
    board = board.sort("protocol", -pl.col("accuracy"), "mae", "model", nulls_last=True)
    if not board["mae"].count():
        return board.drop("mae", "spearman", "baseline_mae")
    return board if board["accuracy"].count() else board.drop("accuracy")


def _row(name: str, entry: Entry) -> dict[str, Any]:
    result, clips = entry.result, len(entry.result.ids)
    figures = {column: result.figures.get(metric) for metric, column in _FIGURES.items()}
    costs = {"size_mb": entry.size_mb, "ms_per_clip": 1000 * result.predict_seconds / clips}
    return {"protocol": result.protocol, "model": name, "clips": clips, "origin": entry.origin} | figures | costs


def _card_rows(dataset: str, target: str) -> list[dict[str, Any]]:
    """A row for each model and protocol that a card states on the dataset."""
    base, revision = name_and_revision(dataset)
    rows: dict[tuple[str, ...], dict[str, Any]] = {}
    models = model_table().filter(pl.col("target").fill_null("") == target)
    for name, size, figures in models["model", "size_mb", "figures"].rows():
        for figure in figures or ():
            is_ranked = figure["metric"] in (_FIGURES if target else ["accuracy"])
            if is_ranked and figure["dataset"].startswith(f"{base}@{revision or ''}"):
                row = rows.setdefault((name, figure["dataset"], figure["protocol"]), {"origin": "model card"})
                row |= {"protocol": figure["protocol"], "model": name, "clips": figure["clips"], "size_mb": size}
                row[_FIGURES[figure["metric"]]] = figure["value"]
    return list(rows.values())
