"""Finds which point of a recording is which, by name."""

from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np

from kinehub.core.body.names import Joints as Joints
from kinehub.core.body.names import candidates, plain
from kinehub.core.body.names import identify as identify
from kinehub.core.body.vocabulary import DERIVED, FURTHER_DERIVED, PARENTS, SIDES, SKELETONS
from kinehub.core.errors import listed, require_known

Recipe = dict[int, float]  # the weight of each recorded joint in a point


def named(joints: Joints) -> dict[str, int]:
    """The index of each vocabulary point among the joints, by any known name."""
    return {point: indices[0] for point, indices in candidates(joints).items()}


def standard_names(joints: Sequence[str]) -> Joints:
    """Each joint's name in the vocabulary, or its own where it has none."""
    points = {index: point for point, index in named(tuple(joints)).items()}
    return tuple(points.get(index, name) for index, name in enumerate(joints))


def recipe(joints: Joints, point: str, further: bool = False) -> Recipe | None:
    """How a point is made from the joints, or None. Stored models rest on the basic names, without `further` ones."""
    index = (named if further else identify)(joints).get(point)
    if index is not None:
        return {index: 1.0}
    for rule in DERIVED.get(point, []) + FURTHER_DERIVED.get(point, []) * further:
        ingredients = [(recipe(joints, name, further), weight) for name, weight in rule.items()]
        if all(made for made, _ in ingredients):
            total: Recipe = {}
            for made, weight in ingredients:
                for index, share in (made or {}).items():
                    total[index] = total.get(index, 0) + weight * share
            return total
    return None


@lru_cache(256)
def possible_recipes(joints: Joints, wanted: Joints) -> tuple[Recipe | None, ...]:
    """How each wanted joint is made from the recorded ones, or None where it cannot be."""
    found: list[Recipe | None] = []
    known, columns = set(identify(joints).values()), {plain(name): index for index, name in enumerate(joints)}
    is_subset = set(wanted) <= set(joints)
    for name, point in zip(wanted, standard_names(wanted), strict=True):
        own = joints.index(name) if name in joints else columns.get(plain(name))
        # A name means what it means in its own layout: one layout's "left_hand" is another's "left_wrist".
        made = None if is_subset else recipe(joints, point, further=True)
        found.append(made or ({own: 1.0} if own is not None and (is_subset or own not in known) else None))
    return tuple(found)


def recipes(joints: Joints, wanted: Joints) -> tuple[Recipe, ...]:
    """How each wanted joint is made from the recorded ones. Joints that cannot be made are refused by name."""
    found = possible_recipes(joints, wanted)
    require_joints(joints, [name for name, made in zip(wanted, found, strict=True) if made is None])
    return tuple(made for made in found if made)


def require_joints(joints: Joints, missing: Sequence[str]) -> None:
    """Refuse data with these joints, if any wanted ones are missing."""
    if missing:
        meanings = dict(zip(joints, standard_names(joints), strict=True))
        namesakes = "".join(f"Its {name} is the {meanings[name]}. " for name in missing if name in joints)
        raise ValueError(
            f"Expected the joints {listed(missing, 30)}, but the data has only {listed(joints, 30)}. {namesakes}"
            "If they are there under other names, rename them. Otherwise do without them: a model trained with "
            "joints=limbs needs only shoulders, elbows, wrists, hips, knees and ankles."
        )


def combine(values: np.ndarray, made: Recipe) -> np.ndarray:
    """One point from `values`, whose third axis is the joints."""
    return reduce(np.add, (values[:, :, index] * weight for index, weight in sorted(made.items())))


def locate(positions: np.ndarray, joints: Joints, name: str) -> np.ndarray:
    """Frames × persons × coordinates of a point, given by any of its names or derived."""
    return combine(positions, recipes(joints, (name,))[0])


def either_side(joints: Joints, name: str) -> list[str]:
    """The points that a name stands for: without a side, each side that the joints have."""
    source = "asis" if name == "hip" and not recipe(joints, "left_hip", further=True) else name  # hips are estimated
    both = [f"{side}_{name}" for side in SIDES if recipe(joints, f"{side}_{source}", further=True)]
    return both if both and name not in joints else [name]


def skeleton(layout: str | Sequence[str]) -> Joints:
    """The joints of a named layout, or the given joints."""
    if not isinstance(layout, str):
        return tuple(layout)
    require_known("skeleton", SKELETONS, layout)
    return SKELETONS[layout]


@lru_cache(256)
def bones(
    joints: Joints, given: tuple[tuple[str, str], ...] = (), further: bool = False
) -> tuple[tuple[int, int], ...]:
    """Parent and child index of each bone: the `given` ones, or else those that the vocabulary knows."""
    pairs = [(joints.index(a), joints.index(b)) for a, b in given if a in joints and b in joints]
    if pairs:
        return tuple(pairs)
    found = (named if further else identify)(joints)
    if further:  # in a marker set the thigh is drawn from the pelvis
        found = {f"{side}_hip": found[f"{side}_asis"] for side in SIDES if f"{side}_asis" in found} | found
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
