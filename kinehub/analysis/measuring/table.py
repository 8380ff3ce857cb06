"""The table of measures: a row for each clip, repetition or stride."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kinehub.analysis.clip_columns import beside, clip_columns
from kinehub.analysis.measuring.clip_angles import USUAL_ANGLES, chosen_angles, clip_angles
from kinehub.analysis.measuring.extremes import channel_columns, distance_columns, extremes
from kinehub.analysis.measuring.filtering import CUTOFF, LONGEST_GAP
from kinehub.analysis.measuring.movement import Columns, movement_of_path, movement_of_profile
from kinehub.analysis.measuring.tracks import between, followed, one_person, usual_point
from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import collected_warnings, listed, require_known, require_positive
from kinehub.core.parallel.runner import map_parts

Pair = Sequence[str]
RELATIVE = (
    "Poses from one video have lost their travel, so paths and speeds are relative to the pelvis, which has none."
)


def measures(
    data: Data,
    point: str | None = None,
    *,
    segment: str | None = None,
    angles: bool | str | Sequence[str] = True,
    distances: Mapping[str, Pair] | None = None,
    channels: bool | str | Sequence[str] | None = None,
    cutoff: float | None = CUTOFF,
    threshold: float | None = None,
    person: int = 0,
) -> pl.DataFrame:
    """Measure each clip: the timing, path, speed and smoothness of one point, and the ranges of its angles.

    Parameters
    ----------
    data
        A `Dataset`, `Clips`, a `Clip`, or a list of them: skeletons in 2D or 3D, profiles, or channels alone.
    point
        The point to follow, by any of its names. Without a side, such as `wrist`, it means a stride's own side, and
        else the side that moves more in each clip. By default it is the wrist, or else the pelvis.
    segment
        A method of `Segment`, such as `"repetitions"`, `"reaches"` or `"strides"`, for a row per piece.
    angles
        The joint angles to measure, such as `"knee_flexion"` for both knees; True for those that the body shows.
    distances
        Pairs of points by the name of their distance, such as `{"aperture": ("thumb_tip", "index_tip")}`.
    channels
        The channels to measure, or True for all. By default only clips of channels alone have theirs measured.
    cutoff
        The cutoff in Hz of the zero-phase Butterworth filter for the points; None for no filter.
    threshold
        The share of the peak speed at which the movement begins and ends. By default it is found at 5 %, and followed
        out to where the point is at rest.
    person
        Which person of each clip, counted from 0.

    Returns
    -------
    DataFrame
        A row per clip, with its `id`, `subject`, `label` and own columns; `duration`, `onset`, `end`, `movement_time`,
        `path_length`, `straightness`, `peak_speed`, `mean_speed`, `time_to_peak`, `submovements`, `sparc` and `ldlj`;
        `{name}_peak`, `_least` and `_range` of each angle, distance and channel; and the settings. What cannot be
        measured is null. `measure_dictionary` gives each column's unit and meaning.

    Examples
    --------
    >>> from kinehub import Clip
    >>> t = np.linspace(0, 1, 101)
    >>> path = np.outer(10 * t**3 - 15 * t**4 + 6 * t**5, [0.4, 0, 0])
    >>> row = measures(Clip.from_array(path[:, None], joints=["wrist"], fps=100, unit="m")).row(0, named=True)
    >>> round(row["peak_speed"], 2), round(row["sparc"], 1), round(row["ldlj"], 1)
    (0.75, -1.4, -5.3)
    """
    if threshold is not None and not 0 < threshold < 1:
        raise ValueError(f"Expected the threshold as a share of the peak speed, such as 0.05, but got {threshold!r}.")
    clips = pieces(data, segment, point)
    check_settings(clips, point, distances, cutoff)
    has_points = not (clips.is_profile or clips.only_channels)
    if has_points:
        point = point or usual_point(one_person(clips.parts()[0].batch(), person))
    recorded = chosen_channels(clips, channels)
    job = _Job(point, chosen_angles(angles), distances or {}, recorded, cutoff, threshold, person)
    parts = list(map_parts(job, clips, "Measures"))
    table = pl.concat([part for part, _ in parts])
    absent = [name for name in job.angles if has_points and not table[f"{name}_peak"].count()]
    table = table.drop(f"{name}_{kind}" for name in absent for kind in ("peak", "least", "range"))
    notes = list(dict.fromkeys(note for _, notes in parts for note in notes))
    if job.angles != USUAL_ANGLES and absent:
        notes.append(f"No clip shows enough of {listed(absent)}. Check that the limb's joints are named and seen.")
    is_pinned = clips.anchor == "body" and "gaps" in table.columns and (table["gaps"] == 100).all()
    if "peak_speed" in table.columns and table["peak_speed"].null_count() and not is_pinned:
        notes.append(
            f"The movement of {point or clips.joints[0]} is not measured in "
            f"{listed(clips.ids[table['peak_speed'].is_null().to_numpy()])}: the clip is too short, or the point is "
            f"still, or it is lost for over {LONGEST_GAP} s as it moves. FillGaps() bridges longer gaps."
        )
    if clips.anchor == "body":
        notes.append(RELATIVE)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return beside(piece_columns(clips), table)


def pieces(data: Data, segment: str | None, point: str | None = None) -> Clips:
    """The clips, cut by a method of `Segment` if one is named."""
    if segment is None:
        return Clips(data)
    from kinehub.transforms.segment import Segment

    clips = Segment(segment, point if segment == "reaches" else None).transform(data)
    if not len(clips):
        raise ValueError(f"Expected to find {segment}, but there are none. Try another method, or the whole clips.")
    return clips


def piece_columns(clips: Clips) -> pl.DataFrame:
    """The clips' own columns, with the recording of any that were cut from one in place of their frames in it."""
    columns = clip_columns(clips)
    if not any(clips.column("recording")):
        return columns
    starts = pl.Series(clips.column("start_time").astype(float), nan_to_null=True)
    columns = columns.drop("start", "end", strict=False)
    return columns.with_columns(recording=pl.Series(clips.recordings), start_time=starts)


def check_settings(clips: Clips, point: str | None, distances: Mapping[str, Pair] | None, cutoff: float | None) -> None:
    if cutoff is not None:
        require_positive("cutoff in Hz", cutoff)
    for name, pair in (distances or {}).items():
        if isinstance(pair, str) or len(pair) != 2:
            raise ValueError(f"Expected two points for the distance {name!r}, but got {pair!r}.")
    if (clips.is_profile and distances) or (clips.only_channels and (distances or point)):
        raise ValueError("Expected skeletons to find these points in, but the clips hold profiles or channels alone.")


def chosen_channels(clips: Clips, wanted: bool | str | Sequence[str] | None) -> list[str]:
    if wanted is True or (wanted is None and clips.only_channels):
        return list(clips.channel_units)
    names = [wanted] if isinstance(wanted, str) else list(wanted or ())
    if names:
        require_known("channel", clips.channel_units, *names)
    return names


@dataclass(frozen=True)
class _Job:
    """Measures one part of the clips, and hands back its warnings, as it may run on another machine."""

    point: str | None
    angles: tuple[str, ...]
    distances: Mapping[str, Pair]
    channels: list[str]
    cutoff: float | None
    threshold: float | None
    person: int

    def __call__(self, clips: Clips) -> tuple[pl.DataFrame, list[str]]:
        batch = clips.batch()
        columns: Columns = {"duration": batch.durations}
        settings: dict[str, pl.Expr | pl.Series] = {}
        with collected_warnings() as notes:
            if batch.is_profile:
                columns |= movement_of_profile(batch, self.threshold)
                settings["point"] = pl.lit(batch.joints[0])
            elif self.point is not None:
                self._add_points(clips, one_person(batch, self.person), columns, settings)
        if not batch.only_channels:
            settings["length_unit"] = pl.lit(batch.unit, pl.String)
            settings["anchor"] = pl.Series(clips.column("anchor").tolist(), dtype=pl.String)
            settings["speed_threshold"] = pl.lit(self.threshold, pl.Float64)
        recorded = [clip.channels for clip in clips] if self.channels else []
        for name in self.channels:
            columns |= channel_columns(recorded, name)
            units = [each[name].unit if name in each else None for each in recorded]
            settings[f"{name}_unit"] = pl.Series(units, dtype=pl.String)
        table = pl.DataFrame(columns, nan_to_null=True).with_columns(**settings)
        return table.with_columns(pl.col("^submovements$").cast(pl.Int64)), notes

    def _add_points(self, clips: Clips, batch: Batch, columns: Columns, settings: dict) -> None:
        sides = clips.column("side")
        path, names = followed(batch, str(self.point), sides, self.cutoff)
        columns |= movement_of_path(batch, path, self.cutoff, self.threshold)
        if self.angles:
            columns |= extremes(batch, clip_angles(clips, batch, self.angles, self.cutoff), self.angles)
        for name, pair in self.distances.items():
            columns |= distance_columns(batch, name, between(batch, pair, sides), self.cutoff)
            settings[f"{name}_points"] = pl.lit(" and ".join(pair))
        columns["gaps"] = 100 * np.add.reduceat(np.isnan(path[:, 0]), batch.offsets[:-1], dtype=int) / batch.lengths
        settings |= {"point": pl.Series(names.tolist()), "cutoff": pl.lit(self.cutoff, pl.Float64)}
