"""The CSV of DeepLabCut, for one animal or several, in 2D or 3D."""

from collections import defaultdict

import numpy as np

from kinehub.loaders.parsing.columns import read_block
from kinehub.loaders.parsing.dialect import Table
from kinehub.loaders.parsing.recording import Recording, gaps

_SCENE = "single"  # the individual that holds points of which there is only one


def recognises(table: Table) -> bool:
    return {"bodyparts", "coords"} <= table.captions.keys()


def parse(table: Table) -> Recording:
    """Individuals become persons, with NaN for points that they lack. Points of the scene join the first."""
    line = table.captions["coords"]
    coords, parts = table.cells(line), table.cells(table.captions["bodyparts"])
    owners = table.cells(table.captions["individuals"]) if "individuals" in table.captions else [""] * len(coords)
    columns: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for column, (owner, part, coord) in enumerate(zip(owners, parts, coords, strict=False)):
        if column and coord:
            columns[owner, part][coord.lower()] = column
    found = {coord for own in columns.values() for coord in own}
    wanted = ["x", "y", *(coord for coord in ("z", "likelihood") if coord in found)]
    if len(columns) * len(wanted) != sum(map(bool, coords[1:])) or any({*own} != {*wanted} for own in columns.values()):
        raise ValueError(
            f"{table.where(line)}: expected {', '.join(wanted)} once for each body part of each individual. "
            "Mend the header rows."
        )
    places = np.array([[own[coord] for coord in wanted] for own in columns.values()])
    block = read_block(table, list(table.filled(line + 1)), places, width=len(coords), numbers=(0,))
    people = list(dict.fromkeys(owner for owner, _ in columns if owner != _SCENE)) or [_SCENE]
    own_parts = {part for owner, part in columns if owner != _SCENE}
    names = [f"{part} (scene)" if owner == _SCENE and part in own_parts else part for owner, part in columns]
    joints = {name: index for index, name in enumerate(dict.fromkeys(names))}
    values = gaps((len(block.lines), len(people), len(joints), len(wanted)), block.points.size, table.name)
    persons = [0 if owner == _SCENE else people.index(owner) for owner, _ in columns]
    values[:, persons, [joints[name] for name in names]] = block.points
    confidence = values[..., -1] if "likelihood" in wanted else None
    dims, unit, up = (3, None, None) if "z" in wanted else (2, "px", "-y")
    return Recording(values[..., :dims], list(joints), unit=unit, up=up, confidence=confidence, frames=block.frames(0))
