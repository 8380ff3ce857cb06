"""Loads, lists and saves datasets by name."""

import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from datasets import DatasetDict, IterableDatasetDict, NamedSplit

from kinehub.cards.contents import Contents
from kinehub.cards.dataset import About, dataset_card
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_known, unknown
from kinehub.core.files import PathLike, staged
from kinehub.hub.dataset_files import MANIFEST, Manifest, open_split, write_dataset
from kinehub.hub.remote import Repo, is_repo_id
from kinehub.hub.revision import revision_of
from kinehub.hub.store import DATASETS, check_name, name_and_revision, warn_of_namesake
from kinehub.hub.video_files import FOLDER as VIDEOS
from kinehub.loaders.catalogue import BUILTINS, EMBEDDED, builtin, embedded_names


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

    `name` is a built-in name, a saved name, a folder, or `owner/name` on the Hugging Face Hub; `"name.config"` is
    short for a name and a config. `source` is a folder or archive of the makers' files. `revision` picks a version
    instead of the latest. With `streaming`, rows come one by one, and from the Hub only as they are needed.
    """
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
    """The embedded, built-in and saved names."""
    return [*embedded_names(), *BUILTINS, *(name for name in DATASETS.names() if not is_reserved(name))]


def save_dataset(data: Data, name: str, about: About | None = None) -> str:
    """Store a new immutable version and return its revision. Data without splits becomes the split `train`."""
    check_dataset_name(name)
    stored = Manifest.read(_publish(name, splits_of(data), about or About()))
    if about is not None and replace(stored, about=about).card() != stored.card():
        warnings.warn(
            f"{name}@{stored.revision} holds these rows already, and keeps its description. "
            "To change that, remove the version first.",
            stacklevel=2,
        )
    return stored.revision


def check_dataset_name(name: str) -> None:
    """Refuse a name that a dataset cannot be saved under."""
    if is_reserved(check_name(name, "dataset")):
        raise ValueError(f"{name!r} names a built-in dataset. Choose another name.")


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
    return {str(split): Clips(splits[split]) for split in _checked_splits(list(splits))}


def dataset_folder(
    name: PathLike, config: str | None = None, revision: str | None = None, source: PathLike | None = None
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
    name: PathLike, config: str | None, revision: str | None, source: PathLike | None
) -> tuple[Path, Repo | None]:
    """A folder with the manifest, and the repository that has the rest, if it is on the Hub."""
    if revision is None and isinstance(name, str):
        name, revision = name_and_revision(name)
    if _is_builtin(name):
        return _builtin_folder(*_with_config(str(name), config), revision, source), None
    is_named = isinstance(name, str) and (name in embedded_names() or DATASETS.versions(name))
    if not (is_named or is_repo_id(name) or Path(name).expanduser().is_dir()):
        raise unknown("dataset", os.fspath(name), list_datasets())
    if config is not None or source is not None:
        remedy = f"For a split, write split={config!r}." if config in ("train", "test") else "Leave it out."
        raise ValueError(f"Only the public datasets take a config or a source, and {name} is not one. {remedy}")
    if is_repo_id(name):
        return (repo := Repo("dataset", str(name), MANIFEST)).fetch_index(revision), repo
    if is_named and name not in embedded_names():
        warn_of_namesake(name, folder := DATASETS.folder(str(name), revision), MANIFEST)
        return folder, None
    folder = EMBEDDED / name if is_named else Path(name).expanduser()
    if revision is not None and not (found := Manifest.read(folder).revision).startswith(revision):
        raise unknown(f"revision of {name}", revision, [found])
    warn_of_namesake(name, folder, MANIFEST)
    return folder, None


def _splits_in(folder: Path) -> list[str]:
    return _checked_splits(list(Manifest.read(folder).contents.splits))


def _checked_splits(names: list[Any]) -> list[str]:
    """A split's name becomes that of a file."""
    if not names or not all(isinstance(split, str) and re.fullmatch(r"\w{1,64}", split, re.A) for split in names):
        raise ValueError(f"Expected splits named with letters, digits and '_', but got {names}.")
    return names


def describe_dataset(name: str, config: str | None = None, revision: str | None = None) -> str:
    """The card of a dataset, without fetching it."""
    if revision is None and not is_fetched(name, config):
        base, config, stored = _with_config(name, config)
        return dataset_card(stored, builtin(base).describe(config))
    return Manifest.read(_locate(name, config, revision, None)[0]).card()


def is_fetched(name: str, config: str | None = None) -> bool:
    """False for a public dataset that has not been used yet."""
    return not _is_builtin(name) or bool(DATASETS.versions(_with_config(name, config)[2]))


def _is_builtin(name: PathLike) -> bool:
    return isinstance(name, str) and name.partition(".")[0] in BUILTINS and "/" not in name


def is_reserved(name: str) -> bool:
    """Whether the name is that of a dataset that kinehub brings."""
    return _is_builtin(name) or name in embedded_names()


def _with_config(name: str, config: str | None) -> tuple[str, str, str]:
    """A built-in's name, its config, and the name that the two have in the store."""
    name, _, suffix = name.partition(".")
    configs = list(builtin(name).configs)
    if config and suffix and config != suffix:
        raise ValueError(f"Expected one config of {name}, but got {suffix!r} in the name and {config!r}. Give one.")
    config = config or suffix or configs[0]
    require_known(f"config of {name}", configs, config)
    return name, config, name if config == configs[0] else f"{name}.{config}"


def _builtin_folder(name: str, config: str, stored: str, revision: str | None, source: PathLike | None) -> Path:
    spec, versions = builtin(name), DATASETS.versions(stored)
    if revision is not None and any(version["revision"].startswith(revision) for version in versions):
        return DATASETS.folder(stored, revision)
    is_there = versions and DATASETS.folder(stored).exists()  # people delete folders to make room
    if source is not None or not is_there or Manifest.read(DATASETS.folder(stored)).edition != spec.edition:
        folder = _publish(stored, spec.build(name, config, source), spec.describe(config), spec.edition)
        if (manifest := Manifest.read(folder)).edition != spec.edition:  # a new edition, which left these rows alone
            replace(manifest, about=spec.describe(config), edition=spec.edition).write(folder)
    return DATASETS.folder(stored, revision)


def _publish(name: str, splits: dict[str, Clips], about: About, edition: int = 0) -> Path:
    manifest = Manifest(name, revision_of(splits), about, Contents.of(splits), edition)
    return DATASETS.publish(name, manifest.revision, lambda folder: write_dataset(folder, splits, manifest))
