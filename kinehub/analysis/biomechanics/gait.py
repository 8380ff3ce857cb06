"""Events, strides and the parameters of walking and running."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from kinehub.core.body.kinematics import norm
from kinehub.core.body.landmarks import one_clip
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.core.progress import progress
from kinehub.transforms.detectors.feet import OTHER, Feet, checked_feet
from kinehub.transforms.detectors.footfalls import SOURCES, Stride, find_strides, footfalls

# The unit of each parameter. `{}` stands for the clip's unit of length.
PARAMETERS = {
    "speed": "{}/s",
    "cadence": "steps/min",
    "stride_time": "s",
    "step_time": "s",
    "stride_length": "{}",
    "step_length": "{}",
    "step_width": "{}",
    "stance_time": "s",
    "swing_time": "s",
    "stance": "%",
    "double_support": "%",
    "flight": "%",
}
_COLUMNS = {"side": pl.String, "stride": pl.Int64} | dict.fromkeys(("start", "end", *PARAMETERS, "turn"), pl.Float64)
_COLUMNS |= {"length_unit": pl.String, "source": pl.String}
_NAMES = ("id", "subject", "label")


def gait_events(clip: Data, source: str | None = None, person: int = 0) -> pl.DataFrame:
    """Find when each foot strikes the ground and leaves it, in walking or running.

    Parameters
    ----------
    clip
        One clip that shows ankles, heels or toes: in 3D, or in 2D from the side.
    source
        `"file"` (the events stored with the recording), `"plates"` (20 N on a force plate) or `"markers"` (the speed
        of the feet). By default the file's events are used if they hold a stride, and otherwise each event comes from
        the first of these sources that has it.
    person
        Which person of the clip, counted from 0.

    Returns
    -------
    DataFrame
        A row per event, in order: `time` in seconds on the clock of `joint_angles`, `side` (`left` or `right`), `event`
        (`strike` or `off`) and `source`. A clip without steps has no rows.
    """
    clip = one_clip(clip)
    rows = [(_time(clip, frame), *rest) for frame, *rest in footfalls(clip, source, person)]
    columns = {"time": pl.Float64} | dict.fromkeys(("side", "event", "source"), pl.String)
    return pl.DataFrame(rows, columns, orient="row")


def strides(data: Data, source: str | None = None, person: int = 0) -> pl.DataFrame:
    """Measure each stride of each foot, from a strike to the same foot's next.

    Lengths and speeds are over the ground, which on a treadmill is the belt. A clip without strides is named in a
    warning, and so is one among many that is refused.

    Parameters
    ----------
    data
        A `Dataset`, `Clips`, a `Clip`, or a list of them. The clips of a list need not share their markers.
    source
        Where the events come from, as for `gait_events`.
    person
        Which person of each clip, counted from 0.

    Returns
    -------
    DataFrame
        A row per stride, with its clip's `id`, `subject`, `label` and own columns; `side`, `stride` (from 1), and
        `start` and `end` on the clock of `gait_events`; `speed`; `cadence` in steps per minute; `stride_time`,
        `step_time`, `stance_time` and `swing_time` in seconds; `stride_length`, `step_length` and `step_width` in
        `length_unit`; `stance`, `double_support` and `flight` in % of the stride; `turn` in degrees to the left; and
        the `source` of the strikes. What cannot be measured is null.
    """
    if source is not None:
        require_known("source of gait events", SOURCES, source)
    rows, barren, refusals = [], [], []
    for number, clip in enumerate(progress(_each_clip(data), "Strides")):
        try:
            feet = checked_feet(clip, person)
            found = stride_rows(feet, find_strides(feet, source))
        except ValueError as error:
            refusals.append(error)
            continue
        rows += [row | {"id": clip.id or str(number)} for row in found]
        if not found:
            barren.append(clip.id or number)
    if refusals and not (rows or barren):
        raise refusals[0]
    if refusals:
        warnings.warn(f"Left out {len(refusals)} of {number + 1} clips. {refusals[0]}", stacklevel=2)
    if barren:
        warnings.warn(f"Found no whole stride in: {listed(barren)}.", stacklevel=2)
    return stride_table(rows)


def gait_parameters(table: pl.DataFrame, by: str | Sequence[str] | None = "id") -> pl.DataFrame:
    """Sum up strides, with their variability and the symmetry of the sides.

    Parameters
    ----------
    table
        The table of `strides`, or some of its rows.
    by
        The columns whose values are summed up apart, such as `"subject"`. None pools all strides.

    Returns
    -------
    DataFrame
        A row per group and `parameter`: its `unit`, the number of `strides`, their `mean`, the mean and standard
        deviation of each side (`left`, `left_sd`, `right`, `right_sd`), the `variability` (the standard deviation
        within sides, in % of the mean) and the `asymmetry` (left less right, in % of their mean).

    Examples
    --------
    >>> table = pl.DataFrame({"side": ["left", "right"], "step_length": [0.55, 0.45], "length_unit": "m"})
    >>> round(gait_parameters(table, by=None)["asymmetry"].item())
    20
    """
    groups = [by] if isinstance(by, str) else list(by or ())
    require_known("column", table.columns, *groups, "side", "length_unit")
    names = [name for name in PARAMETERS if name in table.columns]
    index = list(dict.fromkeys([*groups, "side", "length_unit"]))
    long = table.with_row_index("_row").unpivot(names, index=[*index, "_row"], variable_name="parameter")
    long = long.sort("_row", maintain_order=True)
    unit = pl.col("parameter").replace_strict(PARAMETERS, return_dtype=pl.String)
    long = long.with_columns(unit=_with_length(unit))
    value, left, right = pl.col("value"), *(pl.col("value").filter(pl.col("side") == side) for side in OTHER)
    squares = ((left - left.mean()) ** 2).sum() + ((right - right.mean()) ** 2).sum()
    freedom = value.count() - pl.col("side").filter(value.is_not_null()).n_unique()
    summary = long.group_by(*groups, "parameter", "unit", maintain_order=True).agg(
        strides=value.count(),
        mean=value.mean(),
        left=left.mean(),
        left_sd=left.std(),
        right=right.mean(),
        right_sd=right.std(),
        variability=100 * (squares / freedom).sqrt() / value.mean().abs(),
        asymmetry=200 * (left.mean() - right.mean()) / (left.mean().abs() + right.mean().abs()),
    )
    return summary.filter(pl.col("strides") > 0).fill_nan(None)


def stride_rows(feet: Feet, found: list[Stride]) -> list[dict[str, Any]]:
    """The rows of `strides` for one clip."""
    clip, counts = feet.clip, dict.fromkeys(OTHER, 0)
    own = {name: value for name, value in clip.extra.items() if isinstance(value, str | int | float | None)}
    about = {name: getattr(clip, name) for name in _NAMES} | {n: v for n, v in own.items() if n not in _COLUMNS}
    rows = []
    for stride in found:
        counts[stride.side] += 1
        row = {"side": stride.side, "stride": counts[stride.side], "length_unit": clip.unit, "source": stride.source}
        row |= {"start": _time(clip, stride.start), "end": _time(clip, stride.end)}
        row |= _times(stride, clip.fps) | _lengths(stride, feet)
        rows.append(about | row | {"speed": row["stride_length"] / row["stride_time"]})  # type: ignore[operator]
    return rows


def stride_table(rows: list[dict[str, Any]]) -> pl.DataFrame:
    own = [name for name in dict.fromkeys(name for row in rows for name in row) if name not in _COLUMNS]
    kinds = dict.fromkeys(_NAMES, pl.String) | _COLUMNS
    columns = dict.fromkeys([*_NAMES, *own, *_COLUMNS])
    series = (pl.Series(name, [row.get(name) for row in rows], kinds.get(name), strict=False) for name in columns)
    return pl.DataFrame(list(series)).fill_nan(None)


def heading(stride: Stride, feet: Feet) -> np.ndarray:
    """The level unit vector from where a stride begins to where it ends."""
    start, _, end = _footprints(stride, feet)
    return (end - start) / (norm(end - start) or np.nan)


def _with_length(unit: pl.Expr) -> pl.Expr:
    length = pl.col("length_unit").fill_null("units")
    return pl.when(unit.str.starts_with("{}")).then(length + unit.str.slice(2)).otherwise(unit)


def _each_clip(data: Data) -> Iterable[Clip]:
    """Clips in a list or a generator stay as they are, since joining them would copy them."""
    if isinstance(data, Clip):
        return [data]
    if isinstance(data, list | tuple | Iterator):
        return (clip for each in data for clip in _each_clip(each))
    return Clips(data)


def _time(clip: Clip, frame: float) -> float:
    return (clip.start_time or 0.0) + frame / clip.fps


def _times(stride: Stride, fps: float) -> dict[str, float]:
    frames = stride.end - stride.start
    # Both feet are down from each strike to the other foot's off, unless that came first, as in running.
    is_walking = stride.other_off < stride.other_strike
    first = stride.other_off - stride.start if is_walking else stride.other_off - stride.end
    overlaps = np.array([first, stride.off - stride.other_strike])
    double_support, flight = (100 * np.maximum(sign * overlaps, 0).sum() / frames for sign in (1, -1))
    return {
        "cadence": 120 * fps / frames,
        "stride_time": frames / fps,
        "step_time": (stride.end - stride.other_strike) / fps,
        "stance_time": (stride.off - stride.start) / fps,
        "swing_time": (stride.end - stride.off) / fps,
        "stance": 100 * (stride.off - stride.start) / frames,
        "double_support": double_support,
        "flight": flight,
    }


def _lengths(stride: Stride, feet: Feet) -> dict[str, float]:
    """Along and across the stride's own line, so that they hold in a turn (Huxham et al. 2006)."""
    start, other, end = _footprints(stride, feet)
    length = float(norm(end - start))
    ahead = (end - start) / (length or np.nan)
    before, after = (complex(*feet.across[round(frame), :2]) for frame in (stride.start, stride.end))
    to_the_right = complex(ahead[1], -ahead[0])
    if (to_the_right * np.conj(before + after)).real < 0:  # walking backwards
        to_the_right *= -1
    width = (other - start) @ [to_the_right.real, to_the_right.imag] * (1 if stride.side == "left" else -1)
    return {
        "stride_length": length,
        "step_length": (end - other) @ ahead,
        "step_width": np.nan if feet.landmarks.is_flat else width,
        "turn": np.nan if feet.landmarks.is_flat else feet.handedness * np.degrees(np.angle(after * np.conj(before))),
    }


def _footprints(stride: Stride, feet: Feet) -> list[np.ndarray]:
    """Where the three strikes of a stride are: those of the heels, or of the first other point that shows more."""
    strikes = (stride.side, stride.start), (OTHER[stride.side], stride.other_strike), (stride.side, stride.end)
    choices = []
    for name in ("heel", "ankle", "foot"):
        choices.append([feet.position(side, name, frame)[:2] for side, frame in strikes])
        if np.isfinite(choices[-1]).all():
            break
    return max(choices, key=lambda places: (np.isfinite(places[::2]).all(), np.isfinite(places).all()))
