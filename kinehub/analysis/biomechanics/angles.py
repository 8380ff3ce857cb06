"""The angles of the limbs, pelvis and trunk in any clip."""

import warnings
from collections import defaultdict

import numpy as np
import polars as pl

from kinehub.analysis.biomechanics.pose_angles import NEEDS, angles_in_picture, angles_in_space, lacking_points
from kinehub.analysis.clip_columns import clip_columns
from kinehub.core.body.centres import Body
from kinehub.core.body.landmarks import is_shown, one_clip
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.core.progress import progress
from kinehub.core.videos import times_of

PLANES = ("sagittal", "frontal", "transverse")
_ACROSS = {"x": np.array([0.0, -1.0, 0.0]), "y": np.array([1.0, 0.0, 0.0])}  # the right of one who faces that way


def joint_angles(
    clip: Data, planes: str = "body", forward: str = "x", person: int = 0, static: Data | None = None
) -> pl.DataFrame:
    """The angles of the hips, knees, ankles, shoulders, elbows, pelvis and trunk in each frame.

    The points are first checked against anatomy. Swapped sides and mirrored axes are put right with a warning, and an
    impossible body is refused. Among many clips, a refused one is left out with a warning.

    Parameters
    ----------
    clip
        One clip or many: in 3D with a known vertical, or in 2D, which gives the angles in the picture's plane.
    planes
        With `"body"` the planes turn with the pelvis about the vertical, and angles are signed. With `"lab"` they are
        the laboratory's, and the projected angles are unsigned, as in Cesar et al. Joints' angles are the same in both.
    forward
        The axis, `x` or `y`, along which the person faces in the laboratory's planes.
    person
        Which person of the clip, counted from 0.
    static
        A standing trial of the same person and markers. It supplies the knee, ankle and elbow markers that were taken
        off afterwards, and the slope of the flat foot.

    Returns
    -------
    DataFrame
        A row per frame: `time` in seconds, and angles in degrees. For each side, `{side}_hip_flexion`,
        `_hip_abduction`, `_hip_rotation`, `_knee_flexion`, `_ankle_flexion`, `_shoulder_flexion`,
        `_shoulder_abduction`, `_elbow_flexion` and the thigh–shank angle `_knee_{plane}`; `pelvis_tilt`,
        `pelvis_obliquity`, `pelvis_rotation`; and `trunk_{plane}`, for the sagittal, frontal and transverse plane.
        Flexion, dorsiflexion, abduction, inward rotation, valgus, and tilting ahead, leaning right and turning left
        are positive. An angle is null where a point is missing or it would mean nothing, and has no column if the clip
        lacks its points. With several clips the table begins with `id`, `subject`, `label` and the user's own columns.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))
    >>> joint_angles(clips[clips.labels == "deep squat"][0])["left_knee_flexion"].max() > 60
    True
    """
    require_known("planes", ("body", "lab"), planes)
    require_known("forward axis", _ACROSS, forward)
    lab_right = _ACROSS[forward] if planes == "lab" else None
    standing = None if static is None else one_clip(static)
    standing_body = None if standing is None else Body(standing)
    clips = [clip] if isinstance(clip, Clip) else Clips(clip)
    tables, refusals, notes = {}, [], defaultdict(list)
    for row, each in enumerate(progress(clips, "Angles") if len(clips) > 1 else clips):
        try:
            body = Body(each, person, standing)
            angles, lacking = angles_of(body, lab_right, standing_body)
            _require_some(angles, each)
        except ValueError as error:
            refusals.append(error)
            continue
        tables[row] = pl.DataFrame({"time": times_of(each)} | angles, nan_to_null=True)
        for note in body.repairs + _unexpected(body, lacking):
            notes[note].append(each.id or f"clip {row}")
    if not tables:
        raise refusals[0] if refusals else ValueError("Expected at least one clip, but the selection is empty.")
    for note, ids in notes.items():
        warnings.warn(f"{listed(ids, 3)}: {note}", stacklevel=2)
    if refusals:
        warnings.warn(f"Left out {len(refusals)} of {len(clips)} clips. {refusals[0]}", stacklevel=2)
    if len(clips) == 1:
        return tables[0]
    angles_table = pl.concat(tables.values(), how="diagonal")
    rows = np.repeat(list(tables), [len(table) for table in tables.values()])
    return clip_columns(Clips(clips)).drop(angles_table.columns, strict=False)[rows].hstack(angles_table)


def angles_of(
    body: Body, lab_right: np.ndarray | None = None, static: Body | None = None
) -> tuple[dict[str, np.ndarray], dict[str, list[str]]]:
    """The angles that a body has, and for each other one the points that it lacks."""
    found = angles_in_picture(body) if body.points.is_flat else angles_in_space(body, lab_right, static)
    lacking = {name: lacking_points(body, name) for name in NEEDS if name not in found or not is_shown(found[name])}
    angles = {name: found[name] for name in NEEDS if name in found and not lacking.get(name)}
    return angles, {name: points for name, points in lacking.items() if name not in angles}


def _require_some(angles: dict[str, np.ndarray], clip: Clip) -> None:
    if not any(map(is_shown, angles.values())):
        raise ValueError(
            "Expected both hips (or pelvis markers) or the three joints of a limb, but clip "
            f"{clip.id!r} shows none of these sets among {listed(clip.joints, 30)}. "
            "If they are there under other names, rename them."
        )


def _unexpected(body: Body, lacking: dict[str, list[str]]) -> list[str]:
    """Names the flexions that are lacking although part of their limb is there, and those of hips and knees."""
    names = [
        name
        for name, points in lacking.items()
        if points
        and name.endswith("_flexion")
        and (name.endswith(("hip_flexion", "knee_flexion")) or is_shown(body[name.removesuffix("_flexion")]))
    ]
    points = dict.fromkeys(point for name in names for point in lacking[name])
    return [f"No {listed(names, 10)}, for want of {listed(points, 12)}."] if names else []


def main_angles(names: list[str]) -> list[str]:
    """The hips' and knees' flexions among the names of some angles, or all of them if there is none."""
    return [name for name in names if name.endswith(("hip_flexion", "knee_flexion"))] or names


def angle_ranges(angles: pl.DataFrame) -> pl.DataFrame:
    """The `least` and the `most` of each column."""
    by_angle = angles.unpivot(variable_name="angle").group_by("angle", maintain_order=True)
    return by_angle.agg(least=pl.min("value"), most=pl.max("value"))
