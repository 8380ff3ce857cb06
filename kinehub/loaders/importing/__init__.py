"""Many recordings to one versioned dataset."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kinehub.cards.terms import identifier
from kinehub.core.clip import Clip
from kinehub.core.errors import collected_warnings, listed, require_known
from kinehub.core.files import PathLike
from kinehub.core.parallel.workers import run_all
from kinehub.loaders.importing.latest import Latest, Trace, recordings_of
from kinehub.loaders.importing.one_file import FileImport, Outcome
from kinehub.loaders.importing.plan import Plan, plan_import
from kinehub.loaders.importing.summary import Summary, causes
from kinehub.loaders.importing.union import joined
from kinehub.loaders.metadata import by_split, readable
from kinehub.loaders.paired.manifest import read_pairs, warn_of_shared_frames
from kinehub.loaders.pose.environment import environment
from kinehub.loaders.pose.estimate import is_video
from kinehub.loaders.save import check_dataset_name, save_dataset
from kinehub.loaders.tidying.naming import distinct
from kinehub.transforms.segment import METHODS, Segment, as_segment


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
    joints: str | Sequence[str] | None = None,
    min_confidence: float | None = None,
    default_unit: str | None = None,
    default_up: str | None = None,
    segment: Segment | str | None = None,
    expect: int | None = None,
    profile: str | None = None,
    license: str | None = None,
    engine: str = "mediapipe",
    skip_bad: bool = False,
    add: bool = False,
    replace: bool = False,
    n_jobs: int | None = None,
) -> Summary:
    """Save the recordings and videos below a folder as a new version of a dataset.

    Parameters
    ----------
    folder
        A folder, which is searched with all those below it, or one recording.
    name
        The dataset's name. If it is in use, a version that would lack recordings of the latest is refused, unless
        `add` or `replace` is set.
    pattern
        Takes labels, subjects and other columns from the paths, as in `"{subject}/{label}_{trial}.c3d"`.
    manifest
        A CSV file or workbook with a row for each clip: `file`, and any of `label`, `subject`, `split`, `start`, `end`
        and more.
    fps
        The frames per second of the files that hold no rate.
    unit, up, rename, joints, min_confidence, default_unit, default_up
        As for `read`.
    segment
        Cuts each recording: a `Segment`, or the name of its method.
    expect
        The number of clips that each recording should give. The summary lists the others.
    profile
        The name of a point, to keep only its speed, acceleration and jerk.
    license
        The terms: an identifier such as `"cc-by-4.0"`, or your own words.
    engine
        What finds the keypoints in videos: `"mediapipe"` or `"mmpose"`.
    skip_bad
        Import the rest if some files are bad. Otherwise one error names them all, and nothing is saved.
    add
        Keep the other recordings of the latest version.
    replace
        Drop the other recordings of the latest version. Earlier versions keep them.
    n_jobs
        The number of files to read at a time; -1 for one per core.

    Returns
    -------
    Summary
        The `revision` that was saved, with its counts and what to check. Print it for a report.
    """
    latest = _latest(name, add, replace)
    segment = as_segment(segment, profile)
    if segment is not None:
        require_known("way to segment", METHODS, segment.method)
    pose = environment(engine)
    table = None if manifest is None else Path(manifest).expanduser()
    plan = plan_import(Path(folder).expanduser().absolute(), pattern, table)
    if any(is_video(plan.folder / path) for path in plan.entries):
        pose.build()  # once, so that a failure is not taken for the fault of each file

    reading: dict[str, Any] = {"unit": unit, "up": up, "default_unit": default_unit, "default_up": default_up}
    reading |= {"rename": rename, "joints": joints, "min_confidence": min_confidence, "engine": engine}
    work = FileImport(plan.folder, reading, fps, segment, profile, identifier(license), bool(latest.clips))
    jobs = [(path, own_id, plan.entries[path]) for path, own_id in plan.ids().items()]
    outcomes = dict(zip(distinct([*map(readable, plan.entries)]), run_all(work, jobs, "Reading", n_jobs), strict=True))
    if manifest is None:
        _leave_out_others(plan, outcomes)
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
    summary.notes += _notes(outcomes, rename or {})
    clips = [clip for outcome in outcomes.values() for clip in outcome.clips]
    traces = [trace for outcome in outcomes.values() for trace in outcome.traces]
    outcomes.clear()
    latest.mark_again(clips, summary.notes)
    return save_after(clips, traces, latest, add, summary)


def import_pairs(
    manifest: PathLike,
    name: str,
    *,
    license: str | None = None,
    add: bool = False,
    replace: bool = False,
    **reading: Any,
) -> Summary:
    """Save videos with their markers, as `paired.import_paired` reads them, as a new version of the dataset `name`."""
    latest = _latest(name, add, replace)
    with collected_warnings() as notes:
        pairs = read_pairs(manifest, **reading)
    clips = [dataclasses.replace(clip, license=identifier(clip.license or license)) for clip, _ in pairs]
    traces = [Trace.of(whole) for whole in {whole for _, whole in pairs}]
    return save_after(clips, traces, latest, add, Summary(name, recordings=len(recordings_of(clips)), notes=notes))


def _latest(name: str, add: bool, replace: bool) -> Latest:
    check_dataset_name(name)
    if add and replace:
        raise ValueError("Expected either --add, which keeps the earlier recordings, or --replace, but got both.")
    try:
        return Latest(name) if replace else Latest.load(name)
    except ValueError:
        if add:
            raise
        return Latest(name, is_damaged=True)  # the same files repair it, and saving refuses any others


def _leave_out_others(plan: Plan, outcomes: dict[str, Outcome]) -> None:
    """Notes in a workbook, a calibration or a table of forces do not spoil the import of the positions beside them."""
    others = [path for path, outcome in outcomes.items() if not outcome.has_positions]
    if others and any(outcome.has_positions and outcome.cause is None for outcome in outcomes.values()):
        plan.left_out["without positions that could be read"] = others
        for path in others:
            del outcomes[path]


def _sort_out(plan: Plan, outcomes: dict[str, Outcome]) -> dict[str, str]:
    """Take the bad files out of `outcomes`, among them those that cannot share a dataset with the others."""
    kinds = Counter(outcome.kind for outcome in outcomes.values() if outcome.cause is None)
    usual, bad = (
        max(kinds, key=kinds.__getitem__, default=""),
        {readable(path): cause for path, cause in plan.bad.items()},
    )
    for path, outcome in list(outcomes.items()):
        if outcome.cause is not None or outcome.kind != usual:
            advice = "Give what it lacks with --default-unit, --default-up or a manifest, or import it apart"
            bad[path] = outcome.cause or f"It is {outcome.kind}, but the others are {usual}. {advice}."
            del outcomes[path]
    return bad


def _notes(outcomes: Mapping[str, Outcome], rename: Mapping[str, str]) -> list[str]:
    """What the readers inferred or left out, once for all the files that share it, and what they warned of."""
    steps = defaultdict(list)
    for path, outcome in outcomes.items():
        for step in (*outcome.history, *outcome.notes):
            steps[step].append(path)
    notes = [
        step if paths[0] in step else f"{'Every file' if len(paths) == len(outcomes) > 1 else listed(paths, 3)}: {step}"
        for step, paths in steps.items()
    ]
    if sum(step.endswith("inferred from the body") for step in steps) > 1:
        notes.append("The verticals differ. If the files come from one laboratory, give its vertical with --up.")
    unmet = sorted(set(rename.values()).difference(*(outcome.joints for outcome in outcomes.values())))
    if unmet:
        notes.append(f"No file has a point to rename to {listed(unmet)}. Check the spelling of the old names.")
    return notes


def save_after(clips: list[Clip], traces: list[Trace], latest: Latest, add: bool, summary: Summary) -> Summary:
    """Save the clips as the version after `latest`. The list is emptied, to free memory."""
    lacking = latest.lacking_from(traces)
    if add:
        clips[:] = latest.extended(lacking, clips, summary.notes)
        summary.recordings += len(recordings_of(lacking))
    else:
        latest.refuse_to_lose(lacking, clips)
    grouped = by_split(clips)
    clips.clear()
    if any(clip.extra.get("videos") for clip in grouped.get("train", ())):
        with collected_warnings() as notes:
            warn_of_shared_frames(grouped)
        summary.notes += notes
    splits = joined(grouped, summary.notes)
    summary.count(splits)
    limits = [f"{len(summary.gaps)} of {summary.clips} clips have gaps, which are NaN."] * bool(summary.gaps)
    limits += [f"Some clips are identical: {listed(map(' = '.join, summary.duplicates))}."] * bool(summary.duplicates)
    about = dataclasses.replace(
        latest.about, summary=f"Imported from {summary.recordings} recordings.", limits=tuple(limits)
    )
    summary.revision = save_dataset(splits, summary.name, about, replace=not latest.is_damaged)
    return summary
