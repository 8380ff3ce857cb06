"""Records in a model what it was trained on, and the command that trains it again."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kinehub.core.clips import Clips
from kinehub.hub.remote import is_repo_id
from kinehub.hub.store import name_and_revision
from kinehub.loaders.catalogue import is_reserved
from kinehub.loaders.load import dataset_manifest, list_datasets
from kinehub.zoo.base.model import Model
from kinehub.zoo.storage.encoding import LOCAL_SETTINGS
from kinehub.zoo.storage.folders import shipped_names


def pinned_dataset(dataset: str) -> str:
    """`name@revision` of the version that the name stands for now. Of a folder's path, only the last part is kept."""
    name, revision = name_and_revision(dataset)
    is_named = name in list_datasets() or is_repo_id(name) or is_reserved(name)
    return f"{name if is_named else Path(name).resolve().name}@{dataset_manifest(name, revision).revision}"


def record_pool(
    model: Model,
    pinned: Mapping[str, str],
    training: Mapping[str, Clips],
    mapping: Mapping[str, Mapping[str, str]] | None,
) -> None:
    """Put each pooled dataset's terms, and the common label of each of its own, into a model's card."""
    model.pooled_ = [
        {
            "dataset": pinned[dataset],
            "licenses": list(dict.fromkeys(clips.column("license"))),
            "labels": dict(mapping[pinned[dataset].rpartition("@")[0]]) if mapping else {},
        }
        for dataset, clips in training.items()
    ]


def record_provenance(model: Model, pinned: Mapping[str, str], settings: Mapping[str, Any], **options: object) -> None:
    """Put the datasets and the `kinehub train` command into a model's card, with no path of this machine."""
    # A name that kinehub ships stands for the same rows everywhere; any other may move on to a later version.
    datasets = [name if is_reserved(name_and_revision(name)[0]) else version for name, version in pinned.items()]
    words = ["kinehub", "train", model.architecture, *datasets]
    for name, value in settings.items():
        if name not in LOCAL_SETTINGS:
            words += ["--set", f"{name}={_portable(value)}"]
    if model.parent_:
        parent = model.parent_.rpartition("@")[0]
        words += ["--set", f"init={parent if parent in shipped_names() else model.parent_}"]
    for name, value in options.items():
        if value:
            words += [f"--{name}", _portable(value)]
    model.command_ = shlex.join(words)
    if len(pinned) == 1:
        (model.dataset_,) = pinned.values()
        model.evaluations_ = [replace(figure, dataset=model.dataset_) for figure in model.evaluations_]


def _portable(value: object) -> str:
    is_path = isinstance(value, str) and Path(value).expanduser().is_absolute()
    return Path(str(value)).name if is_path else str(value)
