"""The tables of DeepLabCut, for one animal or several, in 2D or 3D."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kinehub.loaders.parsing.columns import read_block
from kinehub.loaders.parsing.dialect import Table
from kinehub.loaders.parsing.recording import Recording, gaps

_SCENE = "single"  # the individual that holds points of which there is only one


def recognises(table: Table) -> bool:
    return {"bodyparts", "coords"} <= table.captions.keys()


def parse(table: Table) -> Recording:
    line = table.captions["coords"]
    coords, parts = table.cells(line), table.cells(table.captions["bodyparts"])
    owners = table.cells(table.captions["individuals"]) if "individuals" in table.captions else []
    padding = [""] * len(coords)
    columns = Columns(list(zip(owners + padding, parts + padding, coords, strict=False))[1:], table.where(line))
    block = read_block(table, list(table.filled(line + 1)), 1 + columns.places, width=len(coords), numbers=(0,))
    return columns.recording(block.points, block.frames(0), table.name)


class Columns:
    """The `places` of each point's values among headings that are an individual, a body part and a coordinate."""

    def __init__(self, headings: Sequence[tuple[str, ...]], where: str) -> None:
        self.points: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for column, (owner, part, coord) in enumerate(headings):
            if coord:
                self.points[owner, part][coord.lower()] = column
        found = {coord for own in self.points.values() for coord in own}
        self.coords = ["x", "y", *(coord for coord in ("z", "likelihood") if coord in found)]
        is_repeated = sum(map(len, self.points.values())) < sum(bool(heading[2]) for heading in headings)
        if is_repeated or any({*own} != {*self.coords} for own in self.points.values()):
            raise ValueError(
                f"{where}: expected {', '.join(self.coords)} once for each body part of each individual. "
                "Mend the header rows."
            )
        self.places = np.array([[own[coord] for coord in self.coords] for own in self.points.values()])

    def recording(self, rows: np.ndarray, frames: np.ndarray, name: str) -> Recording:
        """Individuals become persons, with NaN for points that they lack. Points of the scene join the first."""
        people = list(dict.fromkeys(owner for owner, _ in self.points if owner != _SCENE)) or [_SCENE]
        own_parts = {part for owner, part in self.points if owner != _SCENE}
        names = [f"{part} (scene)" if owner == _SCENE and part in own_parts else part for owner, part in self.points]
        joints = {name: index for index, name in enumerate(dict.fromkeys(names))}
        values = gaps((len(rows), len(people), len(joints), len(self.coords)), rows.size, name)
        persons = [0 if owner == _SCENE else people.index(owner) for owner, _ in self.points]
        values[:, persons, [joints[name] for name in names]] = rows
        confidence = values[..., -1] if "likelihood" in self.coords else None
        dims, unit, up = (3, None, None) if "z" in self.coords else (2, "px", "-y")
        return Recording(values[..., :dims], list(joints), unit=unit, up=up, confidence=confidence, frames=frames)
