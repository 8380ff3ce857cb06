"""What an import made, and what its user should check."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kinehub.cards.text import counted
from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.folds import duplicates, people_of
from kinehub.core.parallel.runner import map_rows

_NEEDED_FOR = {"label": "To train a classifier", "subject": "To compare people, or test a model on new ones"}


@dataclass
class Summary:
    """What an import saved, and what its user should check. Print it for a report.

    Attributes
    ----------
    name, revision
        The version that was saved.
    recordings, clips
        How many it holds.
    splits, classes
        The number of clips in each split, and with each label.
    people
        The subjects' names.
    gaps
        For each clip that has gaps, the share of its points that are missing, from 0 to 1.
    duplicates
        Groups of the ids of clips that hold identical values.
    unexpected
        The number of clips of each file that gave none, or not as many as expected.
    skipped
        The cause for each bad file.
    left_out
        The other files that were not read, by reason.
    notes
        What was inferred, changed or doubtful.
    """

    name: str
    revision: str = ""
    recordings: int = 0
    clips: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    people: list[str] = field(default_factory=list)
    classes: dict[str, int] = field(default_factory=dict)
    gaps: dict[str, float] = field(default_factory=dict)
    duplicates: list[list[str]] = field(default_factory=list)
    unexpected: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def count(self, splits: Mapping[str, Clips]) -> None:
        """Fill in what the clips themselves tell."""
        self.splits = {split: len(clips) for split, clips in splits.items()}
        clips = next(iter(splits.values())) if len(splits) == 1 else Clips(list(splits.values()))
        self.clips, self.people = len(clips), sorted(people_of(clips))
        self.classes = dict(sorted(Counter(filter(None, clips.labels)).items()))
        missing = map_rows(_missing, clips, "Counting gaps")
        self.gaps = {clips.ids[row]: float(missing[row]) for row in np.argsort(-missing, kind="stable") if missing[row]}
        groups = defaultdict(list)
        for name, group in zip(clips.ids, duplicates(clips), strict=True):
            groups[group].append(name)
        self.duplicates = [names for names in groups.values() if len(names) > 1]
        is_paired = "videos" in clips.facts().column_names  # a model of markers needs no labels
        for name in ("subject",) if is_paired else ("label", "subject"):
            column = clips.column(name)
            absent = np.equal(column, np.array(None))
            if absent.all():
                self.notes.append(f"No clip has a {name}. {_NEEDED_FOR[name]}, give a pattern or a manifest with one.")
            elif absent.any():
                self.notes.append(f"These clips have no {name}: {listed(clips.ids[absent])}.")
        places = Counter(person for split in splits.values() for person in people_of(split))
        shared = sorted(person for person, count in places.items() if count > 1)
        if shared:
            self.notes.append(f"These people are in more than one split, which flatters a model: {listed(shared)}.")

    def __str__(self) -> str:
        gaps = listed((f"{name} ({share:.2%})" for name, share in self.gaps.items()), 3)
        sizes = listed(f"{count} {split}" for split, count in self.splits.items())
        rows = {
            "clips": f"{self.clips} from {counted(self.recordings, 'recording')}"
            + f": {sizes}" * (len(self.splits) > 1),
            "people": f"{len(self.people)}: {listed(self.people)}" if self.people else "not stated",
            "classes": f"{len(self.classes)}: {listed((f'{k} ({n})' for k, n in self.classes.items()), 20)}"
            if self.classes
            else "not stated",
            "gaps": f"in {counted(len(self.gaps), 'clip')}, most in {gaps}" if self.gaps else "none",
            "duplicates": listed(" = ".join(names) for names in self.duplicates) or "none",
        }
        lines = [f"Saved {self.name}@{self.revision}", *(f"  {name:<11}{text}" for name, text in rows.items())]
        if self.unexpected:
            lines += ["Recordings with an unexpected number of clips:"]
            lines += [f"  {name}: {count}" for name, count in self.unexpected.items()]
        if self.skipped:
            lines += [f"Skipped {counted(len(self.skipped), 'bad file')}:", causes(self.skipped)]
        for reason, paths in self.left_out.items():
            lines += [f"Left out {counted(len(paths), 'file')} {reason}: {listed(paths)}"]
        return "\n".join([*lines, *self.notes])


def causes(bad: Mapping[str, str]) -> str:
    """A line for each file. Most causes begin with its name already."""
    return "\n".join(f"  {cause}" if cause.startswith(path) else f"  {path}: {cause}" for path, cause in bad.items())


def _missing(batch: Batch) -> np.ndarray:
    """For each clip, the share of missing values among the points that it shows at all."""
    gaps = np.isnan(batch.values if batch.is_profile else batch.values[..., 0])
    counts, lengths = batch.sum(gaps).reshape(len(batch), -1), batch.lengths[:, None]
    shown = counts < lengths
    return np.where(shown.any(axis=1), (counts * shown).sum(axis=1) / np.maximum((lengths * shown).sum(axis=1), 1), 1)
