"""Filtered angles, speed, distances and channels of clips, from 0 to 100 %."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from kinehub.analysis.biomechanics.pose_angles import MIRRORED
from kinehub.analysis.clip_columns import beside
from kinehub.analysis.measuring.clip_angles import chosen_angles, clip_angles
from kinehub.analysis.measuring.filtering import CUTOFF, bridged, filtered, smoothed
from kinehub.analysis.measuring.movement import Columns
from kinehub.analysis.measuring.table import RELATIVE, Pair, check_settings, chosen_channels, piece_columns, pieces
from kinehub.analysis.measuring.tracks import between, followed, one_person, usual_point
from kinehub.core.batch import Batch
from kinehub.core.body.kinematics import norm
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import collected_warnings
from kinehub.core.progress import progress

POINTS = 101


def measure_cycles(
    data: Data,
    point: str | None = None,
    *,
    segment: str | None = None,
    angles: bool | str | Sequence[str] = True,
    distances: Mapping[str, Pair] | None = None,
    channels: bool | str | Sequence[str] | None = None,
    cutoff: float | None = CUTOFF,
    person: int = 0,
) -> pl.DataFrame:
    """Put the filtered speed and angles of each clip on a scale from 0 to 100 %, for `compare_curves`.

    Parameters
    ----------
    data
        A clip for each repetition or stride: skeletons, profiles, or channels alone.
    point, segment, angles, distances, channels, cutoff, person
        As for `measures`.

    Returns
    -------
    DataFrame
        A row per clip and `percent`, after the clip's `id`, `subject`, `label`, own columns and `repetition` (from 1):
        the point's `speed`, the angles in degrees, the distances, and the channels as they were recorded. A stride has
        the angles of its own side, without the side's name. Gaps are null. Curves other than angles have a column
        `{name}_unit`.
    """
    clips = pieces(data, segment, point)
    check_settings(clips, point, distances, cutoff)
    names, recorded, tables = chosen_angles(angles), chosen_channels(clips, channels), []
    with collected_warnings() as notes:
        for part in progress(clips.parts(), "Cycles"):
            batch, columns = part.batch(), {}
            if batch.is_profile:
                columns["speed"] = batch.values[:, 0]
            elif not batch.only_channels:
                batch = one_person(batch, person)
                point = point or usual_point(batch)
                columns = _of_points(part, batch, point, names, distances or {}, cutoff)
            curves = {name: normalised(batch, values[:, None]).ravel() for name, values in columns.items()}
            tables.append(pl.DataFrame(curves | _of_channels(part, recorded), nan_to_null=True).cast(pl.Float64))
    if clips.anchor == "body" and point:
        notes.append(RELATIVE)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    table, rows = pl.concat(tables, how="diagonal"), np.arange(len(clips)).repeat(POINTS)
    scale = pl.DataFrame({"repetition": rows + 1, "percent": np.tile(np.linspace(0, 100, POINTS), len(clips))})
    units = {name: clips.channel_units[name] for name in recorded} | dict.fromkeys(distances or (), clips.unit)
    if "speed" in table.columns and not clips.only_channels:
        units["speed"] = f"{clips.unit or 'units'}/s"
    table = scale.hstack([column for column in table if column.count()])
    table = table.with_columns(pl.lit(unit, pl.String).alias(f"{name}_unit") for name, unit in units.items())
    return beside(piece_columns(clips)[rows], table)


def normalised(batch: Batch, values: np.ndarray, points: int = POINTS) -> np.ndarray:
    """Clips × points × columns, from frames × columns. A value beside a gap is NaN."""
    at = (np.linspace(0, 1, points) * (batch.lengths[:, None] - 1)).ravel()
    lengths = np.full(len(batch), points)
    return batch.replace(values=values, confidence=None).interpolate(at, lengths, batch.fps).stacked()


def _of_points(
    clips: Clips, batch: Batch, point: str, names: Sequence[str], distances: Mapping[str, Pair], cutoff: float | None
) -> Columns:
    sides = clips.column("side")
    path, is_lost = bridged(batch, followed(batch, point, sides, cutoff)[0])
    columns = {"speed": np.where(is_lost.any(axis=1), np.nan, norm(filtered(batch, path, cutoff, [1])[0]))}
    angles = dict(zip(names, clip_angles(clips, batch, names, cutoff).T, strict=True))
    columns |= of_own_side(batch, angles, sides) if are_strides(clips) else angles
    for name, pair in distances.items():
        columns[name] = norm(smoothed(batch, between(batch, pair, sides), cutoff))
    return columns


def are_strides(clips: Clips) -> bool:
    return all(
        any(step.startswith("Segment(") and "'strides'" in step for step in steps) for steps in clips.column("history")
    )


def of_own_side(batch: Batch, angles: Columns, sides: np.ndarray) -> Columns:
    """The angles of each clip's own side without its name, and those of the pelvis and trunk as that side sees them."""
    columns: Columns = {}
    for side, mirrored in MIRRORED.items():
        is_own = batch.per_frame(sides == side)
        for name, values in angles.items():
            if name.startswith((side, "pelvis", "trunk")):
                own = columns.setdefault(name.removeprefix(f"{side}_"), np.full_like(values, np.nan))
                own[is_own] = -values[is_own] if name in mirrored else values[is_own]
    return columns


def _of_channels(clips: Clips, names: list[str]) -> Columns:
    values = np.full((len(names), len(clips), POINTS), np.nan)
    for row, clip in enumerate(clips if names else ()):
        for column, name in enumerate(names):
            if name in clip.channels:
                values[column, row] = clip.channels[name].at(np.linspace(0, clip.duration, POINTS))
    return {name: rows.ravel() for name, rows in zip(names, values, strict=True)}
