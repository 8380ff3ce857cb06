"""Plain tables of positions: wide, with columns for each joint, or long, with a row for each."""

import csv
import re
from io import StringIO
from itertools import compress, islice
from typing import BinaryIO

import numpy as np

from kinehub.core.body.axes import METRES_PER
from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.loaders.formats import mediapipe, mmpose, plain_channels
from kinehub.loaders.formats.plain_header import METADATA, NO_POSITION, Header, find_header
from kinehub.loaders.parsing.bare_array import BareArray, rows_per_frame
from kinehub.loaders.parsing.columns import Block, read_block, write_block
from kinehub.loaders.parsing.dialect import HEAD_ROWS, MISSING, NUMBER_LIKE, Table, column_name, guarded, number
from kinehub.loaders.parsing.keypoints import numbered
from kinehub.loaders.parsing.recording import NoPositions, Recording, blank_sentinels, gaps, seconds_of, unit_of, warn
from kinehub.loaders.tidying.body import warn_if_mirrored


def parse(table: Table) -> Recording | BareArray:
    try:
        header = find_header(table)
    except NoPositions:
        found = plain_channels.find_header(table)
        if found:
            return _of_channels(table, *found)
        start = _first_bare_row(table)
        if start is None:
            raise
        return _without_header(table, list(table.filled(start)))
    is_model = header.joints == ["pelvis_t"]  # OpenSim's pelvis_tx, _ty and _tz, among its angles
    found = plain_channels.find_header(table) if is_model else None
    return _of_channels(table, *found) if found else _with_header(table, header)


def _first_bare_row(table: Table) -> int | None:
    """The first row of numbers, unless a line above it is wide enough to be its header rather than a title."""
    widest = 0
    for line in islice(table.filled(), HEAD_ROWS):
        words = [word for cell in table.cells(line) for word in cell.split() if word not in MISSING]
        if len(words) > 1 and sum(bool(NUMBER_LIKE.fullmatch(word)) for word in words) >= 0.8 * len(words):
            return line if 2 * widest < len(words) else None
        widest = max(widest, len(words))
    return None


def _without_header(table: Table, lines: list[int]) -> BareArray:
    words = table.lines[lines[0]].decode().split(" ")
    has_decimal_commas = len(words) > 3 and all(re.fullmatch(r"([-+]?\d+(,\d+)?([eE][-+]?\d+)?)?", w) for w in words)
    if has_decimal_commas or re.search(r"\d +[-+.\d]", table.cell(lines[0], 0)):  # spaces between the cells
        table = Table(re.sub(rb"(?m)^\t", b"", re.sub(rb" +", b"\t", table.content)), table.name, "\t")
    width = max(len(np.trim_zeros([*map(len, table.cells(line))], "b")) for line in lines[:: 1 + len(lines) // 50])
    rows = read_block(table, lines, np.arange(width)[:, None], width=width).points[..., 0].astype(float)
    # Clocks need double precision.
    clocks = read_block(table, lines[: len(rows)], np.zeros((1, 1), int), width=width, numbers=range(min(2, width)))
    rows[:, :2] = np.transpose(list(clocks.numbers.values()))
    return BareArray(rows[:, np.isnan(rows).all(axis=0).argmin() :])  # without an empty margin


def _of_channels(table: Table, header: Header, units: list[str]) -> Recording:
    clock, lines = [*header.roles.values()], list(table.filled(header.line + 1))
    try:
        block = read_block(table, lines, header.points, width=len(header.headings), numbers=clock)
        recording = _arranged(block, header)
    except ValueError as error:  # it may be a table of results, which the import of a folder passes over
        raise NoPositions(str(error)) from error
    recording.channel_units = units
    _note_unused(recording, header)
    return recording


def _note_unused(recording: Recording, header: Header) -> None:
    used = {*header.roles.values(), *header.points.ravel().tolist()}
    unused = [heading for column, heading in enumerate(header.headings) if heading and column not in used]
    if unused:
        recording.notes.append(f"columns left out: {listed(heading[:40] for heading in unused)}")


def _with_header(table: Table, header: Header) -> Recording:
    roles, lines = header.roles, list(table.filled(header.line + 1))
    if len(lines) > 2 and _is_simi_clock(table, lines[:2], header):
        lines = lines[2:]
    unit = _unit_row(table.cells(lines[0]), header) if lines else None
    if unit:
        if "time" in roles and column_name(table.cell(lines[0], roles["time"])) in ("ms", "msec"):
            roles["milliseconds"] = roles.pop("time")
        header.unit, lines = unit, lines[1:]
    first = table.cells(lines[0]) + [""] * len(header.headings) if lines else [""] * len(header.headings)
    for role in ("person", "time"):  # SLEAP's track where nobody was tracked, and FreeMoCap's time for ready videos
        if role in roles and lines and not any(table.cell(line, roles[role]) for line in lines):
            del roles[role]
    for role in ("time", "index"):
        if role in roles and (":" in first[roles[role]] or (role == "index" and not first[0].isdigit())):
            del roles[role]  # a date or a clock's reading
    clock = [roles[role] for role in ("frame", "index", "time", "milliseconds") if role in roles]
    if not clock:
        if "joint" in roles or "person" in roles:
            raise ValueError(f"{table.where(header.line)}: expected a column 'frame' or 'time' to group the rows.")
        lines = _with_empty_frames(table, lines)
    texts = [roles[role] for role in ("person", "joint", "unit") if role in roles]
    block = read_block(table, lines, header.points, width=len(header.headings), numbers=clock, texts=texts)
    if "unit" in roles:
        words = block.texts[roles["unit"]]
        others = [word for word in set(words) if word and unit_of(word) != unit_of(words[0])]
        block.refuse(np.isin(words, others), f"expected the first row's unit, {words[0]!r}, in every row")
    recording = _arranged(block, header)
    if "joint" in roles:
        _drop_no_positions(recording)
    elif not clock and len(header.joints) == 1 and "anchor" not in roles:
        _unstack(recording)
    metadata = {name: first[roles[name]].lower() for name in METADATA if name in roles}
    recording.unit = unit_of(metadata.get("unit", "")) or header.unit
    recording.up, recording.anchor = metadata.get("up") or None, "body" if metadata.get("anchor") == "body" else "world"
    if metadata.get("fps") and (recording.frames is not None or recording.times is None):
        recording.fps, recording.times = number(metadata["fps"], table.where(lines[0])), None
    _note_unused(recording, header)
    if "anchor" not in metadata:
        _interpret(recording, table.name)
    else:  # `write` wrote it
        recording.zero_is_gap = False
    return recording


def _is_simi_clock(table: Table, lines: list[int], header: Header) -> bool:
    """Simi Motion puts the start time in every column of the first row, and the time step in those of the second."""
    rows = [{*table.cells(line)} - {""} for line in lines]
    return (
        "time" in header.roles and len(header.joints) > 1 and len(rows[0]) == len(rows[1]) == 1 and rows[0] != rows[1]
    )


def _drop_no_positions(recording: Recording) -> None:
    """A long table may list angles and forces among its joints."""
    kept = np.array([not NO_POSITION.search(joint) for joint in recording.joints])
    if kept.any() and not kept.all():
        recording.notes.append(f"rows left out: {listed(compress(recording.joints, ~kept))}")
        recording.points, recording.joints = recording.points[:, :, kept], list(compress(recording.joints, kept))
        recording.confidence = None if recording.confidence is None else recording.confidence[:, :, kept]


def _unstack(recording: Recording) -> None:
    """Some scripts write a row for each landmark of each frame, and number neither."""
    count = rows_per_frame(recording.points[:, 0, 0])
    if count:
        recording.points = recording.points.reshape(-1, 1, count, recording.points.shape[-1])
        recording.confidence = None if recording.confidence is None else recording.confidence.reshape(-1, 1, count)
        recording.joints, recording.is_named = numbered(count), False
        recording.notes.append(f"every {count} rows taken as the points of one frame")


def _unit_row(cells: list[str], header: Header) -> str | None:
    """The unit, if a row holds the same one under every coordinate."""
    columns = header.points[:, : header.dims].ravel()
    units = {unit_of("".join(cells[column : column + 1]).strip("()[]")) for column in columns}
    return units.pop() if len(units) == 1 and units <= {*METRES_PER, "px"} else None


def _interpret(recording: Recording, name: str) -> None:
    """What the numbers tell about a table that does not describe itself."""
    blank_sentinels(recording)  # first, as they would pass for a body
    mediapipe.interpret(recording, name)
    if mmpose.looks_lifted(recording):
        mmpose.unmirrored(recording)
    else:
        warn_if_mirrored(recording, name)


def _with_empty_frames(table: Table, lines: list[int]) -> list[int]:
    """Where rows have no numbers or times, a row of empty cells between two others is a frame."""
    if not lines:
        return lines
    rows = [line for line in range(lines[0], lines[-1] + 1) if table.lines[line].strip()]
    if len(rows) > len(lines):
        warn(
            f"{table.where(min(set(rows) - set(lines)))}: a row of empty cells is ambiguous without a frame or time "
            f"column. Took {len(rows) - len(lines)} of them as frames in which nothing was seen; else delete them."
        )
    return rows


def _arranged(block: Block, header: Header) -> Recording:
    """Each row in its place, by frame, person and joint."""
    roles, name = header.roles, block.table.name
    counter = roles.get("frame", roles.get("index"))
    frames = None if counter is None else block.frames(counter, rising=False)
    times = block.numbers[roles["time"]] if "time" in roles else None
    times = block.numbers[roles["milliseconds"]] / 1000 if "milliseconds" in roles else times
    if times is not None:
        block.refuse(np.isnan(times), "expected a time")
        frames = None if "index" in roles else frames
    key: np.ndarray = next((key for key in (frames, times) if key is not None), np.arange(len(block.lines)))
    if key is times and len(key) > 2 and key[-3] < key[-2] == key[-1] and not roles.keys() & {"person", "joint"}:
        key = np.append(key[:-1], np.inf)  # a last row that repeats the time is one more frame
    _, firsts, rows = np.unique(key, return_index=True, return_inverse=True)
    (people, persons), (joints, places) = (_codes(block, roles.get(role), role) for role in ("person", "joint"))
    shape = (len(firsts), len(people), len(joints))
    if len(joints) == len(block.lines) and len(firsts) > 1:
        raise ValueError(
            f"{block.table.where(header.line)}: expected the column {header.headings[roles['joint']]!r} to name "
            "joints, but no value in it repeats. If it numbers the rows, remove it."
        )
    values = gaps((*shape, *block.points.shape[1:]), block.points.size, name)
    cells = np.ravel_multi_index((rows, persons, places), shape)
    repeated = np.ones(len(cells), bool)
    repeated[np.unique(cells, return_index=True)[1]] = False
    block.refuse(repeated, "expected one row for each frame (or time), person and joint, and this is a second")
    values[rows, persons, places] = block.points
    values = values.reshape(*shape[:2], -1, values.shape[-1])
    recording = Recording(values[..., : header.dims], joints if "joint" in roles else header.joints)
    recording.confidence = values[..., -1] if values.shape[-1] > header.dims else None
    recording.frames = None if frames is None else frames[firsts]
    if times is not None:
        _set_times(recording, times[firsts], header, name)
    return recording


def _set_times(recording: Recording, times: np.ndarray, header: Header, name: str) -> None:
    heading = "" if "milliseconds" in header.roles else column_name(header.headings[header.roles["time"]])
    stated = re.search(r"_([un])s(ec)?$", heading)
    if stated:
        times = times / (1e6 if stated[1] == "u" else 1e9)
    elif heading and len(times) > 1 and np.median(np.diff(times)) >= 1:
        guess = seconds_of(times) if heading.endswith(("stamp", "stamps")) else None
        if not guess:
            warn(f"{name}: times are a second or more apart, so they are not used. Call the column time_ms if it is.")
            return
        times = guess[0]
        recording.notes.append(guess[1])
    recording.times, recording.start_time = times, float(times[0])


def _codes(block: Block, column: int | None, role: str) -> tuple[list[str], np.ndarray]:
    """The names in a column in order of appearance, and each row's place among them. Case is ignored."""
    if column is None:
        return [""], np.zeros(len(block.lines), int)
    texts = block.texts[column]
    block.refuse(texts == "", f"expected the name or number of a {role}")
    spelt: dict[str, str] = {}
    whole = {text: re.sub(r"^(\d+)[.,]0$", r"\1", text) for text in dict.fromkeys(texts)}  # pandas writes 12.0
    names = {text: spelt.setdefault(name.lower(), name) for text, name in whole.items()}
    order = {name: index for index, name in enumerate(spelt.values())}
    codes = {text: order[name] for text, name in names.items()}
    return list(order), np.fromiter(map(codes.__getitem__, texts), int, len(texts))


def write(clip: Clip, file: BinaryIO) -> None:
    """A row per frame and person, which ends with the rate, unit, vertical and anchor."""
    frames, persons, _, dims = clip.positions.shape
    unfit = [name for name in clip.joints if "\n" in name or "\r" in name]
    if unfit:
        raise ValueError(f"A heading cannot hold the line break in {unfit[0]!r}. Rename it.")
    values, axes = clip.positions, list("xyz"[:dims])
    if clip.confidence is not None:
        values, axes = np.concatenate([values, clip.confidence[..., None]], axis=-1), [*axes, "confidence"]
    counted = np.repeat(np.arange(frames), persons)
    before = {"frame": counted, "time": ((clip.start_time or 0) + counted / clip.fps).round(8)}
    before |= {"person": np.tile(np.arange(persons), frames)} if persons > 1 else {}
    after = {name: np.full(len(counted), getattr(clip, name) or None) for name in METADATA}
    names = [f"{guarded(joint)}_{axis}" for joint in clip.joints for axis in axes]
    heading = StringIO()
    csv.writer(heading, lineterminator="\n").writerow([*before, *names, *after])
    file.write(heading.getvalue().encode())
    write_block(file, [*before.values(), *values.reshape(len(counted), -1).T, *after.values()], ",")
