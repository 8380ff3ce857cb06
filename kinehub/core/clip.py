"""One recording and the metadata needed to use it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinehub.core.body.axes import to_metres, to_upright
from kinehub.core.body.point_orders import point_names
from kinehub.core.channels import Channel, ForcePlate, channels_of_columns
from kinehub.core.errors import require_positive

SIGNALS = ("speed", "acceleration", "jerk")
FEWEST_FRAMES = 3  # of an action


def as_stored(values: ArrayLike) -> np.ndarray:
    """The values in single precision, with a gap (NaN) for each that is infinite or too large for that."""
    stored = np.ascontiguousarray(values, np.float32)
    if math.isfinite(np.vdot(stored, stored)):  # the fastest test that all is finite
        return stored
    is_infinite = np.isinf(stored)
    return np.where(is_infinite, np.nan, stored) if is_infinite.any() else stored


class Event(NamedTuple):
    """A labelled span of frames; `end` is excluded."""

    label: str
    start: int
    end: int

    @property
    def lasts(self) -> bool:
        """Whether it is an action, and not a moment such as a foot strike."""
        return self.end - self.start >= FEWEST_FRAMES


@dataclass(frozen=True, eq=False, repr=False)
class Clip:
    """One recording: a skeleton, the profile of one point, or channels alone. Missing values are NaN.

    Parameters
    ----------
    values
        Frames × persons × joints × 2 or 3 for a skeleton, and frames × (speed, acceleration, jerk) for a profile.
        Channels alone are frames × 1 × channels × 1.
    joints
        The recording's own name for each point, or for each channel where there are no points.
    fps
        Frames per second.
    unit
        `m`, `px`, `body` (body heights) or None.
    up
        `z` in 3D, `-y` in images, or None.
    anchor
        `world`, or `body` where travel and jump height are lost.
    id, label, subject
        The clip's name, its class, and who moved.
    sources, license, history
        `name@revision` of each origin, its terms, and the steps applied since.
    confidence
        Frames × persons × joints, as a pose estimator gave it.
    bones
        Pairs of joint names, parent first.
    events
        Labelled spans of frames.
    recording, start_time
        What the clip was cut from, and where, in seconds.
    extra
        Any further columns. Transforms keep a list with a value per frame in step with the frames.
    not_per_frame
        The names in `extra` whose lists only happen to be as long as the clip.
    channels
        Signals by name, each at its own rate: forces, EMG, stored angles and moments.
    plates
        The force plates that some of the channels come from.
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
    channels: Mapping[str, Channel] = field(default_factory=dict)
    plates: tuple[ForcePlate, ...] = ()

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        *,
        joints: str | Sequence[str],
        fps: float,
        unit: str | None = None,
        up: str | None = None,
        **fields: Any,
    ) -> "Clip":
        """A clip from an array, converted to metres and z up. Masked and infinite values become gaps.

        Parameters
        ----------
        array
            Frames × (persons ×) joints × 2 or 3.
        joints
            A name for each point, or that of a layout, such as `"coco"`, `"mediapipe"` or `"smpl"`.
        fps
            Frames per second.
        unit
            The unit that the numbers are in: `m`, `dm`, `cm`, `mm`, `in`, `ft`, `px` or `body`; None if unknown.
        up
            The axis that points up, such as `z`, `y` or `-y`; None if unknown.
        **fields
            Further fields of the clip, such as `label`.

        Returns
        -------
        Clip
            The recording, in single precision.

        Examples
        --------
        >>> clip = Clip.from_array([[[500, 2000, 0]]], joints=["head"], fps=30, unit="mm", up="y")
        >>> clip.unit, clip.positions[0, 0, 0, 2].item()
        ('m', 2.0)
        """
        joints = point_names(joints)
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

    @classmethod
    def from_channels(cls, channels: Mapping[str, Channel], *, fps: float | None = None, **fields: Any) -> "Clip":
        """A clip of channels alone, such as joint angles, which transforms and models then work on.

        Parameters
        ----------
        channels
            The channels by name. Those at another rate than the clip's are interpolated, without a filter.
        fps
            Frames per second; by default the highest rate among the channels.
        **fields
            Further fields of the clip, such as `label`.

        Returns
        -------
        Clip
            A clip without points, as long as the longest channel.

        Examples
        --------
        >>> Clip.from_channels({"knee": Channel(np.array([5, 20, 60]), rate=100, unit="deg")}).channels
        {'knee': Channel(3 samples, 100 Hz, unit='deg')}
        """
        ends = [channel.times[-1] for channel in channels.values() if len(channel.values)]
        if not ends:
            raise ValueError("Expected at least one channel with samples, but got none.")
        fps = max(channel.rate for channel in channels.values()) if fps is None else fps
        require_positive("frame rate", fps)
        times = np.arange(int(max(ends) * fps + 1e-4) + 1) / fps
        values = as_stored(np.stack([channel.at(times) for channel in channels.values()], axis=1))
        columns = channels_of_columns(values, {name: channel.unit for name, channel in channels.items()}, float(fps))
        return cls(values[:, None, :, None], tuple(channels), float(fps), channels=columns, **fields)

    @property
    def only_channels(self) -> bool:
        """Whether it holds channels and no points."""
        return self.values.shape[3:] == (1,)

    @property
    def is_profile(self) -> bool:
        """Whether it holds the speed, acceleration and jerk of a point in place of positions."""
        return self.values.ndim == 2

    @property
    def positions(self) -> np.ndarray:
        """Frames × persons × joints × 2 or 3."""
        if self.is_profile:
            raise ValueError(f"Clip {self.id!r} is a profile and has no positions. Use its speed instead.")
        if self.only_channels:
            raise ValueError(f"Clip {self.id!r} holds channels alone and has no positions. Use its channels instead.")
        return self.values

    def signal(self, name: str) -> np.ndarray:
        """One signal of a profile.

        Parameters
        ----------
        name
            `speed`, `acceleration` or `jerk`.

        Returns
        -------
        ndarray
            A value per frame.
        """
        if not self.is_profile:
            raise ValueError(f"Clip {self.id!r} is a skeleton and has no {name}. Apply Profile(point) first.")
        return self.values[:, SIGNALS.index(name)]

    @property
    def speed(self) -> np.ndarray:
        """A profile's speed in each frame, in its unit per second."""
        return self.signal("speed")

    @property
    def acceleration(self) -> np.ndarray:
        """A profile's acceleration in each frame, in its unit per second²."""
        return self.signal("acceleration")

    @property
    def jerk(self) -> np.ndarray:
        """A profile's jerk in each frame, in its unit per second³."""
        return self.signal("jerk")

    @property
    def duration(self) -> float:
        """Seconds from the first frame to the last."""
        return (len(self.values) - 1) / self.fps

    def __repr__(self) -> str:
        shape = " × ".join(map(str, self.values.shape))
        return f"Clip({self.id!r}, {shape}, {self.fps:g} fps, unit={self.unit!r}, label={self.label!r})"
