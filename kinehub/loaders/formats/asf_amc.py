"""Acclaim's pair of files: a skeleton of bones (ASF), and their angles in each frame (AMC)."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinehub.core.body.axes import METRES_PER
from kinehub.core.body.kinematics import forward_kinematics, rotations
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.errors import listed
from kinehub.loaders.parsing.columns import LARGEST
from kinehub.loaders.parsing.dialect import utf8
from kinehub.loaders.parsing.recording import Recording

# The point of the body at which each bone ends, in the skeleton that Vicon's software wrote for CMU and HDM05.
_TRUNK_ENDS = {
    "root": "pelvis",
    "lowerback": "lower_spine",
    "upperback": "spine",
    "thorax": "chest",
    "lowerneck": "neck",
    "upperneck": "head",
    "head": "head_top",
}
_LIMB_ENDS = {
    "hipjoint": "hip",
    "femur": "knee",
    "tibia": "ankle",
    "foot": "ball",
    "toes": "foot",
    "clavicle": "shoulder",
    "humerus": "elbow",
    "radius": "wrist",
    "wrist": "palm",
    "hand": "hand",
    "fingers": "hand_tip",
    "thumb": "thumb",
}
_VICON_ENDS = _TRUNK_ENDS | {side[0] + bone: f"{side}_{end}" for side in SIDES for bone, end in _LIMB_ENDS.items()}
_CHANNELS = ("tx", "ty", "tz", "rx", "ry", "rz")


@dataclass(frozen=True)
class _Bone:
    name: str
    parent: int
    reach: np.ndarray  # from its start to its end, at rest
    axes: np.ndarray  # the rotation that carries the axes of its angles into the skeleton's
    order: str  # in which it turns about those axes
    channels: list[str]


def parse_beside_skeleton(content: bytes, name: str) -> Recording:
    """With the ASF file in its folder whose name begins its own, as `01.asf` does `01_02.amc`, or the only one."""
    path = Path(name)
    found = sorted(path.parent.glob("*.[aA][sS][fF]"), key=lambda skeleton: -len(skeleton.stem))
    named = [skeleton for skeleton in found if re.match(rf"{re.escape(skeleton.stem)}(?!\d)", path.stem, re.IGNORECASE)]
    if not named and len(found) != 1:
        raise ValueError(
            f"{name} holds only angles, and needs its skeleton in the same folder: expected {path.stem}.asf or one "
            f".asf file, but found {listed(skeleton.name for skeleton in found) or 'none'}."
        )
    return parse(content, name, (named or found)[0].read_bytes())


@np.errstate(all="ignore")
def parse(content: bytes, name: str, skeleton: bytes) -> Recording:
    """World positions of the root and of each bone's far end, in metres, from an AMC file and its ASF `skeleton`.

    Neither file holds the frame rate or says which way is up.
    """
    try:
        bones, metres = _read_skeleton(utf8(skeleton, name).decode().lower())
    except (LookupError, ValueError, ZeroDivisionError) as error:
        raise ValueError(
            f"The skeleton of {name} is no whole ASF file, with :root, :bonedata and :hierarchy. Copy it again."
        ) from error
    frames, channels = _read_motion(utf8(content, name).decode().lower(), name, bones)
    turns, offsets = [], []
    for bone in bones:
        order = bone.order[::-1]  # the first turn is the last factor
        degrees = channels[bone.name][:, [_CHANNELS.index(f"r{axis}") for axis in order]]
        turns.append(bone.axes @ rotations(degrees, order) @ bone.axes.T)
        offsets.append(turns[-1] @ bone.reach + channels[bone.name][:, :3])
    parents = [bone.parent for bone in bones]
    points = forward_kinematics(np.stack(offsets, axis=1), np.stack(turns, axis=1), parents)
    points = points[:, None] * metres
    if not (abs(points) < LARGEST).all():
        raise ValueError(f"{name} or its skeleton holds a number that is no measurement. Copy them again.")
    joints = _end_names(bones)
    links = [(joints[parent], joint) for parent, joint in zip(parents, joints, strict=True) if parent >= 0]
    return Recording(points, joints, unit="m", frames=frames, bones=links, zero_is_gap=False)


def _read_skeleton(text: str) -> tuple[list[_Bone], float]:
    """The bones, parents first, and the metres in one unit of length."""
    sections = dict(re.findall(r"^\s*:(\w+)(.*?)(?=^\s*:|\Z)", re.sub("#.*", "", text), re.DOTALL | re.MULTILINE))
    units, root = _fields(sections.get("units", "")), _fields(sections["root"])
    degrees = 180 / np.pi if units.get("angle") == ["rad"] else 1.0
    blocks = map(_fields, re.findall(r"\bbegin\b(.*?)\bend\b", sections["bonedata"], re.DOTALL))
    described = {fields["name"][0]: fields for fields in blocks}
    children = _fields(sections["hierarchy"])

    def make_bone(name: str, parent: int, reach: np.ndarray, axis: list[str], channels: list[str]) -> _Bone:
        *angles, order = axis
        backwards = ["xyz".index(letter) for letter in order[::-1]]
        axes = rotations(np.array(angles, float)[None, backwards] * degrees, order[::-1])[0]
        turning = "".join(channel[1] for channel in channels if channel in _CHANNELS[3:])
        return _Bone(name, parent, reach, axes, turning or "x", channels)

    bones = [make_bone("root", -1, np.zeros(3), root["orientation"] + root["axis"], root["order"])]
    for parent, bone in enumerate(bones):  # which grows meanwhile
        for child in children.get(bone.name, ()):
            fields = described.pop(child)
            reach = np.array(fields["direction"], float).reshape(3) * float(fields["length"][0])
            bones.append(make_bone(child, parent, reach, fields["axis"], fields.get("dof", [])))
    return bones, METRES_PER["in"] / float(units.get("length", ["1"])[0])


def _fields(text: str) -> dict[str, list[str]]:
    """The words of the lines that begin with each word."""
    fields: dict[str, list[str]] = defaultdict(list)
    for first, *rest in filter(None, map(str.split, text.splitlines())):
        fields[first] += rest
    return dict(fields)


def _read_motion(text: str, name: str, bones: list[_Bone]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The frame numbers, and for each bone frames × its three shifts and three angles in degrees."""
    written = _fields(text)
    frames = np.array([int(word) for word in written if word.isdecimal() and len(word) < 16])
    if not len(frames) or (np.diff(frames) <= 0).any():
        raise ValueError(f"{name}: expected an AMC file, with a line for each frame's number, in rising order.")
    channels = {}
    for bone in bones:
        values = np.zeros((len(frames), len(_CHANNELS)))
        try:
            columns = [_CHANNELS.index(channel) for channel in bone.channels]
            numbers = np.asarray_chkfinite(written.get(bone.name, []), float)
            values[:, columns] = numbers.reshape(len(frames), len(columns))
        except ValueError as error:
            raise ValueError(
                f"{name}: expected the numbers {' '.join(bone.channels)} for {bone.name} in each of {len(frames)} "
                f"frames. The file is cut off or damaged, or belongs to another skeleton."
            ) from error
        if ":radians" in written:
            values[:, 3:] = np.degrees(values[:, 3:])
        channels[bone.name] = values
    return frames, channels


def _end_names(bones: list[_Bone]) -> list[str]:
    """In an unknown skeleton, a joint takes the name of the one bone that begins there, as in other rigs."""
    if all(bone.name in _VICON_ENDS for bone in bones):
        return [_VICON_ENDS[bone.name] for bone in bones]
    names = ["root"]
    for index, bone in enumerate(bones[1:], 1):
        children = [child.name for child in bones if child.parent == index]
        names.append(children[0] if len(children) == 1 else f"{bone.name}_end")
    return names
