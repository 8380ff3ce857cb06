"""Motion-BIDS: a table without a header, whose channels, rate and events are in files beside it."""

import csv
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.loaders.parsing.columns import read_block, write_block
from kinehub.loaders.parsing.dialect import MISSING, Table, guarded, number
from kinehub.loaders.parsing.keypoints import load_json
from kinehub.loaders.parsing.recording import NoPositions, Recording, unit_of
from kinehub.loaders.parsing.text_rows import Row, read_rows
from kinehub.loaders.tidying.naming import as_markers

_MOTION = "_motion.tsv"
_FULL_NAME = re.compile(r"sub-[^\W_]+_.*task-(?P<task>[^\W_]+)_.*tracksys-[^\W_]+.*_motion\.tsv")
_SIDE_FILE = re.compile(
    r"([a-z]+-[^_]+_)+(motion\.json|(channels|events|scans|sessions)\.(tsv|json))|dataset_description\.json"
)
_LEVELS = 4  # of folders, from a session's own up to the dataset's


def is_side_file(path: Path) -> bool:
    if path.stem == "participants":
        return path.with_name("dataset_description.json").exists()
    return bool(_SIDE_FILE.fullmatch(path.name))


def recognises(table: Table) -> bool:
    return table.name.endswith(_MOTION) and bool(_side_files(Path(table.name), "channels.tsv"))


def _side_files(path: Path, ending: str) -> list[Path]:
    """The files that describe a recording, the most particular last. One with a shorter name serves several."""
    entities = set(path.name.split("_"))
    return [
        found
        for folder in path.absolute().parents[:_LEVELS][::-1]
        for found in sorted(folder.glob(f"*_{ending}"), key=lambda found: len(found.name))
        if entities.issuperset(found.name.split("_")[:-1])
    ]


def parse(table: Table) -> Recording:
    """The channels of type POS. A channel of type LATENCY gives the times."""
    path = Path(table.name)
    channels = read_rows(_side_files(path, "channels.tsv")[-1], ["name", "type", "component", "tracked_point", "units"])
    points, unit = _positions(channels, table.name)
    lines = [line for line, text in enumerate(table.lines) if text.strip()]
    if lines and table.cell(lines[0], 0) == channels[0]["name"]:
        del lines[0]  # drafts of the standard had a header
    if lines and len(table.cells(lines[0])) < len(channels):
        raise ValueError(f"{table.where(lines[0])}: expected the {len(channels)} channels that its side file lists.")
    clock = [column for column, channel in enumerate(channels) if channel["type"].upper() == "LATENCY"][:1]
    block = read_block(table, lines, np.array(list(points.values())), width=len(channels), numbers=clock)
    about = _description(path)
    rate = _stated(about, "SamplingFrequencyEffective", path) or _stated(about, "SamplingFrequency", path)
    recording = Recording(block.points[:, None], list(points), rate, unit)
    recording.up = _vertical(about) if block.points.shape[-1] == 3 else None
    if "Anchor" in about:  # which `side_files` wrote
        recording.anchor, recording.zero_is_gap = "body" if about["Anchor"] == "body" else "world", False
    if clock and (np.diff(block.numbers[clock[0]]) > 0).all():
        recording.times = block.numbers[clock[0]]
    else:
        recording.start_time = _stated(about, "StartTime", path)
    others = {channel["type"].upper() for channel in channels} - {"POS", "LATENCY"}
    recording.notes += [f"channels of type {listed(sorted(others))} left out"] * bool(others)
    for events in _side_files(path, "events.tsv")[-1:]:
        for row in read_rows(events, ["onset", "duration"], ["trial_type|value|event_type"]):
            start = row.number("onset") + (recording.start_time or 0)
            recording.events.append((row["trial_type"], start, start + np.nan_to_num(row.number("duration"))))
    return recording


def _positions(channels: list[Row], name: str) -> tuple[dict[str, list[int]], str | None]:
    """The columns of each tracked point, and their unit."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    units = set()
    for column, channel in enumerate(channels):
        if channel["type"].upper() == "POS":
            if found[channel["tracked_point"]].setdefault(channel["component"].lower(), column) != column:
                raise ValueError(f"{channel.where}: this component of {channel['tracked_point']} is listed twice.")
            units.add(None if channel["units"] in MISSING else unit_of(channel["units"]))
    if not found:
        kinds = listed(sorted({channel["type"] for channel in channels}))
        raise NoPositions(f"{name}: expected channels of type POS, but it has only {kinds}.")
    axes = {"".join(sorted(own)) for own in found.values()}
    if axes not in ({"xyz"}, {"xy"}) or len(units) > 1:
        raise ValueError(f"{name}: expected x, y and perhaps z in one unit for every tracked point. Mend the channels.")
    return {point: [own[axis] for axis in sorted(own)] for point, own in found.items()}, units.pop()


def _description(path: Path) -> dict[str, Any]:
    about: dict[str, Any] = {}
    for file in _side_files(path, "motion.json"):
        content = load_json(file.read_bytes(), str(file))
        about |= content if isinstance(content, dict) else {}
    return about


def _stated(about: dict[str, Any], key: str, path: Path) -> float | None:
    value = number(str(about.get(key)), f"{path}, {key} in its side file")
    return None if math.isnan(value) else value


def _vertical(about: dict[str, Any]) -> str | None:
    """`SpatialAxes` has a letter for each axis, of which S is superior and I inferior."""
    for axis, letter in zip("xyz", str(about.get("SpatialAxes", "")), strict=False):
        if letter in "SI" and len(str(about["SpatialAxes"])) == 3:
            return axis if letter == "S" else f"-{axis}"
    return "z" if about.get("VerticalAxis") == "z" else None


def write(clip: Clip, file: BinaryIO) -> None:
    """The table alone, in metres with z up."""
    points, _ = as_markers(clip, "Motion-BIDS")
    rows = BytesIO()
    write_block(rows, list(points.reshape(len(points), -1).T), "\t", spell_nan=True)
    file.write(rows.getvalue().replace(b"nan", b"n/a"))


def side_files(clip: Clip, path: Path) -> dict[Path, bytes]:
    """The content of each file that belongs beside the table."""
    match = _FULL_NAME.fullmatch(path.name)
    if not match:
        raise ValueError(
            f"A .tsv file is written as Motion-BIDS, so expected a name like sub-01_task-walk_tracksys-lab_motion.tsv, "
            f"but got {path.name}. For a plain table, write a .csv file."
        )
    _, names = as_markers(clip, "Motion-BIDS")
    about = {
        "TaskName": match["task"],
        "SamplingFrequency": clip.fps,
        "RecordingDuration": len(clip.values) / clip.fps,
        "MotionChannelCount": 3 * len(names),
        "POSChannelCount": 3 * len(names),
        "TrackedPointsCount": len(names),
        "MissingValues": "n/a",
        "StartTime": clip.start_time or 0,
        "VerticalAxis": clip.up or "n/a",
        "Anchor": clip.anchor,
    }
    channels = [(f"{name}_{axis}", axis, "POS", name, "m") for name in names for axis in "xyz"]
    events = [(event.start / clip.fps, (event.end - event.start) / clip.fps, event.label) for event in clip.events]
    files = {
        "motion.json": json.dumps(about, indent=2).encode(),
        "channels.tsv": _table(("name", "component", "type", "tracked_point", "units"), channels),
        "events.tsv": _table(("onset", "duration", "trial_type"), events),
    }
    return {path.with_name(f"{path.name.removesuffix(_MOTION)}_{ending}"): text for ending, text in files.items()}


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(header)
    writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode()
