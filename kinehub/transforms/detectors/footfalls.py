"""Foot strikes and offs from a file's events, its force plates or its markers, and the strides between them."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip
from kinehub.core.errors import require_known
from kinehub.core.plates import ground_reaction
from kinehub.transforms.detectors.feet import OTHER, Feet, checked_feet
from kinehub.transforms.detectors.plates import SAME, Plates
from kinehub.transforms.detectors.swings import swings

SOURCES = ("file", "plates", "markers")
_NAMES = {
    "strike": "(?:foot|heel)(?:strike|contact|down|on)|initialcontact|touchdown|strike|hs|fs|ic|td|on",
    "off": "(?:foot|toe|take|lift)?off|finalcontact|to|fo",
}
_LONGEST_STRIDE = 5.0  # seconds
_PAUSED = 1.7  # times the clip's usual stride: a longer one holds a pause, or a strike that was not seen
_WALKING = 0.4  # the share of a clip that strides cover if it is a walk


class Footfall(NamedTuple):
    """`frame` is fractional, and `event` is `strike` or `off`."""

    frame: float
    side: str
    event: str
    source: str


class Stride(NamedTuple):
    """From a strike to the same foot's next, with the events between; in fractional frames, and NaN if unknown."""

    start: float
    side: str
    end: float
    off: float
    other_strike: float
    other_off: float
    source: str


def footfalls(clip: Clip, source: str | None = None, person: int = 0, feet: Feet | None = None) -> list[Footfall]:
    """The events in order. By default the file's if they hold a stride, else each from the best source that has it."""
    if source is not None:
        require_known("source of gait events", SOURCES, source)
    stored = _from_file(clip) if person == 0 else []
    marked = {(each.side, each.event) for each in stored}
    strikes = [each.side for each in stored if each.event == "strike"]
    has_stride = len(strikes) > len(set(strikes))
    if source == "file" or (source is None and has_stride and len(marked) == 4):
        return stored
    feet = feet or checked_feet(clip, person)
    found = _from_markers(feet)
    if source == "markers":
        return found
    if source == "plates":
        ground_reaction(clip)  # says why, if there are none
    found = _on_plates(found, feet)
    if source == "plates":
        return [each for each in found if each.source == "plates"]
    if has_stride:  # but of one foot only, or without offs
        return sorted(stored + [each for each in found if (each.side, each.event) not in marked])
    return sorted(stored + [each for each in found if not _is_among(each, stored, 2 * SAME * clip.fps)])


def find_strides(feet: Feet, source: str | None = None) -> list[Stride]:
    """The strides of both feet in order. In each, the other foot strikes once, unless nothing is known of it."""
    events = footfalls(feet.clip, source, feet.person, feet)
    frames, found = [each.frame for each in events], []
    for side in SIDES:
        for first, last in pairwise(each for each in events if (each.side, each.event) == (side, "strike")):
            inside = events[bisect_right(frames, first.frame) : bisect_left(frames, last.frame)]
            offs, other_strikes, other_offs = (
                [each.frame for each in inside if (each.side, each.event) == kind]
                for kind in ((side, "off"), (OTHER[side], "strike"), (OTHER[side], "off"))
            )
            sources = "+".join(sorted({first.source, last.source}, key=SOURCES.index))
            span = slice(round(first.frame), round(last.frame) + 1)
            if sources == "file":
                is_whole = True
            else:
                is_whole = feet.share_seen(side, span) > 0.6
                is_whole &= bool(other_strikes) or feet.share_seen(OTHER[side], span) < 0.9
            if is_whole and last.frame > first.frame and len(offs) <= 1 and len(other_strikes) <= 1:
                off, other_strike, other_off = (
                    each[0] if len(each) == 1 else np.nan for each in (offs, other_strikes, other_offs)
                )
                found.append(Stride(first.frame, side, last.frame, off, other_strike, other_off, sources))
    if not found:
        return []
    longest = min(_LONGEST_STRIDE * feet.fps, _PAUSED * np.median([each.end - each.start for each in found]))
    return sorted(each for each in found if each.end - each.start <= longest)


def spans_of(strides: list[Stride]) -> np.ndarray:
    """Strides × (start, excluded end) in frames. Each holds the frames of both its strikes."""
    return np.array([(round(each.start), round(each.end) + 1) for each in strides], np.int64).reshape(-1, 2)


def is_mostly_gait(feet: Feet, strides: list[Stride]) -> bool:
    covered = np.zeros(len(feet.clip.values), bool)
    for start, end in spans_of(strides):
        covered[start:end] = True
    return bool(covered.mean() > _WALKING * max(feet.share_seen(side, slice(None)) for side in SIDES))


def walking_cycles(clip: Clip) -> np.ndarray:
    """If the clip is mostly walking or running, the spans of one foot's strides; else no rows."""
    try:
        feet = Feet(clip)
        strides = find_strides(feet)
    except ValueError:  # no feet, or no vertical
        return spans_of([])
    if not is_mostly_gait(feet, strides):
        return spans_of([])
    return spans_of(max(([each for each in strides if each.side == side] for side in SIDES), key=len))


def _from_file(clip: Clip) -> list[Footfall]:
    """Events named like `Left Foot Strike`, `RTO` or `heel_strike_l`."""
    found = set()
    for label, start, _ in clip.events:
        plain = re.sub(r"[\W\d_]", "", label.lower())
        for side in SIDES:
            for event, names in _NAMES.items():
                if re.fullmatch(f"(?:{side}|{side[0]})(?:{names})|(?:{names})(?:{side}|{side[0]})", plain):
                    found.add(Footfall(float(start), side, event, "file"))
    return sorted(found)


def _from_markers(feet: Feet) -> list[Footfall]:
    found = (
        Footfall(float(frame), swing.side, event, "markers")
        for swing in swings(feet)
        for event, frame in (("off", swing.off), ("strike", swing.strike))
    )
    return sorted(each for each in found if np.isfinite(each.frame))


def _on_plates(events: list[Footfall], feet: Feet) -> list[Footfall]:
    """The events, with a plate's time for each that a plate felt."""
    plates, refined = Plates(feet), []
    for each in events:
        felt = plates.nearest(each.frame, each.side, each.event)
        refined.append(each._replace(frame=felt.frame, source="plates") if felt else each)
    return sorted(refined)


def _is_among(event: Footfall, others: list[Footfall], frames: float) -> bool:
    alike = (other for other in others if (other.side, other.event) == (event.side, event.event))
    return any(abs(other.frame - event.frame) < frames for other in alike)
