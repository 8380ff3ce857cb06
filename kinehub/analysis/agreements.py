"""How well two recordings of one movement agree."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kinehub.analysis.biomechanics.angles import joint_angles
from kinehub.core.body.joints import combine, recipe, standard_names
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.videos import times_of

MOVING = 0.1  # metres that a moving marker's positions span along some axis
_LIMITS = 1.96  # standard deviations


def agreement(measured: Data, reference: Data) -> pl.DataFrame:
    """How well the markers of two recordings agree.

    The clips are pooled. Markers are matched by name, and frames by the recordings' clocks.

    Parameters
    ----------
    measured
        The clips to judge.
    reference
        A clip to compare with for each of them, in the same order.

    Returns
    -------
    DataFrame
        A row per `marker` and `axis` that both show, in mm where the unit is known: the number of `pairs`, `mae`, `r2`,
        `pearson`, `spearman`, and Bland and Altman's `bias` with its 95 % limits `lower` and `upper`.
    """
    markers, found, wanted, unit = _markers(measured, reference)
    names = pl.DataFrame(
        {"marker": np.repeat(markers, found.shape[2]), "axis": list("xyz"[: found.shape[2]]) * len(markers)}
    )
    figures = pair_statistics(found.reshape(len(found), -1), wanted.reshape(len(found), -1))
    return names.with_columns(unit=pl.lit(unit, pl.String)).hstack(figures)


def angle_agreement(measured: Data, reference: Data, **options: Any) -> pl.DataFrame:
    """How well the joint angles of two recordings agree.

    Parameters
    ----------
    measured
        The clips to judge.
    reference
        A clip to compare with for each of them, in the same order.
    **options
        Settings of `joint_angles`.

    Returns
    -------
    DataFrame
        A row per `angle` that both have, with the figures of `agreement` in degrees.
    """
    return agreement_of_angles(*paired_angles(measured, reference, **options))


def agreement_of_angles(found: pl.DataFrame, wanted: pl.DataFrame) -> pl.DataFrame:
    """`angle_agreement`, from the two tables of `paired_angles`."""
    return pl.DataFrame({"angle": found.columns}).hstack(pair_statistics(found.to_numpy(), wanted.to_numpy()))


def marker_errors(measured: Data, reference: Data) -> dict[str, float]:
    """The mean absolute errors of a recording against its reference.

    Parameters
    ----------
    measured
        The clips to judge.
    reference
        A clip to compare with for each of them, in the same order.

    Returns
    -------
    dict
        The error per coordinate of all markers and of the moving ones, and that of the right knee's angle. Each key
        names its unit.
    """
    _, found, wanted, unit = _markers(measured, reference)
    errors = np.abs(found - wanted)
    figures = {f"marker error ({unit or 'unknown unit'})": float(np.nanmean(errors))}
    moving = (np.fmax.reduce(wanted) - np.fmin.reduce(wanted)).max(axis=1) > MOVING * 1000
    if unit == "mm" and moving.any():
        figures["moving-marker error (mm)"] = float(np.nanmean(errors[:, moving]))
    with suppress(ValueError):  # markers need not be those of a leg
        knee = angle_agreement(measured, reference).filter(angle="right_knee_sagittal")["mae"].drop_nulls()
        if len(knee):
            figures["right knee sagittal error (degrees)"] = knee[0]
    return figures


def pair_statistics(found: np.ndarray, wanted: np.ndarray) -> pl.DataFrame:
    """A row per column of the two arrays, over the `pairs` in which both are finite.

    It holds `mae`, `r2` (of `found` as a prediction of `wanted`), `pearson`, `spearman`, and Bland and Altman's `bias`
    (found less wanted) with its 95 % limits `lower` and `upper`. What is undefined is null.
    """
    from scipy.stats import rankdata

    rows = []
    for a, b in zip(np.array(found.T, float, order="C"), np.array(wanted.T, float, order="C"), strict=True):
        both = np.isfinite(a) & np.isfinite(b)
        a, b = a[both], b[both]
        row: dict[str, float] = {"pairs": len(a)}
        errors = a - b
        if len(errors):
            row |= {"mae": np.abs(errors).mean(), "bias": errors.mean()}
        if len(errors) > 1:
            reach = _LIMITS * errors.std(ddof=1)
            row |= {"lower": row["bias"] - reach, "upper": row["bias"] + reach}
            if np.ptp(b):
                row["r2"] = 1 - (errors**2).mean() / b.var()
            if np.ptp(a) and np.ptp(b):
                row |= {"pearson": np.corrcoef(a, b)[0, 1], "spearman": np.corrcoef(rankdata(a), rankdata(b))[0, 1]}
        rows.append(row)
    figures = dict.fromkeys(("mae", "r2", "pearson", "spearman", "bias", "lower", "upper"), pl.Float64)
    return pl.DataFrame(rows, {"pairs": pl.Int64} | figures)


def aligned(measured: Data, reference: Data) -> list[tuple[Clip, Clip]]:
    """Each measured clip at the frames of its reference, with that reference.

    Frames are paired by the recordings' clocks (`start_time`), or from the first frame if either has none. A frame
    is NaN where the measured clip has a gap beside it, or has not begun or has ended.
    """
    measured, reference = Clips(measured), Clips(reference)
    if len(measured) != len(reference):
        raise ValueError(f"Expected a reference for each of the {len(measured)} clips, but got {len(reference)}.")
    pairs = []
    for clip, other in zip(measured, reference, strict=True):
        at = (times_of(other) - times_of(on_clock_of(other, clip))[0]) * clip.fps
        outside = (at < -1e-3) | (at > len(clip.values) - 1 + 1e-3)
        if outside.all():
            spans = (f"{times[0]:g} to {times[-1]:g} s" for times in map(times_of, (clip, other)))
            raise ValueError(
                f"Clip {clip.id!r} and its reference do not overlap in time: they span {' and '.join(spans)}. "
                "Shift one of them (start_time, or --shift)."
            )
        at = np.where(np.abs(at - at.round()) < 1e-3, at.round(), at)  # clocks in files are rounded
        values = Clips(clip).batch().interpolate(at, np.array([len(at)]), np.array([other.fps])).values
        values[outside] = np.nan
        moved = replace(clip, values=values, fps=other.fps, start_time=other.start_time, confidence=None, events=())
        pairs.append((moved, other))
    return pairs


def on_clock_of(reference: Clip, clip: Clip) -> Clip:
    """The clip, which starts with its reference unless both state when they start."""
    return replace(clip, start_time=reference.start_time) if None in (clip.start_time, reference.start_time) else clip


def paired_angles(measured: Data, reference: Data, **options: Any) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The angles that both have, frame by frame."""
    found, wanted = (
        pl.concat([joint_angles(clip, **options) for clip in clips], how="diagonal").drop("time")
        for clips in zip(*aligned(measured, reference), strict=True)
    )
    names = [name for name in wanted.columns if name in found.columns]
    if not names:
        raise ValueError(f"The two recordings share no angle: {listed(found.columns)}, and {listed(wanted.columns)}.")
    turns = ((found[names] - wanted[names]) / 360).select(pl.all().round().fill_null(0))  # 179° is close to -179°
    return found[names] - 360 * turns, wanted[names]


def _markers(measured: Data, reference: Data) -> tuple[list[str], np.ndarray, np.ndarray, str | None]:
    """The reference's markers that the measured clips have, both their frames × markers × axes, and the unit."""
    pairs = aligned(measured, reference)
    first, other = pairs[0]
    kinds = [f"{c.positions.shape[3]}D with unit {c.unit}, up {c.up} and anchor {c.anchor}" for c in (first, other)]
    if kinds[0] != kinds[1]:
        raise ValueError(f"Expected positions of one kind, but got {' against '.join(kinds)}. Compare their angles.")
    made = {
        index: {first.joints.index(name): 1.0} if name in first.joints else recipe(first.joints, point, further=True)
        for index, (name, point) in enumerate(zip(other.joints, standard_names(other.joints), strict=True))
    }
    shared = {index: weights for index, weights in made.items() if weights}
    if not shared:
        raise ValueError(f"No marker is in both: {listed(first.joints)}, and {listed(other.joints)}. Rename some.")
    found, wanted = (np.concatenate([clip.positions[:, :1] for clip in clips]) for clips in zip(*pairs, strict=True))
    found = np.concatenate([combine(found, weights) for weights in shared.values()], 1)
    wanted = wanted[:, 0, list(shared)]
    scale, unit = (1000.0, "mm") if other.unit == "m" else (1.0, other.unit)
    return [other.joints[index] for index in shared], found.astype(float) * scale, wanted.astype(float) * scale, unit
