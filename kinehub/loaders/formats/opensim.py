"""OpenSim's .mot and .sto files: joint angles, moments and forces over time."""

import re
from itertools import islice
from typing import BinaryIO

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.loaders.parsing.columns import read_block, write_block
from kinehub.loaders.parsing.dialect import HEAD_ROWS, Table, number, utf8
from kinehub.loaders.parsing.recording import Recording, check_count
from kinehub.loaders.tidying.naming import distinct

# The files state no units. These are OpenSim's, by the names that its tools give to columns.
_UNITS = {
    r"(moment|torque)(_\w{1,3})?$|_m[xyz]$": "Nm",
    r"_p[xyz]$": "m",
    r"force$|_[vf][xyz]$": "N",
}
_TRANSLATION = re.compile(r"_t[xyz](/value|/speed|_u)?$|translation|_[XYZ]$")
_ANGLE = re.compile(
    r"angle|flexion|adduction|rotation|tilt|list|bending|extension|/value$|/speed$|_O[xyz]$"
    r"|^(arm|elbow|wrist)_(flex|add|rot|dev)|^pro_sup"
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
    units = _units(names, header, settings)
    return Recording(block.points[is_new, None], names, times=times[is_new], channel_units=units)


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


def _units(names: list[str], header: list[str], settings: dict[str, str]) -> list[str]:
    stated = settings.get("units", "").split("&")
    if len(stated) == len(names) + 1 and stated[0] == "s":  # as `write` states them
        return [unit.strip() for unit in stated[1:]]
    in_degrees = settings.get("indegrees", "").lower()
    if not in_degrees:
        in_degrees = "no" if "angles are in radians." in map(str.lower, header) else "yes"
    title = header[0].lower() if header else ""

    def unit(name: str) -> str:
        known = next((unit for pattern, unit in _UNITS.items() if re.search(pattern, name, re.IGNORECASE)), None)
        per_time = "/s" if name.endswith(("/speed", "_u")) else _PER_TIME.get(title, "")
        if known or "force" in title or "power" in title:
            return known or ""
        if _TRANSLATION.search(name):
            return "m" + per_time
        if _ANGLE.search(name) or title == "coordinates":
            return ("deg" if in_degrees == "yes" else "rad") + per_time
        return ""

    return [unit(name) for name in names]


def write(clip: Clip, file: BinaryIO) -> None:
    """The channels at the highest of their rates. Angles are in degrees, unless all of them are in radians."""
    if not clip.channels:
        raise ValueError(f"OpenSim's tables hold channels, but clip {clip.id!r} has none. Write a .trc file.")
    unfit = [name for name, channel in clip.channels.items() if re.search(r'[\t\r\n"&]', name + channel.unit)]
    if unfit:
        raise ValueError(f"OpenSim cannot hold {listed(map(repr, unfit))}, for a tab, line break, quote or &. Rename.")
    table = Clip.from_channels(clip.channels)
    columns, units = [], []
    in_degrees = any(channel.unit.startswith("deg") for channel in table.channels.values())
    for channel in table.channels.values():
        is_converted = in_degrees and channel.unit.startswith("rad")
        columns.append(np.degrees(channel.values) if is_converted else channel.values)
        units.append(channel.unit.replace("rad", "deg") if is_converted else channel.unit)
    header = [
        "kinehub",
        "version=1",
        f"nRows={len(table.values)}",
        f"nColumns={len(columns) + 1}",
        f"inDegrees={'yes' if in_degrees else 'no'}",
        f"units={'&'.join(['s', *units])}",
        "endheader",
        "\t".join(["time", *table.joints]),
    ]
    file.write("\n".join([*header, ""]).encode())
    times = ((clip.start_time or 0) + np.arange(len(table.values)) / table.fps).round(8)
    write_block(file, [times, *columns], "\t", spell_nan=True)
