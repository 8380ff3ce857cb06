"""Joins any set of points into one tree of bones."""

import numpy as np

from kinehub.core.body.joints import Joints, bones, named
from kinehub.core.body.kinematics import norm

_MOST_POSES = 200
_NEARNESS = 0.05  # the weight of a distance beside its variation


def parents_of(joints: Joints, given: tuple[tuple[str, str], ...], poses: np.ndarray) -> np.ndarray:
    """Each joint's parent, and -1 for the one root, from poses × joints × coordinates.

    Known bones come first. A point that has none hangs from the one whose distance from it varies least.
    """
    poses = poses[:: 1 + len(poses) // _MOST_POSES]
    distances = norm(poses[:, :, None] - poses[:, None])
    costs = distances.std(axis=0) + _NEARNESS * distances.mean(axis=0)
    known = bones(joints, given)
    for parent, child in known:
        costs[parent, child] = costs[child, parent] = -1
    tops = [parent for parent, _ in known if all(parent != child for _, child in known)]
    points = named(joints)
    root = next(
        joint for joint in (*tops[: len(given)], points.get("pelvis"), points.get("left_hip"), 0) if joint is not None
    )
    parents, joined = np.full(len(joints), -1), [root]
    while len(joined) < len(joints):
        costs[:, joined[-1]] = np.inf
        row, child = np.unravel_index(costs[joined].argmin(), (len(joined), len(joints)))
        parents[child] = joined[row]
        joined.append(int(child))
    return parents


def descent(parents: np.ndarray, top: int = -1) -> list[int]:
    """The joints below one, or all joints, depth first: each is followed by its own descendants."""
    order, waiting = [], [top]
    while waiting:
        order.append(waiting.pop())
        waiting += np.flatnonzero(parents == order[-1])[::-1].tolist()
    return order[1:]
