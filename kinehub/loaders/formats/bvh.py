"""BVH: a hierarchy of joints, and a row of channel values per frame."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kinehub.core.body.kinematics import forward_kinematics, rotations
from kinehub.loaders.parsing.columns import LARGEST, read_block
from kinehub.loaders.parsing.dialect import Table, number, utf8
from kinehub.loaders.parsing.recording import Recording, check_count, gaps

_MOTION = re.compile(rb"MOTION\s+Frames\s*:\s*(\S+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE)
_CHANNELS = {axis + kind for axis in "xyz" for kind in ("position", "rotation")}
_CHUNK_JOINTS = 1 << 15  # frames × joints posed at once


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Sequence[float] = ()
    channels: tuple[str, ...] = ()
    column: int = 0  # of its first channel


def parse(content: bytes, name: str) -> Recording:
    """World positions of the joints. End sites are left out."""
    content = utf8(content, name)
    motion = _MOTION.search(content)
    if not motion:
        last = len(content.splitlines())
        raise ValueError(f"{name}, line {last}: the file ends without BVH's 'MOTION', 'Frames:' and 'Frame Time:'.")
    line = content.count(b"\n", 0, motion.end()) + 1
    joints = _hierarchy(content[: motion.start()].decode(), name)
    declared, step = (number(text.decode(), f"{name}, line {line}") for text in motion.groups())
    width = sum(len(joint.channels) for joint in joints)
    values = _channels(content[motion.end() :], line, width, declared, name)
    check_count(name, declared, len(values))
    points, notes = _positions(joints, values, name)
    bones = [(joints[joint.parent].name, joint.name) for joint in joints if joint.parent >= 0]
    rate = 1 / step if step else 0
    names = [joint.name for joint in joints]
    return Recording(points[:, None], names, rate, bones=bones, notes=notes, zero_is_gap=False)


def _channels(body: bytes, first_line: int, width: int, declared: float, name: str) -> np.ndarray:
    """Frames × channels. Only a file that is not plainly whole takes the slower way, which tells what is wrong."""
    if body and not body.isspace():
        with suppress(ValueError):
            values = np.loadtxt(body.splitlines(), np.float32, comments=None, ndmin=2)
            is_whole = body[-1:].isspace() or len(values) >= declared
            if is_whole and values.shape[1] == width and abs(values).max() < LARGEST:
                return values
    table = Table(b"\n" * (first_line - 1) + body, name, "\t")
    table.lines = [b"\t".join(line.split()) for line in table.lines]
    table.content = b"\n".join(table.lines) + b"\n" * body[-1:].isspace()
    return read_block(table, list(table.filled()), np.arange(width)[None], width=width, declared=declared).points[:, 0]


def _hierarchy(text: str, name: str) -> list[_Joint]:
    joints: list[_Joint] = []
    stack: list[tuple[int, _Joint]] = []
    opening, columns, line = None, 0, 1
    try:
        for line, statements in enumerate(text.replace("{", "\0{\0").replace("}", "\0}\0").splitlines(), 1):  # noqa: B007
            for statement in statements.split("\0"):
                words = statement.split()
                if not words:
                    continue
                keyword = words[0].upper()
                if keyword == "{" and opening:
                    stack.append(opening)
                    opening = None
                elif keyword == "}" and stack and stack[-1][1].offset:
                    stack.pop()
                elif keyword == "OFFSET" and stack and len(words) == 4:
                    stack[-1][1].offset = x, y, z = [*map(float, statement.replace(",", ".").split()[1:])]
                    if not abs(x) + abs(y) + abs(z) < LARGEST:
                        raise ValueError("the offset is no length")
                elif keyword in ("ROOT", "JOINT", "END") and not opening and bool(stack) == (keyword != "ROOT"):
                    opening = len(joints), _Joint(" ".join(words[1:]), stack[-1][0] if stack else -1)
                    joints += [opening[1]] * (keyword != "END")
                elif keyword == "CHANNELS" and stack and stack[-1][1] is joints[-1] and not joints[-1].channels:
                    joints[-1].channels, joints[-1].column = _listed(statement.strip()), columns
                    columns += len(words) - 2
                elif keyword != "HIERARCHY" and (joints or keyword in ("{", "}", "JOINT")):
                    raise ValueError(f"{statement.strip()[:40]!r} does not belong here")
        if stack or opening or not columns:
            raise ValueError("it ends with a joint still open, or without channels")
    except ValueError as error:
        raise ValueError(f"{name}, line {line}: expected a BVH hierarchy, but {error}. Mend it.") from error
    return joints


@lru_cache(64)
def _listed(statement: str) -> tuple[str, ...]:
    _, *words = statement.lower().split()
    channels = tuple(words[1:])
    if words[:1] != [str(len(channels))] or len(_CHANNELS.intersection(channels)) != len(channels):
        raise ValueError("CHANNELS lacks a count and as many names, from Xposition to Zrotation")
    return channels


def _traveller(joints: list[_Joint], values: np.ndarray) -> int:
    """The joint that carries the whole body: the root, or one below a root that only marks the origin."""
    for index, joint in enumerate(joints):
        shifts = [joint.column + at for at, key in enumerate(joint.channels) if key.endswith("position")]
        if values[:, shifts].any():
            return index
        if sum(other.parent == index for other in joints) != 1 or (index and any(joint.offset)):
            break
    return 0


def _positions(joints: list[_Joint], values: np.ndarray, name: str) -> tuple[np.ndarray, list[str]]:
    """Rotations compose in the order listed. Position channels replace the offset, unless they would shrink a bone."""
    rest, parents = np.array([joint.offset for joint in joints], np.float32), [joint.parent for joint in joints]
    alike: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    for index, joint in enumerate(joints):
        alike[joint.channels].append((index, joint.column))
    shifts, orders, any_added = [], defaultdict(list), False
    is_bone = np.array(parents) >= 0
    is_bone[_traveller(joints, values)] = False
    for channels, members in alike.items():
        indices, firsts = np.array(members).T
        moving, turning = ([at for at, key in enumerate(channels) if key[1] == kind] for kind in "pr")
        if turning:
            orders["".join(channels[at][0] for at in turning)].append((indices, firsts[:, None] + turning))
        if moving:
            axes, columns = ["xyz".index(channels[at][0]) for at in moving], firsts[:, None] + moving
            base = rest[indices][:, axes] * is_bone[indices, None]
            if base.any():
                usual = abs(values[:: 1 + len(values) // 100, columns]).mean(axis=0)
                base *= (usual.sum(axis=1) < 0.5 * abs(base).sum(axis=1))[:, None]
                any_added |= bool(base.any())
            shifts.append((indices[:, None], axes, columns, base[..., None]))
    groups = {order: [np.concatenate(column) for column in zip(*own, strict=True)] for order, own in orders.items()}
    points = gaps((len(values), len(joints), 3), values.size, name)
    step = 1 + _CHUNK_JOINTS // len(joints)
    for start in range(0, len(values), step):
        chunk = values[start : start + step].T  # frames last, as the kinematics keeps them
        offsets = rest[..., None].repeat(chunk.shape[1], axis=2)
        for indices, axes, columns, base in shifts:
            offsets[indices, axes] = chunk[columns] + base
        turns = np.empty((len(joints), 3, 3, chunk.shape[1]), np.float32)
        turns[:] = np.eye(3, dtype=np.float32)[..., None]
        for order, (indices, columns) in groups.items():
            turns[indices] = rotations(chunk[columns].swapaxes(1, 2), order).transpose(0, 2, 3, 1)
        posed = forward_kinematics(offsets.transpose(2, 0, 1), turns.transpose(3, 0, 1, 2), parents)
        points[start : start + step] = posed
    return points, ["position channels far shorter than their offsets added to them"] * any_added
