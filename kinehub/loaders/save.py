"""Stores a dataset as a new version, or in a folder."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kinehub.cards.contents import Contents
from kinehub.cards.dataset import About
from kinehub.core.clips import Clips, Data
from kinehub.core.files import PathLike, staged
from kinehub.hub.dataset_files import Manifest, is_whole, write_dataset
from kinehub.hub.revision import revision_of
from kinehub.hub.store import DATASETS, check_name
from kinehub.loaders.catalogue import is_reserved
from kinehub.loaders.splits import splits_of


def save_dataset(data: Data, name: str, about: About | None = None) -> str:
    """Store data as a new immutable version, which becomes the latest of its name.

    Saving equal rows again makes no copy, and repairs that version if it is damaged.

    Parameters
    ----------
    data
        Clips, which become the split `train`, or a dictionary of splits.
    name
        Lower-case letters, digits, `.`, `_` and `-`.
    about
        The description for its card, as a `kinehub.cards.dataset.About`.

    Returns
    -------
    str
        The revision: twelve hex digits that depend only on the rows.
    """
    check_dataset_name(name)
    stored = Manifest.read(publish(name, splits_of(data), about or About()))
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


def publish(name: str, splits: dict[str, Clips], about: About, edition: int = 0) -> Path:
    manifest = Manifest(name, revision_of(splits), about, Contents.of(splits), edition)
    with suppress(ValueError):  # a version that is repaired keeps its description
        manifest = replace(manifest, about=Manifest.read(DATASETS.folder(name, manifest.revision)).about)
    return DATASETS.publish(name, manifest.revision, lambda folder: write_dataset(folder, splits, manifest), is_whole)
