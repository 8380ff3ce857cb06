"""Angles and ground forces over the gait cycle."""

import warnings

import numpy as np
import polars as pl

from kinehub.analysis.biomechanics.angles import joint_angles
from kinehub.analysis.biomechanics.gait import heading
from kinehub.analysis.biomechanics.pose_angles import MIRRORED
from kinehub.analysis.clip_columns import beside, clip_columns
from kinehub.analysis.cycles import POINTS, time_normalise
from kinehub.core.body.landmarks import one_clip
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_positive
from kinehub.core.progress import progress
from kinehub.transforms.detectors.feet import Feet, checked_feet
from kinehub.transforms.detectors.footfalls import Stride, find_strides, spans_of
from kinehub.transforms.detectors.plates import Plates

FORCES = ("vertical_force", "forward_force", "inward_force")
_GRAVITY = 9.81
_SHARED = 0.05  # of a foot's load, that other plates may carry


def gait_cycles(
    clip: Data, source: str | None = None, mass: float | None = None, static: Data | None = None
) -> pl.DataFrame:
    """Put the angles and ground forces of each stride on a scale from 0 to 100 %, from strike to strike.

    Parameters
    ----------
    clip
        One clip of walking or running, or many. Among many, a refused one is left out with a warning.
    source
        Where the events come from, as for `gait_events`.
    mass
        The mass in kg, if all clips show one person. By default it is the file's, or else that which the plates
        carried over a stride.
    static
        A standing trial, as for `joint_angles`.

    Returns
    -------
    DataFrame
        Each clip's `id`, `subject`, `label` and own columns; `side`, `stride` (as in `strides`) and `percent`; the
        angles of that side, without its name, and of the pelvis and trunk; and, where one plate bore the whole stance,
        `vertical_force`, `forward_force` and `inward_force` in body weights. The pelvis's obliquity and the rotations
        of pelvis and trunk are positive with the stride's own side up and ahead, and `trunk_frontal` in a lean towards
        that side. A clip without strides has no rows.
    """
    clips, standing = Clips(clip), None if static is None else one_clip(static)
    if (mass is not None or standing is not None) and len(set(clips.subjects)) > 1:
        raise ValueError("A mass and a standing trial are one person's, but the clips show several. Take each apart.")
    tables, refusals = {}, []
    for row, each in enumerate(progress(clips, "Cycles")):
        try:
            feet = checked_feet(each)
            tables[row] = cycles_of(feet, find_strides(feet, source), mass, standing)
        except ValueError as error:
            refusals.append(error)
    if not tables:
        raise refusals[0]
    if refusals:
        warnings.warn(f"Left out {len(refusals)} of {len(clips)} clips. {refusals[0]}", stacklevel=2)
    rows = np.repeat(list(tables), [len(table) for table in tables.values()])
    return beside(clip_columns(clips)[rows], pl.concat(tables.values(), how="diagonal"))


def cycles_of(feet: Feet, strides: list[Stride], mass: float | None, static: Clip | None) -> pl.DataFrame:
    if mass is not None:
        require_positive("mass in kg", mass)
    try:
        angles = joint_angles(feet.clip, static=static)
    except ValueError as error:  # feet alone still have forces
        warnings.warn(f"No angles are given. {error}", stacklevel=3)
        angles = pl.DataFrame({"time": np.zeros(len(feet.pelvis))})
    central = [name for name in angles.columns if not name.startswith(SIDES) and angles[name].dtype.is_float()]
    forces, counts = _forces(feet, strides, mass or feet.clip.extra.get("file_mass_kg")), dict.fromkeys(SIDES, 0)
    tables = [pl.DataFrame(schema={"side": pl.String, "stride": pl.Int64, "percent": pl.Float64})]
    for stride, (start, end) in zip(strides, spans_of(strides).tolist(), strict=True):
        counts[stride.side] += 1
        own = {name.partition("_")[2]: name for name in angles.columns if name.startswith(stride.side)}
        signed = (-pl.col(name) if name in MIRRORED[stride.side] else pl.col(name) for name in central)
        rows = angles[start:end].select(*signed, **own)
        curves = time_normalise(rows) if rows.width > 1 else pl.DataFrame({"percent": np.linspace(0, 100, POINTS)})
        curves = curves.with_columns(side=pl.lit(stride.side), stride=pl.lit(counts[stride.side], pl.Int64))
        if stride in forces:
            curves = curves.hstack(pl.DataFrame(forces[stride], FORCES, orient="row", nan_to_null=True))
        tables.append(curves)
    return pl.concat(tables, how="diagonal")


def _forces(feet: Feet, strides: list[Stride], mass: float | None) -> dict[Stride, np.ndarray]:
    """For each stride whose strike and off are those of one contact: 101 × 3, in body weights."""
    plates, found, carried = Plates(feet), {}, []
    for stride in strides:
        strike, off = (
            plates.nearest(stride.start, stride.side, "strike"),
            plates.nearest(stride.off, stride.side, "off"),
        )
        if not (strike and off and strike[1:] == off[1:]):
            continue
        plate = plates.reactions[strike.plate]
        is_walking = stride.other_off < stride.other_strike
        alone = np.linspace(*((stride.other_off, stride.other_strike) if is_walking else (stride.start, stride.off)))
        loads = [np.interp(alone, each.times * feet.fps, each.vertical).mean() for each in plates.reactions]
        if sum(loads) > (1 + _SHARED) * loads[strike.plate]:  # the foot is on a second plate too
            continue
        frames = plate.times * feet.fps
        force = np.where(((frames >= strike.frame) & (frames < off.frame))[:, None], plate.force, 0)
        carried.append(2 * force[:, 2].sum() / plate.rate * feet.fps / (stride.end - stride.start))  # by both feet
        at = np.linspace(stride.start, stride.end, POINTS)
        x, y, z = (np.interp(at, frames, part) for part in force.T)
        ahead, inward = heading(stride, feet), feet.handedness * (1 if stride.side == "right" else -1)
        found[stride] = np.column_stack([z, x * ahead[0] + y * ahead[1], inward * (y * ahead[0] - x * ahead[1])])
    if not found:
        return found
    weight = _GRAVITY * mass if mass else np.mean(carried)
    return {stride: force / weight for stride, force in found.items()}
