"""Finds which point of a recording is which, by name."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from itertools import product

import numpy as np

from kinehub.core.body.vocabulary import CENTRAL, DERIVED, MARKED, PARENTS, SEGMENTS, SIDED, SIDES, SKELETONS, sided
from kinehub.core.errors import listed, require_known

Joints = tuple[str, ...]
Recipe = dict[int, float]  # the weight of each recorded joint in a point

_FORMS = ("{}", "{}study", "body{}", "{}positions")  # best first; OpenCap, FreeMoCap and others add a word


@cache
def _spellings(is_marker_set: bool) -> dict[str, list[str]]:
    """The plain names of each vocabulary point, best first."""
    aliases = {point: names.split() for point, names in CENTRAL.items()}
    for (unsided, names), side in product(SIDED.items(), SIDES):
        kept = [name for name in names.split() if name == unsided or not (is_marker_set and name in SEGMENTS)]
        places = [place for name in kept for place in ([name] if "{}" in name else ["{}" + name, name + "{}"])]
        aliases[f"{side}_{unsided}"] = [place.format(spelt) for place in places for spelt in (side, side[0])]
    return {point: [form.format(name) for form in _FORMS for name in names] for point, names in aliases.items()}


def _plain(name: str) -> str:
    """A name without its `subject:` prefix, case or punctuation."""
    return re.sub(r"^mixamorig\d*|[\W_]", "", name.rpartition(":")[2].lower())


@lru_cache(256)
def identify(joints: Joints) -> dict[str, int]:
    """The index of each vocabulary point among the joints."""
    free: dict[str, int] = {}
    for index in sorted(range(len(joints)), key=joints.__getitem__):
        free.setdefault(_plain(joints[index]), index)
    is_marker_set = any(name in free for point in sided(*MARKED) for name in _spellings(True)[point])
    found = {}
    for point, names in _spellings(is_marker_set).items():
        name = next((name for name in names if name in free), None)
        if name:
            found[point] = free.pop(name)
    return found


def standard_names(joints: Sequence[str]) -> Joints:
    """Each joint's name in the vocabulary, or its own where it has none."""
    points = {index: point for point, index in identify(tuple(joints)).items()}
    return tuple(points.get(index, name) for index, name in enumerate(joints))


def recipe(joints: Joints, point: str) -> Recipe | None:
    """How a vocabulary point is made from the joints, or None if it cannot be."""
    index = identify(joints).get(point)
    if index is not None:
        return {index: 1.0}
    for rule in DERIVED.get(point, ()):
        ingredients = [(recipe(joints, name), weight) for name, weight in rule.items()]
        if all(made for made, _ in ingredients):
            total: Recipe = {}
            for made, weight in ingredients:
                for index, share in (made or {}).items():
                    total[index] = total.get(index, 0) + weight * share
            return total
    return None


@lru_cache(256)
def recipes(joints: Joints, wanted: Joints) -> tuple[Recipe, ...]:
    """How each wanted joint is made from the recorded ones. Joints that cannot be made are refused by name."""
    found: list[Recipe | None] = []
    known, plain = set(identify(joints).values()), {_plain(name): index for index, name in enumerate(joints)}
    is_subset = set(wanted) <= set(joints)
    for name, point in zip(wanted, standard_names(wanted), strict=True):
        own = joints.index(name) if name in joints else plain.get(_plain(name))
        # A name means what it means in its own layout: one layout's "left_hand" is another's "left_wrist".
        made = None if is_subset else recipe(joints, point)
        found.append(made or ({own: 1.0} if own is not None and (is_subset or own not in known) else None))
    missing = [name for name, made in zip(wanted, found, strict=True) if made is None]
    if missing:
        meanings = dict(zip(joints, standard_names(joints), strict=True))
        namesakes = "".join(f"Its {name} is the {meanings[name]}. " for name in missing if name in joints)
        raise ValueError(
            f"Expected the joints {listed(missing, 30)}, but the data has only {listed(joints, 30)}. {namesakes}"
            "If they are there under other names, rename them. Otherwise do without them: a model trained with "
            "joints=limbs needs only shoulders, elbows, wrists, hips, knees and ankles."
        )
    return tuple(made for made in found if made)


def combine(values: np.ndarray, made: Recipe) -> np.ndarray:
    """One point from `values`, whose third axis is the joints."""
    return reduce(np.add, (values[:, :, index] * weight for index, weight in sorted(made.items())))


def locate(positions: np.ndarray, joints: Joints, name: str) -> np.ndarray:
    """Frames × persons × coordinates of a point, given by any of its names or derived."""
    return combine(positions, recipes(joints, (name,))[0])


def either_side(joints: Joints, name: str) -> list[str]:
    """The points that a name stands for: without a side, each side that the joints have."""
    both = [each for each in sided(name) if recipe(joints, each)]
    return both if both and name not in joints else [name]


def skeleton(layout: str | Sequence[str]) -> Joints:
    """The joints of a named layout, or the given joints."""
    if not isinstance(layout, str):
        return tuple(layout)
    require_known("skeleton", SKELETONS, layout)
    return SKELETONS[layout]


@lru_cache(256)
def bones(joints: Joints, given: tuple[tuple[str, str], ...] = ()) -> tuple[tuple[int, int], ...]:
    """Parent and child index of each bone: the `given` ones, or else those that the vocabulary knows."""
    pairs = [(joints.index(a), joints.index(b)) for a, b in given if a in joints and b in joints]
    if pairs:
        return tuple(pairs)
    found = identify(joints)
    for point, index in found.items():
        parent = PARENTS.get(point)
        while parent and parent not in found and parent not in ("neck", "pelvis"):
            parent = PARENTS.get(parent)
        if parent == "neck" and parent not in found and point not in ("left_shoulder", "right_shoulder"):
            parent = "left_shoulder"
        if parent in found:
            pairs.append((found[parent], index))
    # A trunk without a midline is drawn as the frame between shoulders and hips.
    frame = [("left_shoulder", "right_shoulder")] * ("neck" not in found)
    frame += [("left_hip", "right_hip")] * ("pelvis" not in found)
    if frame:
        frame += [(f"{side}_hip", f"{side}_shoulder") for side in SIDES]
    return (*pairs, *((found[a], found[b]) for a, b in frame if a in found and b in found))


def sides(joints: Joints) -> tuple[str, ...]:
    """`left`, `right` or `centre` for each joint."""
    return tuple(next((s for s in SIDES if name.lower().startswith(s)), "centre") for name in standard_names(joints))


def mirror_order(joints: Joints) -> list[int]:
    """For each joint, its counterpart on the other side, or itself."""
    found = identify(joints)
    order = list(range(len(joints)))
    for point, left in found.items():
        right = found.get(point.replace("left_", "right_"))
        if point.startswith("left_") and right is not None:
            order[left], order[right] = right, left
    return order


def mirrored(values: np.ndarray, joints: Joints) -> np.ndarray:
    """The mirror image across the plane x = 0, with left and right renamed. The last axes are joints × coordinates."""
    return values[..., mirror_order(joints), :] * np.array([-1, 1, 1], np.float32)[: values.shape[-1]]
