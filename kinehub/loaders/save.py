"""Stores a dataset as a new version, or in a folder."""

import dataclasses
import warnings
from contextlib import suppress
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


def save_dataset(data: Data, name: str, about: About | None = None, *, add: bool = False, replace: bool = False) -> str:
    """Store data as a new immutable version, which becomes the latest of its name.

    Saving equal rows again makes no copy, and repairs that version if it is damaged. A version that would lack
    recordings of the latest is refused, unless its clips were loaded from a dataset and are a selection of those.

    Parameters
    ----------
    data
        Clips, which become the split `train`, or a dictionary of splits.
    name
        Lower-case letters, digits, `.`, `_` and `-`.
    about
        The description for its card, as a `kinehub.cards.dataset.About`.
    add
        Keep the clips of the latest version that `data` lacks. A new clip with the id of one gets ` (2)` after it.
    replace
        Make the new version of `data` alone.

    Returns
    -------
    str
        The revision: twelve hex digits that depend only on the rows.
    """
    check_dataset_name(name)
    if add and replace:
        raise ValueError("Expected either add=True, which keeps the earlier recordings, or replace=True, but got both.")
    splits, earlier, description = splits_of(data), DATASETS.revisions(name), about or About()
    revision = revision_of(splits)
    if earlier and revision != earlier[-1] and not replace:
        from kinehub.loaders.next_version import refuse_to_lose, with_earlier  # which load, and loading may save

        if add:
            splits, description = with_earlier(name, splits), about or Manifest.read(DATASETS.folder(name)).about
            revision = revision_of(splits)
        else:
            refuse_to_lose(name, splits)
    stored = Manifest.read(publish(name, splits, description, revision=revision))
    if about is not None and dataclasses.replace(stored, about=about).card() != stored.card():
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


def publish(name: str, splits: dict[str, Clips], about: About, edition: int = 0, revision: str | None = None) -> Path:
    manifest = Manifest(name, revision or revision_of(splits), about, Contents.of(splits), edition)
    with suppress(ValueError):  # a version that is repaired keeps its description
        manifest = dataclasses.replace(manifest, about=Manifest.read(DATASETS.folder(name, manifest.revision)).about)
    return DATASETS.publish(name, manifest.revision, lambda folder: write_dataset(folder, splits, manifest), is_whole)
