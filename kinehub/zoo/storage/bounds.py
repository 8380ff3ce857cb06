"""The largest sizes that a stranger's config may state, so that a small file cannot ask for endless memory or time."""

import math
from typing import Any

from kinehub.zoo.registry import SKLEARN

# Numbers that size a computation but no array of weights, as `name` or `Class.name`.
_BOUNDS = {"fps": 100_000, "frames": 100_000, "Kernels.frames": 255, "degree": 1000, "members": 1000}
_MOST_COUNT = 1_000_000  # any other whole number may reach this, or the size of the largest array
_MOST_VALUES_PER_FRAME = 1_000_000
_RECORDS = ("Contents", "Evaluation", "Lesson", *SKLEARN)  # classes whose numbers size nothing in a trained model
_IF_TRUSTED = "If you trust it, load it with check=False."


def check_bounds(config: dict[str, Any], largest_array: int) -> None:
    """Refuse a config that holds a number past its bound."""
    _check(config, "", "", max(_MOST_COUNT, largest_array))


def _check(value: Any, owner: str, name: str, most: int) -> None:
    match value:
        case {"class": kind, "settings": settings}:
            _check(value.get("state"), kind, name, most)
            if kind not in _RECORDS:
                _check(settings, kind, name, most)
        case {"objects": _}:  # labels, which may be any numbers
            pass
        case {"tuple": shape} if name == "frame_shape" and math.prod(map(int, shape)) > _MOST_VALUES_PER_FRAME:
            raise ValueError(f"The model's layout has frames of the shape {shape}, which is too large. {_IF_TRUSTED}")
        case dict():
            for key, entry in value.items():
                _check(entry, owner, name if key in ("tuple", "pairs") else key.rstrip("_"), most)
        case list():
            for entry in value:
                _check(entry, owner, name, most)
        case int() | float():
            bound = _BOUNDS.get(f"{owner}.{name}", _BOUNDS.get(name, math.inf))
            if abs(value) > bound:
                raise ValueError(f"The model has {name}={value}, but the limit is {bound}. {_IF_TRUSTED}")
            if isinstance(value, int) and abs(value) > most and name != "random_state" and "seed" not in name:
                raise ValueError(f"The model has {name}={value}, out of proportion to its weights. {_IF_TRUSTED}")
