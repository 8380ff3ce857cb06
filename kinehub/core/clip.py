"""One recording and the facts needed to use it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinehub.core.body.axes import to_metres, to_upright
from kinehub.core.errors import require_positive

SIGNALS = ("speed", "acceleration", "jerk")


def as_stored(values: ArrayLike) -> np.ndarray:
    """The values in single precision, with a gap (NaN) for each that is infinite or too large for that."""
    with np.errstate(over="ignore"):
        stored = np.ascontiguousarray(values, np.float32)
    is_infinite = np.isinf(stored)
    return np.where(is_infinite, np.nan, stored) if is_infinite.any() else stored


class Event(NamedTuple):
    """A labelled span of frames; `end` is excluded."""

    label: str
    start: int
    end: int


@dataclass(frozen=True, eq=False, repr=False)
class Clip:
    """One recording: a skeleton, or the profile of one point.

    `values` is frames × persons × joints × 2 or 3 for a skeleton, and frames × (speed, acceleration, jerk) for a
    profile. Missing values are NaN. `extra` holds any further columns.
    """

    values: np.ndarray
    joints: tuple[str, ...]
    fps: float
    unit: str | None = None
    up: str | None = None
    anchor: str = "world"
    id: str = ""
    label: str | None = None
    subject: str | None = None
    sources: tuple[str, ...] = ()
    license: str | None = None
    history: tuple[str, ...] = ()
    confidence: np.ndarray | None = None
    bones: tuple[tuple[str, str], ...] = ()
    events: tuple[Event, ...] = ()
    recording: str | None = None
    start_time: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    not_per_frame: tuple[str, ...] = ()

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        *,
        joints: Sequence[str],
        fps: float,
        unit: str | None = None,
        up: str | None = None,
        **fields: Any,
    ) -> "Clip":
        """A clip from frames × (persons ×) joints × 2 or 3. `unit` and `up` say what the array holds."""
        points = (
            np.ma.filled(array.astype(float), np.nan) if isinstance(array, np.ma.MaskedArray) else np.asarray(array)
        )
        if points.ndim not in (3, 4) or points.shape[-1] not in (2, 3) or points.shape[-2] != len(joints):
            raise ValueError(
                f"Expected frames × {len(joints)} joints × 2 or 3 coordinates (or frames × persons × joints × "
                f"coordinates), but clip {fields.get('id', '')!r} has shape {points.shape}. "
                "Reshape it, and give one name per joint."
            )
        points, unit = to_metres(points[:, None] if points.ndim == 3 else points, unit)
        points, up = to_upright(points, up)
        require_positive("frame rate", float(fps))
        if fields.get("confidence") is not None:
            fields["confidence"] = as_stored(fields["confidence"])
        return cls(as_stored(points), tuple(joints), float(fps), unit, up, **fields)

    @property
    def is_profile(self) -> bool:
        return self.values.ndim == 2

    @property
    def positions(self) -> np.ndarray:
        """Frames × persons × joints × 2 or 3."""
        if self.is_profile:
            raise ValueError(f"Clip {self.id!r} is a profile and has no positions. Use its speed instead.")
        return self.values

    def signal(self, name: str) -> np.ndarray:
        """The speed, acceleration or jerk of a profile, one value per frame."""
        if not self.is_profile:
            raise ValueError(f"Clip {self.id!r} is a skeleton and has no {name}. Apply Profile(point) first.")
        return self.values[:, SIGNALS.index(name)]

    @property
    def speed(self) -> np.ndarray:
        return self.signal("speed")

    @property
    def acceleration(self) -> np.ndarray:
        return self.signal("acceleration")

    @property
    def jerk(self) -> np.ndarray:
        return self.signal("jerk")

    @property
    def duration(self) -> float:
        """Seconds from the first frame to the last."""
        return (len(self.values) - 1) / self.fps

    def __repr__(self) -> str:
        shape = " × ".join(map(str, self.values.shape))
        return f"Clip({self.id!r}, {shape}, {self.fps:g} fps, unit={self.unit!r}, label={self.label!r})"
