"""From a project to a version of a dataset."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from kinehub.analysis.projects.review import READY, Listed, Review
from kinehub.cards.terms import identifier
from kinehub.core.clip import Clip
from kinehub.core.progress import progress
from kinehub.hub.store import DATASETS
from kinehub.loaders.importing import Summary, save_after
from kinehub.loaders.importing.latest import Latest, Trace, recordings_of
from kinehub.loaders.importing.plan import Plan
from kinehub.loaders.load import load_dataset
from kinehub.loaders.save import check_dataset_name
from kinehub.loaders.splits import splits_of
from kinehub.transforms.pieces import cut_clip


@dataclass(frozen=True)
class Saved:
    """A project's last save."""

    name: str
    revision: str
    fingerprint: str

    @classmethod
    def of(cls, review: Review) -> "Saved | None":
        note = review.project.journal.notes(["saved"])[0]
        return cls(**note) if note else None

    def is_current(self, review: Review, name: str) -> bool:
        """Whether neither the project nor the dataset of that name has changed since."""
        is_latest = name == self.name and DATASETS.revisions(name)[-1:] == [self.revision]
        return is_latest and self.fingerprint == fingerprint(review)


def fingerprint(review: Review) -> str:
    """It changes whenever the project's clips do."""
    rows = [
        (each.key, each.checked.recording.stored, each.checked.recording.reading, each.columns)
        for each in review.listed
    ]
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def clips_by_recording(review: Review) -> Iterator[tuple[Clip, list[Clip]]]:
    """Each recording that is ready, whole and as the clips of its pieces."""
    ids, mark = _ids(review), review.project.mark
    groups = [list(group) for _, group in groupby(review.listed, lambda each: each.checked.file)]
    for pieces in progress(groups, "Reading"):
        checked = pieces[0].checked
        whole = review.project.clip(checked.recording)
        whole = replace(whole, id=ids[checked.file], recording=ids[checked.file], history=(*whole.history, mark))
        spans = np.array([each.piece[:2] for each in pieces])
        clips = list(cut_clip(whole, spans, "cut into pieces")) if checked.is_cut else [whole]
        yield whole, list(map(_described, clips, pieces))


def earlier_recordings(review: Review, name: str) -> tuple[list[str], list[str]]:
    """Of the dataset's latest version: the recordings from elsewhere, and this project's that a save would drop."""
    if not DATASETS.versions(name):
        return [], []
    mark, ids = review.project.mark, set(_ids(review).values())
    others, dropped = dict[str, None](), dict[str, None]()
    for clips in splits_of(load_dataset(name)).values():
        for recording, history in zip(clips.recordings, clips.column("history"), strict=True):
            if mark not in history:
                others[recording] = None
            elif recording not in ids and recording.rpartition(" (")[0] not in ids:
                dropped[recording] = None
    return list(others), list(dropped)


def save(review: Review, name: str, alone: bool = False) -> Summary:
    """Make the project's clips the latest version of a dataset.

    They take the place of those that it saved before. The recordings that came from elsewhere stay, unless `alone`.
    """
    check_dataset_name(name)
    if not review.listed:
        raise ValueError("No recording is ready to be saved. Add some, or mend those that need attention.")
    latest, mark = Latest(name) if alone else Latest.load(name), review.project.mark
    latest.clips = [clip for clip in latest.clips if mark not in clip.history]
    clips, traces = [], []
    for whole, pieces in clips_by_recording(review):
        clips += pieces
        if latest.clips:
            traces.append(Trace.of(whole))
    summary = save_after(clips, traces, latest, True, Summary(name, recordings=len(recordings_of(clips))))
    review.project.journal.note("saved", vars(Saved(name, summary.revision, fingerprint(review))))
    return summary


def _ids(review: Review) -> dict[str, str]:
    return Plan(Path(), {each.file: [] for each in review.having(READY)}).ids()


def _described(clip: Clip, listed: Listed) -> Clip:
    extra = dict(listed.columns)
    label, subject, terms = (extra.pop(name, None) for name in ("label", "subject", "license"))
    if "split" in extra:
        extra["split"] = extra["split"].lower()
    return replace(clip, label=label, subject=subject, license=identifier(terms), extra=clip.extra | extra)
