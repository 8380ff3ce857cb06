"""What a set of clips holds, counted from its rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow.compute as pc

from kinehub.core.clips import Clips
from kinehub.core.folds import people_of

SYNTHETIC = "synthetic"  # the step that begins the history of every generated clip


@dataclass(frozen=True)
class Contents:
    """Counts and names only: it holds no recording and no person's identifier."""

    splits: dict[str, dict[str, int]]  # clips, frames and people of each split
    labels: dict[str, int]
    kind: str
    joints: list[str]
    fps: list[float]  # lowest and highest
    unit: str | None
    up: str | None
    sources: list[str]
    licenses: list[str | None]
    steps: list[str]

    @classmethod
    def of(cls, splits: Mapping[str, Clips]) -> "Contents":
        first, tables = next(iter(splits.values())), [clips.facts() for clips in splits.values()]

        def distinct(name: str) -> list:
            columns = (table[name] if name == "license" else pc.list_flatten(table[name]) for table in tables)
            return list(dict.fromkeys(entry for column in columns for entry in column.unique().to_pylist()))

        rates = [float(rate) for clips in splits.values() for rate in (clips.fps.min(), clips.fps.max())]
        labels = Counter(label for clips in splits.values() for label in clips.labels if label is not None)
        return cls(
            splits={name: _counts(clips) for name, clips in splits.items()},
            labels=dict(sorted(labels.items())),
            kind=_kind(first),
            joints=list(first.joints),
            fps=[min(rates), max(rates)],
            unit=first.unit,
            up=first.up,
            sources=distinct("sources"),
            licenses=distinct("license"),
            steps=distinct("history"),
        )

    @property
    def clips(self) -> int:
        return sum(counts["clips"] for counts in self.splits.values())

    @property
    def synthetic(self) -> bool:
        return any(step.startswith(SYNTHETIC) for step in self.steps)


def _kind(clips: Clips) -> str:
    if clips.is_profile:
        return "speed profiles"
    if clips.only_channels:
        return "channels alone"
    persons, _, dims = clips.frame_shape
    return f"{dims}D skeletons of " + ("one person" if persons == 1 else f"up to {persons} people")


def _counts(clips: Clips) -> dict[str, int]:
    return {"clips": len(clips), "frames": int(clips.lengths.sum()), "people": len(people_of(clips))}
