"""From what a file holds to a `Clip`: even frames, people, metres and z up."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from kinehub.core.body.axes import METRES_PER, UNITS
from kinehub.core.clip import Clip, Event
from kinehub.loaders.metadata import readable
from kinehub.loaders.parsing.recording import Recording, blank_sentinels, unit_of, warn
from kinehub.loaders.tidying.body import upright
from kinehub.loaders.tidying.channels import clip_of_channels, with_channels
from kinehub.loaders.tidying.naming import distinct, renamed, with_people
from kinehub.loaders.tidying.timing import evenly_spaced
from kinehub.loaders.tidying.unnamed import name_points

_HEIGHTS = (0.4, 3.0)  # metres


def to_clip(
    recording: Recording,
    name: str,
    *,
    fps: float | None = None,
    unit: str | None = None,
    up: str | None = None,
    rename: Mapping[str, str] | None = None,
    joints: str | Sequence[str] | None = None,
    min_confidence: float | None = None,
    default_unit: str | None = None,
    default_up: str | None = None,
) -> Clip:
    """The clip of a recording, whose array it takes over. The options are those of `read`."""
    unit = unit or (None if recording.unit else default_unit)
    unit, up = unit and unit_of(unit), up or (None if recording.up else default_up)
    stated_fps = recording.fps
    if recording.channel_units:
        recording = evenly_spaced(recording, name, fps)
        clip = clip_of_channels(recording, name, unit, up, rename or {})
        return replace(clip, events=_events(recording, clip.fps))
    blank_sentinels(recording, unit)
    name_points(recording, name, joints, rename or ())
    if min_confidence is not None:
        _drop_doubtful(recording, name, min_confidence)
    names = distinct(recording.joints)
    notes = recording.notes + ["repeated or empty names numbered"] * (names != recording.joints)
    recording = evenly_spaced(with_people(replace(recording, joints=names, notes=notes)), name, fps)
    points, rate, notes = recording.points, recording.fps or 1.0, recording.notes
    _drop_partial(recording, name)
    stem = readable(PurePath(name).stem)
    clip = Clip(
        points, tuple(recording.joints), rate, id=stem, confidence=recording.confidence, bones=tuple(recording.bones)
    )
    clip = renamed(clip, rename) if rename else clip

    if unit and recording.unit not in (None, unit):
        warn(f"{name} states the unit {recording.unit!r}. Took the {unit!r} that was given instead.")
    if not unit and recording.unit not in (None, *METRES_PER, *UNITS):
        raise ValueError(f"{name} states the unit {recording.unit!r}, which is no known length. Give the unit.")
    unit, up = unit or recording.unit, (up or recording.up or "").lower().lstrip("+") or None
    inferred, height = upright(clip.values, clip.joints)
    metres = (height or 0) * METRES_PER.get(unit or "", 0)
    if metres and not _HEIGHTS[0] < metres < _HEIGHTS[1]:
        warn(f"{name}: with the unit {unit!r} the body is about {metres:.2g} m tall. If that is wrong, give the unit.")
    if up and not recording.up and points.shape[-1] == 3 and inferred not in (None, up):
        warn(f"{name}: the vertical was given as {up}, but the body stands along {inferred}, unless it lies down.")
    if up is None:
        up = None if points.shape[-1] == 2 and inferred in ("x", "-x") else inferred
        notes = [*notes, f"vertical {up}, inferred from the body" if up else "vertical unknown"]
    if up is None and unit == "px" and points.shape[-1] == 2:
        up, notes[-1] = "-y", "vertical -y, as in images"
    notes = notes + [f"converted from {unit}"] * (unit in METRES_PER and unit != "m")
    turned = Clip.from_array(clip.values, joints=clip.joints, fps=rate, unit=unit, up=up)
    clip = replace(clip, values=turned.values, fps=turned.fps, unit=turned.unit, up=turned.up, anchor=recording.anchor)
    if clip.confidence is not None:
        clip = replace(clip, confidence=np.ascontiguousarray(clip.confidence, np.float32))
    clip = with_channels(clip, recording, stated_fps, unit, up)
    events = _events(recording, rate)
    return replace(clip, recording=stem, history=tuple(notes), events=events, start_time=recording.start_time)


def _drop_doubtful(recording: Recording, name: str, least: float) -> None:
    if not least >= 0:
        raise ValueError(f"Expected min_confidence to be 0 or more, but got {least}.")
    if recording.confidence is None:
        warn(f"{name} holds no confidence for its points, so min_confidence removed none.")
        return
    doubtful = np.float32(recording.confidence) < np.float32(least)
    if (doubtful | np.isnan(recording.confidence)).all():
        warn(f"{name}: no point has a confidence of {least:g}, so all became gaps.")
    recording.points[doubtful] = np.nan
    recording.notes.append(f"points with a confidence under {least:g} taken as gaps")


def _drop_partial(recording: Recording, name: str) -> None:
    """A point is seen whole or not at all."""
    x, *others = np.moveaxis(np.isnan(recording.points), -1, 0)
    partial = (x != others[0]) | (x != others[-1])
    if partial.any():
        frame, _, joint = np.unravel_index(partial.argmax(), partial.shape)
        warn(f"{name}, frame {frame + 1}: {recording.joints[joint]} lacks a coordinate. Such points became gaps.")
        recording.points[partial] = np.nan


def _events(recording: Recording, fps: float) -> tuple[Event, ...]:
    """The events that begin within the recording, in frames and in order. Each lasts at least one frame."""
    count, events = len(recording.points), []
    for label, *times in recording.events:
        start, end = (round(float((time - (recording.start_time or 0)) * fps), 0) for time in times)
        if 0 <= start < count:
            events.append(Event(label, int(start), int(min(max(start + 1, end), count))))
    return tuple(sorted(events, key=lambda event: event.start))
