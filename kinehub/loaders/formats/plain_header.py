"""Finds the header of a plain table of positions, and what each column holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np

from kinehub.core.body.axes import METRES_PER
from kinehub.core.errors import listed
from kinehub.loaders.parsing.dialect import HEAD_ROWS, Table, column_name, unguarded
from kinehub.loaders.parsing.recording import NoPositions, unit_of

METADATA = ("fps", "unit", "up", "anchor")
_ROLES = {
    "frame": r"frame(_?(id|idx|index|no|nr|num|number))?|frames|sync_index",
    "stamp": r"time_?stamps?|(t|time|time_?stamp)_(us|usec|ns|nsec)",
    "time": r"t|time|(t|time|time_?stamp)_(s|sec|secs|seconds)|seconds",
    "milliseconds": r"(t|time|time_?stamp)_(ms|msec|millis|milliseconds)",
    "person": r"(person|individual|track|body)(_?(id|idx|index))?",
    "joint": r"(joint|landmark|keypoint|marker|body_?part|point|node)s?(_?(name|id|idx|index))?",
    **{name: name for name in METADATA},
}
_ROLE = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in _ROLES.items()))
_SCORE = "confidence|visibility|likelihood|probability|score|conf|prob|vis"
_UNIT = re.compile(r"(.*?)(?:\s*[(\[（]([^()\[\]]*)[)\]）]|[ _](mm|cm|m|px|deg|rad))", re.IGNORECASE | re.DOTALL)
_AXIS_LAST = re.compile(rf"(?P<joint>.*?)[ _.:-]?(?P<axis>[xyz]|{_SCORE})(?:_[23]d)?", re.IGNORECASE | re.DOTALL)
_AXIS_FIRST = re.compile(rf"(?P<axis>[xyz]|{_SCORE})(?:[ _.:-]|(?=\d)|$)(?P<joint>.*)", re.IGNORECASE | re.DOTALL)
NO_POSITION = re.compile(
    r"angle|force|moment|power|rotation|velocity|accel|gyro|quat|[ _.](vel|acc|rot|euler)$|\.(for|mom|cop)$",
    re.IGNORECASE,
)
_DERIVED_X = re.compile(r"(?:(.*)[ _.])?[vaqr]x", re.IGNORECASE)  # knee_vx beside knee_x
_PLATE_X = re.compile(r"(|.*[ _.])(?:f|m|c|cop)x")  # a force, its moment or its centre of pressure


@dataclass
class Header:
    """`points` holds the columns of each of `joints`: x, y, then z and a score where there are any."""

    line: int
    headings: list[str]
    roles: dict[str, int]
    joints: list[str]
    points: np.ndarray
    dims: int
    unit: str | None


def find_header(table: Table) -> Header:
    above = None
    for line in islice(table.filled(), HEAD_ROWS):
        if not re.search(rb"[xyXY[]", table.lines[line]):
            above = line
            continue
        headings = [unguarded(cell) for cell in table.cells(line)]
        if (
            sum(heading[:1].lower() == "x" and not heading[1:2].isalnum() for heading in headings) > 1
            and above is not None
        ):
            headings = _under_names([unguarded(cell) for cell in table.cells(above)], headings)
        header = _header(table, line, _lettered(headings))
        if header:
            return header
        above = line
    first = next(table.filled(), 0)
    raise NoPositions(
        f"{table.where(first)}: expected a header with columns such as knee_x, knee_y, knee_z, or with frame, joint, "
        f"x, y, z, but the file begins {listed(repr(cell[:20]) for cell in table.cells(first)) or 'with nothing'}."
    )


def _lettered(headings: list[str]) -> list[str]:
    """Kinetics Toolkit heads a point's columns `knee[0]` to `knee[3]`, of which the last is 1."""
    written = set(headings)
    return [
        f"{text[:-3]}_{'xyz'[int(text[-2])]}"
        if text.endswith(("[0]", "[1]", "[2]")) and f"{text[:-3]}[3]" in written and f"{text[:-3]}[4]" not in written
        else text
        for text in headings
    ]


def _under_names(names: list[str], axes: list[str]) -> list[str]:
    """The headings of a header in two rows, where each name stands over its X, Y and Z."""
    if sum(axis.lower().split(" ")[0] == "x" for axis in axes) < 2:
        return axes
    names = names + [""] * len(axes)
    spread: Iterator[str] = accumulate(names, lambda before, name: name or before)
    return [
        f"{joint}_{axis}" if _AXIS_FIRST.fullmatch(axis) else axis or name
        for joint, name, axis in zip(spread, names, axes, strict=False)
    ]


def roles_of(headings: list[str]) -> dict[str, int]:
    """The columns that hold no measurement: the frame, the time, the person and so on."""
    roles: dict[str, int] = {}
    for column, heading in enumerate(headings):
        role = _ROLE.fullmatch(column_name(heading))
        if role and role.lastgroup:
            is_name = role.lastgroup == "joint" and "name" in heading.lower()  # better than the number beside it
            roles[role.lastgroup] = column if is_name else roles.get(role.lastgroup, column)
    if "stamp" in roles:
        stamp = roles.pop("stamp")
        roles["time"] = min(stamp, roles.get("time", stamp))
    return roles


def without_unit(heading: str) -> tuple[str, str]:
    """A heading's name and its unit, which may be empty."""
    found = _UNIT.fullmatch(heading[:300])
    return (found[1], found[2] or found[3] or "") if found else (heading, "")


def _header(table: Table, line: int, headings: list[str]) -> Header | None:
    where, roles = table.where(line), roles_of(headings)
    split = [*map(without_unit, headings)]
    candidates = [_points([text for text, _ in split], pattern) for pattern in (_AXIS_LAST, _AXIS_FIRST)]
    points = max(candidates, key=len)
    units = {joint: unit_of(split[own.get("x", own.get("y", []))[0]][1]) for joint, own in points.items()}
    if "fps" not in roles:
        others = _no_positions(points, [text for text, _ in split])
        others |= {joint for joint, unit in units.items() if unit not in (None, "px", *METRES_PER)}
        points = {joint: own for joint, own in points.items() if joint not in others}
    if not points:
        return None
    twice = [headings[columns[1]] for own in points.values() for columns in own.values() if len(columns) > 1]
    if twice:
        raise ValueError(f"{where}: more than one column is {listed(twice)}. Give each point its own name.")
    axes = list("xyz" if any("z" in own for own in points.values()) else "xy")
    short = [joint for joint, own in points.items() if not own.keys() >= set(axes)]
    if short:
        raise ValueError(f"{where}: expected {listed(axes)} for all points, but one is lacking for {listed(short)}.")
    stated = {unit_of(split[own[a][0]][1]) for own in points.values() for a in axes}
    if len(stated) > 1:
        raise ValueError(f"{where}: expected one unit for all positions, but got {listed(sorted(map(str, stated)))}.")
    scores = ["score"] * all("score" in own for own in points.values())
    if len(points) > 1:
        roles.pop("joint", None)
    elif "joint" not in roles:
        names = [column for column, heading in enumerate(headings) if column_name(heading) in ("name", "id")]
        roles |= {"joint": names[-1]} if names else {}
    if "frame" not in roles and "joint" not in roles and not headings[0]:
        roles["index"] = 0  # as pandas writes it
    columns = np.array([[own[axis][0] for axis in axes + scores] for own in points.values()])
    joints = [joint.removesuffix(".Pos") or "point" for joint in points]  # D-Flow's LHEE.PosX
    return Header(line, headings, roles, joints, columns, len(axes), stated.pop())


def _no_positions(points: dict[str, dict[str, list[int]]], headings: list[str]) -> set[str]:
    """The names whose x, y and z are those of an angle, a force, a derivative or a quaternion."""
    found, written = set(), {heading.lower() for heading in headings}
    for joint, own in points.items():
        x = headings[own["x"][0]] if "x" in own else ""
        match = _DERIVED_X.fullmatch(x)
        is_derived = match and (match[1] or "") in points
        is_quaternion = bool(joint) and "z" in own and x[:-1].lower() + "w" in written
        plate = _PLATE_X.fullmatch(x.lower())
        is_plate = plate and f"{plate[1]}fx" in written and f"{plate[1]}ex" not in written  # unless points are lettered
        if NO_POSITION.search(joint) or is_derived or is_quaternion or is_plate:
            found.add(joint)
    return found


def _points(headings: list[str], pattern: re.Pattern[str]) -> dict[str, dict[str, list[int]]]:
    """The columns of each axis of each name that has at least two."""
    spelt: dict[str, str] = {}
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for column, heading in enumerate(headings):
        match = pattern.fullmatch(heading[:300])
        if match:
            joint = match["joint"].strip()
            # Case is ignored, unless it is all that tells two points apart.
            known = spelt.setdefault(joint.lower(), joint)
            axis = match["axis"].lower() if len(match["axis"]) == 1 else "score"
            if axis != "score" or "score" not in found[known] or known != joint:
                found[joint if axis in found[known] else known][axis].append(column)
    return {joint: dict(own) for joint, own in found.items() if len(own.keys() & set("xyz")) > 1}
