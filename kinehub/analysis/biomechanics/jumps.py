"""When a person is in the air."""

import warnings

import numpy as np
import polars as pl
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

from kinehub.core.body.landmarks import Landmarks, first_shown, is_shown, one_clip
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.core.videos import times_of
from kinehub.transforms.detectors.feet import Feet, checked_feet
from kinehub.transforms.detectors.footfalls import find_strides, is_mostly_gait
from kinehub.transforms.detectors.swings import swings
from kinehub.transforms.detectors.track import runs
from kinehub.transforms.fill_gaps import FillGaps

CLEARANCES = {"contact": 0.02, "paper": 0.001}  # metres
_GRAVITY = 9.81
_LONGEST_GAP = 0.1  # seconds that are bridged
_SHORTEST_FLIGHT = 0.06
_REST = 0.2  # seconds. A falling body cannot stay within 49 mm for so long, even about its apex.
_SLIP = 2.5  # clearances that a foot may shift along a box before it has left
_FLOOR_QUANTILE = 0.02
_BOX = 0.1  # metres between take-off and landing, from which they are not on one level
_LONGEST_CONTACT = 1.5  # seconds
_TIMES = ("take_off", "landing", "duration")


def flights(
    clip: Data, foot: str | None = None, method: str = "contact", clearance: float | None = None, person: int = 0
) -> pl.DataFrame:
    """Find when a person is in the air.

    A foot is on the ground while its toe or heel is near the floor, or near a box on which it rests. In a flight
    neither foot is, and the pelvis falls freely.

    Parameters
    ----------
    clip
        One 3D clip in metres, with positions in the world.
    foot
        `"left"` or `"right"` lets that foot alone decide. In walking and running that gives its swings, as
        `gait_events` finds them from the markers.
    method
        `"contact"`, or `"paper"` for the bare rule of Cesar et al.: the toe is over 1 mm above its minimum.
    clearance
        The height in metres up to which a foot is on the ground: by default 0.02, or 0.001 for `"paper"`.
    person
        Which person of the clip, counted from 0.

    Returns
    -------
    DataFrame
        A row per flight that the clip holds whole: `take_off`, `landing` and `duration`, in seconds on the clock of
        `joint_angles`; its `kind` (`jump`, `drop` from something higher, the `rebound` after a drop, or in gait a
        `step` or one foot's `swing`); the `height` of a jump or rebound in metres, from its duration; and the
        `contact_time` in seconds since the last landing, if that is under 1.5 s.
    """
    check_flight_settings(foot, method)
    is_default = method == "contact" and clearance is None
    clearance = CLEARANCES[method] if clearance is None else clearance
    if not 0 < clearance < 1:
        raise ValueError(f"Expected a clearance between 0 and 1 m, but got {clearance!r}.")
    walker = (checked_feet if foot else Feet)(_in_world(clip, person), person)  # sides matter only for one foot
    points = walker.landmarks
    is_gait = is_default and is_mostly_gait(walker, find_strides(walker, "markers"))
    if foot and is_gait:
        ends = np.reshape([swing[1:] for swing in sorted(swings(walker)) if swing.side == foot], (-1, 2))
        ends = times_of(points.clip)[0] + ends[np.isfinite(ends).all(axis=1)] / walker.fps
        return _table([(off, strike, 0.0) for off, strike in ends], "swing")
    fps, times, pelvis = points.clip.fps, times_of(points.clip), points["pelvis"][:, 2]
    feet = [_foot_points(points, side, method) for side in ([foot] if foot else SIDES)]
    if method == "paper":
        heights = np.min([toe[:, 2] - np.nanmin(toe[:, 2]) for toe, *_ in feet], axis=0)
    else:
        heights = np.min([np.fmin.reduce([_height(point, fps, clearance) for point in sole]) for sole in feet], axis=0)
    lowest = np.fmin.reduce([point[:, 2] for sole in feet for point in sole])

    found, obscured = [], []
    for start, end in runs(~(heights <= clearance)):
        if start == 0 or end == len(heights):
            continue
        if not np.isfinite(heights[[start, end - 1]]).all():
            obscured += [f"{times[start]:.2f} s"] * bool((heights[start:end] > clearance).any())
            continue
        take_off = np.interp(clearance, heights[[start - 1, start]], times[[start - 1, start]])
        landing = np.interp(clearance, heights[[end, end - 1]], times[[end, end - 1]])
        is_free = foot is not None or _falls(pelvis[start - 1 : end + 1], fps)
        if method == "paper" or (landing - take_off >= _SHORTEST_FLIGHT and is_free):
            found.append((take_off, landing, lowest[start - 1] - lowest[end]))
    if obscured:
        warnings.warn(f"Gaps in the feet hide whether flights begin at {listed(obscured)}.", stacklevel=2)
    return _table(found, "step" if is_gait else "jump")


def _table(found: list[tuple[float, float, float]], usual_kind: str) -> pl.DataFrame:
    """The table of flights, from each one's take-off, its landing, and how much lower that lies."""
    table = pl.DataFrame(found, dict.fromkeys(("take_off", "landing", "fall"), pl.Float64), orient="row")
    duration, contact = pl.col("landing") - pl.col("take_off"), pl.col("take_off") - pl.col("landing").shift()
    is_drop, is_prompt = (pl.col("fall") > _BOX) & (usual_kind == "jump"), contact < _LONGEST_CONTACT
    is_level_jump = (pl.col("fall").abs() <= _BOX) & (usual_kind == "jump")
    kind = pl.when(is_drop).then(pl.lit("drop")).when(is_drop.shift() & is_prompt).then(pl.lit("rebound"))
    return table.select(
        "take_off",
        "landing",
        duration=duration,
        kind=kind.otherwise(pl.lit(usual_kind)),
        height=pl.when(is_level_jump).then(_GRAVITY * duration**2 / 8),
        contact_time=pl.when(is_prompt).then(contact),
    )


def check_flight_settings(foot: str | None, method: str) -> None:
    if foot is not None:
        require_known("foot", SIDES, foot)
    require_known("flight method", CLEARANCES, method)


def _in_world(data: Data, person: int) -> Clip:
    clip = one_clip(data)
    pelvis = Landmarks(clip, person)["pelvis"]
    if clip.anchor == "body" or (is_shown(pelvis) and np.nanmax(np.abs(pelvis)) < 1e-4):
        raise ValueError(
            f"Flights need positions in the world, but clip {clip.id!r} is fixed to the body and has lost jump "
            "height, as poses lifted from one video have. Use markers, or poses from several cameras."
        )
    if clip.unit != "m":
        raise ValueError(f"Flights need lengths, but the unit is {clip.unit!r}. Give unit= (--unit) when reading.")
    return FillGaps(_LONGEST_GAP).transform(Clips(clip))[0] if np.isnan(clip.positions).any() else clip


def _foot_points(points: Landmarks, side: str, method: str) -> list[np.ndarray]:
    toe, heel, ankle = (points[f"{side}_{name}"] for name in ("foot", "heel", "ankle"))
    lowest = first_shown(toe, ankle)
    if not is_shown(lowest):
        raise ValueError(
            f"Expected the {side} toe or ankle, but clip {points.clip.id!r} shows neither among "
            f"{listed(points.clip.joints, 30)}. Rename them, or name the other foot."
        )
    if not is_shown(toe):
        warnings.warn(f"Without a {side} toe, flights follow the ankle, which overstates them.", stacklevel=4)
    return [lowest, heel] if method == "contact" and is_shown(heel) else [lowest]


def _height(point: np.ndarray, fps: float, clearance: float) -> np.ndarray:
    """Height above the floor, or, about the time that the point rests on something higher, its distance from there."""
    level, seen = point[:, 2], np.isfinite(point).all(axis=1)
    heights = level - np.quantile(median_filter(level[seen], 3), _FLOOR_QUANTILE)
    window, known = max(3, round(_REST * fps)) | 1, np.where(seen[:, None], point, 1e6)
    spread = (maximum_filter1d(known, window, axis=0) - minimum_filter1d(known, window, axis=0)).max(axis=1)
    for start, end in runs(seen & (spread < clearance) & (heights > clearance / 2)):
        for last, near in (start, slice(max(0, start - window * 3), start)), (end - 1, slice(end, end + window * 3)):
            away = np.abs(point[near] - point[last]) / [_SLIP, _SLIP, 1]
            heights[near] = np.minimum(heights[near], away.max(axis=1))
        heights[start:end] = 0
    return heights


def _falls(level: np.ndarray, fps: float) -> bool:
    """Whether these heights of the pelvis curve down as in a flight. Too few to tell count as that."""
    frames = np.flatnonzero(np.isfinite(level))
    return len(frames) < 3 or 2 * np.polyfit(frames / fps, level[frames], 2)[0] < -_GRAVITY / 4


def paired_flights(found: pl.DataFrame, reference: pl.DataFrame) -> pl.DataFrame:
    """Two tables of `flights` side by side, paired where they overlap, with the `difference` in duration."""
    partners: list[int | None] = []
    for take_off, landing in reference["take_off", "landing"].iter_rows():
        overlap = np.minimum(found["landing"].to_numpy(), landing) - np.maximum(found["take_off"].to_numpy(), take_off)
        overlap[[row for row in partners if row is not None]] = 0
        partners.append(int(overlap.argmax()) if (overlap > 0).any() else None)
    others = reference.select(
        pl.col(_TIMES).name.prefix("reference_"), row=pl.Series(partners, dtype=pl.get_index_type())
    )
    table = found.with_row_index("row").join(others, "row", how="full", coalesce=True).drop("row")
    table = table.with_columns(difference=pl.col("duration") - pl.col("reference_duration"))
    return table.sort(pl.coalesce("take_off", "reference_take_off"))
