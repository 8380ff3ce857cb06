"""CSV exports of OptiTrack Motive."""

from collections import Counter

import numpy as np

from kinehub.loaders.parsing.columns import read_block, triples
from kinehub.loaders.parsing.dialect import Table, column_name, number
from kinehub.loaders.parsing.recording import Recording, check_count, unit_of

_SOLVED = ("rigid body marker", "bone marker")  # where a fitted model expects a marker


def recognises(table: Table) -> bool:
    return "format_version" in table.captions


def parse(table: Table) -> Recording:
    """The positions of markers, rigid bodies and bones. Rotations, errors and qualities are left out."""
    top, axes = table.captions["format_version"], table.captions.get("frame", 0)
    cells, headings = table.cells(top), table.cells(axes)
    metadata = dict(zip(map(column_name, cells), cells[1:], strict=False))
    rows = [table.cells(line) + [""] * len(headings) for line in table.filled(top + 1, axes)]
    if len(rows) < 3:
        raise ValueError(
            f"{table.where(top + 1)}: expected Motive's rows of types, names and quantities, then one that begins "
            "with 'Frame'. Export the take again with its header."
        )
    kinds, names, quantities = [kind.lower() for kind in rows[0]], rows[1], rows[-1]
    firsts = [column for column in triples(headings) if quantities[column].lower() == "position"]
    if metadata.get("coordinate_space", "").lower() == "local" and "bone" in kinds:
        raise ValueError(f"{table.where(top)}: bones are relative to their parents. Export in global coordinates.")
    rate = number(metadata.get("export_frame_rate", metadata.get("capture_frame_rate", "")), table.where(top))
    declared = number(metadata.get("total_exported_frames", ""), table.where(top))
    lines, columns = list(table.filled(axes + 1)), np.add.outer(firsts, range(3))
    block = read_block(table, lines, columns, width=len(headings), numbers=(0, 1), declared=declared)
    check_count(table.name, declared, len(block.lines))
    uses = Counter(names[column] for column in firsts)
    joints = [names[at] + " (solved)" * (kinds[at] in _SOLVED and uses[names[at]] > 1) for at in firsts]
    frames = block.frames(0)
    unit = unit_of(metadata.get("length_units", ""))
    start_time = float(frames[0]) / rate if rate > 0 else None
    notes = ["rotations left out"] * ("rotation" in map(str.lower, quantities))
    return Recording(block.points[:, None], joints, rate, unit, frames=frames, start_time=start_time, notes=notes)
