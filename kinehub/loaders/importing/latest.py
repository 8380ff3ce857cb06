"""An import under a name that is in use: which of the latest version's recordings it repeats, and which it lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from kinehub.cards.dataset import About
from kinehub.cards.text import counted
from kinehub.core.body.axes import METRES_PER
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.videos import videos_of
from kinehub.hub.store import DATASETS
from kinehub.loaders.load import dataset_manifest, load_dataset
from kinehub.loaders.metadata import readable, unify_spellings

_UNIT_RATIOS = np.divide.outer(*[[*METRES_PER.values()]] * 2).ravel()


@dataclass(frozen=True)
class Trace:
    """A number for each frame, by which a recording is known again however it is cut, turned, scaled or renamed."""

    recording: str
    start: int
    sizes: np.ndarray

    @classmethod
    def of(cls, clip: Clip) -> "Trace":
        start = clip.extra.get("start")
        sizes = np.nansum(abs(clip.values).reshape(len(clip.values), -1), axis=1, dtype=float)
        return cls(_recording(clip), start if isinstance(start, int) else 0, sizes)

    def holds(self, other: "Trace") -> bool:
        """Whether `other` is a stretch of this recording, from the same path or one further up or down."""
        folders = zip(_names(self.recording), _names(other.recording), strict=False)
        sizes = self.sizes[other.start - self.start :][: len(other.sizes)]
        if any(a != b for a, b in folders) or other.start < self.start or len(sizes) != len(other.sizes):
            return False
        ratio = _UNIT_RATIOS[abs(_UNIT_RATIOS * other.sizes.sum() - sizes.sum()).argmin()]
        return np.allclose(sizes, ratio * other.sizes, rtol=5e-7, atol=0)


@dataclass
class Latest:
    """The latest version of a dataset. Each clip names its split in `extra`."""

    name: str
    clips: list[Clip] = field(default_factory=list)
    about: About = field(default_factory=About)
    is_damaged: bool = False

    @classmethod
    def load(cls, name: str) -> "Latest":
        if not DATASETS.versions(name):
            return cls(name)
        clips = [
            replace(clip, extra=clip.extra | {"split": split})
            for split, rows in load_dataset(name).items()
            for clip in Clips(rows)
        ]
        return cls(name, clips, dataset_manifest(name).about)

    def lacking_from(self, traces: Sequence[Trace]) -> list[Clip]:
        """The clips whose frames none of the traces holds."""
        namesakes = defaultdict(list)
        for trace in traces:
            namesakes[_names(trace.recording)[0]].append(trace)
        lacking = []
        for clip in self.clips:
            old = Trace.of(clip)
            if not any(new.holds(old) for new in namesakes[_names(old.recording)[0]]):
                lacking.append(clip)
        return lacking

    def mark_again(self, new: list[Clip], notes: list[str]) -> None:
        """Give each clip that is read again the actions that were marked in it, unless its file marks some."""
        marked = defaultdict(list)
        for clip in self.clips:
            if actions := [event for event in clip.events if event.lasts]:
                marked[len(clip.values)].append((Trace.of(clip), actions))
        names = []
        for row, clip in enumerate(new):
            if len(clip.values) in marked and not any(event.lasts for event in clip.events):
                trace = Trace.of(clip)
                actions = next((own for old, own in marked[len(clip.values)] if trace.holds(old)), [])
                if actions:
                    events = sorted([*clip.events, *actions], key=lambda event: event.start)
                    new[row] = replace(clip, events=tuple(events))
                    names.append(clip.id)
        if names:
            notes.append(f"Kept the actions that were marked in {listed(names, 3)}.")

    def refuse_to_lose(self, lacking: list[Clip], new: list[Clip]) -> None:
        if not lacking:
            return
        names = recordings_of(lacking)
        changed = sorted(set(names) & set(recordings_of(new)))
        hint = f" Files named {listed(changed, 3)} were read, but hold other values." if changed else ""
        raise ValueError(
            f"Nothing was imported, as {self.name} holds {counted(len(names), 'recording')} that the new version would "
            f"lack: {listed(names, 5)}.{hint} Give --add to keep them beside the new ones, or --replace to drop them "
            "(add=True or replace=True in Python)."
        )

    def extended(self, kept: list[Clip], new: list[Clip], notes: list[str]) -> list[Clip]:
        """The `kept` clips of this version with the new ones. What happened to either joins the `notes`."""
        if kept:
            _require_alike(self.name, kept, new)
            notes.append(f"Kept {counted(len(recordings_of(kept)), 'recording')} that {self.name} held already.")
        repeated = set(self.clips) - set(kept)
        if repeated:
            names = listed(sorted(recordings_of(list(repeated))))
            notes.append(f"Read again, in place of {counted(len(repeated), 'earlier clip')}: {names}.")
        new = _spelt_alike(list(_named_apart(new, kept, notes)), kept, notes)
        places = {clip.id: place for place, clip in enumerate(self.clips)}
        return sorted([*kept, *self._in_known_splits(new)], key=lambda clip: places.get(clip.id, len(places)))

    def _in_known_splits(self, new: list[Clip]) -> Iterator[Clip]:
        """Where no split is given, a clip that is read again stays in its own, and a new one joins its person."""
        of_clip = {clip.id: {clip.extra["split"]} for clip in self.clips}
        of_person = defaultdict(set)
        for clip in self.clips:
            of_person[clip.subject or _recording(clip)].add(clip.extra["split"])
        for clip in new:
            splits = of_clip.get(clip.id) or of_person[clip.subject or _recording(clip)]
            yield replace(clip, extra={"split": min(splits)} | clip.extra) if len(splits) == 1 else clip


def recordings_of(clips: Sequence[Clip]) -> list[str]:
    return list(dict.fromkeys(map(_recording, clips)))


def _recording(clip: Clip) -> str:
    return clip.recording or clip.id


def _names(recording: str) -> list[str]:
    """The name of the file, without a suffix or the number of a namesake, then those of its folders."""
    *folders, file = readable(recording).casefold().split("/")
    return [re.sub(r"( \(\d+\))+$", "", file.partition(".")[0]), *reversed(folders)]


def _require_alike(name: str, kept: list[Clip], new: list[Clip]) -> None:
    if _kind(kept[0]) != _kind(new[0]):
        raise ValueError(
            f"Nothing was added, as {name} holds {_kind(kept[0])}, but the new clips are {_kind(new[0])}. "
            "Import them as the earlier ones were, or under another name."
        )
    numbers = {column for clip in kept for column, value in clip.extra.items() if not isinstance(value, str | None)}
    texts = {column for clip in new for column, value in clip.extra.items() if isinstance(value, str)}
    clashing = sorted(numbers & texts)
    if clashing:
        raise ValueError(
            f"Nothing was added, as the new clips have text in {listed(clashing)}, where {name} holds other values. "
            "Give those columns other names."
        )


def _kind(clip: Clip) -> str:
    if clip.is_profile:
        return f"profiles of {listed(clip.joints)} (unit {clip.unit or 'unknown'})"
    if clip.only_channels:
        return "channels alone"
    views = f" with the videos {listed(sorted(videos_of(clip)))}" if videos_of(clip) else ""
    return f"{clip.values.shape[3]}D points (unit {clip.unit or 'unknown'}, vertical {clip.up or 'unknown'}){views}"


def _named_apart(new: list[Clip], kept: list[Clip], notes: list[str]) -> Iterator[Clip]:
    """The new clips, with ` (2)`, ` (3)`… after the names that a kept clip or its recording has."""
    taken = _names_in(kept)
    used = taken | _names_in(new)
    by_recording: Mapping[str, list[Clip]] = defaultdict(list)
    for clip in new:
        by_recording[_recording(clip)].append(clip)
    numbered = []
    for recording, clips in by_recording.items():
        own, ending = _names_in(clips), ""
        if own & taken:
            ending = next(f" ({n})" for n in count(2) if not any(f"{name} ({n})" in used for name in own))
            numbered.append(recording + ending)
        yield from (replace(clip, id=clip.id + ending, recording=recording + ending) for clip in clips)
    if numbered:
        notes.append(
            f"Other recordings had the same names, so these were numbered: {listed(numbered)}. If they are corrected "
            "copies of those, import all the files with --replace."
        )


def _names_in(clips: list[Clip]) -> set[str]:
    return {name for clip in clips for name in (clip.id, _recording(clip))}


def _spelt_alike(new: list[Clip], kept: list[Clip], notes: list[str]) -> list[Clip]:
    """The new clips, with labels and people spelt as the kept ones have them."""

    def metadata(clip: Clip) -> dict:
        return {name: text for name in ("label", "subject") if (text := getattr(clip, name))}

    rows = [metadata(clip) for clip in new]
    notes += unify_spellings(rows, established=[metadata(clip) for clip in kept])
    return [replace(clip, **row) for clip, row in zip(new, rows, strict=True)]
