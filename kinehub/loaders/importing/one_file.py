"""The work of an import on one file: reading, cutting and labelling."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from kinehub.cards.terms import identifier
from kinehub.core.clip import Clip
from kinehub.core.errors import collected_warnings, listed
from kinehub.loaders.importing.latest import Trace
from kinehub.loaders.importing.manifest import Entry
from kinehub.loaders.importing.plan import is_general
from kinehub.loaders.metadata import readable
from kinehub.loaders.parsing.recording import NoPositions
from kinehub.loaders.pose.estimate import read_at_own_rate
from kinehub.loaders.tidying.body import upright
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.pieces import cut_clip
from kinehub.transforms.profile import Profile
from kinehub.transforms.segment import Segment

_KEPT_RATE = "kept the rate that the file holds. To replace it, give fps in a manifest."
_HEIGHTS = (0.02, 20)  # metres: beyond these, a unit for the whole folder cannot be that of this file
_LONGEST_BRIDGE = 0.25  # seconds: a longer gap would leave a made-up speed in a profile


@dataclass
class Outcome:
    """What one file gave: its clips, or the cause of giving none."""

    clips: list[Clip] = field(default_factory=list)
    cause: str | None = None
    notes: list[str] = field(default_factory=list)
    kind: str = ""  # what all the files of a dataset must share
    joints: tuple[str, ...] = ()
    history: tuple[str, ...] = ()
    traces: list[Trace] = field(default_factory=list)
    has_positions: bool = True  # unless the file is whole and plainly holds something else


@dataclass(frozen=True)
class FileImport:
    folder: Path
    reading: dict[str, Any]  # for read_any
    fps: float | None
    segment: Segment | None
    point: str | None
    license: str | None
    is_traced: bool  # only a dataset that exists has recordings to know again

    def __call__(self, job: tuple[str, str, list[Entry]]) -> Outcome:
        """Import a path in the folder, under an id, as its entries describe it."""
        path, name, entries = job
        try:
            with collected_warnings() as notes:
                whole = self._read(path, next((entry.reading for entry in entries if entry.reading), {}))
                whole = replace(whole, id=name, recording=name, license=self.license)
                if np.isnan(whole.values).all():
                    raise ValueError("It shows no point in any frame.")
                clips = _listed_pieces(whole, entries)
                clips = clips if self.segment is None else _found_pieces(clips, self.segment)
                clips = clips if self.point is None else _profiles(clips, self.point)
        except (ValueError, OSError) as error:
            cause = readable(str(error).replace(str(self.folder / path), path))
            return Outcome(cause=cause, has_positions=not (isinstance(error, NoPositions) and is_general(path)))
        kind = f"{whole.values.shape[3]}D " + (f"in {whole.unit}" if whole.unit else "without a unit")
        kind += " with no known vertical" * (whole.up is None and self.point is None)
        kind = "channels alone" if whole.only_channels else kind
        notes = [readable(note.replace(str(self.folder / path), path)) for note in notes]
        traced = [whole] if self.point is None else [whole, *clips]
        traces = [Trace.of(clip) for clip in traced if self.is_traced and clips]
        return Outcome(
            clips, None, notes, kind, whole.joints, whole.history, traces, has_positions=not whole.only_channels
        )

    def _read(self, path: str, own: dict[str, Any]) -> Clip:
        """A rate for the whole folder serves the files that hold none. One for this file replaces its own."""
        clip = read_at_own_rate(self.folder / path, self.fps, **self.reading | own)
        if self.fps and "fps" not in own and not np.isclose(clip.fps, self.fps, rtol=2e-3):
            warnings.warn(_KEPT_RATE, stacklevel=1)
        unit = self.reading["unit"] or self.reading["default_unit"]
        height = upright(clip.values, clip.joints)[1] if unit and "unit" not in own and clip.unit == "m" else None
        if height and not _HEIGHTS[0] < height < _HEIGHTS[1]:
            shown = float(f"{height:.2g}")
            raise ValueError(
                f"With the unit {unit!r} its body is about {shown:g} m tall. --unit replaces the unit of every "
                "file, and --default-unit serves only those that state none. A manifest can give each its own."
            )
        return clip


def _listed_pieces(whole: Clip, entries: list[Entry]) -> list[Clip]:
    """A clip per entry, with its metadata."""
    clips = [whole]
    if entries[0].bounds:
        spans = np.array([entry.span(whole) for entry in entries])
        clips = list(cut_clip(whole, spans, "cut as the manifest says"))
    described = []
    for clip, entry in zip(clips, entries, strict=True):
        extra = dict(entry.metadata)
        metadata: dict[str, Any] = {name: extra.pop(name) for name in ("label", "subject") if name in extra}
        if "split" in extra:
            extra["split"] = extra["split"].lower()
        license = identifier(extra.pop("license", clip.license))
        described.append(replace(clip, **metadata, license=license, extra=clip.extra | extra))
    return described


def _found_pieces(clips: list[Clip], segment: Segment) -> list[Clip]:
    with warnings.catch_warnings():
        if len(clips) == 1:  # the summary names a recording without pieces
            warnings.filterwarnings("ignore", ".*found no pieces")
        pieces = segment.transform(clips)
    return [replace(clip, extra={k: v for k, v in clip.extra.items() if v is not None}) for clip in pieces]


def _profiles(clips: list[Clip], point: str) -> list[Clip]:
    profiles, faulty, causes = [], [], []
    for clip in clips:
        try:
            bridged = FillGaps(_LONGEST_BRIDGE).transform(clip) if np.isnan(clip.values).any() else clip
            profiles.append(Profile(point).transform(bridged)[0])
        except ValueError as error:
            faulty.append(clip.id)
            causes.append(str(error).replace("Apply FillGaps() first", f"Mend gaps over {_LONGEST_BRIDGE} s"))
    if faulty and not profiles:
        raise ValueError(causes[0])
    if faulty:
        warnings.warn(f"Left out {listed(faulty)}. {causes[0]}", stacklevel=1)
    return profiles
