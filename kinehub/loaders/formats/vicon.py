"""CSV exports of Vicon Nexus and Tracker, and the older ones of Workstation and early Nexus."""

import re
from dataclasses import dataclass
from itertools import accumulate, islice, takewhile

import numpy as np

from kinehub.core.body.axes import METRES_PER
from kinehub.core.channels import Channel
from kinehub.loaders.formats.c3d_channels import OUTPUT_UNITS
from kinehub.loaders.parsing.columns import Block, read_block
from kinehub.loaders.parsing.dialect import Table, column_name, number
from kinehub.loaders.parsing.outputs import channel_names, joined_channels, output_kind, without_points
from kinehub.loaders.parsing.recording import Recording, event_label, gaps, unit_of, warn

_HEADINGS = re.compile(rb'[ "]*(frame\W+sub\W*frame|(field|sample)\W{0,2}#)', re.IGNORECASE)
_WITH_POSITIONS = ("trajectories", "model_outputs", "segments", "objects")  # in the order of preference
_TITLES = (*_WITH_POSITIONS, "devices", "joints", "analog", "events", "force_plates")
_POSITIONS = (["x", "y", "z"], ["tx", "ty", "tz"])  # of a point, and of a segment's origin


@dataclass
class _Section:
    title: str
    rate: float | None
    block: Block  # its `numbers` are the frame, any sub frame, and the channels
    frames: np.ndarray
    sub_frames: np.ndarray
    joints: list[str]
    unit: str | None
    channels: dict[int, tuple[str, str]]  # name and unit by column


def recognises(table: Table) -> bool:
    if "frame" in table.captions:
        return bool(_HEADINGS.match(table.lines[table.captions["frame"]]))
    return any(title in table.captions for title in _TITLES)


def parse(table: Table) -> Recording:
    """Markers, segments' origins and other positions as points, all other columns as channels, and the events."""
    worded = [line for line, text in enumerate(table.lines) if text[:8].lstrip(b' "')[:1].isalpha()]
    titles = {line: column_name(table.cells(line)[0]) for line in worded}
    sections = _sections(table, titles)
    if not sections:
        raise ValueError(
            f"{table.where(len(table.lines) - 1)}: the file ends without a section of trajectories, model outputs or "
            "devices that holds data. Export the trial again."
        )
    placed = sorted((s for s in sections if s.joints), key=lambda section: _WITH_POSITIONS.index(section.title))
    main = (placed or sections)[0]
    fps = main.rate and main.rate / int(main.sub_frames.max() + 1)
    recording = Recording(main.block.points[:, None], list(main.joints), fps, main.unit)
    recording.start_time = max(float(main.frames[0]) - 1, 0) / fps if fps else None
    for section in placed[1:]:
        if section.unit == main.unit and np.array_equal(section.frames, main.frames):
            named = set(recording.joints)
            new = [index for index, name in enumerate(section.joints) if name not in named]
            recording.points = np.concatenate([recording.points, section.block.points[:, None, new]], axis=2)
            recording.joints += [section.joints[index] for index in new]
        else:
            title = section.title.replace("_", " ")
            warn(f"{table.name}: the {title} are left out, as their frames or unit are not the other positions'.")
    for section in sections:
        if section.channels and section.rate and fps and min(section.rate, fps) > 0:
            channels = _channels(section, section.rate, fps, int(main.frames[0]))
            recording.channels = joined_channels(recording.channels, channels)
    for start in [line for line, title in titles.items() if title == "events"][:1]:
        recording.events = _events(table, start)
    if not placed and "trajectories" in titles.values():
        warn(f"{table.name}: no positions were found in the section 'Trajectories'. Read only the channels.")
    if not placed:
        return without_points(recording, table.name)
    recording.frames = main.frames
    return recording


def _sections(table: Table, titles: dict[int, str]) -> list[_Section]:
    """The sections that hold data. Damage to one that has no positions costs only that one."""
    worded, sections, faults = list(titles), [], []
    for index, line in enumerate(worded):
        title = titles[worded[index - 1]] if index and titles[worded[index - 1]] in _TITLES else "trajectories"
        if not _HEADINGS.match(table.lines[line]) or (title != "analog" and titles[line] == "sample"):
            continue
        # A section ends at a title, which may be unknown if an empty row precedes it.
        ends = (at for at in islice(worded, index + 1, None) if titles[at] in _TITLES or not any(table.cells(at - 1)))
        try:
            sections.append(_section(table, title, worded[index - 1] if index else 0, line, next(ends, None)))
        except ValueError as error:
            if title in _WITH_POSITIONS:
                raise
            faults.append(error)
    if faults and not any(sections):
        raise faults[0]
    for fault in faults:
        warn(f"{fault} The channels of this section are left out.")
    return [section for section in sections if section]


def _name_or_last(last: str, name: str) -> str:
    return name or last


def _section(table: Table, title: str, top: int, axes: int, stop: int | None) -> _Section | None:
    above, lines, headings = list(table.filled(top, axes)), list(table.filled(axes + 1, stop)), table.cells(axes)
    if not above or not lines:
        return None
    has_sub_frames = column_name(headings[0]) == "frame"
    names = [""] * len(headings) if title == "analog" else table.cells(above[-1]) + [""] * len(headings)
    owners = list(accumulate(names, _name_or_last))
    if has_sub_frames or column_name(table.cell(lines[0], 0)) == "units":
        units = table.cells(lines.pop(0)) + [""] * len(headings)
    else:  # the older layout states none
        units = [OUTPUT_UNITS.get(output_kind(owner) or "", "mm" if owner else "") for owner in owners]

    parts = [heading.lower() for heading in headings]
    firsts = [column for column in range(len(parts)) if parts[column : column + 3] in _POSITIONS]
    lengths = {unit for unit in set(units) if unit_of(unit) in METRES_PER and title in _WITH_POSITIONS}
    firsts = [column for column in firsts if units[column] in lengths]
    if len(set(map(unit_of, {units[column] for column in firsts}))) > 1:
        raise ValueError(f"{table.where(axes + 1)}: expected one unit for all positions. Export the trial again.")
    if not all(names[column] if parts[column] == "x" else owners[column] for column in firsts):
        raise ValueError(f"{table.where(above[-1])}: expected a marker's name above each X. Export the trial again.")
    positions = np.add.outer(np.array(firsts, int), range(3))
    taken = {0, int(has_sub_frames), *positions.ravel().tolist()}
    others = [column for column, heading in enumerate(headings) if heading and column not in taken]
    others = [column for column in others if owners[column] or units[column] or title == "analog"]  # not annotations
    if not firsts and not (others and lines):
        return None

    width = len(headings) if table.separator == "," else None  # decimal commas would add cells
    numbers = [0, *[1] * (has_sub_frames and not firsts), *others]
    block = read_block(table, lines, positions if firsts else np.array([others[:1]]), width=width, numbers=numbers)
    frames = block.frames(0, rising=bool(firsts))
    sub_frames = block.frames(1, rising=False) if has_sub_frames and not firsts else np.zeros_like(frames)
    is_back = (np.diff(frames) < 0) | ((np.diff(frames) == 0) & (np.diff(sub_frames) <= 0))
    block.refuse(np.append(False, is_back) | (sub_frames < 0), "expected a later sample than in the row before")
    has_rate = len(above) > (1 if title == "analog" else 2)
    rate = number(table.cells(above[1])[0], table.where(above[1])) if has_rate else None
    suffixes = {at: parts[at] if parts[at] in _POSITIONS[0] else headings[at] for at in others}
    channels = {at: (f"{owners[at]}.{suffixes[at]}".removeprefix("."), units[at]) for at in others}
    unit = unit_of(units[firsts[0]]) if firsts else None
    return _Section(title, rate, block, frames, sub_frames, [owners[at] for at in firsts], unit, channels)


def _channels(section: _Section, rate: float, fps: float, first_frame: int) -> dict[str, Channel]:
    """The section's channels, timed from `first_frame`. Rows that are missing become gaps."""
    if section.title == "analog":  # which counts its own samples
        samples = section.frames - 1 - (first_frame - 1) * rate / fps
    else:
        samples = (section.frames - first_frame) * (rate / fps) + section.sub_frames
    steps = np.maximum(np.round(np.diff(samples)), 1)
    places = np.append(0, steps.cumsum())
    shape = (len(section.channels), int(min(places[-1], 2**52)) + 1)
    values = gaps(shape, len(places) * shape[0], section.block.table.name)
    values[:, places.astype(np.int64)] = [section.block.numbers[column] for column in section.channels]
    labels, units = zip(*section.channels.values(), strict=True)
    channels = (Channel(row, rate, unit, float(samples[0] / rate)) for row, unit in zip(values, units, strict=True))
    return dict(zip(channel_names(labels), channels, strict=True))


def _events(table: Table, title: int) -> list[tuple[str, float, float]]:
    """Below any rate and the headings: subject, context, name, time."""
    lines = list(table.filled(title + 1))
    has_rate = bool(lines) and column_name(table.cell(lines[0], 0)) != "subject"
    events = []
    for line in takewhile(lambda line: table.cell(line, 3), lines[1 + has_rate :]):
        _, context, name, time = table.cells(line)[:4]
        seconds = number(time, table.where(line))
        events.append((event_label(context, name), seconds, seconds))
    return events
