"""Finds, loads and describes datasets by name."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from kinehub.cards.dataset import dataset_card
from kinehub.core.errors import unknown
from kinehub.core.files import PathLike
from kinehub.hub.dataset_files import MANIFEST, Manifest, open_split
from kinehub.hub.remote import Repo, is_repo_id
from kinehub.hub.store import DATASETS, find_revision, matching_revisions, name_and_revision, warn_of_namesake
from kinehub.hub.video_files import FOLDER as VIDEOS
from kinehub.loaders.builtin import Sources
from kinehub.loaders.catalogue import (
    BUILTINS,
    EARLIER,
    EMBEDDED,
    builtin,
    embedded_names,
    is_builtin,
    is_reserved,
    with_config,
)
from kinehub.loaders.save import publish
from kinehub.loaders.splits import checked_splits


def load_dataset(
    name: PathLike,
    config: str | None = None,
    *,
    split: str | None = None,
    revision: str | None = None,
    source: Sources | None = None,
    streaming: bool = False,
) -> Any:
    """Load a dataset by name. A public one is fetched or built on first use.

    Parameters
    ----------
    name
        A built-in name, a saved name, a folder, or `owner/name` on the Hugging Face Hub.
    config
        A variant of a public dataset. `"name.config"` says the same.
    split
        The one split to load, such as `train`.
    revision
        A version other than the latest. `"name@revision"` says the same.
    source
        For a public dataset, a folder or archive of the makers' files, or a list of them.
    streaming
        Give rows one by one, and fetch them from the Hub only as they are needed.

    Returns
    -------
    datasets.DatasetDict or datasets.Dataset
        All the splits, or the chosen one, with a row per clip. With `streaming`, their iterable forms.

    Examples
    --------
    >>> load_dataset("demo-exercises", split="test")[0]["unit"]
    'm'
    """
    from datasets import DatasetDict, IterableDatasetDict, NamedSplit

    folder, repo = _locate(name, config, revision, source)
    known = _splits_in(folder)
    if split not in (None, *known):
        raise unknown("split", split, known)
    files = {key: f"data/{key}.parquet" for key in (known if split is None else [split])}
    if repo and not streaming:
        repo.fetch(folder, *files.values(), f"{VIDEOS}/*")

    def opened(key: str) -> Any:
        if repo and streaming and not (folder / files[key]).exists():
            return repo.stream(folder, files[key], NamedSplit(key))
        return open_split(folder, key).to_iterable_dataset() if streaming else open_split(folder, key)

    if split is not None:
        return opened(split)
    return (IterableDatasetDict if streaming else DatasetDict)({key: opened(key) for key in files})


def list_datasets() -> list[str]:
    """List the names that `load_dataset` takes.

    Returns
    -------
    list of str
        The embedded, public and saved datasets, in that order.

    Examples
    --------
    >>> "demo-exercises" in list_datasets()
    True
    """
    return [*embedded_names(), *BUILTINS, *(name for name in DATASETS.names() if not is_reserved(name))]


def dataset_folder(
    name: PathLike, config: str | None = None, revision: str | None = None, source: Sources | None = None
) -> Path:
    """The folder of a stored version. A built-in dataset is made on first use, and one on the Hub is fetched."""
    folder, repo = _locate(name, config, revision, source)
    if repo:
        repo.fetch(folder, *(f"data/{split}.parquet" for split in _splits_in(folder)), f"{VIDEOS}/*")
    return folder


def dataset_manifest(name: PathLike, revision: str | None = None) -> Manifest:
    """What a version holds. From the Hub, only this is fetched."""
    return Manifest.read(_locate(name, None, revision, None)[0])


def _locate(
    name: PathLike, config: str | None, revision: str | None, source: Sources | None
) -> tuple[Path, Repo | None]:
    """A folder with the manifest, and the repository that has the rest, if it is on the Hub."""
    if revision is None and isinstance(name, str):
        name, revision = name_and_revision(name)
    if is_builtin(name):
        return _builtin_folder(*with_config(str(name), config), revision, source), None
    is_named = isinstance(name, str) and (name in embedded_names() or DATASETS.versions(name))
    if not (is_named or is_repo_id(name) or Path(name).expanduser().is_dir()):
        raise unknown("dataset", os.fspath(name), list_datasets())
    if config is not None or source is not None:
        remedy = f"For a split, write split={config!r}." if config in ("train", "test") else "Leave it out."
        raise ValueError(f"Only the public datasets take a config or a source, and {name} is not one. {remedy}")
    if is_repo_id(name):
        repo = Repo("dataset", str(name), MANIFEST)
        return repo.fetch_index(revision), repo
    if is_named and name not in embedded_names():
        folder = DATASETS.folder(str(name), revision)
    else:
        folder = EMBEDDED / name if is_named else Path(name).expanduser()
        if revision is not None:
            earlier = [EARLIER / name] if is_named and (EARLIER / name).is_dir() else []
            versions = {Manifest.read(each).revision: each for each in (*earlier, folder)}
            folder = versions[find_revision(name, revision, list(versions))]
    warn_of_namesake(name, folder, MANIFEST)
    return folder, None


def _splits_in(folder: Path) -> list[str]:
    return checked_splits(list(Manifest.read(folder).contents.splits))


def describe_dataset(name: str, config: str | None = None, revision: str | None = None) -> str:
    """The card of a dataset, without fetching it."""
    if revision is None and not is_fetched(name, config):
        base, config, stored = with_config(name, config)
        return dataset_card(stored, builtin(base).describe(config))
    return Manifest.read(_locate(name, config, revision, None)[0]).card()


def is_fetched(name: str, config: str | None = None) -> bool:
    """False for a public dataset that has not been used yet."""
    return not is_builtin(name) or bool(DATASETS.versions(with_config(name, config)[2]))


def _builtin_folder(name: str, config: str, stored: str, revision: str | None, source: Sources | None) -> Path:
    spec, versions = builtin(name), DATASETS.revisions(stored)
    if revision is not None and matching_revisions(revision, versions):
        return DATASETS.folder(stored, revision)
    is_there = versions and DATASETS.folder(stored).exists()  # people delete folders to make room
    if source is not None or not is_there or Manifest.read(DATASETS.folder(stored)).edition != spec.edition:
        folder = publish(stored, spec.build(name, config, source), spec.describe(config), spec.edition)
        manifest = Manifest.read(folder)
        if manifest.edition != spec.edition:  # a new edition, which left these rows alone
            replace(manifest, about=spec.describe(config), edition=spec.edition).write(folder)
    return DATASETS.folder(stored, revision)
