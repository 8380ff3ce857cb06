"""How two versions of a dataset or a model differ."""

import json
from collections import Counter
from hashlib import sha256
from sys import intern
from typing import Any

import numpy as np
import safetensors.numpy

from kinehub.analysis.library.kinds import kind_of
from kinehub.cards.contents import Contents
from kinehub.core.clips import Clips
from kinehub.core.progress import progress
from kinehub.hub.video_files import without_paths
from kinehub.loaders.load import dataset_manifest, load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.model import load
from kinehub.zoo.storage.encoding import stored_settings
from kinehub.zoo.storage.files import WEIGHTS
from kinehub.zoo.storage.folders import model_folder


def difference(old: str, new: str, kind: str | None = None) -> dict[str, Any]:
    """Find what changed from one version of a dataset or a model to another.

    Parameters
    ----------
    old, new
        The versions, each as `name@revision`, or as a name for its latest.
    kind
        `dataset` or `model`, where one of each has the name.

    Returns
    -------
    dict
        `facts` maps each count or setting that differs to its old and new value. `added`, `removed` and `changed`
        list a dataset's clips as `split/id`, or a model's arrays; `changed` says what changed in each. Empty entries
        are left out.

    Examples
    --------
    >>> difference("quick.ui-prmd", "quick.ui-prmd")
    {}
    """
    read = _model_items if kind_of(old, kind) == "model" else _dataset_items
    (metadata, items), (new_metadata, new_items) = read(old), read(new)
    changes = {key: list(_changes(item, new_items[key])) for key, item in items.items() if key in new_items}
    found = {
        "facts": _changes(metadata, new_metadata),
        "added": [key for key in new_items if key not in items],
        "removed": [key for key in items if key not in new_items],
        "changed": {key: columns for key, columns in changes.items() if columns},
    }
    return {key: value for key, value in found.items() if value}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, list[Any]]:
    return {key: [old.get(key), new.get(key)] for key in old | new if old.get(key) != new.get(key)}


def _metadata_of(contents: Contents) -> dict[str, Any]:
    metadata = {key: value for key, value in vars(contents).items() if key not in ("splits", "labels")}
    counts = {f"{key} in {split}": n for split, counts in contents.splits.items() for key, n in counts.items()}
    return counts | {f"clips labelled {label}": count for label, count in contents.labels.items()} | metadata


def _model_items(name: str) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    model = load(name)
    metadata: dict[str, Any] = {
        "architecture": model.architecture,
        "dataset": model.dataset_,
        "started from": model.parent_,
    }
    metadata |= {f"setting {key}": repr(value) for key, value in stored_settings(model).items()}
    metadata |= {f"{figure.metric} ({figure.protocol})": figure.value for figure in model.evaluations_}
    arrays = safetensors.numpy.load_file(model_folder(name) / WEIGHTS)
    items = {key: {"shape": array.shape, "values": _digest(array)} for key, array in sorted(arrays.items())}
    return metadata | _metadata_of(model.training_), items


def _dataset_items(name: str) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    items: dict[str, dict[str, Any]] = {}
    repeats: Counter[str] = Counter()
    for split, clips in splits_of(load_dataset(name)).items():
        for part in progress(clips.parts(), f"Reading {split}"):
            for row in _rows(part):
                key = f"{split}/{row['id']}"
                repeats[key] += 1
                items[key if repeats[key] == 1 else f"{key} ({repeats[key]})"] = row
    manifest = dataset_manifest(name)
    metadata = _metadata_of(manifest.contents)
    metadata["sources"] = [source for source in metadata["sources"] if not source.endswith(manifest.revision)]
    return metadata, items


def _rows(clips: Clips) -> list[dict[str, Any]]:
    """Each row's columns as short texts. `sources` is left out, since it may name the version itself."""
    batch, metadata = clips.batch(), without_paths(clips.facts()).drop_columns("sources").to_pylist()
    rows = [
        {key: intern(json.dumps(value, default=str)) for key, value in row.items()} | {"id": row["id"]}
        for row in metadata
    ]
    for key, array in {"values": batch.values, "confidence": batch.confidence}.items():
        if array is not None:
            frames = np.split(np.where(np.isnan(array), np.float32("nan"), array), batch.offsets[1:-1])
            for row, values in zip(rows, frames, strict=True):
                row[key] = _digest(values)
    for row, digest in zip(rows, clips.channel_digests(), strict=False):  # there are none without channels
        row["channels"] = digest
    return rows


def _digest(array: np.ndarray) -> str:
    return sha256(array.tobytes()).hexdigest()
