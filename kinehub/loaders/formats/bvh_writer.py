"""Writes a skeleton as BVH: bones of fixed length, and a rotation for each joint in each frame.

Positions do not say how a limb is twisted about its own axis, so each bone takes the shortest turn from its rest pose.
"""

import re
import warnings
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from kinehub.core.body.hierarchy import descent, parents_of
from kinehub.core.body.joints import named
from kinehub.core.body.kinematics import direction, dot, norm, square_to
from kinehub.core.body.vocabulary import SIDES, sided
from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.loaders.parsing.columns import write_block
from kinehub.loaders.tidying.naming import as_markers

_TOLERANCE = 0.005  # metres
_MOST_JOINTS = 500
# The rest pose is a T that faces +z, with y up and so the left at +x.
_UP = np.array([0.0, 1.0, 0.0])
_T_POSE = dict.fromkeys(sided("knee", "ankle"), -_UP) | {
    f"{side}_{point}": np.array([outwards, 0.0, 0.0])
    for side, outwards in zip(SIDES, (1, -1), strict=True)
    for point in ("elbow", "wrist", "hand", "hand_tip")
}


@dataclass
class _Node:
    name: str
    depth: int
    offset: np.ndarray
    turn: Rotation  # in the world
    parent: "_Node | None" = None
    shift: np.ndarray | None = None  # frames × 3, which replace the offset


def write(clip: Clip, file: BinaryIO) -> None:
    """In metres and with y up. Only a clip whose bones change their length gets position channels for them."""
    points, names = _checked(clip)
    parents = parents_of(clip.joints, clip.bones, points)
    nodes, error = _nodes(points, names, clip.joints, parents, stretch=False)
    if error > _TOLERANCE:
        warnings.warn(
            f"The bones of clip {clip.id!r} change their length, so that rotations alone would be up to "
            f"{1000 * error:.0f} mm off. Its BVH also holds each joint's position, which some programs cannot read.",
            stacklevel=3,
        )
        nodes, _ = _nodes(points, names, clip.joints, parents, stretch=True)
    header = ["HIERARCHY", *_hierarchy(nodes), "MOTION", f"Frames: {len(points)}", f"Frame Time: {1 / clip.fps:.10f}"]
    file.write("\n".join([*header, ""]).encode())
    write_block(file, [column for node in nodes for column in _channels(node).round(5).T + 0.0], " ")


def _checked(clip: Clip) -> tuple[np.ndarray, list[str]]:
    points = as_markers(clip, "BVH")[0].astype(float)
    if clip.positions.shape[1] > 1 or len(clip.joints) > _MOST_JOINTS:
        raise ValueError(
            f"BVH holds one skeleton of at most {_MOST_JOINTS} joints, but clip {clip.id!r} has "
            f"{clip.positions.shape[1]} of {len(clip.joints)}. Write a .c3d file."
        )
    lost = np.array(clip.joints)[~np.isfinite(points).all(axis=(0, 2))]
    if len(lost):
        raise ValueError(
            f"BVH cannot hold gaps, but clip {clip.id!r} has some in {listed(lost)}. Apply FillGaps() first, or leave "
            "those joints out with SelectJoints."
        )
    names = [re.sub(r"[\s{}]+", "_", joint) for joint in clip.joints]
    if len(set(names)) < len(names):
        raise ValueError(
            f"BVH holds no spaces in names, without which some of clip {clip.id!r} are equal. Rename them."
        )
    return points[..., [0, 2, 1]] * [1, 1, -1] if clip.up else points, names


def _nodes(
    points: np.ndarray, names: list[str], joints: tuple[str, ...], parents: np.ndarray, stretch: bool
) -> tuple[list[_Node], float]:
    """The nodes depth first, and the largest distance of a joint from where it should be.

    A joint with one child turns to aim at it. One with several turns with the trunk, and each of its bones gets a node
    of its own at that joint, since they do not move as one.
    """
    found = named(joints)
    rests = {found[point]: rest for point, rest in _T_POSE.items() if point in found}
    root, *others = descent(parents)
    still = Rotation.identity(len(points))
    trunk = _trunk(points, found, "hip") or still
    nodes = [_Node(names[root], 0, np.zeros(3), trunk, shift=points[:, root])]
    node_of, reached, error = {root: nodes[0]}, {root: points[:, root]}, 0.0
    for joint in others:
        parent = int(parents[joint])
        above, wanted = node_of[parent], points[:, joint] - reached[parent]
        if parent == root or (parents == parent).sum() > 1:
            name = f"{names[joint]}_link"
            above = _Node(name + "_" * (name in names), above.depth + 1, np.zeros(3), above.turn, above)
            nodes.append(above)
        local = above.turn.inv().apply(wanted)
        rest = rests.get(joint, np.nan_to_num(direction(local.mean(axis=0))))
        rest, length = rest if rest.any() else _UP, np.median(norm(points[:, joint] - points[:, parent]))
        above.turn = above.turn * _swings(rest, local)
        shift = norm(wanted)[:, None] * rest if stretch else None
        reached[joint] = reached[parent] + above.turn.apply(length * rest if shift is None else shift)
        error = max(error, norm(reached[joint] - points[:, joint]).max())
        is_chest = (parents == joint).sum() > 1 and found.get("left_shoulder") in descent(parents, joint)
        turn = (_trunk(points, found, "shoulder") if is_chest else None) or above.turn
        node_of[joint] = _Node(names[joint], above.depth + 1, length * rest, turn, above, shift)
        nodes.append(node_of[joint])
    return nodes, error


def _trunk(points: np.ndarray, found: dict[str, int], girdle: str) -> Rotation | None:
    """How the hips or the shoulders are turned, if the body has both."""
    if not found.keys() >= set(sided("hip", "shoulder")):
        return None
    hips, shoulders, pair = (points[:, [found[name] for name in sided(part)]] for part in ("hip", "shoulder", girdle))
    left = direction(pair[:, 0] - pair[:, 1])
    up = direction(square_to(shoulders.mean(axis=1) - hips.mean(axis=1), left))
    axes = np.stack([left, up, np.cross(left, up)], axis=2)
    return Rotation.from_matrix(axes) if np.isfinite(axes).all() else None


def _swings(rest: np.ndarray, targets: np.ndarray) -> Rotation:
    """The shortest turns from a unit vector towards each of the targets."""
    quaternions = np.column_stack([np.cross(rest, targets), norm(targets) + dot(targets, rest)])
    half_turn = np.append(np.cross(rest, np.eye(3)[abs(rest).argmin()]), 0)
    quaternions[norm(quaternions) < 1e-9] = half_turn
    quaternions[norm(targets) < 1e-6] = [0, 0, 0, 1]
    return Rotation.from_quat(quaternions)


def _channels(node: _Node) -> np.ndarray:
    turn = node.turn if node.parent is None else node.parent.turn.inv() * node.turn
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # the angles are right, though not the only ones
        degrees = np.unwrap(turn.as_euler("ZXY", degrees=True), period=360, axis=0)
    return degrees if node.shift is None else np.hstack([node.shift, degrees])


def _hierarchy(nodes: list[_Node]) -> list[str]:
    lines = []
    for node, next_depth in zip(nodes, [*(node.depth for node in nodes[1:]), 0], strict=True):
        channels = ["Xposition", "Yposition", "Zposition"] * (node.shift is not None)
        channels += ["Zrotation", "Xrotation", "Yrotation"]
        own = [f"{'JOINT' if node.depth else 'ROOT'} {node.name}", "{", f"\t{_offset(node.offset)}"]
        own.append(f"\tCHANNELS {len(channels)} {' '.join(channels)}")
        if next_depth <= node.depth:  # an end needs some length to be shown as a bone
            own += ["\tEnd Site", "\t{", f"\t\t{_offset(node.offset / 5 if node.offset.any() else _UP / 50)}", "\t}"]
        lines += ["\t" * node.depth + line for line in own]
        lines += ["\t" * depth + "}" for depth in range(node.depth, next_depth - 1, -1)]
    return lines


def _offset(vector: np.ndarray) -> str:
    return "OFFSET " + " ".join(f"{value + 0.0:.6f}" for value in vector)
