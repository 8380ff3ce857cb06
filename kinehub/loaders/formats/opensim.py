"""OpenSim's .mot and .sto files: joint angles, moments and forces over time."""

import re
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.loaders.parsing.columns import read_block, write_block
from kinehub.loaders.parsing.dialect import HEAD_ROWS, Table, number, utf8
from kinehub.loaders.parsing.recording import Recording, check_count, gaps
from kinehub.loaders.tidying.naming import distinct
from kinehub.loaders.tidying.timing import interpolated

# The files state no units. These are OpenSim's, by the names that its tools give to columns.
_UNITS = {
    r"(moment|torque)(_[\w.]{1,3})?$|_m[xyz]$": "Nm",
    r"_p\.?[xyz]$": "m",
    r"force$|_[vf]\.?[xyz]$": "N",
}
_TRANSLATION = re.compile(r"_t[xyz](/value|/speed|_u)?$|[tT]rans(lation|_?[xyzXYZ])|_[XYZ]$")
_ANGLE = re.compile(
    r"angle|flexion|adduction|rotation|tilt|list|bending|extension|/value$|/speed$|_O[xyz]$"
    r"|(arm|shoulder|elbow|wrist)_(flex|add|rot|dev|elev)|^pro_sup"
)
_PER_TIME = {"speeds": "/s", "velocities": "/s", "accelerations": "/s^2"}


def parse(content: bytes, name: str) -> Recording:
    table, end = _table(content, name)
    header = [" ".join(table.cells(line)).strip() for line in table.filled(0, end)]
    pairs = (re.split(r"\s*=\s*|\s+", line, maxsplit=1) for line in header)
    settings = {pair[0].lower(): pair[1] for pair in pairs if len(pair) == 2}
    if settings.get("datatype", "double") != "double":
        raise ValueError(
            f"{name}: expected a number in each cell, but the file holds {settings['datatype'][:40]}. "
            "Flatten the table in OpenSim, or save markers as a .trc file."
        )
    named, *lines = list(table.filled(end + 1)) or [end]
    headings = table.cells(named)
    while headings and not headings[-1]:
        headings.pop()
    if len(headings) < 2 or headings[0].lower() != "time":
        raise ValueError(f"{table.where(named)}: expected 'time' and the names of the columns below 'endheader'.")
    declared = number(settings.get("nrows") or settings.get("datarows") or "", f"{name}, nRows")
    columns = np.arange(1, len(headings))[:, None]
    block = read_block(table, lines, columns, width=len(headings), numbers=(0,), declared=declared)
    check_count(name, declared, len(block.lines))
    times = block.numbers[0]
    block.refuse(np.isnan(times), "expected a time")
    is_new = np.append(np.diff(times) != 0, True)  # a simulation writes the time of an event twice
    names = distinct([heading or f"channel {index}" for index, heading in enumerate(headings[1:], 1)])
    units, notes = _units(names, header, settings), []
    if "rad" in units and not _states_angles(header, settings):
        angles = block.points[:, np.array(units) == "rad"]
        is_from_simm = name.lower().endswith(".mot") and settings.get("version", "0") == "0"
        if is_from_simm or (abs(angles) > 2 * np.pi).any():
            units = [unit.replace("rad", "deg") for unit in units]
        notes.append(f"the header does not state the unit of angles; taken as {'rad' if 'rad' in units else 'deg'}")
    recording = Recording(block.points[is_new, None], names, times=times[is_new], channel_units=units, notes=notes)
    return _without_long_steps(recording, times[is_new], name)


def _without_long_steps(recording: Recording, times: np.ndarray, name: str) -> Recording:
    """A simulation chooses its own steps, so a long one is no gap. Rows missing from an even table are."""
    steps = np.diff(times)
    if len(steps) < 2 or steps.min() <= 0:
        return recording
    usual = float(np.median(steps))
    if steps.max() < 2 * usual or abs(steps / usual - np.round(steps / usual)).max() < 0.1:
        return recording
    rate = float(f"{1 / usual:.4g}")
    count = int(min((times[-1] - times[0]) * rate, 2**52)) + 1
    points = gaps((count, *recording.points.shape[1:]), recording.points.size, name)
    even = times[0] + np.arange(count) / rate
    points[:] = interpolated(even, times, recording.points)
    return replace(recording, points=points, times=even, notes=[*recording.notes, "resampled to even times"])


def _table(content: bytes, name: str) -> tuple[Table, int]:
    """The table, and its line `endheader`. Some programs part the columns by spaces."""
    table = Table(content, name)
    head = islice(table.filled(), HEAD_ROWS)
    end = next((line for line in head if table.lines[line].strip(b' \t;,|"').lower() == b"endheader"), None)
    if end is None:
        raise ValueError(f"{name}: expected an OpenSim table, whose header ends with the line 'endheader'.")
    rows = [table.lines[line] for line in islice(table.filled(end + 1), 2)]
    separator = next((mark for mark in "\t;|," if rows and all(mark.encode() in row for row in rows)), None)
    if separator:
        table.separator = separator
        return table, end
    text = re.sub(rb"[ \t]+", b"\t", re.sub(rb"(?m)^[ \t]+", b"", utf8(content, name)))
    return Table(text, name, "\t"), end


def _states_angles(header: list[str], settings: dict[str, str]) -> bool:
    return "indegrees" in settings or any(line.lower().startswith("angles are in") for line in header)


def _units(names: list[str], header: list[str], settings: dict[str, str]) -> list[str]:
    stated = settings.get("units", "").split("&")
    if len(stated) == len(names) + 1 and stated[0] == "s":  # as `write` states them
        return [unit.strip() for unit in stated[1:]]
    remarks = [line.lower() for line in header]
    in_degrees = settings.get("indegrees", "yes" if "angles are in degrees." in remarks else "no").lower() == "yes"
    title = remarks[0] if remarks else ""
    if title in ("positions", "velocities", "accelerations"):  # BodyKinematics writes degrees under inDegrees=no
        in_degrees |= "angles are in degrees." in remarks

    def unit(name: str) -> str:
        known = next((unit for pattern, unit in _UNITS.items() if re.search(pattern, name, re.IGNORECASE)), None)
        per_time = "/s" if name.endswith(("/speed", "_u")) else _PER_TIME.get(title, "")
        if known or re.search("force|power|actuat|control|activation", title):  # whose columns are named after joints
            return known or ""
        if _TRANSLATION.search(name):
            return "m" + per_time
        if _ANGLE.search(name) or title == "coordinates":
            return ("deg" if in_degrees else "rad") + per_time
        return ""

    return [unit(name) for name in names]


def write(clip: Clip, file: BinaryIO) -> None:
    """The channels at the highest of their rates. Angles are in degrees, unless all of them are in radians."""
    if not clip.channels:
        raise ValueError(f"OpenSim's tables hold channels, but clip {clip.id!r} has none. Write a .trc file.")
    unfit = [name for name, channel in clip.channels.items() if re.search(r"[\r\n&]", channel.unit)]
    if unfit:
        raise ValueError(f"Expected units without a line break or &, but {listed(map(repr, unfit))} have one.")
    table = Clip.from_channels(clip.channels)
    columns, units = [], []
    in_degrees = any(channel.unit.startswith("deg") for channel in table.channels.values())
    for channel in table.channels.values():
        is_converted = in_degrees and channel.unit.startswith("rad")
        columns.append(np.degrees(channel.values) if is_converted else channel.values)
        units.append(channel.unit.replace("rad", "deg") if is_converted else channel.unit)
    names = distinct([re.sub(r'[\s"]', "_", name) for name in table.joints])  # OpenSim splits at spaces
    header = [
        "kinehub",
        "version=3",  # at version 1, OpenSim stops at the first gap
        "DataType=double",
        f"nRows={len(table.values)}",
        f"nColumns={len(columns) + 1}",
        f"inDegrees={'yes' if in_degrees else 'no'}",
        f"units={'&'.join(['s', *units])}",
        "endheader",
        "\t".join(["time", *names]),
    ]
    file.write("\n".join([*header, ""]).encode())
    times = ((clip.start_time or 0) + np.arange(len(table.values)) / table.fps).round(8)
    write_block(file, [times, *columns], "\t", spell_nan=True)
