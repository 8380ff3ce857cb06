"""What the files of pose estimators share: points without names, and JSON."""

import json
from typing import Any

from kinehub.core.body.point_orders import POINT_ORDERS
from kinehub.loaders.parsing.dialect import utf8

# What indexing and converting raise when JSON is valid but not shaped as expected.
MISSHAPEN = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, FloatingPointError)


def numbered(count: int) -> list[str]:
    """Names for a layout that is not known, for the user to replace."""
    return [f"keypoint_{index}" for index in range(count)]


def names_by_count(count: int, *layouts: str) -> list[str]:
    """The points of whichever of the layouts has so many, or else numbers."""
    fitting = [POINT_ORDERS[layout] for layout in layouts if len(POINT_ORDERS[layout]) == count]
    return list(fitting[0]) if fitting else numbered(count)


def load_json(content: bytes, name: str) -> Any:
    try:
        return json.loads(utf8(content, name))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is cut off or no JSON: {error}. Copy it again.") from error


def misfit(error: Exception) -> str:
    """One of the `MISSHAPEN` errors in a user's words."""
    if isinstance(error, KeyError):
        return f"it has no {error}"
    if isinstance(error, ValueError) and not any(word in str(error) for word in ("shape", "convert", "literal")):
        return str(error)
    return "it holds another kind or number of values there"
