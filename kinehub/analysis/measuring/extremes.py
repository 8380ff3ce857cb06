"""The peaks, ranges and means of angles, distances and channels."""

from collections.abc import Mapping, Sequence

import numpy as np

from kinehub.analysis.measuring.filtering import smoothed
from kinehub.analysis.measuring.movement import Columns
from kinehub.analysis.within_clips import first_where
from kinehub.core.batch import Batch
from kinehub.core.body.kinematics import norm
from kinehub.core.channels import Channel

ENVELOPE = 0.1  # seconds over which the root mean square is taken
LEAST_SEEN = 0.8  # of a clip, or else its extremes may well lie in a gap
_OF_CHANNELS = ("peak", "least", "range", "mean", "envelope_peak", "envelope_mean")


def extremes(batch: Batch, values: np.ndarray, names: Sequence[str]) -> Columns:
    """`{name}_peak`, `_least` and `_range` of frames × names."""
    starts = batch.offsets[:-1]
    is_seen = np.add.reduceat(np.isfinite(values), starts, dtype=int) >= LEAST_SEEN * batch.lengths[:, None]
    peak, least = (np.where(is_seen, each.reduceat(values, starts), np.nan).T for each in (np.fmax, np.fmin))
    figures = {"peak": peak, "least": least, "range": peak - least}
    return {f"{name}_{kind}": rows[n].astype(float) for n, name in enumerate(names) for kind, rows in figures.items()}


def distance_columns(batch: Batch, name: str, difference: np.ndarray, cutoff: float | None) -> Columns:
    """The extremes of the length of frames × coordinates, and the seconds from each clip's start to its peak."""
    distance = norm(smoothed(batch, difference, cutoff))
    columns = extremes(batch, distance[:, None], [name])
    peak = columns[f"{name}_peak"]
    frames = first_where(batch, distance == batch.per_frame(peak)) - batch.offsets[:-1]
    return columns | {f"{name}_peak_time": np.where(np.isnan(peak), np.nan, frames / batch.fps)}


def channel_columns(clips: Sequence[Mapping[str, Channel]], name: str) -> Columns:
    """The figures of one channel, as it was recorded."""
    figures = np.array([_channel_figures(channels.get(name)) for channels in clips])
    return {f"{name}_{kind}": column for kind, column in zip(_OF_CHANNELS, figures.T, strict=True)}


def _channel_figures(channel: Channel | None) -> list[float]:
    values = np.empty(0) if channel is None else channel.values[np.isfinite(channel.values)].astype(float)
    if channel is None or len(values) < max(1, LEAST_SEEN * len(channel.values)):
        return [np.nan] * len(_OF_CHANNELS)
    window = int(np.clip(round(ENVELOPE * channel.rate), 1, len(values)))
    squares = np.concatenate([[0], np.cumsum((values - values.mean()) ** 2)])
    envelope = np.sqrt((squares[window:] - squares[:-window]) / window)
    return [values.max(), values.min(), np.ptp(values), values.mean(), envelope.max(), envelope.mean()]
