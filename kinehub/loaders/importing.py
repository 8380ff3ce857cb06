"""Many recordings to one versioned dataset."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from kinehub.cards.dataset import About
from kinehub.cards.terms import OPEN
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import listed, unknown
from kinehub.core.progress import progress
from kinehub.hub.store import check_name
from kinehub.loaders.import_plan import Plan, plan_import
from kinehub.loaders.import_summary import Summary, causes
from kinehub.loaders.import_union import joined
from kinehub.loaders.load import is_reserved, save_dataset
from kinehub.loaders.manifest import Entry
from kinehub.loaders.pose.environment import environment
from kinehub.loaders.pose.estimate import is_video, read_any
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.profile import Profile
from kinehub.transforms.segment import METHODS, Segment, cut

PathLike = str | os.PathLike[str]
_LONGEST_BRIDGE = 0.25  # seconds: a longer gap would leave a made-up speed in a profile


@dataclass
class _Outcome:
    """What one file gave: its clips, or the cause of giving none."""

    clips: list[Clip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cause: str | None = None
    kind: str = ""
    history: tuple[str, ...] = ()


def import_recordings(
    folder: PathLike,
    name: str,
    *,
    pattern: str | None = None,
    manifest: PathLike | None = None,
    fps: float | None = None,
    unit: str | None = None,
    up: str | None = None,
    rename: Mapping[str, str] | None = None,
    segment: Segment | str | None = None,
    expect: int | None = None,
    profile: str | None = None,
    license: str | None = None,
    engine: str = "mediapipe",
    skip_bad: bool = False,
    n_jobs: int | None = None,
) -> Summary:
    """Save the recordings and videos below `folder` as a new version of the dataset `name`.

    Labels and subjects come from a `pattern` for file names, a CSV `manifest`, or both. `fps`, `unit`, `up` and
    `rename` go to `read`. `segment` cuts each recording, and `expect` is the number of clips that each should give.
    With `profile`, only that point's speed, acceleration and jerk are kept. Bad files stop the import, and are all
    named with their causes, unless `skip_bad` is set.
    """
    _require_free(name)
    if isinstance(segment, str):
        segment = Segment(segment, profile if segment == "reaches" else None)
    if segment is not None and segment.method not in METHODS:
        raise unknown("way to segment", segment.method, METHODS)
    plan = plan_import(Path(folder).expanduser().absolute(), pattern, None if manifest is None else Path(manifest))
    if environment(engine) and any(is_video(plan.folder / path) for path in plan.entries):
        environment(engine).build()  # once, and not as the fault of a file

    reading = {"fps": fps, "unit": unit, "up": up, "rename": rename, "engine": engine}
    jobs = (
        delayed(_load)(plan.folder, path, own_id, plan.entries[path], reading, segment, profile, _terms(license))
        for path, own_id in plan.ids().items()
    )
    loaded = progress(Parallel(n_jobs, return_as="generator")(jobs), "Reading", len(plan.entries))
    outcomes = dict(zip(plan.entries, loaded, strict=True))
    bad = _sort_out(plan, outcomes)
    if bad and not (skip_bad and outcomes):
        advice = "Mend them, or give --skip-bad to import the rest" if outcomes else "None is left"
        raise ValueError(
            f"Nothing was imported, as {len(bad)} of {len(bad) + len(outcomes)} files are bad. {advice}.\n{causes(bad)}"
        )

    summary = Summary(name, recordings=len(outcomes), skipped=bad, left_out=plan.left_out, notes=plan.notes)
    counts = {path: len(outcome.clips) for path, outcome in outcomes.items()}
    summary.unexpected = {path: count for path, count in counts.items() if not count or expect not in (None, count)}
    if not any(counts.values()):
        raise ValueError(f"{segment!r} found no pieces in {listed(counts)}. Try another way to segment, or none.")
    summary.notes += _notes(outcomes)
    splits = defaultdict(list)
    for outcome in outcomes.values():
        while outcome.clips:
            clip = outcome.clips.pop(0)
            splits[clip.extra.pop("split", "train").lower()].append(clip)
    del clip
    return _save(joined(splits, summary.notes), summary)


def import_pairs(manifest: PathLike, name: str, *, license: str | None = None, **reading: Any) -> Summary:
    """Save videos with their markers, as `paired.import_paired` reads them, as a new version of the dataset `name`."""
    from kinehub.loaders.paired import import_paired

    _require_free(name)
    with collected_warnings() as notes:
        splits = import_paired(manifest, **reading)
    if license:
        splits = {
            split: clips.with_columns(license=[own or _terms(license) for own in clips.column("license")])
            for split, clips in splits.items()
        }
    names = {own or other for c in splits.values() for own, other in zip(c.column("recording"), c.ids, strict=True)}
    return _save(splits, Summary(name, recordings=len(names), notes=notes))


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """A list that holds, once the block has ended, what was warned of in it."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes += dict.fromkeys(str(warning.message) for warning in caught)


def _require_free(name: str) -> None:
    if is_reserved(check_name(name, "dataset")):
        raise ValueError(f"{name!r} names a built-in dataset. Choose another name.")


def _terms(license: str | None) -> str | None:
    return license.lower() if license and license.lower() in OPEN else license or None


def _load(
    folder: Path,
    path: str,
    own_id: str,
    entries: list[Entry],
    reading: dict[str, Any],
    segment: Segment | None,
    point: str | None,
    license: str | None,
) -> _Outcome:
    try:
        with collected_warnings() as notes:
            options = reading | next((entry.reading for entry in entries if entry.reading), {})
            whole = replace(read_any(folder / path, **options), id=own_id, recording=own_id, license=license)
            if not np.isfinite(whole.values).any():
                raise ValueError("It shows no point in any frame.")
            clips = _listed_pieces(whole, entries)
            if segment is not None:
                clips = _found_pieces(clips, segment)
            if point is not None:
                clips = _profiles(clips, point)
    except (ValueError, OSError) as error:
        return _Outcome(cause=str(error).replace(str(folder / path), path))
    kind = (
        f"{whole.values.shape[3]}D, unit {whole.unit or 'not stated'}, vertical {'known' if whole.up else 'not known'}"
    )
    return _Outcome(clips, [note.replace(str(folder / path), path) for note in notes], None, kind, whole.history)


def _listed_pieces(whole: Clip, entries: list[Entry]) -> list[Clip]:
    """A clip per entry, with its facts."""
    clips = [whole]
    if entries[0].bounds:
        spans = np.array([entry.span(whole) for entry in entries])
        clips = list(Clips.from_tables([cut(Clips(whole), [spans], "cut as the manifest says")]))
    described = []
    for clip, entry in zip(clips, entries, strict=True):
        extra = dict(entry.facts)
        facts: dict[str, Any] = {name: extra.pop(name) for name in ("label", "subject") if name in extra}
        license = _terms(extra.pop("license", clip.license))
        described.append(replace(clip, **facts, license=license, extra=clip.extra | extra))
    return described


def _found_pieces(clips: list[Clip], segment: Segment) -> list[Clip]:
    with warnings.catch_warnings():
        if len(clips) == 1:  # the summary names a recording without pieces
            warnings.filterwarnings("ignore", ".*found no pieces")
        pieces = segment.transform(clips)
    return [replace(clip, extra={k: v for k, v in clip.extra.items() if v is not None}) for clip in pieces]


def _profiles(clips: list[Clip], point: str) -> list[Clip]:
    profiles, faults = [], []
    for clip in clips:
        try:
            has_gaps = np.isnan(clip.values).any()
            profiles.append(
                Profile(point).transform(FillGaps(_LONGEST_BRIDGE).transform(clip) if has_gaps else clip)[0]
            )
        except ValueError as error:
            faults.append(
                (clip.id, str(error).replace("Apply FillGaps() first", f"Mend gaps over {_LONGEST_BRIDGE} s"))
            )
    if faults and not profiles:
        raise ValueError(faults[0][1])
    if faults:
        warnings.warn(f"Left out {listed(name for name, _ in faults)}. {faults[0][1]}", stacklevel=1)
    return profiles


def _sort_out(plan: Plan, outcomes: dict[str, _Outcome]) -> dict[str, str]:
    """Take the bad files out of `outcomes`, among them those that cannot share a dataset with the others."""
    kinds = Counter(outcome.kind for outcome in outcomes.values() if outcome.cause is None)
    usual, bad = max(kinds, key=kinds.__getitem__, default=""), dict(plan.bad)
    for path, outcome in list(outcomes.items()):
        if outcome.cause is not None or outcome.kind != usual:
            advice = "State its unit or vertical, or import it apart"
            bad[path] = outcome.cause or f"It is {outcome.kind}, but the others are {usual}. {advice}."
            del outcomes[path]
    return bad


def _notes(outcomes: Mapping[str, _Outcome]) -> list[str]:
    """What the readers inferred or left out, once for all the files that share it, and what they warned of."""
    steps = defaultdict(list)
    for path, outcome in outcomes.items():
        for step in outcome.history:
            steps[step].append(path)
    shared = [
        f"{'Every recording' if len(paths) == len(outcomes) > 1 else listed(paths, 3)}: {step}"
        for step, paths in steps.items()
    ]
    own = [note if path in note else f"{path}: {note}" for path, one in outcomes.items() for note in one.notes]
    return shared + own


def _save(splits: Mapping[str, Clips], summary: Summary) -> Summary:
    summary.count(splits)
    limits = [f"{len(summary.gaps)} of {summary.clips} clips have gaps, which are NaN."] * bool(summary.gaps)
    limits += [f"Some clips are identical: {listed(map(' = '.join, summary.duplicates))}."] * bool(summary.duplicates)
    about = About(summary=f"Imported from {summary.recordings} recordings.", limits=tuple(limits))
    summary.revision = save_dataset(splits, summary.name, about)
    return summary
