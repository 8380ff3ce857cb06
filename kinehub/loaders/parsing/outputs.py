"""Angles, forces and moments that files keep among their points, and the names of channels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from kinehub.core.channels import Channel, channels_of_columns
from kinehub.loaders.parsing.recording import Recording, gaps
from kinehub.loaders.tidying.naming import distinct

# A single "angle" needs a joint before it, since the scapula's angles carry markers.
_JOINT = r"hip|knee|ankle|elbow|wrist|shoulder|neck|pelvis|trunk|spine|thorax|head|foot|progress"
_OUTPUT = re.compile(
    rf"(?i:(?P<ANGLE>angles|(?:{_JOINT})[ _]?angle)|(?P<FORCE>forces?|grf)|(?P<MOMENT>moments?)|(?P<POWER>powers?))"
    r"(?:[ _.](?i:(?!plat))\w*|\d*|[A-Z])$"
)


@lru_cache(4096)
def output_kind(label: str) -> str | None:
    """`ANGLE`, `FORCE`, `MOMENT` or `POWER` if a point's name, such as `LKneeAngles`, says that it is no position."""
    found = _OUTPUT.search(label.rpartition(":")[2][:200])
    return found and found.lastgroup


def channel_names(labels: Sequence[str]) -> list[str]:
    """Distinct names, without the subject's `Name:` prefix unless it tells them apart."""
    bare = [label.partition(":")[2].strip() or label for label in labels]
    names = bare if len(set(bare)) == len(set(labels)) else labels
    names = [name or f"channel {index + 1}" for index, name in enumerate(names)]
    return distinct(names)


def vector_channels(values: np.ndarray, labels: Sequence[str], units: Sequence[str], rate: float) -> dict[str, Channel]:
    """Three channels, such as `LKneeAngles.x`, for each output in frames × outputs × 3."""
    named = {f"{name}.{axis}": unit for name, unit in zip(channel_names(labels), units, strict=True) for axis in "xyz"}
    return channels_of_columns(values.reshape(len(values), -1), named, rate)


def joined_channels(first: Mapping[str, Channel], second: Mapping[str, Channel]) -> dict[str, Channel]:
    """The channels of both. Those whose names are taken are numbered."""
    return dict(zip(distinct([*first, *second]), [*first.values(), *second.values()], strict=True))


def without_points(recording: Recording, name: str) -> Recording:
    """The recording of a file that holds channels alone, at the highest of their rates."""
    channels = recording.channels
    if not channels or not all(0 < channel.rate < np.inf for channel in channels.values()):
        raise ValueError(f"{name}: expected points, or channels with a rate, but found neither. Export it again.")
    fps = max(channel.rate for channel in channels.values())
    frames = max(channel.offset + len(channel.values) / channel.rate for channel in channels.values()) * fps
    values = gaps((round(frames), len(channels)), sum(len(channel.values) for channel in channels.values()), name)
    times = np.arange(len(values)) / fps
    for column, channel in zip(values.T, channels.values(), strict=True):
        column[:] = channel.at(times)
    units = [channel.unit for channel in channels.values()]
    return replace(recording, points=values[:, None, :, None], joints=list(channels), fps=fps, channel_units=units)
