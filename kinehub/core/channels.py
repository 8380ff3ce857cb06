"""What a recording holds beside its points: signals at their own rates, and the force plates that some come from."""

import math
from collections import UserDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

_ROUNDING = 1e-4  # of a sample


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Channel:
    """One signal, such as a muscle's EMG, one axis of a force plate or a stored angle.

    Parameters
    ----------
    values
        A number per sample, with NaN in gaps.
    rate
        Samples per second.
    unit
        As the file states it, such as `V`, `N` or `deg`; empty if unknown.
    offset
        The seconds from the clip's first frame to the first sample.

    Examples
    --------
    >>> Channel(np.zeros(3), rate=1000, unit="V").times
    array([0.   , 0.001, 0.002])
    """

    values: np.ndarray
    rate: float
    unit: str = ""
    offset: float = 0.0

    @property
    def times(self) -> np.ndarray:
        """The time of each sample, in seconds from the clip's first frame."""
        return self.offset + np.arange(len(self.values)) / self.rate

    def at(self, times: np.ndarray) -> np.ndarray:
        """Read the signal between its samples, along straight lines.

        Parameters
        ----------
        times
            Seconds from the clip's first frame.

        Returns
        -------
        ndarray
            A value for each time; NaN from one sample before the first and after the last.
        """
        count = len(self.values)
        if not count:
            return np.full(len(times), np.nan, np.float32)
        samples = (np.asarray(times) - self.offset) * self.rate
        samples = np.where(abs(samples - samples.round()) < _ROUNDING, samples.round(), samples)
        values = np.interp(samples, np.arange(count), self.values)
        return np.where((samples > -1) & (samples < count), values, np.nan).astype(np.float32)

    def is_per_frame(self, fps: float) -> bool:
        """Whether its samples are the frames of a clip at `fps`."""
        return not self.offset and math.isclose(self.rate, fps, rel_tol=1e-6)

    def __repr__(self) -> str:
        return f"Channel({len(self.values)} samples, {self.rate:g} Hz, unit={self.unit!r})"


class DeferredChannels(UserDict[str, Channel]):
    """Channels that are decoded when they are first used, so that whoever needs only the points does not wait."""

    def __init__(self, decode: Callable[[], dict[str, Channel]]) -> None:
        self._decode = decode

    @cached_property
    def data(self) -> dict[str, Channel]:  # type: ignore[override]
        return vars(self).pop("_decode")()  # which lets go of the file's bytes

    def __or__(self, other: Any) -> Any:
        return self.data | dict(other)

    def __ror__(self, other: Any) -> Any:
        return dict(other) | self.data

    def copy(self) -> Any:
        return dict(self.data)

    __copy__ = copy

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.data,)


class ForcePlate(NamedTuple):
    """Where a plate lies and how to read its channels, as the C3D format describes one.

    `corners` (4 × 3, flat) are in the clip's unit and axes, and `origin` is in that unit and the plate's own axes.
    `calibration` is the matrix of a plate of type 4, row by row. `length_scale` turns the lengths in the plate's
    moments or centre of pressure into the clip's unit.
    """

    type: int
    channels: tuple[str, ...]
    corners: tuple[float, ...]
    origin: tuple[float, ...]
    calibration: tuple[float, ...] = ()
    length_scale: float = 1.0


def following(channels: Mapping[str, Channel], frames: np.ndarray, fps: float, new_fps: float) -> dict[str, Channel]:
    """The channels of a clip whose new frames lie at its old fractional `frames`.

    A channel with a value per frame still has one. Any other keeps its own samples, unless time is warped.
    """
    step = (frames[-1] - frames[0]) / (len(frames) - 1) if len(frames) > 1 else fps / new_fps
    is_even = step > 0 and abs(frames[0] + step * np.arange(len(frames)) - frames).max() < 1e-3
    is_cut = is_even and step == 1 and frames[0] % 1 == 0
    pace = step * new_fps / fps  # old seconds to a new one
    pace = 1.0 if math.isclose(pace, 1, rel_tol=1e-5) else pace

    def follow(channel: Channel) -> Channel:
        if channel.is_per_frame(fps) and not is_cut:
            return Channel(channel.at(frames / fps), new_fps, channel.unit)
        if is_even:
            piece = _between(channel, frames[0] / fps, (frames[-1] + step) / fps)
            return piece if pace == 1 else replace(piece, rate=piece.rate * pace, offset=piece.offset / pace)
        new_frames = np.arange(round(len(frames) * channel.rate / new_fps)) * new_fps / channel.rate
        old_frames = np.interp(new_frames, np.arange(len(frames)), frames)
        return Channel(channel.at(old_frames / fps), channel.rate, channel.unit)

    return {name: follow(channel) for name, channel in channels.items()}


def _between(channel: Channel, start: float, end: float) -> Channel:
    """The samples from `start` up to `end` in seconds, timed from `start`."""
    first, stop = (max(0, math.ceil((time - channel.offset) * channel.rate - _ROUNDING)) for time in (start, end))
    offset = channel.offset + first / channel.rate - start
    offset = offset if abs(offset) * channel.rate > _ROUNDING else 0.0
    return Channel(channel.values[first:stop], channel.rate, channel.unit, float(offset))


def channels_of_columns(values: np.ndarray, units: dict[str, str], rate: float) -> dict[str, Channel]:
    """A channel for each column of samples × channels. `units` names them in order."""
    columns = zip(units.items(), values.T, strict=True)
    return {name: Channel(column, rate, unit) for (name, unit), column in columns}
