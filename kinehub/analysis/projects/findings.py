"""What reading and cutting one file shows. A project keeps it, so that it opens without reading a file."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kinehub.analysis.projects.recording import Piece, Reading, Recording
from kinehub.core.body.axes import METRES_PER
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import collected_warnings
from kinehub.loaders.parsing.recording import MissingRate, NoPositions
from kinehub.loaders.pose.estimate import read_any
from kinehub.loaders.tidying.body import upright
from kinehub.transforms.segment import Segment
from kinehub.zoo.encoders.cutting import has_limbs

NO_RATE = "It holds no frame rate. Give its frames per second."
_PLAIN_UNITS = ("m", "cm", "mm")
_USUAL_HEIGHTS = (0.8, 2.4)  # metres
_PROMISED = re.compile(r"promises (\d+) frames, but the file holds (\d+)")
_CUT_OFF = re.compile(r"is cut off|ends inside this row")
_OPTIONS = re.compile(r",? with \w+= in Python or --[\w-]+ on the command line| Otherwise do without them: .*")
_OF_THE_HEIGHT = "m tall. If that is wrong"  # a review has its own words for this


@dataclass(frozen=True)
class Findings:
    fault: str = ""  # why it cannot be read
    has_positions: bool = True  # unless the file is whole and plainly holds something else
    damage: str = ""  # why only a part was read
    notes: list[str] = field(default_factory=list)
    frames: int = 0
    fps: float = 0.0
    points: int = 0
    dims: int = 0  # 1 for channels alone
    unit: str | None = None
    up: str | None = None
    height: float | None = None  # of the body, roughly, in `unit`
    likely_unit: str | None = None  # of the file's numbers, going by that height
    has_limbs: bool = False  # enough of them for the encoder
    pieces: list[Piece] = field(default_factory=list)
    cutting_fault: str = ""

    @classmethod
    def of(cls, note: dict[str, Any]) -> "Findings":
        return replace(cls(**note), pieces=[Piece(*piece) for piece in note["pieces"]])

    @property
    def kind(self) -> str:
        """What all the recordings of a dataset must share."""
        return "channels alone" if self.dims == 1 else f"{self.dims}D points in {self.unit}"


@lru_cache(8)
def read_file(path: Path, reading: Reading, dims: int = 3) -> tuple[Clip, list[str]]:
    """The clip of a file that never changes, and what its reader warned of. `dims` is for a video."""
    with collected_warnings() as notes:
        clip = read_any(path, dims=dims, **reading.options())
    height = _height(clip) if reading.height and clip.unit is None else None
    if height and reading.height:
        step = f"scaled to a body of about {reading.height:g} m"
        values = clip.values * np.float32(reading.height / height)
        clip = replace(clip, values=values, unit="m", history=(*clip.history, step))
    return clip, notes


def inspect(path: Path, recording: Recording) -> Findings:
    try:
        return _inspect(path, recording)
    except MissingRate:
        return Findings(NO_RATE)
    except Exception as error:  # whatever one file does, the project must open
        return Findings(reworded(error, path), has_positions=not isinstance(error, NoPositions))


def reworded(message: object, path: Path) -> str:
    """A reader's message, without the store's folders and the options of a command."""
    return _OPTIONS.sub("", str(message).replace(str(path), path.name).replace(str(path.parent), "its folder"))


def _inspect(path: Path, recording: Recording) -> Findings:
    clip, warned = read_file(path, recording.reading)
    if np.isnan(clip.values).all():
        raise ValueError("It shows no point in any frame. Export it again.")
    notes = [reworded(note, path) for note in warned if _OF_THE_HEIGHT not in note]
    height = _height(clip)
    findings = Findings(
        damage=" ".join(filter(_tells_of_damage, notes)),
        notes=[note for note in notes if not _tells_of_damage(note)],
        frames=len(clip.values),
        fps=clip.fps,
        points=len(clip.joints),
        dims=clip.values.shape[3],
        unit=clip.unit,
        up=clip.up,
        height=height,
        likely_unit=_likely_unit(clip, height),
        has_limbs=bool(has_limbs(Clips(clip).batch())[0]),
    )
    try:
        return replace(findings, pieces=_found_pieces(clip, recording))
    except ValueError as error:
        return replace(findings, cutting_fault=reworded(error, path))


def _tells_of_damage(note: str) -> bool:
    """Many programs count one frame more than they write."""
    counts = _PROMISED.search(note)
    return int(counts[1]) > int(counts[2]) + 1 if counts else bool(_CUT_OFF.search(note))


def _height(clip: Clip) -> float | None:
    return None if clip.only_channels else upright(clip.values, clip.joints)[1]


def _likely_unit(clip: Clip, height: float | None) -> str | None:
    if clip.values.shape[3] == 2:
        return "px"
    if not height or clip.unit not in (None, "m"):
        return None
    read_as = next((unit for unit in METRES_PER if f"converted from {unit}" in clip.history), "m")
    least, most = _USUAL_HEIGHTS
    return next((unit for unit in _PLAIN_UNITS if least < height / METRES_PER[read_as] * METRES_PER[unit] < most), None)


def _found_pieces(clip: Clip, recording: Recording) -> list[Piece]:
    if not recording.cutting:
        return [Piece(0, len(clip.values))]
    with collected_warnings():  # a review names a recording without pieces
        found = Segment(recording.cutting, recording.point or None).transform(clip)
    columns = zip(*map(found.column, ("start", "end", "label", "side")), strict=True)
    return [Piece(int(start), int(end), label or "", side=side or "") for start, end, label, side in columns]
