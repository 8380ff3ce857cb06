"""Creates, loads and lists models by name."""

import os
from pathlib import Path
from typing import Any

from kinehub.core.errors import unknown
from kinehub.zoo import registry
from kinehub.zoo.files import CONFIG, read_model
from kinehub.zoo.model import Model

SHIPPED = Path(__file__).parent / "weights"


def create(architecture: str, **settings: Any) -> Any:
    """An untrained model."""
    model = registry.architecture(architecture)()
    if strangers := settings.keys() - model.get_params(deep=False).keys():
        raise unknown(f"setting of {architecture}", min(strangers), model.get_params(deep=False))
    return model.set_params(**settings)


def load(name: str | os.PathLike[str], revision: str | None = None) -> Any:
    """A trained model, from the name of shipped weights or from a folder."""
    model = read_model(model_folder(name, revision))
    if not isinstance(model, Model):
        raise ValueError(f"Expected a model in {name}, but found a {type(model).__name__}.")
    return model


def model_folder(name: str | os.PathLike[str], revision: str | None = None) -> Path:
    folder = SHIPPED / name if name in list_models() else Path(name).expanduser()
    if not folder.is_dir():
        if name in registry.ARCHITECTURES:
            raise ValueError(f"{name!r} is an architecture, not trained weights. Use zoo.create({name!r}) and fit it.")
        raise unknown("model", os.fspath(name), list_models())
    if revision is not None:
        raise ValueError(f"{name} has one version only. Leave out the revision.")
    return folder


def list_models() -> list[str]:
    """The names that `load` takes."""
    return sorted(config.parent.name for config in SHIPPED.glob(f"*/{CONFIG}"))


def list_architectures() -> list[str]:
    """The names that `create` takes."""
    return list(registry.ARCHITECTURES)
