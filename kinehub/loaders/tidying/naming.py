"""Marker names: repeated ones, subjects' prefixes, and the user's renaming."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.loaders.parsing.recording import Recording, gaps, warn

_FEWEST_SHARED = 10  # names that two prefixes must share to be two people
_ANONYMOUS = re.compile(r"(marker)?[ _]*\d+", re.IGNORECASE)  # such a name says nothing without its prefix


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with `#2`, `#3`… after repeated ones, and a number for empty ones."""
    if len(set(names)) == len(names) and all(names) and "\0" not in "".join(names):
        return list(names)
    taken, counts, result = set(names), Counter[str](), []
    for index, name in enumerate(names):
        name = new = name.replace("\0", " ") or f"point {index + 1}"
        counts[name] += 1
        while counts[name] > 1 and (new := f"{name} #{counts[name]}") in taken:
            counts[name] += 1
        result.append(new)
    return result


def with_people(recording: Recording) -> Recording:
    """Without the subject's `Name:` prefix. Several subjects who wear the same markers become persons."""
    worn: dict[str, set[str]] = defaultdict(set)
    for name in recording.joints:
        prefix, _, marker = name.partition(":")
        if prefix and marker and not _ANONYMOUS.fullmatch(marker):
            worn[prefix].add(marker)
    if not worn or recording.points.shape[1] > 1:
        return recording
    main = max(worn, key=lambda prefix: len(worn[prefix]))
    alike = {prefix for prefix in worn if len(worn[prefix] & worn[main]) >= _FEWEST_SHARED}
    people = [prefix for prefix in worn if prefix == main or prefix in alike or re.fullmatch(r"Person\d+", prefix)]
    places = {}
    for name in recording.joints:
        prefix, _, marker = name.partition(":")
        places[name] = (people.index(prefix), marker) if marker and prefix in people else (0, name)
    if len(set(places.values())) < len(places):
        return recording
    joints = {joint: index for index, joint in enumerate(dict.fromkeys(joint for _, joint in places.values()))}
    persons, columns = np.array([(person, joints[joint]) for person, joint in places.values()]).T

    def sorted_out(values: np.ndarray) -> np.ndarray:
        if len(people) == 1:
            return values
        result = gaps((len(values), len(people), len(joints), *values.shape[3:]), values.size, listed(people))
        result[:, persons, columns] = values[:, 0]
        return result

    return replace(
        recording,
        points=sorted_out(recording.points),
        confidence=None if recording.confidence is None else sorted_out(recording.confidence),
        joints=list(joints),
        bones=list(dict.fromkeys((places[parent][1], places[child][1]) for parent, child in recording.bones)),
        notes=recording.notes + ["persons told apart by the prefixes of their markers"] * (len(people) > 1),
    )


def renamed(clip: Clip, rename: Mapping[str, str]) -> Clip:
    """The clip with other joint names. Names that the clip lacks are ignored.

    Joints that get the same name are merged: each frame takes the first of them that is seen in it.
    """
    spelt = {old.partition(":")[2]: new for old, new in rename.items() if ":" in old and old not in clip.joints}
    new_names = {name: rename.get(name, spelt.get(name, name)) for name in clip.joints}  # a dropped prefix may be given
    if not all(new_names.values()):
        raise ValueError(f"Expected a new name for {listed(old for old, new in new_names.items() if not new)}.")
    fragments: dict[str, list[int]] = defaultdict(list)
    for index, name in enumerate(clip.joints):
        fragments[new_names[name]].append(index)
    firsts = [indices[0] for indices in fragments.values()]
    points = clip.positions.take(firsts, axis=2)
    confidence = None if clip.confidence is None else clip.confidence.take(firsts, axis=2)
    for column, (name, indices) in enumerate(fragments.items()):
        for index in indices[1:]:
            free, seen = np.isnan(points[:, :, column, 0]), ~np.isnan(clip.positions[:, :, index, 0])
            both = int((seen & ~free).sum())
            if both:
                warn(f"{clip.id}: {clip.joints[index]} and another part of {name} are both seen in {both} frames.")
            points[:, :, column][free] = clip.positions[:, :, index][free]
            if confidence is not None and clip.confidence is not None:
                confidence[:, :, column][free] = clip.confidence[:, :, index][free]
    bones = dict.fromkeys((new_names.get(a, a), new_names.get(b, b)) for a, b in clip.bones)
    return replace(
        clip,
        values=points,
        confidence=confidence,
        joints=tuple(fragments),
        bones=tuple(b for b in bones if b[0] != b[1]),
    )


def as_markers(clip: Clip, kind: str) -> tuple[np.ndarray, list[str]]:
    """Frames × markers × 3 in metres, for formats without persons: several get the prefixes `Person1:`, `Person2:`…"""
    frames, persons, _, dims = clip.positions.shape
    if dims != 3 or clip.unit != "m":
        raise ValueError(
            f"{kind} holds 3D lengths, but clip {clip.id!r} is {dims}D with unit {clip.unit!r}. "
            "Give unit= when reading it, or write a .csv file."
        )
    names = [f"Person{person + 1}:{joint}" for person in range(persons) for joint in clip.joints]
    return clip.positions.reshape(frames, -1, 3), names if persons > 1 else list(clip.joints)
