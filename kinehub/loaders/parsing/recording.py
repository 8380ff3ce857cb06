"""What a file holds, in its own unit and axes, before it becomes a `Clip`."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kinehub.core.channels import Channel, ForcePlate
from kinehub.core.errors import listed

MAX_VALUES = 1 << 29  # coordinates in one recording: 2 GiB
_MAX_FILL = 100  # beyond _FREE_VALUES, gaps may make a recording this many times larger than what was read
_FREE_VALUES = 1 << 24
_NINES = [10**digits - rest for digits in range(3, 11) for rest in (1, 0.1, 0.01, 0.001)]
_SENTINELS = np.array([-value for value in _NINES] + _NINES[4:], np.float32)  # 999, 999 can be a pixel
_UNIT_WORDS = {
    "millimet": "mm", "centimet": "cm", "decimet": "dm", "met": "m", "inch": "in", "feet": "ft", "foot": "ft",
    "pixel": "px",
}  # fmt: skip
# The units of a clock by its usual step. Only a step that one unit alone makes plausible tells the unit.
_CLOCKS = (
    (2, 500, 1e3, "milliseconds"),
    (2e3, 2e5, 1e6, "microseconds"),
    (3e5, 7e5, 1e7, "ticks of 100 ns"),
    (2e6, 5e8, 1e9, "nanoseconds"),
)


class RecordingWarning(UserWarning):
    """A recording was read, but part of it is damaged or doubtful."""


class MissingRate(ValueError):
    """The file holds no frame rate, and none was given."""


class NoPositions(ValueError):
    """The file is whole, but nothing shows it to be a recording."""


@dataclass
class Recording:
    """`points` is rows × persons × joints × 2 or 3. Rows lie at `frames` or `times` (s), or else follow each other.

    `events` are label, start and end in seconds on the clock of `start_time`. `notes` join the clip's history.
    A file of channels alone has them as `points` with one coordinate, in `channel_units`.
    """

    points: np.ndarray
    joints: list[str]
    fps: float | None = None
    unit: str | None = None
    up: str | None = None
    anchor: str = "world"
    confidence: np.ndarray | None = None
    frames: np.ndarray | None = None
    times: np.ndarray | None = None
    start_time: float | None = None
    bones: list[tuple[str, str]] = field(default_factory=list)
    events: list[tuple[str, float, float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_named: bool = True  # false where `joints` are guessed from their number
    zero_is_gap: bool = True  # false where positions are computed, or gaps are known to be marked otherwise
    channels: Mapping[str, Channel] = field(default_factory=dict)
    channel_units: list[str] = field(default_factory=list)
    plates: list[ForcePlate] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


def warn(message: str) -> None:
    warnings.warn(message, RecordingWarning, stacklevel=3)


def check_count(name: str, declared: float, found: int) -> None:
    """Warn if a header's number of frames, where it has one, is not the number read."""
    if declared != found and not math.isnan(declared):
        warn(f"{name}: the header promises {declared:.0f} frames, but the file holds {found} whole ones. Read those.")


def unit_of(word: str) -> str | None:
    """The short name of a unit as files spell it."""
    word = word.strip().lower()
    return next((short for long, short in _UNIT_WORDS.items() if word.startswith(long)), word or None)


def seconds_of(stamps: np.ndarray) -> tuple[np.ndarray, str] | None:
    """Time stamps in a unit below the second as seconds, with a note; None if their step does not tell the unit."""
    step = np.median(np.diff(stamps)) if len(stamps) > 1 else 0
    for least, most, per_second, unit in _CLOCKS:
        if least <= step <= most:
            return stamps / per_second, f"times taken as {unit}"
    return None


def event_label(context: str, name: str) -> str:
    """Vicon's name of an event after its context, such as a side."""
    return name if context.lower() in ("", "general") else f"{context} {name}"


def gaps(shape: tuple[int, ...], read: int, where: str) -> np.ndarray:
    """An array of NaN into which `read` values will go. A size that the file cannot justify is refused."""
    if math.prod(shape) > min(max(_MAX_FILL * read, _FREE_VALUES), MAX_VALUES):
        raise ValueError(
            f"{where}: filling the gaps would turn {read:,} values into {' × '.join(f'{size:,}' for size in shape)}, "
            f"past the limit of {_MAX_FILL} times as many or {MAX_VALUES:,} in all. Mend the file, or split it there."
        )
    return np.full(shape, np.nan, np.float32)


def blank_sentinels(recording: Recording, unit: str | None = None) -> None:
    """Make gaps of the points that hold -9999 or the like in every coordinate, or 0, or -1 in pixels."""
    x, y, last = (recording.points[..., axis] for axis in (0, 1, -1))
    blank = x == y
    if blank.any():
        blank[blank] = x[blank] == last[blank]
    if not blank.any():
        return
    is_image = (unit or recording.unit) == "px"
    at_origin = blank & (x == 0) & recording.zero_is_gap
    if not is_image and at_origin.any():  # a point that never leaves the origin is the origin
        at_origin &= ~(at_origin | np.isnan(x)).all(axis=(0, 1))
    blank[blank] = np.isin(x[blank], np.append(_SENTINELS, -1) if is_image else _SENTINELS)
    blank |= at_origin
    if blank.any():
        values = (np.format_float_positional(value + 0, trim="-") for value in np.unique(x[blank]))
        recording.notes.append(f"points at {listed(values)} taken as gaps")
        recording.points[blank] = np.nan
        if recording.confidence is not None:
            recording.confidence[blank] = np.nan


def zeros_as_missing(points: np.ndarray) -> np.ndarray:
    """NaN for points that a sensor wrote as exactly zero."""
    return np.where(points.any(axis=-1, keepdims=True), points, np.nan)
