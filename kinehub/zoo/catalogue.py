"""Creates, loads, saves and lists models by name."""

from pathlib import Path
from typing import Any

from kinehub.core.errors import require_known
from kinehub.hub.store import MODELS, check_name
from kinehub.zoo import registry
from kinehub.zoo.base.model import Model
from kinehub.zoo.base.model import load as load
from kinehub.zoo.storage.files import CARD, CONFIG, model_files, revision_of_model
from kinehub.zoo.storage.folders import SHIPPED as SHIPPED
from kinehub.zoo.storage.folders import list_models as list_models
from kinehub.zoo.storage.folders import model_folder as model_folder
from kinehub.zoo.storage.folders import pinned_name as pinned_name
from kinehub.zoo.storage.folders import shipped_names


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
        A classifier, a generator or a video model, ready for `fit`.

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
        kinehub's own, and any that you have registered.
    """
    return list(registry.ARCHITECTURES)
