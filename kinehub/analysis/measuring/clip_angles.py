"""The joint angles of a batch, as one array."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinehub.analysis.biomechanics.angles import angles_of
from kinehub.analysis.biomechanics.pose_angles import NEEDS, angles_in_space
from kinehub.analysis.biomechanics.skeletons import POINTS, Skeletons, are_plain
from kinehub.analysis.measuring.filtering import smoothed
from kinehub.core.batch import Batch, counting, offsets_of
from kinehub.core.body.centres import Body
from kinehub.core.body.names import is_marker_set
from kinehub.core.body.points import body_points, has_point
from kinehub.core.body.vocabulary import sided
from kinehub.core.clips import Clips
from kinehub.core.errors import listed, require_known
from kinehub.core.progress import progress

# The knee's two other projections repeat its flexion, or mean little.
USUAL_ANGLES = tuple(name for name in NEEDS if not name.endswith(("knee_sagittal", "knee_transverse")))
_FRAMES_AT_ONCE = 16_000  # whose vectors stay in the processor's cache


def chosen_angles(wanted: bool | str | Sequence[str]) -> tuple[str, ...]:
    """The names of the wanted angles. One without a side stands for both."""
    if isinstance(wanted, bool):
        return USUAL_ANGLES if wanted else ()
    names: list[str] = []
    for name in [wanted] if isinstance(wanted, str) else wanted:
        names += sided(name) if f"left_{name}" in NEEDS else [name]
    require_known("angle", NEEDS, *names)
    return tuple(dict.fromkeys(names))


def clip_angles(clips: Clips, batch: Batch, names: Sequence[str], cutoff: float | None) -> np.ndarray:
    """Frames × angles in degrees, from the filtered points of the batch's one person. NaN where there is none."""
    result = np.full((len(batch.values), len(names)), np.nan, np.float32)
    if len(batch.joints) < 3 or not names:
        return result
    is_done = np.zeros(len(batch), bool)
    is_skeleton = batch.positions.shape[3] == 3 and batch.up is not None and not is_marker_set(batch.joints)
    if is_skeleton:
        is_done = _fill_plain(result, batch, names, cutoff)
    if not is_done.all():
        _fill_each(result, clips, batch, np.flatnonzero(~is_done), names, cutoff)
    return result


def _fill_plain(result: np.ndarray, batch: Batch, names: Sequence[str], cutoff: float | None) -> np.ndarray:
    """Fill in the angles of the plain skeletons, and say which clips those are."""
    known = [point for point in POINTS if has_point(batch, point)]
    if not {*sided("hip", "shoulder"), "neck"} <= set(known):
        return np.zeros(len(batch), bool)
    values = smoothed(batch, body_points(batch, known)[:, 0], cutoff)
    is_plain = np.zeros(len(batch), bool)
    order = np.argsort(batch.lengths)  # so that no long clip is padded beside many short ones
    for rows in np.split(order, np.flatnonzero(np.diff(batch.lengths[order].cumsum() // _FRAMES_AT_ONCE)) + 1):
        lengths = batch.lengths[rows]
        some = batch.replace(offsets=offsets_of(lengths))
        frames = np.repeat(batch.offsets[rows], lengths) + counting(lengths)
        with np.errstate(invalid="ignore", divide="ignore"):
            skeletons = Skeletons(some, known, values[frames])
            is_plain[rows], angles = are_plain(skeletons), angles_in_space(skeletons, names=names)
        is_kept = some.per_frame(is_plain[rows])
        result[frames[is_kept]] = np.array([angles[name] for name in names], np.float32).T[is_kept]
    return is_plain


def _fill_each(
    result: np.ndarray, clips: Clips, batch: Batch, rows: np.ndarray, names: Sequence[str], cutoff: float | None
) -> None:
    notes, refusals = defaultdict(list), []
    for row in progress(rows, "Angles"):
        clip, frames = clips[row], slice(*batch.offsets[row : row + 2])
        alone = batch.replace(offsets=offsets_of(batch.lengths[[row]]), fps=batch.fps[[row]])
        try:
            body = Body(replace(clip, values=smoothed(alone, batch.positions[frames], cutoff)))
            angles, _ = angles_of(body)
        except ValueError as error:
            refusals.append(error)
            continue
        for column, name in enumerate(names):
            result[frames, column] = angles.get(name, np.nan)
        for note in body.repairs:
            notes[note].append(clip.id)
    for note, ids in notes.items():
        warnings.warn(f"{listed(ids, 3)}: {note}", stacklevel=2)
    if refusals:
        warnings.warn(f"No angles are given for {len(refusals)} of {len(clips)} clips. {refusals[0]}", stacklevel=2)
