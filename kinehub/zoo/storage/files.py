"""The stored form of a model: `config.json`, `model.safetensors` and a card. Nothing is pickled."""

import json
import reprlib
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock

from kinehub.core.errors import listed
from kinehub.core.files import flush, staged
from kinehub.hub.revision import DIGITS
from kinehub.hub.store import check_format, require_inside
from kinehub.zoo.storage.bounds import check_bounds
from kinehub.zoo.storage.encoding import decode, encode

FORMAT_VERSION = 1
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
_MOST_CONFIG_BYTES = 16 << 20
_DAMAGE = (safetensors.SafetensorError, ArithmeticError, AttributeError, LookupError, TypeError, RecursionError)


def model_files(model: Any, edit: Callable[[dict[str, Any]], dict[str, Any]] = dict) -> dict[str, bytes]:
    """The content of the weights and of the config, whose description of the model `edit` may change."""
    arrays: dict[str, np.ndarray] = {}
    description = edit(encode(model, "", arrays))
    weights = safetensors.numpy.save(arrays, {"settings": json.dumps(description["settings"])})
    config = {"format_version": FORMAT_VERSION, "weights_sha256": sha256(weights).hexdigest()} | description
    return {WEIGHTS: weights, CONFIG: json.dumps(config, indent=1, allow_nan=False).encode()}


def decode_model(files: dict[str, bytes]) -> Any:
    """The model that `model_files` has just described."""
    return decode(json.loads(files[CONFIG]), safetensors.numpy.load(files[WEIGHTS]))


def revision_of_model(config: bytes) -> str:
    """The config holds the digest of the weights, so its own covers both."""
    return sha256(config).hexdigest()[:DIGITS]


def write_model(folder: Path, files: dict[str, bytes]) -> None:
    """Replace the model in a folder, so that a reader finds the old one or the new one wherever this is cut off.

    The new config waits under the digest of its weights, and putting those in place is the one step that counts.
    """
    lock = sha256(bytes(Path.home()) + bytes(folder)).hexdigest()[:32]
    with FileLock(Path(gettempdir(), f"kinehub-{lock}.lock")):  # not in the store, which may be read-only
        check_target(folder)
        waiting = _waiting_config(folder, sha256(files[WEIGHTS]).hexdigest())
        for path, name in ((waiting, CONFIG), (folder / WEIGHTS, WEIGHTS), (folder / CARD, CARD)):
            with staged(path) as partial:
                partial.write_bytes(files[name])
        waiting.replace(folder / CONFIG)
        flush(folder)
        for abandoned in folder.glob(".config-*.json"):
            abandoned.unlink()


def _waiting_config(folder: Path, digest: str) -> Path:
    return folder / f".config-{digest[:DIGITS]}.json"


def check_target(folder: Path) -> None:
    """Refuse a folder in which a save would replace anything but an earlier save."""
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. Choose a folder.")
    configs = [*folder.glob(CONFIG), *folder.glob(".config-*.json")]
    is_ours = configs and all(b'"weights_sha256"' in config.read_bytes() for config in configs)
    taken = [name for name in (CONFIG, WEIGHTS, CARD) if (folder / name).exists()]
    if taken and not is_ours:
        raise FileExistsError(f"{folder} holds {listed(taken)} but no model. Choose another folder.")


def read_config(path: Path) -> dict[str, Any]:
    """A config in a format that this release reads."""
    if not path.is_file():
        raise ValueError(f"Expected a saved model in {path.parent}, but it has no {path.name}.")
    if path.stat().st_size > _MOST_CONFIG_BYTES:
        raise ValueError(f"{path} is too large for a model's config, which has at most {_MOST_CONFIG_BYTES >> 20} MB.")
    try:
        config = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged ({error}). Copy or save the model again.") from error
    check_format(config.get("format_version"), FORMAT_VERSION, path.parent)
    return config


def read_model(folder: Path, check: bool = True) -> Any:
    """What the folder describes. With `check`, links out of it, absurd numbers and wrong shapes are refused."""
    if not (folder / WEIGHTS).is_file():
        raise ValueError(f"Expected a saved model in {folder}, with {CONFIG} and {WEIGHTS}, but it has no {WEIGHTS}.")
    for name in (WEIGHTS, CONFIG) if check else ():
        if (folder / name).is_symlink():
            require_inside(folder, folder / name)
    weights = (folder / WEIGHTS).read_bytes()
    digest = sha256(weights).hexdigest()
    waiting = _waiting_config(folder, digest)
    config = read_config(waiting if waiting.exists() else folder / CONFIG)
    if digest != config.get("weights_sha256"):
        raise ValueError(f"{folder / WEIGHTS} does not belong to its {CONFIG}. Copy or save the model again.")
    try:
        arrays = safetensors.numpy.load(weights)
        if check:
            check_bounds(config, max((array.size for array in arrays.values()), default=0))
        model = decode(config, arrays, check)
        _check_settings(config["settings"], weights)
    except _DAMAGE as error:
        raise ValueError(f"The model in {folder} is damaged ({error!r}). Copy or save it again.") from error
    return model


def _check_settings(settings: dict[str, Any], weights: bytes) -> None:
    """The header of the weights may repeat the settings that they were trained with."""
    header = json.loads(weights[8 : 8 + int.from_bytes(weights[:8], "little")])
    for name, value in json.loads(header.get("__metadata__", {}).get("settings", "{}")).items():
        if settings.get(name) != value:
            raise ValueError(
                f"Settings and weights disagree: {CONFIG} has {name}={reprlib.repr(settings.get(name))}, "
                f"but the weights were trained with {reprlib.repr(value)}. Restore the config."
            )
