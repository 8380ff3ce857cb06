"""BVH: a hierarchy of joints, and a row of channel values per frame."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from kinehub.core.kinematics import forward_kinematics, rotations
from kinehub.loaders.formats.columns import read_block
from kinehub.loaders.formats.dialect import Table, number, utf8
from kinehub.loaders.formats.recording import Recording, check_count, gaps

_MOTION = re.compile(rb"^\s*MOTION\s+Frames\s*:\s*(\S+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE | re.MULTILINE)
_CHANNELS = {axis + kind for axis in "xyz" for kind in ("position", "rotation")}
_CHUNK_JOINTS = 1 << 15  # frames × joints posed at once


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=list)
    channels: dict[str, int] = field(default_factory=dict)  # the column of each, in the file's order


def parse(content: bytes, name: str) -> Recording:
    """World positions of the joints. End sites are left out."""
    content = utf8(content)
    if not (motion := _MOTION.search(content)):
        last = len(content.splitlines())
        raise ValueError(f"{name}, line {last}: the file ends without BVH's 'MOTION', 'Frames:' and 'Frame Time:'.")
    head = content[: motion.end()].splitlines()
    joints = _hierarchy(content[: motion.start()].splitlines(), name)
    declared, step = (number(text.decode(errors="replace"), f"{name}, line {len(head)}") for text in motion.groups())
    width = sum(len(joint.channels) for joint in joints)
    body = content[motion.end() :].replace(b"\t", b" ")
    table = Table(b"\n" * (len(head) - 1) + body, name, " ")
    del body
    if b"  " in table.content or b"\n " in table.content:
        table.lines = [b" ".join(line.split()) for line in table.lines]
    block = read_block(table, list(table.filled()), np.arange(width)[None], width=width, declared=declared)
    check_count(name, declared, len(block.lines))
    points, notes = _positions(joints, block.points[:, 0], name)
    return Recording(
        points[:, None], [joint.name for joint in joints], 1 / step if step else 0, notes=notes,
        bones=[(joints[joint.parent].name, joint.name) for joint in joints if joint.parent >= 0],
    )  # fmt: skip


def _hierarchy(lines: list[bytes], name: str) -> list[_Joint]:
    joints: list[_Joint] = []
    stack: list[tuple[int, _Joint]] = []
    declared, columns, where = None, 0, name
    for index, line in enumerate(lines):
        where = f"{name}, line {index + 1}"
        for statement in re.split(r"([{}])", line.decode(errors="replace")) if line.strip(b" \t{}") else line.decode():
            if not (words := statement.split()):
                continue
            keyword, rest = words[0].upper(), words[1:]
            if keyword in ("ROOT", "JOINT", "END") and not declared and bool(stack) == (keyword != "ROOT"):
                joint = _Joint(" ".join(rest), stack[-1][0] if stack else -1)
                declared = len(joints) if keyword != "END" else joint.parent, joint
                joints += [joint] * (keyword != "END")
            elif keyword == "{" and declared:
                stack.append(declared)
                declared = None
            elif keyword == "}" and stack and stack[-1][1].offset:
                stack.pop()
            elif keyword == "OFFSET" and stack and len(rest) == 3:
                stack[-1][1].offset = [number(word, where) for word in rest]
                if max(map(abs, stack[-1][1].offset)) > 1e30:
                    raise ValueError(f"{where}: the offset is too large to be a length. Mend it.")
            elif keyword == "CHANNELS" and stack and stack[-1][1] is joints[-1] and not joints[-1].channels:
                channels = {word.lower(): columns + at for at, word in enumerate(rest[1:])}
                if rest[:1] != [str(len(channels))] or len(channels) != len(rest) - 1 or channels.keys() - _CHANNELS:
                    raise ValueError(f"{where}: expected a count and as many channels, from Xposition to Zrotation.")
                joints[-1].channels, columns = channels, columns + len(channels)
            elif keyword != "HIERARCHY" and (joints or keyword in ("{", "}", "JOINT")):
                raise ValueError(f"{where}: {statement.strip()[:40]!r} does not belong here in a BVH hierarchy.")
    if stack or declared or not columns:
        raise ValueError(f"{where}: the hierarchy ends with a joint still open, or without channels. Mend it.")
    return joints


def _positions(joints: list[_Joint], values: np.ndarray, name: str) -> tuple[np.ndarray, list[str]]:
    """Rotations compose in the order listed. Position channels replace the offset, unless they are far shorter."""
    rest, parents = np.array([joint.offset for joint in joints], np.float32), [joint.parent for joint in joints]
    moved = [(index, "xyz".index(channel[0]), column) for index, joint in enumerate(joints)
             for channel, column in joint.channels.items() if channel.endswith("position")]  # fmt: skip
    shifted, axes, columns = np.array(moved, int).reshape(-1, 3).T
    usual = rest.astype(float)
    usual[shifted, axes] = abs(values[:: 1 + len(values) // 100, columns]).mean(axis=0)
    is_added = (np.linalg.norm(usual, axis=1) < 0.5 * np.linalg.norm(rest.astype(float), axis=1)) & (
        np.array(parents) >= 0
    )
    base = np.where(is_added[shifted], rest[shifted, axes], 0)
    orders: dict[str, list[tuple[int, ...]]] = {}
    for index, joint in enumerate(joints):
        if turning := {key[0]: column for key, column in joint.channels.items() if key.endswith("rotation")}:
            orders.setdefault("".join(turning), []).append((index, *turning.values()))
    points = gaps((len(values), len(joints), 3), values.size, name)
    for start, stop in pairwise([*range(0, len(values), 1 + _CHUNK_JOINTS // len(joints)), len(values)]):
        part = values[start:stop]
        offsets = np.tile(rest, (len(part), 1, 1))
        offsets[:, shifted, axes] = part[:, columns] + base
        turns = np.tile(np.eye(3, dtype=np.float32), (len(part), len(joints), 1, 1))
        for order, members in orders.items():
            places = np.array(members)
            turns[:, places[:, 0]] = rotations(part[:, places[:, 1:]], order)
        points[start:stop] = forward_kinematics(offsets, turns, parents)
    return points, ["position channels far shorter than their offsets added to them"] * bool(is_added.any())
