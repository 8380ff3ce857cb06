"""TSV exports of Qualisys Track Manager."""

import numpy as np

from kinehub.loaders.parsing.columns import read_block
from kinehub.loaders.parsing.dialect import Table, number
from kinehub.loaders.parsing.recording import Recording, check_count, zeros_as_missing


def recognises(table: Table) -> bool:
    return "no_of_frames" in table.captions


def parse(table: Table) -> Recording:
    """The column header and the frame and time columns are optional. Lengths are millimetres; 0, 0, 0 is a gap."""
    named = table.captions.get("marker_names")
    if named is None:
        raise ValueError(f"{table.where(0)}: expected MARKER_NAMES in the header. Export the 3D data from QTM.")
    is_external = table.cell(table.captions.get("frequency", named), 1).upper().startswith("EXT")  # an outside clock
    rate, declared = None if is_external else _stated(table, "frequency"), _stated(table, "no_of_frames")
    joints, lines = [cell for cell in table.cells(named)[1:] if cell], list(table.filled(named + 1))
    start = next((row for row, line in enumerate(lines) if _is_data(table.cells(line))), len(lines))
    headings = [cell.lower() for cell in table.cells(lines[start - 1])] if start else []
    firsts = [column for column, heading in enumerate(headings) if heading.endswith((" x", "_x"))]
    if len(firsts) == len(joints) and "trajectory_types" not in headings:
        is_timed, width = headings[:1] == ["frame"], len(headings)
    else:
        width = len(np.trim_zeros([len(cell) for cell in table.cells(lines[start])], "b")) if lines[start:] else 0
        is_timed = width == 3 * len(joints) + 2
        firsts = list(range(2 * is_timed, width, 3))
        if width and width != 3 * len(joints) + 2 * is_timed:
            raise ValueError(
                f"{table.where(lines[start])}: expected three values for each of the {len(joints)} markers, but got "
                f"{width}. Export the trial again with its column header."
            )
    columns = np.add.outer(firsts or [0], range(3))
    block = read_block(table, lines[start:], columns, width=width, numbers=(0, 1) * is_timed, declared=declared)
    check_count(table.name, declared, len(block.lines))
    recording = Recording(zeros_as_missing(block.points)[:, None], joints, rate, "mm")
    if is_timed:
        recording.frames = block.frames(0)
        if rate is None and (np.diff(block.numbers[1]) > 0).all():
            recording.times = block.numbers[1]
        recording.start_time = float(np.nan_to_num(block.numbers[1][0]))
    for line in table.filled(0, block.lines[0]):
        cells = table.cells(line)
        if cells[0].upper() == "EVENT" and len(cells) > 3:  # name, frame, time
            seconds = number(cells[3], table.where(line))
            recording.events.append((cells[1], seconds, seconds))
    return recording


def _stated(table: Table, key: str) -> float:
    line = table.captions.get(key, len(table.lines))
    return number(table.cell(line, 1), table.where(line))


def _is_data(cells: list[str]) -> bool:
    first = cells[0].lower()
    return not (first in ("event", "frame") or "_" in first or first.endswith(" x"))
