"""A model as plain JSON and named arrays, and back. Only registered classes are ever made."""

import reprlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from kinehub.core.errors import listed
from kinehub.zoo.registry import SKLEARN, class_named, name_of
from kinehub.zoo.storage.shapes import check_shapes

LOCAL_SETTINGS = ("checkpoint", "device", "init", "memory")  # they concern one machine, and are never stored
_BEFORE_IT_WAS_A_SETTING = {"BodyFrame": {"all_names": False}}  # what a model that does not state it was trained with


def encode(value: Any, path: str, arrays: dict[str, np.ndarray]) -> Any:
    """The value as JSON. Its arrays go into `arrays`, under names that begin with `path`."""

    def each(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: encode(entry, f"{path}.{name}".lstrip("."), arrays) for name, entry in entries.items()}

    match value:
        case np.generic():
            return encode(value.item(), path, arrays)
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
            return [encode(entry, f"{path}.{index}", arrays) for index, entry in enumerate(value)]
        case tuple():
            return {"tuple": encode(list(value), path, arrays)}
        case dict() if all(isinstance(key, str) for key in value):
            return {"dict": each(value)}
        case dict():
            return {"pairs": encode([list(pair) for pair in value.items()], path, arrays)}
    name = name_of(type(value))
    if is_dataclass(value) and not isinstance(value, BaseEstimator):
        return {"class": name, "settings": each({field.name: getattr(value, field.name) for field in fields(value)})}
    state = {} if name in SKLEARN else {key: entry for key, entry in vars(value).items() if _is_learned(key)}
    return {"class": name, "settings": each(stored_settings(value)), "state": each(state)}


def stored_settings(estimator: BaseEstimator) -> dict[str, Any]:
    """The settings in force, less those of one machine, and less scikit-learn's defaults, which may change."""
    settings = estimator.get_params(deep=False) | getattr(estimator, "_inherited_settings", {})
    if type(estimator).__name__ in SKLEARN.keys() - {"Pipeline"}:
        defaults = type(estimator)().get_params(deep=False)
        settings = {name: value for name, value in settings.items() if repr(value) != repr(defaults[name])}
    return {name: value for name, value in settings.items() if name not in LOCAL_SETTINGS}


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _registered(name: str) -> Any:
    try:
        return class_named(name)
    except ValueError:
        raise ValueError(
            f"The model needs the class {reprlib.repr(name)}, which is not registered, and loading never imports a "
            "model's code. Upgrade kinehub, or, if you trust that code, install its plug-in or run its zoo.register."
        ) from None


def decode(value: Any, arrays: dict[str, np.ndarray], check: bool = False) -> Any:
    """What `encode` described. With `check`, arrays whose shapes disagree are refused."""

    def each(entries: dict[str, Any]) -> dict[str, Any]:
        return {name: decode(entry, arrays, check) for name, entry in entries.items()}

    match value:
        case list():
            return [decode(entry, arrays, check) for entry in value]
        case {"class": name, "settings": settings}:
            local = [key for key in LOCAL_SETTINGS if settings.get(key) is not None]
            if local and name not in SKLEARN:
                raise ValueError(
                    f"The model sets {listed(local)}, which may be a path out of its folder. It is refused."
                )
            settings = _BEFORE_IT_WAS_A_SETTING.get(name, {}) | settings
            instance = _registered(name)(**{k: v for k, v in each(settings).items() if k not in LOCAL_SETTINGS})
            vars(instance).update({k: v for k, v in each(value.get("state", {})).items() if _is_learned(k)})
            if check and value.get("state") != {}:  # an unfitted transform has no arrays
                check_shapes(name, instance)
            return instance
        case {"array": key}:
            if key not in arrays:
                raise ValueError(
                    f"The model needs {reprlib.repr(key)}, but model.safetensors has no array of that name."
                )
            return arrays[key]
        case {"objects": entries}:
            return np.array(entries, dtype=object)
        case {"tuple": entries}:
            return tuple(decode(entries, arrays, check))
        case {"dict": entries}:
            return each(entries)
        case {"pairs": pairs}:
            return dict(decode(pairs, arrays, check))
        case {"float": text}:
            return float(text)
        case dict():
            raise TypeError(f"unknown entry with the keys {list(value)}")
    return value
