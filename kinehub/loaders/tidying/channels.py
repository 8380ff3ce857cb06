"""Gives a clip what its file holds beside the points."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from kinehub.core.body.axes import METRES_PER, to_upright
from kinehub.core.channels import ForcePlate, channels_of_columns
from kinehub.core.clip import Clip, as_stored
from kinehub.loaders.metadata import readable
from kinehub.loaders.parsing.recording import Recording
from kinehub.loaders.tidying.naming import distinct


def with_channels(clip: Clip, recording: Recording, stated_fps: float | None, unit: str | None, up: str | None) -> Clip:
    """The clip with the recording's channels and plates. A rate that replaced the file's changes theirs alike."""
    channels, pace = recording.channels, clip.fps / (stated_fps or clip.fps)
    if pace != 1:
        channels = {name: replace(c, rate=c.rate * pace, offset=c.offset / pace) for name, c in channels.items()}
    plates = tuple(converted_plate(plate, METRES_PER.get(unit or "", 1.0), up) for plate in recording.plates)
    lists = [name for name, entry in recording.extra.items() if isinstance(entry, list)]
    lookalikes = tuple(name for name in lists if len(recording.extra[name]) == len(clip.values))
    return replace(clip, channels=channels, plates=plates, extra=clip.extra | recording.extra, not_per_frame=lookalikes)


def clip_of_channels(
    recording: Recording, name: str, unit: str | None, up: str | None, rename: Mapping[str, str]
) -> Clip:
    """The clip of an evenly spaced recording whose "points" are channels, each with one coordinate."""
    values, stem = as_stored(recording.points), readable(PurePath(name).stem)
    fps = float(f"{recording.fps:.10g}")  # a rate from times may be 99.99999999999991
    units = dict(
        zip(distinct([rename.get(name, name) for name in recording.joints]), recording.channel_units, strict=True)
    )
    clip = Clip(values, tuple(units), fps, id=stem, recording=stem, history=tuple(recording.notes))
    channels = channels_of_columns(values[:, 0, :, 0], units, fps)
    clip = with_channels(clip, replace(recording, channels=channels), fps, recording.unit or unit or "mm", up)
    return replace(clip, start_time=recording.start_time)


def converted_plate(plate: ForcePlate, metres: float, up: str | None) -> ForcePlate:
    corners, _ = to_upright(np.reshape(plate.corners, (4, 3)) * metres, up)
    return plate._replace(
        corners=tuple(corners.ravel().tolist()),
        origin=tuple(length * metres for length in plate.origin),
        length_scale=plate.length_scale * metres,
    )
