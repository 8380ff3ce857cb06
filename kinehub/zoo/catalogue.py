"""Creates, saves and registers models by name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from kinehub.core.errors import require_known
from kinehub.core.plugins import origin_of
from kinehub.hub.store import MODELS, check_name
from kinehub.zoo import registry
from kinehub.zoo.base.model import Model
from kinehub.zoo.storage.files import CARD, CONFIG, model_files, revision_of_model
from kinehub.zoo.storage.folders import shipped_names

T = TypeVar("T", bound=type)


def create(architecture: str, **settings: Any) -> Model:
    """An untrained model.

    Parameters
    ----------
    architecture
        One of `list_architectures()`.
    **settings
        The architecture's own. `init` names trained weights to start from, where it has that setting.

    Returns
    -------
    Model
        A classifier, a regressor, a generator or a video model, ready for `fit`.

    Examples
    --------
    >>> create("quick", mixtures=50)
    Quick(mixtures=50)
    """
    model = registry.architecture(architecture)()
    require_known(f"setting of {architecture}", model.get_params(deep=False), *sorted(settings))
    return model.set_params(**settings)


def save(model: Model, name: str) -> str:
    """Store a trained model as a new immutable version.

    Parameters
    ----------
    model
        The trained model.
    name
        Its name in the store, which `load` then takes.

    Returns
    -------
    str
        The version's revision.
    """
    card = model.card(check_model_name(name))
    files = model_files(model) | {CARD: card.encode()}

    def write(folder: Path) -> None:
        for file, content in files.items():
            (folder / file).write_bytes(content)

    return MODELS.publish(name, revision_of_model(files[CONFIG]), write).name


def check_model_name(name: str) -> str:
    """The name, if a model can be saved under it."""
    if check_name(name, "model") in (*shipped_names(), *registry.ARCHITECTURES):
        raise ValueError(f"{name!r} names shipped weights or an architecture. Choose another name.")
    return name


def list_architectures() -> list[str]:
    """The names that `create` takes.

    Returns
    -------
    list of str
        kinehub's own, and any that you or a plug-in have registered.
    """
    return list(registry.ARCHITECTURES)


def register(name: str) -> Callable[[T], T]:
    """A decorator after which `zoo.create(name)` makes, and `zoo.load` loads, a classifier of a torch module.

    The module is made as `Module(shape, classes, **settings)`, and maps clips × `shape` to clips × classes. `shape` is
    frames × persons × joints × coordinates: in the body's frame, with joints sorted by name and zero where missing.
    Further arguments need defaults, and become settings. A subclass of a zoo model is registered as it is.

    Parameters
    ----------
    name
        The name of the new architecture.

    Returns
    -------
    Callable
        The decorator, which returns the class that it is given.
    """

    def decorate(cls: T) -> T:
        check_name(name, "architecture")
        if isinstance(cls, type) and issubclass(cls, Model):
            registry.ARCHITECTURES.add(name, cls, origin_of(cls))
        else:
            from kinehub.zoo.classifiers.custom import classifier_of  # which imports torch

            registry.ARCHITECTURES.add(name, classifier_of(cls), origin_of(cls))
        return cls

    return decorate
