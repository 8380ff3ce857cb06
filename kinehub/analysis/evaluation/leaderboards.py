"""Classifiers ranked on one dataset, protocol by protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import cross_validate_few, evaluate
from kinehub.analysis.library.inventory import model_table
from kinehub.hub.store import name_and_revision
from kinehub.loaders.load import dataset_manifest, load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.classifier import require_classifier
from kinehub.zoo.storage.files import WEIGHTS, model_files

_COLUMNS = {
    "protocol": pl.String, "model": pl.String, "accuracy": pl.Float64, "clips": pl.Int64, "size_mb": pl.Float64,
    "ms_per_clip": pl.Float64, "origin": pl.String,
}  # fmt: skip


@dataclass(frozen=True)
class Entry:
    """A result, with the model that gave it where one is at hand."""

    result: Result
    origin: str
    model: Any = None
    size_mb: float | None = None


def score(name: str, dataset: str) -> Entry:
    """Weights are scored on the split `test`. An architecture first learns from `train`, or else is cross-validated."""
    splits = splits_of(load_dataset(dataset))
    has_test = {"train", "test"} <= splits.keys()
    if name in zoo.list_architectures():
        model, origin = require_classifier(zoo.create(name)), "trained now"
        if not has_test:
            return Entry(cross_validate_few(model, list(splits.values())), origin)
        model.fit(splits["train"])
    else:
        model, origin = require_classifier(zoo.load(name)), "stored weights"
    result = replace(evaluate(model, splits), model=name)
    return Entry(result, origin, model, len(model_files(model)[WEIGHTS]) / 1e6)


def results_on(dataset: str, results: Mapping[str, Result]) -> dict[str, Entry]:
    """The results whose clips are the dataset's: from the same sources, and with its ids."""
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
    """The entries, and the accuracies on the dataset in other models' cards, with the best first in each protocol."""
    rows: list[tuple[Any, ...]] = [
        (e.result.protocol, name, e.result.accuracy, len(e.result.ids), e.size_mb,
         1000 * e.result.predict_seconds / len(e.result.ids), e.origin)
        for name, e in entries.items()
    ]  # fmt: skip
    base, revision = name_and_revision(dataset)
    scored = {(entry.result.model, entry.result.protocol) for entry in entries.values()}
    rows += [
        (figure["protocol"], name, figure["value"], figure["clips"], size, None, "model card")
        for name, size, figures in model_table()["model", "size_mb", "figures"].rows()
        for figure in figures or ()
        if figure["dataset"].startswith(f"{base}@{revision or ''}") and figure["metric"] == "accuracy"
        if (name, figure["protocol"]) not in scored
    ]
    return pl.DataFrame(rows, _COLUMNS, orient="row").sort("protocol", -pl.col("accuracy"), "model")
