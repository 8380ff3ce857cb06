"""The stored form of a model: `config.json`, `model.safetensors` and a card. Nothing is pickled."""

import json
from dataclasses import fields, is_dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from sklearn.base import BaseEstimator

from kinehub.hub.store import check_format
from kinehub.zoo.registry import SKLEARN, class_named, name_of

FORMAT_VERSION = 1
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"


def model_files(model: Any, card: str) -> dict[str, bytes]:
    """The name and content of each file."""
    arrays: dict[str, np.ndarray] = {}
    description = _encode(model, "", arrays)
    weights = safetensors.numpy.save(arrays)
    config = {"format_version": FORMAT_VERSION, "weights_sha256": sha256(weights).hexdigest()} | description
    return {WEIGHTS: weights, CONFIG: json.dumps(config, indent=1, allow_nan=False).encode(), CARD: card.encode()}


def read_model(folder: Path) -> Any:
    if not (folder / CONFIG).is_file():
        raise ValueError(f"Expected a saved model in {folder}, but it has no {CONFIG}.")
    try:
        config, weights = json.loads((folder / CONFIG).read_bytes()), (folder / WEIGHTS).read_bytes()
        check_format(config.get("format_version"), FORMAT_VERSION, folder)
        if sha256(weights).hexdigest() != config["weights_sha256"]:
            raise ValueError(f"{folder / WEIGHTS} does not belong to its {CONFIG}. Copy or save the model again.")
        return _decode(config, safetensors.numpy.load(weights))
    except (json.JSONDecodeError, AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{folder / CONFIG} is damaged ({error!r}). Copy or save the model again.") from error


def _encode(value: Any, path: str, arrays: dict[str, np.ndarray]) -> Any:
    def each(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(entry, f"{path}.{name}".lstrip("."), arrays) for name, entry in entries.items()}

    match value:
        case np.generic():
            return _encode(value.item(), path, arrays)
        case float() if not np.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray() if value.dtype.kind in "OU":
            return {"objects": value.tolist()}
        case np.ndarray():
            arrays[path] = np.array(value, order="C")
            return {"array": path}
        case list():
            return [_encode(entry, f"{path}.{index}", arrays) for index, entry in enumerate(value)]
        case tuple():
            return {"tuple": _encode(list(value), path, arrays)}
        case dict() if all(isinstance(key, str) for key in value):
            return {"dict": each(value)}
        case dict():
            return {"pairs": _encode([list(pair) for pair in value.items()], path, arrays)}
    name = name_of(type(value))
    if is_dataclass(value):
        return {"class": name, "settings": each({field.name: getattr(value, field.name) for field in fields(value)})}
    state = {} if name in SKLEARN else {key: entry for key, entry in vars(value).items() if _is_learned(key)}
    return {"class": name, "settings": each(stored_settings(value)), "state": each(state)}


def stored_settings(estimator: BaseEstimator) -> dict[str, Any]:
    """The settings, less those that only concern one machine, and less scikit-learn's defaults, which may change."""
    settings = estimator.get_params(deep=False)
    if type(estimator).__name__ in SKLEARN.keys() - {"Pipeline"}:
        defaults = type(estimator)().get_params(deep=False)
        settings = {name: value for name, value in settings.items() if repr(value) != repr(defaults[name])}
    return {name: value for name, value in settings.items() if name not in LOCAL_SETTINGS}


LOCAL_SETTINGS = ("checkpoint", "device", "memory")


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _decode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    def each(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: _decode(entry, arrays) for name, entry in entries.items()}

    match value:
        case list():
            return [_decode(entry, arrays) for entry in value]
        case {"class": name, "settings": settings}:
            instance = class_named(name)(**{k: v for k, v in each(settings).items() if k not in LOCAL_SETTINGS})
            vars(instance).update({k: v for k, v in each(value.get("state", {})).items() if _is_learned(k)})
            return instance
        case {"array": key}:
            return arrays[key]
        case {"objects": entries}:
            return np.array(entries, dtype=object)
        case {"tuple": entries}:
            return tuple(_decode(entries, arrays))
        case {"dict": entries}:
            return each(entries)
        case {"pairs": pairs}:
            return dict(_decode(pairs, arrays))
        case {"float": text}:
            return float(text)
        case dict():
            raise TypeError(f"unknown entry with the keys {list(value)}")
    return value
