"""Classifiers ranked on one dataset, protocol by protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from kinehub import zoo
from kinehub.analysis.inventory import model_table, pinned
from kinehub.analysis.result import Result, list_results, load_result
from kinehub.analysis.validation import cross_validate_few, evaluate, split_protocol
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.hub.store import name_and_revision
from kinehub.loaders.load import dataset_manifest, load_dataset, splits_of
from kinehub.zoo.classifier import require_classifier
from kinehub.zoo.files import WEIGHTS, model_files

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


def fitting_models(dataset: str) -> list[str]:
    """The trained classifiers that take the dataset's kind of data and know all of its labels."""
    contents = dataset_manifest(dataset).contents
    table = model_table().filter(pl.col("task") == "classifier", pl.col("data").str.starts_with(contents.kind[:2]))
    return [name for name, known in table["model", "labels"].rows() if set() < contents.labels.keys() <= set(known)]


def score(name: str, dataset: str) -> Entry:
    """Weights are scored on the split `test`. An architecture first learns from `train`, or else is cross-validated."""
    splits = splits_of(load_dataset(dataset))
    has_test = {"train", "test"} <= splits.keys()
    if name in zoo.list_architectures():
        model, origin = require_classifier(zoo.create(name)), "trained now"
        if not has_test:
            return Entry(cross_validate_few(model, list(splits.values())), origin)
        model.fit(splits["train"])
    elif has_test:
        model, origin = require_classifier(zoo.load(name)), "stored weights"
    else:
        raise ValueError(f"{dataset} lacks the splits train and test, so {name} may have seen all of its clips.")
    protocol = f"test split, {split_protocol(splits['train'], splits['test'])}"
    version = pinned(dataset)
    in_card = any(figure.dataset == version and figure.protocol.startswith(protocol) for figure in model.evaluations_)
    if origin == "stored weights" and not in_card:
        sources = ", ".join(name_and_revision(source)[0] for source in model.training_.sources)
        protocol = f"test split, with weights from {sources or 'unnamed data'}"
    result = replace(evaluate(model, splits["test"], protocol=protocol), model=name)
    return Entry(result, origin, model, len(model_files(model)[WEIGHTS]) / 1e6)


def saved_results() -> tuple[dict[str, Result], list[str]]:
    """The results in the store by name, and why any other file there cannot be read."""
    results, faults = {}, []
    for name in list_results():
        try:
            results[name] = load_result(name)
        except (ValueError, OSError) as error:
            faults.append(str(error))
    return results, faults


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


def mistakes(first: Result, second: Result) -> pl.DataFrame:
    """The clips that either of two results on the same clips gets wrong: `id`, `label`, `first` and `second`."""
    one, other = (result.predictions.sort("id", "label", maintain_order=True) for result in (first, second))
    table = one.select("id", "label", first="predicted", second=other["predicted"])
    return table.filter(pl.any_horizontal(pl.col("first", "second") != pl.col("label")))


def find_clip(splits: Mapping[str, Clips], name: str) -> tuple[str, int]:
    """The split and row of the clip with an id. The split `test` is searched first."""
    for split in sorted(splits, key="test".__ne__):
        if len(rows := np.flatnonzero(splits[split].ids == name)):
            return split, int(rows[0])
    raise ValueError(f"The dataset holds no clip {name!r}.")


def saliency_by_frame(table: pl.DataFrame, clip: Clip) -> np.ndarray:
    """The table of `joint_saliency` as frames × persons × joints, to draw on the moving skeleton."""
    times = np.arange(len(clip.values)) / clip.fps
    joints = table.partition_by("joint", maintain_order=True)
    values = np.column_stack([np.interp(times, rows["time"], rows["saliency"]) for rows in joints])
    return np.broadcast_to(values[:, None], clip.positions.shape[:3])
