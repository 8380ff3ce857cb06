"""Loads, lists and saves datasets by name."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from datasets import IterableDatasetDict

from kinehub.cards.contents import Contents
from kinehub.cards.dataset import About, dataset_card
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import unknown
from kinehub.hub.dataset_files import Manifest, open_dataset, open_split, write_dataset
from kinehub.hub.revision import revision_of
from kinehub.hub.store import DATASETS, check_name, staged
from kinehub.loaders.catalogue import BUILTINS, EMBEDDED, builtin, embedded_names

PathLike = str | os.PathLike[str]


def load_dataset(
    name: PathLike,
    config: str | None = None,
    *,
    split: str | None = None,
    revision: str | None = None,
    source: PathLike | None = None,
    streaming: bool = False,
) -> Any:
    """A `DatasetDict`, or the `Dataset` of one `split`.

    `name` is a built-in name, a saved name or a folder; `"name.config"` is short for a name and a config. `source`
    is a folder or archive of the makers' files. `revision` picks a stored version instead of the latest.
    """
    folder = dataset_folder(name, config, revision, source)
    if split is None:
        data = open_dataset(folder)
        return (
            IterableDatasetDict({key: rows.to_iterable_dataset() for key, rows in data.items()}) if streaming else data
        )
    if split not in (splits := Manifest.read(folder).contents.splits):
        raise unknown("split", split, splits)
    return open_split(folder, split).to_iterable_dataset() if streaming else open_split(folder, split)


def list_datasets() -> list[str]:
    """The embedded, built-in and saved names."""
    return [*embedded_names(), *BUILTINS, *(name for name in DATASETS.names() if not _is_reserved(name))]


def save_dataset(data: Data, name: str, about: About | None = None) -> str:
    """Store a new immutable version and return its revision. Data without splits becomes the split `train`."""
    if _is_reserved(check_name(name, "dataset")):
        raise ValueError(f"{name!r} names a built-in dataset. Choose another name.")
    return _publish(name, splits_of(data), about or About()).name


def export_dataset(data: Data, folder: PathLike, about: About | None = None) -> str:
    """Write a dataset into a new folder outside the store, and return its revision."""
    folder, splits = Path(folder).expanduser().resolve(), splits_of(data)
    if folder.exists():
        raise FileExistsError(f"{folder} exists already. Choose a new folder.")
    manifest = Manifest(folder.name, revision_of(splits), about or About(), Contents.of(splits))
    with staged(folder) as partial:
        partial.mkdir()
        write_dataset(partial, splits, manifest)
    return manifest.revision


def split_by_parity(data: Data) -> dict[str, Clips]:
    """Every second subject, in order of appearance, as `test`. With fewer than two, all is `train`."""
    clips = Clips(data)
    held = np.isin(clips.subjects, list(dict.fromkeys(clips.subjects))[1::2])
    return {"train": clips[~held], "test": clips[held]} if held.any() else {"train": clips}


def splits_of(data: Data) -> dict[str, Clips]:
    splits = data if isinstance(data, Mapping) else {"train": data}
    if not splits or not all(isinstance(split, str) and re.fullmatch(r"\w{1,64}", split, re.A) for split in splits):
        raise ValueError(f"Expected splits named with letters, digits and '_', but got {list(splits)}.")
    return {str(split): Clips(rows) for split, rows in splits.items()}


def dataset_folder(
    name: PathLike, config: str | None = None, revision: str | None = None, source: PathLike | None = None
) -> Path:
    """The folder of a stored version. A built-in dataset is made on first use."""
    if isinstance(name, str) and name.partition(".")[0] in BUILTINS:
        return _builtin_folder(*_with_config(name, config), revision, source)
    if isinstance(name, str) and name in embedded_names():
        folder = EMBEDDED / name
    elif isinstance(name, str) and DATASETS.versions(name):
        folder = DATASETS.folder(name, revision)
    elif Path(name).expanduser().is_dir():
        folder = Path(name).expanduser()
    else:
        raise unknown("dataset", os.fspath(name), list_datasets())
    if config is not None or source is not None:
        raise ValueError(f"Only the public datasets take a config or a source, and {name} is not one. Leave it out.")
    if revision is not None and not (found := Manifest.read(folder).revision).startswith(revision):
        raise unknown(f"revision of {name}", revision, [found])
    return folder


def describe_dataset(name: str, config: str | None = None, revision: str | None = None) -> str:
    """The card of a dataset, without fetching it."""
    if name.partition(".")[0] in BUILTINS and revision is None:
        base, config, stored = _with_config(name, config)
        if not DATASETS.versions(stored):
            return dataset_card(stored, builtin(base).describe(config))
    return Manifest.read(dataset_folder(name, config, revision)).card()


def _is_reserved(name: str) -> bool:
    return name.partition(".")[0] in BUILTINS or name in embedded_names()


def _with_config(name: str, config: str | None) -> tuple[str, str, str]:
    """A built-in's name, its config, and the name that the two have in the store."""
    name, _, suffix = name.partition(".")
    configs = list(builtin(name).configs)
    config = config or suffix or configs[0]
    if config not in configs:
        raise unknown(f"config of {name}", config, configs)
    return name, config, name if config == configs[0] else f"{name}.{config}"


def _builtin_folder(name: str, config: str, stored: str, revision: str | None, source: PathLike | None) -> Path:
    spec, versions = builtin(name), DATASETS.versions(stored)
    if revision is not None and any(version["revision"].startswith(revision) for version in versions):
        return DATASETS.folder(stored, revision)
    if source is not None or not versions or Manifest.read(DATASETS.folder(stored)).edition != spec.edition:
        _publish(stored, spec.build(name, config, source), spec.describe(config), spec.edition)
    return DATASETS.folder(stored, revision)


def _publish(name: str, splits: dict[str, Clips], about: About, edition: int = 0) -> Path:
    manifest = Manifest(name, revision_of(splits), about, Contents.of(splits), edition)
    return DATASETS.publish(name, manifest.revision, lambda folder: write_dataset(folder, splits, manifest))
