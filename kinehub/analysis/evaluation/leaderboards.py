"""Classifiers ranked on one dataset, protocol by protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import choose_split, cross_validate, cross_validate_few, evaluate
from kinehub.analysis.library.inventory import model_table
from kinehub.hub.store import name_and_revision
from kinehub.loaders.load import dataset_manifest, load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.classifier import Classifier, require_classifier
from kinehub.zoo.storage.files import WEIGHTS, model_files

_COLUMNS = {
    "protocol": pl.String,
    "model": pl.String,
    "accuracy": pl.Float64,
    "clips": pl.Int64,
    "size_mb": pl.Float64,
    "ms_per_clip": pl.Float64,
    "origin": pl.String,
}


@dataclass(frozen=True)
class Entry:
    """A result, with the model that gave it where one is at hand."""

    result: Result
    origin: str
    model: Classifier | None = None
    size_mb: float | None = None


def score(name: str, dataset: str, *, by: str | None = None, folds: int = 5) -> Entry:
    """Score a classifier on a dataset, for a leaderboard.

    Parameters
    ----------
    name
        Trained weights, which are scored as `evaluate` does it; or an architecture, which first learns from the split
        `train`, or is cross-validated if there is no split `test`.
    dataset
        `name` or `name@revision`.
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
        model, origin = require_classifier(zoo.create(name)), "trained now"
        if by:
            return Entry(cross_validate(model, choose_split(splits, "all"), by, folds), origin)
        if not has_test:
            return Entry(cross_validate_few(model, list(splits.values())), origin)
        model.fit(splits["train"])
    else:
        model, origin = require_classifier(zoo.load(name)), "stored weights"
    result = replace(evaluate(model, splits), model=name)
    return Entry(result, origin, model, len(model_files(model)[WEIGHTS]) / 1e6)


def results_on(dataset: str, results: Mapping[str, Result]) -> dict[str, Entry]:
    """Pick the results whose clips are a dataset's: from the same sources, and with its ids.

    Parameters
    ----------
    dataset
        `name` or `name@revision`.
    results
        Results by name, such as the first part of `saved_results()`.

    Returns
    -------
    dict
        Entries for `leaderboard`, by name.
    """
    manifest = dataset_manifest(dataset)
    sources = {*manifest.contents.sources, f"{manifest.name}@{manifest.revision}"}
    alike = {name: result for name, result in results.items() if set(result.dataset.split(", ")) <= sources}
    ids = {name for clips in splits_of(load_dataset(dataset)).values() for name in clips.ids} if alike else set()
    sizes = dict(model_table()["model", "size_mb"].rows())
    return {
        name: Entry(result, "saved result", size_mb=sizes.get(result.model))
        for name, result in alike.items()
        if ids.issuperset(result.ids)
    }


def leaderboard(dataset: str, entries: Mapping[str, Entry]) -> pl.DataFrame:
    """Rank classifiers on a dataset, with the accuracies on it that other models' cards state.

    Parameters
    ----------
    dataset
        `name` or `name@revision`.
    entries
        What `score` and `results_on` returned, by the names to show.

    Returns
    -------
    DataFrame
        A row per model and protocol, with the best first in each protocol.
    """
    rows: list[tuple[Any, ...]] = []
    for name, entry in entries.items():
        result, clips = entry.result, len(entry.result.ids)
        ms_per_clip = 1000 * result.predict_seconds / clips
        rows.append((result.protocol, name, result.accuracy, clips, entry.size_mb, ms_per_clip, entry.origin))
    base, revision = name_and_revision(dataset)
    scored = {(entry.result.model, entry.result.protocol) for entry in entries.values()}
    for name, size, figures in model_table()["model", "size_mb", "figures"].rows():
        for figure in figures or ():
            is_on_dataset = figure["dataset"].startswith(f"{base}@{revision or ''}")
            if is_on_dataset and figure["metric"] == "accuracy" and (name, figure["protocol"]) not in scored:
                rows.append((figure["protocol"], name, figure["value"], figure["clips"], size, None, "model card"))
    return pl.DataFrame(rows, _COLUMNS, orient="row").sort("protocol", -pl.col("accuracy"), "model")
