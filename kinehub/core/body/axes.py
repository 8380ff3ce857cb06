"""Conversion to the stored convention: metres, right-handed, z up."""

import numpy as np

from kinehub.core.errors import require_known, unknown

METRES_PER = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
UNITS = ("m", "px", "body")
UPS = {3: "z", 2: "-y"}

# Old axis and sign of each new axis. In 3D all are rotations, so left and right are never swapped.
_TO_UPRIGHT: dict[int, dict[str, tuple[tuple[int, ...], tuple[int, ...]]]] = {
    3: {
        "z": ((0, 1, 2), (1, 1, 1)),
        "-z": ((0, 1, 2), (1, -1, -1)),
        "y": ((0, 2, 1), (1, -1, 1)),
        "-y": ((0, 2, 1), (1, 1, -1)),
        "x": ((2, 1, 0), (-1, 1, 1)),
        "-x": ((2, 1, 0), (1, 1, -1)),
    },
    2: {"-y": ((0, 1), (1, 1)), "y": ((0, 1), (1, -1))},
}


def to_metres(points: np.ndarray, unit: str | None) -> tuple[np.ndarray, str | None]:
    """Points in metres if `unit` is a length, and their unit afterwards."""
    if unit is None or unit in UNITS:
        return points, unit
    if unit not in METRES_PER:
        raise unknown("unit", unit, {*METRES_PER, *UNITS})
    return points * METRES_PER[unit], "m"


def to_upright(points: np.ndarray, up: str | None) -> tuple[np.ndarray, str | None]:
    """Points turned so that z (3D) or -y (2D) is up, and their vertical afterwards."""
    dims = points.shape[-1]
    if up is None or up == UPS[dims]:
        return points, up
    require_known(f"vertical for {dims}D data", _TO_UPRIGHT[dims], up)
    order, signs = _TO_UPRIGHT[dims][up]
    return points[..., order] * np.array(signs, np.float32), UPS[dims]
