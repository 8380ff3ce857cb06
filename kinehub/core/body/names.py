"""Recognises the names that marker sets, rigs and pose estimators give to the body's points."""

import re
from collections import Counter
from functools import cache, lru_cache
from itertools import product

from kinehub.core.body import vocabulary
from kinehub.core.body.vocabulary import SIDES, sided

Joints = tuple[str, ...]

_FORMS = ("{}", "{}study", "body{}", "{}positions")  # best first; OpenCap, FreeMoCap and others add a word
_FURTHER_FORMS = ("{}4x4", "j{}", "p{}", "{}v")  # Theia's segments, Xsens's joints and points, and virtual markers


def plain(name: str) -> str:
    """A name without its `subject:` prefix, case or punctuation."""
    return re.sub(r"^mixamorig\d*|[\W_]", "", name.rpartition(":")[2].lower())


def spelt(names: str, side: str) -> list[str]:
    """Each way to write some aliases for one side."""
    places = [place for name in names.split() for place in ([name] if "{}" in name else ["{}" + name, name + "{}"])]
    return [place.format(word) for place in places for word in (side, side[0])]


@cache
def _spellings(without: Joints, further: bool) -> dict[str, list[str]]:
    """The plain names of each point, best first, less the aliases `without`."""
    tables = [(vocabulary.CENTRAL, vocabulary.SIDED)] + [
        (vocabulary.FURTHER_CENTRAL, vocabulary.FURTHER_SIDED)
    ] * further
    spellings: dict[str, list[str]] = {}
    for central, by_side in tables:
        aliases = {point: names.split() for point, names in central.items()}
        for (unsided, names), side in product(by_side.items(), SIDES):
            kept = [name for name in names.split() if name == unsided or name not in without]
            aliases[f"{side}_{unsided}"] = spelt(" ".join(kept), side)
        for point, words in aliases.items():
            forms = _FORMS + _FURTHER_FORMS * further
            spellings.setdefault(point, []).extend(form.format(word) for form in forms for word in words)
    return spellings


def _columns(joints: Joints) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index in sorted(range(len(joints)), key=joints.__getitem__):
        columns.setdefault(plain(joints[index]), index)
    return columns


def _has_markers(columns: dict[str, int], further: bool) -> bool:
    return any(name in columns for point in sided(*vocabulary.MARKED) for name in _spellings((), further)[point])


def _claim(free: dict[str, int], spellings: dict[str, list[str]]) -> dict[str, int]:
    """Gives each point its best name, which is taken out of `free`."""
    found = {}
    for point, names in spellings.items():
        name = next((name for name in names if name in free), None)
        if name:
            found[point] = free.pop(name)
    return found


@lru_cache(256)
def identify(joints: Joints) -> dict[str, int]:
    """The index of each point by the basic names alone. The features of stored models rest on this result."""
    free = _columns(joints)
    return _claim(free, _spellings(vocabulary.SEGMENTS * _has_markers(free, further=False), further=False))


@lru_cache(256)
def is_marker_set(joints: Joints) -> bool:
    """Whether the points lie on the skin, so that a "knee" is beside the joint."""
    return any(point in candidates(joints) for point in sided(*vocabulary.MARKED))


@lru_cache(256)
def candidates(joints: Joints) -> dict[str, tuple[int, ...]]:
    """For each point, the joints that may be it by any known name, best first. Later ones stand in for empty ones."""
    return max(_candidates(joints), _candidates(_without_prefix(joints)), key=len)


def _candidates(joints: Joints) -> dict[str, tuple[int, ...]]:
    free = _columns(joints)

    def names(aliases: str) -> bool:
        return any(name in free for side in SIDES for name in spelt(aliases, side))

    has_segments_too = names("elbow") and (names("forearm") or (names("hip") and names("thigh")))
    segments = vocabulary.SEGMENTS + vocabulary.FURTHER_SEGMENTS
    found = _claim(free, _spellings(segments * (has_segments_too or _has_markers(free, further=True)), further=True))
    spare = _spellings(segments, further=True)
    return {
        point: _with_namesakes(joints, [index, *(free[name] for name in spare[point] if name in free)])
        for point, index in found.items()
    }


def _with_namesakes(joints: Joints, indices: list[int]) -> tuple[int, ...]:
    """These joints, then those that differ in spelling alone, as `LTOE` and `L_toe` do in a dataset of two labs."""
    keys = _spelling_keys(joints)
    wanted = {keys[index] for index in indices}
    return (*indices, *(index for index, key in enumerate(keys) if key in wanted and index not in indices))


@lru_cache(4)
def _spelling_keys(joints: Joints) -> list[tuple[str, str]]:
    """Another `subject:` prefix may be another person."""
    return [(name.rpartition(":")[0], plain(name)) for name in joints]


def _without_prefix(joints: Joints) -> Joints:
    """The names less the words that most of them begin with, such as a rig's `Character1_` or `Bip01 `."""
    starts = Counter(name[: gap.end()] for name in joints for gap in re.finditer(r"[\W_]+", name[:60]))
    shared = [start for start, count in starts.items() if count > len(joints) / 2]
    unsided = [start for start in shared if not re.search(r"(^|[\W_])(l|r|left|right)[\W_]", start.lower())]
    prefix = max(unsided, key=len, default="")
    return tuple(name.removeprefix(prefix) for name in joints)


@lru_cache(1024)
def centre_columns(joints: Joints, point: str) -> tuple[list[int], list[int]]:
    """Among a marker set's names for a limb's joint, those of computed centres and those of markers."""
    side, _, joint = point.partition("_")
    columns = _columns(joints)
    names = [form.format(name) for form in _FORMS for name in spelt(vocabulary.CENTRES[joint], side)]
    centres = [columns[name] for name in names if name in columns]
    return centres, [index for index in candidates(joints).get(point, ()) if plain(joints[index]) not in names]
