"""What is at hand, as tables: datasets, their clips, and models. No weights are loaded."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from kinehub.core.body.joints import standard_names
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.folds import some_rows as some_rows  # for `analysis.some_rows`
from kinehub.hub.store import DATASETS, name_and_revision
from kinehub.loaders.catalogue import BUILTINS, builtin
from kinehub.loaders.load import dataset_manifest, is_fetched, list_datasets
from kinehub.zoo.registry import task_of
from kinehub.zoo.storage.files import CONFIG, WEIGHTS, read_config
from kinehub.zoo.storage.folders import list_models, model_folder

_DATASET_COLUMNS = {
    "dataset": pl.String,
    "status": pl.String,
    "clips": pl.Int64,
    "classes": pl.Int64,
    "versions": pl.Int64,
    "title": pl.String,
}
_FIGURE = {"dataset": pl.String, "protocol": pl.String, "metric": pl.String, "value": pl.Float64, "clips": pl.Int64}
_MODEL_COLUMNS: dict[str, Any] = {
    "model": pl.String,
    "task": pl.String,
    "data": pl.String,
    "target": pl.String,
    "trained_on": pl.String,
    "size_mb": pl.Float64,
    "labels": pl.List(pl.String),
    "joints": pl.List(pl.String),
    "figures": pl.List(pl.Struct(_FIGURE)),
    "fault": pl.String,
}


def dataset_names() -> list[str]:
    """As `list_datasets`, with every further config of a public set as `name.config`."""
    further = {name: [f"{name}.{config}" for config in list(builtin(name).configs)[1:]] for name in BUILTINS}
    return [each for name in list_datasets() for each in (name, *further.get(name, ()))]


def dataset_table() -> pl.DataFrame:
    """List the datasets, with the counts of those that are on this machine.

    Returns
    -------
    polars.DataFrame
        A row per dataset: `dataset`, `status`, `clips`, `classes`, `versions` and `title`.
    """
    return pl.DataFrame(map(_dataset_row, dataset_names()), _DATASET_COLUMNS)


def _dataset_row(name: str) -> dict[str, Any]:
    try:
        if not is_fetched(name):
            about = builtin(name.partition(".")[0]).about
            return {"dataset": name, "status": "not fetched", "title": about.title}
        manifest = dataset_manifest(name)
    except (ValueError, OSError) as error:
        return {"dataset": name, "status": f"damaged: {error}"}
    contents = manifest.contents
    return {
        "dataset": name,
        "status": "ready, synthetic" if contents.synthetic else "ready",
        "clips": contents.clips,
        "classes": len(contents.labels),
        "versions": len(DATASETS.versions(name)) or 1,
        "title": manifest.about.title or contents.kind,
    }


def datasets_with(label: str, kind: str) -> list[str]:
    """The datasets on this machine that hold clips of that label and that kind of data."""
    ready = dataset_table().filter(pl.col("clips").is_not_null())["dataset"]
    contents = {name: dataset_manifest(name).contents for name in ready}
    return [name for name, held in contents.items() if held.kind == kind and label in held.labels]


def clip_table(clips: Clips) -> pl.DataFrame:
    """`row`, `id`, `label`, `subject` and `seconds` of each clip."""
    table = pl.DataFrame(clips.facts().select(["id", "label", "subject"])).with_row_index("row")
    return table.with_columns(seconds=clips.durations)


def matching(table: pl.DataFrame, labels: list[str], subjects: list[str], part_of_id: str = "") -> pl.DataFrame:
    """The rows of `clip_table` that pass each filter that is not empty."""
    tests = [pl.col(name).is_in(wanted) for name, wanted in (("label", labels), ("subject", subjects)) if wanted]
    return table.filter(*tests, pl.col("id").str.contains(part_of_id, literal=True))


def find_clip(splits: Mapping[str, Clips], name: str) -> tuple[str, int]:
    """The split and row of the clip with an id. The split `test` is searched first."""
    for split in sorted(splits, key=lambda split: split != "test"):
        rows = np.flatnonzero(splits[split].ids == name)
        if len(rows):
            return split, int(rows[0])
    raise ValueError(f"The dataset holds no clip {name!r}.")


def pinned(dataset: str) -> str:
    """`name@revision`, of the latest version unless `dataset` names another."""
    return f"{name_and_revision(dataset)[0]}@{dataset_manifest(dataset).revision}"


def model_table() -> pl.DataFrame:
    """List the shipped and saved models, without loading their weights.

    Returns
    -------
    polars.DataFrame
        A row per model: `model`, `task`, `data`, `target`, `trained_on`, `size_mb`, `labels`, `joints` and its card's
        `figures`. One that cannot be read has only a `fault`, and one whose class is not registered has no `task`.
    """
    return pl.DataFrame(map(_model_row, list_models()), _MODEL_COLUMNS)


def fitting_models(dataset: str, target: str | None = None) -> list[str]:
    """The trained models for the dataset's kind of data: classifiers that know its labels, or those of a `target`."""
    contents = dataset_manifest(dataset).contents
    table = model_table().filter(pl.col("data").str.starts_with(contents.kind[:2]))
    if target:
        return table.filter(target=target)["model"].to_list()
    table = table.filter(task="classifier")
    return [name for name, known in table["model", "labels"].rows() if set() < contents.labels.keys() <= set(known)]


def classifiers_for(clip: Clip) -> list[str]:
    """The trained classifiers: first those of the clip's kind of data, by the share of their joints that it has."""
    kind, points = f"{clip.values.shape[-1]}D", set(standard_names(clip.joints))

    def fit(model: dict[str, Any]) -> tuple[Any, ...]:
        share = len(points.intersection(standard_names(model["joints"]))) / max(len(model["joints"]), 1)
        return model["data"].startswith(kind), share, model["model"].startswith("quick")

    return [
        model["model"] for model in sorted(model_table().filter(task="classifier").to_dicts(), key=fit, reverse=True)
    ]


def _model_row(name: str) -> dict[str, Any]:
    try:
        folder = model_folder(name)
        config = read_config(folder / CONFIG)
        state = config["state"]
        training = state["training_"]["settings"]
        return {
            "model": name,
            "task": task_of(config["class"]),
            "data": training["kind"],
            "target": state.get("target_") or None,
            "trained_on": state.get("dataset_") or ", ".join(training["sources"]),
            "size_mb": (folder / WEIGHTS).stat().st_size / 1e6,
            "labels": list(training["labels"]["dict"]),
            "joints": training["joints"],
            "figures": [figure["settings"] for figure in state["evaluations_"]],
        }
    except (ValueError, OSError, LookupError, TypeError) as error:
        return {"model": name, "fault": f"{name} cannot be read: {error}"}
