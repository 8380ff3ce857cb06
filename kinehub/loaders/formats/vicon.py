"""CSV exports of Vicon Nexus."""

import re
from itertools import islice, takewhile

import numpy as np

from kinehub.core.body.axes import METRES_PER
from kinehub.loaders.parsing.columns import read_block, triples
from kinehub.loaders.parsing.dialect import Table, column_name, number
from kinehub.loaders.parsing.recording import Recording, event_label, unit_of, warn

_HEADINGS = re.compile(rb'[ "]*frame\W+sub ?frame', re.IGNORECASE)
_TITLES = ("trajectories", "model_outputs", "devices", "events", "joints", "segments")


def recognises(table: Table) -> bool:
    if "frame" in table.captions:
        return bool(_HEADINGS.match(table.lines[table.captions["frame"]]))
    return any(title in table.captions for title in _TITLES)


def parse(table: Table) -> Recording:
    """The trajectories, the model outputs that are positions, and the events."""
    worded = [line for line, text in enumerate(table.lines) if text[:8].lstrip(b' "')[:1].isalpha()]
    titles = {line: column_name(table.cells(line)[0]) for line in worded}
    sections: dict[str, Recording] = {}
    for index, line in enumerate(worded):
        title = titles[worded[index - 1]] if index and titles[worded[index - 1]] in _TITLES else "trajectories"
        if _HEADINGS.match(table.lines[line]) and title in _TITLES[:2] and title not in sections:
            # A section ends at a title, which may be unknown if an empty row precedes it.
            ends = (
                at for at in islice(worded, index + 1, None) if titles[at] in _TITLES or not any(table.cells(at - 1))
            )
            section = _section(table, worded[index - 1] if index else 0, line, next(ends, len(table.lines)))
            if section:
                sections[title] = section
    if not sections:
        raise ValueError(
            f"{table.where(len(table.lines) - 1)}: the file ends without a section 'Trajectories' that holds "
            "positions. Export the trial again with its trajectories."
        )
    recording, outputs = sections.get("trajectories") or sections["model_outputs"], sections.get("model_outputs")
    if outputs and outputs is not recording:
        if outputs.unit == recording.unit and np.array_equal(outputs.frames, recording.frames):  # type: ignore[arg-type]
            named = set(recording.joints)
            new = [index for index, name in enumerate(outputs.joints) if name not in named]
            recording.points = np.concatenate([recording.points, outputs.points[:, :, new]], axis=2)
            recording.joints += [outputs.joints[index] for index in new]
            recording.notes = outputs.notes or recording.notes
        else:
            warn(f"{table.name}: the model outputs are left out, as their frames or unit are not the trajectories'.")
    for start in [line for line, title in titles.items() if title == "events"][:1]:
        recording.events = _events(table, start)
    return recording


def _section(table: Table, title: int, axes: int, stop: int) -> Recording | None:
    above, lines = list(table.filled(title, axes)), list(table.filled(axes + 1, stop))
    if not above or not lines:
        return None
    headings = table.cells(axes)
    names, units = (table.cells(line) + [""] * len(headings) for line in (above[-1], lines[0]))
    found = {column: unit_of(units[column]) for column in triples(headings)}
    firsts = [column for column, unit in found.items() if unit in METRES_PER]
    if not firsts:
        return None
    if len({found[column] for column in firsts}) > 1:
        raise ValueError(f"{table.where(lines[0])}: expected one unit for all positions. Export the trial again.")
    if not all(names[column] for column in firsts):
        raise ValueError(f"{table.where(above[-1])}: expected a marker's name above each X. Export the trial again.")
    rate = number(table.cells(above[1])[0], table.where(above[1])) if len(above) > 2 else None
    width = len(headings) if table.separator == "," else None  # decimal commas would add cells
    block = read_block(table, lines[1:], np.add.outer(firsts, range(3)), width=width, numbers=(0,))
    frames = block.frames(0)
    recording = Recording(block.points[:, None], [names[at] for at in firsts], rate, found[firsts[0]], frames=frames)
    recording.start_time = max(float(frames[0]) - 1, 0) / rate if rate else None
    recording.notes = ["angles, forces and other model outputs left out"] * (len(firsts) < len(found))
    return recording


def _events(table: Table, title: int) -> list[tuple[str, float, float]]:
    """Below the rate and the headings: subject, context, name, time."""
    lines = list(table.filled(title + 1))[2:]
    events = []
    for line in takewhile(lambda line: table.cell(line, 3), lines):
        _, context, name, time = table.cells(line)[:4]
        seconds = number(time, table.where(line))
        events.append((event_label(context, name), seconds, seconds))
    return events
