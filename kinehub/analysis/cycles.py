"""Repetitions on a common scale from 0 to 100 %, and hip–knee cyclograms."""

from typing import Any

import numpy as np
import polars as pl

from kinehub.analysis.agreements import aligned, pair_statistics
from kinehub.analysis.biomechanics.angles import joint_angles
from kinehub.analysis.clip_columns import beside, clip_columns
from kinehub.analysis.measuring.tracks import track
from kinehub.core.body.joints import recipe
from kinehub.core.body.vocabulary import SIDES, paired
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_whole
from kinehub.core.progress import progress
from kinehub.transforms.detectors.footfalls import walking_cycles
from kinehub.transforms.segment import Segment

POINTS = 101


def repetition_spans(clip: Clip, method: str = "repetitions") -> np.ndarray:
    """The start and excluded end of each repetition of the legs' movement; maybe no rows.

    The repetitions of a walk or a run are one foot's strides, and so are its `"strides"` here.
    """
    if method in ("repetitions", "strides"):
        walk = walking_cycles(clip)
        if len(walk):
            return walk
    legs = [point for point in paired("hip", "knee", "ankle") if recipe(clip.joints, point, further=True)]
    spans = Segment(method, legs or None).spans(clip)[0]
    return spans[spans[:, 1] - spans[:, 0] > 1]


def time_normalise(table: pl.DataFrame, points: int = POINTS) -> pl.DataFrame:
    """Put a table with a row per frame on a scale from 0 to 100 %.

    No gap is bridged: a value beside one is null, and so is the value nearest to a gap that lies between two.

    Parameters
    ----------
    table
        Evenly spaced rows of numbers, such as those of `joint_angles`.
    points
        The number of rows to return.

    Returns
    -------
    DataFrame
        The same columns, with `percent` in place of `time`.

    Examples
    --------
    >>> time_normalise(pl.DataFrame({"knee": [0, 80]}), points=3).rows()
    [(0.0, 0.0), (50.0, 40.0), (100.0, 80.0)]
    """
    require_whole("points", points, 2)
    if len(table) < 2:
        raise ValueError(f"Expected at least 2 frames to normalise, but got {len(table)}.")
    table = table.drop("time", strict=False)
    values, at = table.cast(pl.Float64).to_numpy(), np.linspace(0, len(table) - 1, points).round(9)
    before, after = values[np.floor(at).astype(int)], values[np.ceil(at).astype(int)]
    result = before + (at % 1)[:, None] * (after - before)
    rows, columns = np.nonzero(~np.isfinite(values))
    result[np.rint(rows * (points - 1) / (len(table) - 1)).astype(int), columns] = np.nan
    named = dict(zip(table.columns, result.T, strict=True))
    return pl.DataFrame({"percent": np.linspace(0, 100, points)} | named, nan_to_null=True)


def angle_cycles(repetitions: Data, **options: Any) -> pl.DataFrame:
    """The joint angles of repetitions, each from 0 to 100 %.

    Parameters
    ----------
    repetitions
        A clip for each repetition.
    **options
        Settings of `joint_angles`.

    Returns
    -------
    DataFrame
        Each clip's `id`, `subject`, `label` and own columns; `repetition` (from 1), `percent` and the angles in
        degrees.
    """
    clips = Clips(repetitions)
    return _numbered(clips, [joint_angles(clip, **options) for clip in progress(clips, "Cycles")])


def marker_cycles(repetitions: Data, marker: str) -> pl.DataFrame:
    """The path of one point in repetitions, each from 0 to 100 %.

    Parameters
    ----------
    repetitions
        A clip for each repetition.
    marker
        The point, by any of its names.

    Returns
    -------
    DataFrame
        Each clip's `id`, `subject`, `label` and own columns; `repetition` (from 1), `percent` and the coordinates, in
        mm where the unit is known.
    """
    clips = Clips(repetitions)
    scale, tables = 1000 if clips.unit == "m" else 1, []
    for batch in clips.batches():
        for path in np.split(track(batch, marker)[0] * scale, batch.offsets[1:-1]):
            tables.append(pl.DataFrame(path, list("xyz"[: path.shape[1]]), orient="row"))
    return _numbered(clips, tables)


def cyclogram_agreement(measured: Data, reference: Data) -> pl.DataFrame:
    """How well the hip–knee cyclograms of two sets of repetitions agree.

    Parameters
    ----------
    measured
        The clips to judge.
    reference
        A clip to compare with for each of them, in the same order.

    Returns
    -------
    DataFrame
        A row per side, over the normalised samples at which both have the hip and the knee. `discrepancy` is the mean
        distance in degrees between paired points of the hip–knee plane, and `availability` the share of all samples
        that are paired. The hip and the knee each have their `mae` and `r2` on those samples.
    """
    found, wanted = (angle_cycles(list(clips)) for clips in zip(*aligned(measured, reference), strict=True))
    return agreement_of_cycles(found, wanted)


def agreement_of_cycles(found: pl.DataFrame, wanted: pl.DataFrame) -> pl.DataFrame:
    """`cyclogram_agreement`, from two tables of `angle_cycles` whose rows are paired."""
    rows = []
    for side in SIDES:
        names = [f"{side}_hip_flexion", f"{side}_knee_flexion"]
        if set(names) <= set(found.columns) & set(wanted.columns):
            a, b = found[names].to_numpy(), wanted[names].to_numpy()
            distances = np.linalg.norm(a - b, axis=1)
            both = np.isfinite(distances)
            hip, knee = pair_statistics(a[both], b[both]).iter_rows(named=True)
            discrepancy = distances[both].mean() if both.any() else None
            rows.append((side, discrepancy, both.mean(), hip["mae"], knee["mae"], hip["r2"], knee["r2"]))
    figures = ("discrepancy", "availability", "hip_mae", "knee_mae", "hip_r2", "knee_r2")
    return pl.DataFrame(rows, {"side": pl.String} | dict.fromkeys(figures, pl.Float64), orient="row")


def _numbered(clips: Clips, tables: list[pl.DataFrame]) -> pl.DataFrame:
    cycles = (
        time_normalise(table).select(pl.lit(n).alias("repetition"), pl.all()) for n, table in enumerate(tables, 1)
    )
    rows = np.arange(len(clips)).repeat(POINTS)
    return beside(clip_columns(clips)[rows], pl.concat(cycles, how="diagonal"))
