"""Finds the folder that a model's name stands for."""

import os
from pathlib import Path

from kinehub.core.errors import unknown
from kinehub.core.files import PathLike
from kinehub.hub.remote import Repo, is_repo_id
from kinehub.hub.store import MODELS, find_revision, name_and_revision, warn_of_namesake
from kinehub.zoo.registry import ARCHITECTURES
from kinehub.zoo.storage.files import CONFIG, WEIGHTS, read_config, revision_of_model

SHIPPED = Path(__file__).parents[1] / "weights"
SHIPPED_DIGESTS = "seen.npy"  # beside shipped weights that hold none, so that their revisions stay as published


def model_folder(name: PathLike, revision: str | None = None) -> Path:
    """The folder of a version, fetched if it is on the Hub."""
    if revision is None and isinstance(name, str):
        name, revision = name_and_revision(name)
    if is_repo_id(name):
        repo = Repo("model", str(name), CONFIG)
        folder = repo.fetch_index(revision)
        read_config(folder / CONFIG)  # before weights of any size are fetched
        repo.fetch(folder, WEIGHTS)
        return folder
    if isinstance(name, str) and name not in shipped_names() and MODELS.versions(name):
        folder = MODELS.folder(name, revision)
        warn_of_namesake(name, folder, CONFIG)
        return folder
    folder = SHIPPED / name if name in shipped_names() else Path(name).expanduser()
    if not folder.is_dir():
        if name in ARCHITECTURES:
            raise ValueError(f"{name!r} is an architecture, not trained weights. Use zoo.create({name!r}) and fit it.")
        raise unknown("model", os.fspath(name), [*list_models(), *ARCHITECTURES])
    if revision is not None:
        find_revision(name, revision, [_revision(folder)])
    warn_of_namesake(name, folder, CONFIG)
    return folder


def pinned_name(name: PathLike, revision: str | None = None) -> str:
    """`name@revision` of the weights that `load` would give. Of a folder's path, only the last part is kept."""
    folder, base = model_folder(name, revision), name_and_revision(os.fspath(name))[0]
    return f"{base if is_repo_id(base) or base in list_models() else folder.resolve().name}@{_revision(folder)}"


def list_models() -> list[str]:
    """The shipped and saved names that `load` takes.

    Returns
    -------
    list of str
        Shipped weights first, then the models in the store.
    """
    return list(dict.fromkeys([*shipped_names(), *MODELS.names()]))


def shipped_names() -> list[str]:
    return sorted(config.parent.name for config in SHIPPED.glob(f"*/{CONFIG}"))


def _revision(folder: Path) -> str:
    return revision_of_model((folder / CONFIG).read_bytes())
