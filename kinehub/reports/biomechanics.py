"""The figures and tables of Cesar, Mochida and Ghnatios, for any recording and its reference."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kinehub.analysis.agreements import (
    agreement,
    agreement_of_angles,
    aligned,
    marker_errors,
    on_clock_of,
    paired_angles,
)
from kinehub.analysis.biomechanics.angles import joint_angles, main_angles
from kinehub.analysis.biomechanics.body_summary import body_summary
from kinehub.analysis.biomechanics.jumps import check_flight_settings, flights, paired_flights
from kinehub.analysis.cycles import agreement_of_cycles, angle_cycles, marker_cycles, repetition_spans
from kinehub.core.body.joints import recipe
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip
from kinehub.core.errors import collected_warnings
from kinehub.core.files import PathLike
from kinehub.loaders.sync import best_match, marker_signals
from kinehub.plots.animation import skeleton
from kinehub.plots.biomechanics import bland_altman, cycle_curves, cyclogram, flight_phases
from kinehub.reports.body import body_section
from kinehub.reports.page import Page
from kinehub.transforms.pieces import cut_clip

_OPTIONAL_TABLES = ("cyclograms", "flights", "angle-agreement", "marker-agreement")
_CUT = "cut into repetitions"
_LEAST_LAG = 0.015  # seconds
_FIGURES = (
    "(hip|knee|ankle)_flexion",
    "hip_(abduction|rotation)|pelvis",
    "shoulder|elbow",
    "sagittal|frontal|transverse",
)
_PLANE_TEXTS = {
    "body": "The planes turn with the pelvis. Valgus, and the pelvis or trunk "
    "leaning ahead, leaning right and turning left are positive.",
    "lab": "The planes are the laboratory's and the angles are unsigned, as in the paper.",
}


@dataclass(frozen=True)
class Report:
    path: Path
    tables: dict[str, pl.DataFrame]


def biomechanics_report(
    clip: Clip,
    out: PathLike,
    reference: Clip | None = None,
    *,
    segment: str | None = "repetitions",
    marker: str | None = None,
    planes: str = "body",
    forward: str = "x",
    static: Clip | None = None,
    foot: str | None = None,
    flight_method: str = "contact",
    overwrite: bool = False,
) -> Report:
    """Write the page, with its tables beside it as CSV. `segment` finds the repetitions; None takes the whole."""
    options: dict[str, Any] = {"planes": planes, "forward": forward, "static": static}
    check_flight_settings(foot, flight_method)
    angles = joint_angles(clip, **options)
    measured = clip if reference is None else aligned(clip, reference)[0][0]
    covered = np.flatnonzero(np.isfinite(measured.values).any(axis=(1, 2, 3)))[None, [0, -1]] + np.array([0, 1])
    found = repetition_spans(cut_clip(reference or clip, covered, _CUT)[0], segment) if segment else covered[:0]
    spans = found + covered[0, 0] if len(found) else covered
    repetitions = cut_clip(measured, spans, _CUT)
    references = None if reference is None else cut_clip(reference, spans, _CUT)
    cycles, wanted = angle_cycles(repetitions, **options), angle_cycles(references, **options) if references else None

    against = f" Its reference is {reference.id}, drawn solid where the recording is dashed." if reference else ""
    page = Page(f"Biomechanics of {clip.id}", f"{len(clip.values)} frames at {clip.fps:g} fps.{against}")
    headlines = {"repetitions": str(len(spans)), "duration": f"{clip.duration:.1f} s"}
    if reference:
        with suppress(ValueError):  # the section on agreement says why
            headlines |= {name: f"{value:.1f}" for name, value in marker_errors(clip, reference).items()}
    page.headlines(headlines)
    shift = _shift(measured, reference) if reference else 0.0
    if abs(shift) > _LEAST_LAG:
        advice = (
            "The recording seems out of step with its reference, which inflates every difference: their movements "
            f"match best with {shift:+.3f} s added to its clock (--shift)."
        )
        _caution(page, advice)
    shown = [cut_clip(each, covered, _CUT)[0] for each in (measured, reference) if each]
    page.figures(skeleton(shown, ["recording", "reference"] if reference else ()))
    body_section(page, body_summary(clip, static))
    page.section("Repetitions", "Each runs from 0 to 100 % below. Gaps in the markers stay gaps in every curve.")
    if segment and not len(found):
        whole = f"The method {segment} finds no span of two or more frames, so the whole recording is shown as one."
        page.text(whole)
        if segment != "repetitions":  # which is the default, and a single movement is usual
            warnings.warn(whole, stacklevel=2)
    page.table(_summary(spans, angles if reference is None else joint_angles(measured, **options)), "repetitions")
    page.tables |= {"angles": angles, "cycles": cycles}

    marker = marker or next(
        (name for name in ("right_knee", "left_knee") if recipe(clip.joints, name, further=True)), clip.joints[0]
    )
    page.section("Marker trajectory", f"The point {marker}, along the axes of the laboratory, with z up.")
    comparable = reference and (reference.unit, reference.anchor) == (clip.unit, clip.anchor)
    track = marker_cycles(references, marker) if references and comparable else None
    page.figures(
        cycle_curves(marker_cycles(repetitions, marker), "xyz", track, "mm" if clip.unit == "m" else "position")
    )
    _angles(page, cycles, wanted, planes)
    if any({f"{side}_hip_flexion", f"{side}_knee_flexion"} <= set(cycles.columns) for side in SIDES):
        page.section("Hip–knee cyclograms", "How the hip and the knee bend together.")
        page.figures(cyclogram(cycles, wanted))
        if wanted is not None:
            page.text("Discrepancy is the mean distance between paired points; availability is the share paired.")
            page.table(agreement_of_cycles(cycles, wanted), "cyclograms")
    _flights(page, clip, reference, foot, flight_method)
    if reference:
        _agreement(page, clip, reference, options)
    return Report(page.write(out, overwrite, _OPTIONAL_TABLES), page.tables)


def _caution(page: Page, message: str) -> None:
    warnings.warn(message, stacklevel=3)
    page.text(message)


def _shift(measured: Clip, reference: Clip) -> float:
    """The seconds to add to the clock of a clip that is at its reference's frames; 0 unless the match is clear."""
    fps = reference.fps
    match = best_match(marker_signals(reference, fps), marker_signals(measured, fps), fps)
    return match.offset / fps if match.is_sure else 0.0


def _summary(spans: np.ndarray, angles: pl.DataFrame) -> pl.DataFrame:
    times = angles["time"].to_numpy()
    peaks = angles.select(pl.col("^.*_(hip|knee|ankle)_flexion$", "^trunk_sagittal$").name.prefix("peak_"))
    table = pl.DataFrame({"start": times[spans[:, 0]], "end": times[spans[:, 1] - 1]}).with_row_index("repetition", 1)
    return table.hstack(pl.concat(peaks[start:end].max() for start, end in spans.tolist()))


def _angles(page: Page, cycles: pl.DataFrame, wanted: pl.DataFrame | None, planes: str) -> None:
    page.section(
        "Angles",
        "Flexion, dorsiflexion, abduction and inward rotation are positive. A curve has a gap where its angle would "
        f"mean nothing, as for a segment that points along the line of sight. {_PLANE_TEXTS[planes]}",
    )
    shown = [name for name in cycles.columns[cycles.columns.index("percent") :] if cycles[name].count()]
    for pattern in _FIGURES:
        if columns := [name for name in shown if re.search(pattern, name)]:
            page.figures(cycle_curves(cycles, columns, wanted))


def _flights(page: Page, clip: Clip, reference: Clip | None, foot: str | None, method: str) -> None:
    page.section("Flights")
    clips = {"recording": on_clock_of(reference, clip), "reference": reference} if reference else {"": clip}
    try:
        with collected_warnings() as notes:
            found = [flights(each, foot, method) for each in clips.values()]
    except ValueError as error:
        return page.text(f"Not measured. {error}")
    for note in notes:
        _caution(page, note)
    table = paired_flights(*found) if reference else found[0]
    if len(table):
        page.figures(*map(flight_phases, clips.values(), found, clips))
        return page.table(table, "flights")
    return page.text("There is no flight.")


def _agreement(page: Page, clip: Clip, reference: Clip, options: dict[str, Any]) -> None:
    page.section(
        "Agreement",
        "Over all frames that both show; no gap is filled. Bias is the recording less the reference, and lower and "
        "upper are its 95 % limits of agreement. Frames are not independent, so these figures only describe.",
    )
    found, wanted = paired_angles(clip, reference, **options)
    page.table(agreement_of_angles(found, wanted), "angle agreement")
    page.figures(bland_altman(found, wanted, main_angles(found.columns)))
    try:
        page.table(agreement(clip, reference), "marker agreement")
    except ValueError as error:
        page.text(f"Markers are not compared. {error}")
