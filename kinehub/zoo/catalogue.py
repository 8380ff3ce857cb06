"""Creates, loads, saves and lists models by name."""

import os
from pathlib import Path
from typing import Any

from kinehub.core.errors import require_known, unknown
from kinehub.core.files import PathLike
from kinehub.hub.remote import Repo, is_repo_id
from kinehub.hub.store import MODELS, check_name, name_and_revision, warn_of_namesake
from kinehub.zoo import registry
from kinehub.zoo.base.model import Model
from kinehub.zoo.storage.files import CONFIG, WEIGHTS, read_config, read_model, revision_of_model
from kinehub.zoo.storage.trial import try_out
from kinehub.zoo.storage.trust import is_trusted

SHIPPED = Path(__file__).parent / "weights"


def create(architecture: str, **settings: Any) -> Any:
    """An untrained model."""
    model = registry.architecture(architecture)()
    require_known(f"setting of {architecture}", model.get_params(deep=False), *sorted(settings))
    return model.set_params(**settings)


def load(name: PathLike, revision: str | None = None, *, check: bool = True) -> Any:
    """A trained model: shipped weights, a saved name, a folder, or `owner/name` on the Hugging Face Hub.

    One that was saved elsewhere is first tried on a made-up clip. `check=False` skips that, if you trust it.
    """
    folder = model_folder(name, revision)
    check = check and folder.parent != SHIPPED and not is_trusted(folder)
    model = read_model(folder, check)
    if not isinstance(model, Model):
        raise ValueError(f"Expected a model in {name}, but found a {type(model).__name__}.")
    if check:
        try:
            try_out(model, (folder / WEIGHTS).stat().st_size)
        except ValueError as error:
            raise ValueError(f"{name} is refused, since {error}. Save it again, or ask its author.") from error
    return model


def save(model: Model, name: str) -> str:
    """Store a new immutable version of a trained model, and return its revision."""
    files = model._own_files(check_model_name(name))

    def write(folder: Path) -> None:
        for file, content in files.items():
            (folder / file).write_bytes(content)

    return MODELS.publish(name, revision_of_model(files[CONFIG]), write).name


def check_model_name(name: str) -> str:
    if check_name(name, "model") in (*_shipped(), *registry.ARCHITECTURES):
        raise ValueError(f"{name!r} names shipped weights or an architecture. Choose another name.")
    return name


def model_folder(name: PathLike, revision: str | None = None) -> Path:
    """The folder of a version, fetched if it is on the Hub."""
    if revision is None and isinstance(name, str):
        name, revision = name_and_revision(name)
    if is_repo_id(name):
        repo = Repo("model", str(name), CONFIG)
        read_config((folder := repo.fetch_index(revision)) / CONFIG)  # before weights of any size are fetched
        repo.fetch(folder, WEIGHTS)
        return folder
    if isinstance(name, str) and name not in _shipped() and MODELS.versions(name):
        warn_of_namesake(name, folder := MODELS.folder(name, revision), CONFIG)
        return folder
    folder = SHIPPED / name if name in _shipped() else Path(name).expanduser()
    if not folder.is_dir():
        if name in registry.ARCHITECTURES:
            raise ValueError(f"{name!r} is an architecture, not trained weights. Use zoo.create({name!r}) and fit it.")
        raise unknown("model", os.fspath(name), [*list_models(), *registry.ARCHITECTURES])
    if revision is not None and not (found := _revision(folder)).startswith(revision):
        raise unknown(f"revision of {name}", revision, [found])
    warn_of_namesake(name, folder, CONFIG)
    return folder


def pinned_name(name: PathLike, revision: str | None = None) -> str:
    """`name@revision` of the weights that `load` would give. Of a folder's path, only the last part is kept."""
    folder, base = model_folder(name, revision), name_and_revision(os.fspath(name))[0]
    return f"{base if is_repo_id(base) or base in list_models() else folder.resolve().name}@{_revision(folder)}"


def list_models() -> list[str]:
    """The shipped and saved names that `load` takes."""
    return list(dict.fromkeys([*_shipped(), *MODELS.names()]))


def _shipped() -> list[str]:
    return sorted(config.parent.name for config in SHIPPED.glob(f"*/{CONFIG}"))


def _revision(folder: Path) -> str:
    return revision_of_model((folder / CONFIG).read_bytes())


def list_architectures() -> list[str]:
    """The names that `create` takes."""
    return list(registry.ARCHITECTURES)
