"""The joint angles of a batch, as one array."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinehub.analysis.biomechanics.angles import angles_of
from kinehub.analysis.biomechanics.pose_angles import NEEDS
from kinehub.analysis.measuring.filtering import smoothed
from kinehub.core.batch import Batch
from kinehub.core.body.centres import Body
from kinehub.core.body.vocabulary import sided
from kinehub.core.clips import Clips
from kinehub.core.errors import listed, require_known

# The knee's two other projections repeat its flexion, or mean little.
USUAL_ANGLES = tuple(name for name in NEEDS if not name.endswith(("knee_sagittal", "knee_transverse")))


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
    values, notes, refusals = smoothed(batch, batch.positions, cutoff), defaultdict(list), []
    for row, clip in enumerate(clips):
        frames = slice(*batch.offsets[row : row + 2])
        try:
            body = Body(replace(clip, values=values[frames]))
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
    return result
