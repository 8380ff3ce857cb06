"""A gait report on one or more trials."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from kinehub.analysis.biomechanics.body_summary import BodySummary, body_summary
from kinehub.analysis.biomechanics.gait import gait_parameters, stride_rows, stride_table
from kinehub.analysis.biomechanics.gait_curves import FORCES, cycles_of
from kinehub.core.clip import Clip
from kinehub.core.errors import collected_warnings, listed, require_known, require_positive
from kinehub.core.files import PathLike
from kinehub.plots.gait import gait_curves
from kinehub.reports.body import body_section
from kinehub.reports.page import Page
from kinehub.transforms.detectors.feet import checked_feet
from kinehub.transforms.detectors.footfalls import SOURCES, find_strides

_ANGLES = (
    *("hip_flexion", "knee_flexion", "ankle_flexion"),
    *("pelvis_tilt", "pelvis_obliquity", "pelvis_rotation"),
    *("hip_abduction", "hip_rotation", "trunk_sagittal"),
)
_HEADLINES = ("speed", "cadence", "stride_length")
_ORIGINS = {"file": "the events stored in the file", "plates": "the force plates", "markers": "the speed of the feet"}
_MOST_ROWS = 200  # of strides on the page
_MOST_BODIES = 4


def gait_report(
    clips: Iterable[Clip],
    out: PathLike,
    *,
    source: str | None = None,
    mass: float | None = None,
    static: Clip | None = None,
    notes: Iterable[str] = (),
    overwrite: bool = False,
) -> tuple[Path, dict[str, pl.DataFrame]]:
    """Write the page, with its tables beside it as CSV. `notes` are shown with those on trials that were left out."""
    table, cycles, bodies, own_notes = _measure(clips, source, mass, static)
    remarks = [*notes, *own_notes]
    if table.is_empty():
        raise ValueError(f"Expected walking or running, but found no whole stride. {listed(remarks, 3)}")
    if table["length_unit"].n_unique() > 1:
        units = listed(table["length_unit"].unique(maintain_order=True))
        raise ValueError(f"Expected trials in one unit, but got {units}. Report them apart, or give --unit.")
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    trials, parameters = table["id"].unique(maintain_order=True), gait_parameters(table, by=None)
    origins = " and ".join(text for name, text in _ORIGINS.items() if table["source"].str.contains(name).any())
    page = Page(f"Gait of {listed(trials, 3)}", f"Foot strikes come from {origins}.")
    main = parameters.filter(pl.col("parameter").is_in(_HEADLINES))["parameter", "mean", "unit"].rows()
    headlines = {name.replace("_", " "): f"{mean:.{2 * (mean < 20)}f} {unit}" for name, mean, unit in main}
    page.headlines(headlines | {"strides": str(len(table))})
    for remark in remarks:
        page.text(remark)

    page.section(
        "Parameters",
        "Means and standard deviations (sd) over strides. Variability is the standard deviation within sides, and "
        "asymmetry is left less right, both in % of the mean.",
    )
    page.table(parameters.with_columns(pl.col("parameter").str.replace("_", " ")))
    page.tables["parameters"] = parameters
    if len(trials) > 1:
        page.section("Trials", "The parameters and curves pool all trials, as suits those of one person and condition.")
        means = pl.mean(*_HEADLINES, "step_width", "stance", "double_support")
        page.table(table.group_by("id", maintain_order=True).agg(pl.len().alias("strides"), means), "trials")
    _curves(page, cycles, table)
    page.section("Strides", "Start and end are seconds on the recording's own clock. The CSV file has every column.")
    shown = ("id", "side", "start", "end", *_HEADLINES, "step_length", "stance", "turn", "source")
    page.table(table.select(shown).head(_MOST_ROWS))
    if len(table) > _MOST_ROWS:
        page.text(f"These are the first {_MOST_ROWS} of {len(table)} strides.")
    _bodies(page, bodies)
    page.tables |= {"strides": table, "cycles": cycles}
    return page.write(out, overwrite, ["trials"]), page.tables


def _measure(
    clips: Iterable[Clip], source: str | None, mass: float | None, static: Clip | None
) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, BodySummary], list[str]]:
    """The strides, cycles and bodies of all trials, and what there is to say of any."""
    if source is not None:
        require_known("source of gait events", SOURCES, source)
    if mass is not None:
        require_positive("mass in kg", mass)
    rows, cycles, bodies, notes, unweighed = [], [pl.DataFrame()], {}, [], []
    for clip in clips:
        try:
            with collected_warnings() as warned:
                feet = checked_feet(clip)
                strides = find_strides(feet, source)
                curves = cycles_of(feet, strides, mass, static) if strides else None
        except ValueError as error:
            notes.append(f"{clip.id} is left out. {error}")
            continue
        if curves is None:
            notes.append(f"{clip.id} is left out, since it holds no whole stride.")
            continue
        notes += warned
        bodies[clip.id] = body_summary(clip, static)
        rows += stride_rows(feet, strides)
        cycles.append(curves.select(pl.lit(clip.id).alias("id"), pl.all()))
        if FORCES[0] in curves.columns and not (mass or clip.extra.get("file_mass_kg")):
            unweighed.append(clip.id)
    if unweighed:
        notes.append(f"The body weight in {listed(unweighed)} is estimated from the plates. Give --mass to state it.")
    return stride_table(rows), pl.concat(cycles, how="diagonal"), bodies, notes


def _bodies(page: Page, bodies: dict[str, BodySummary]) -> None:
    """A section for each different way in which the trials' points were understood."""
    alike: dict[str, list[str]] = {}
    for trial, summary in bodies.items():
        alike.setdefault(repr(summary), []).append(trial)
    for trials in list(alike.values())[:_MOST_BODIES]:
        body_section(page, bodies[trials[0]], "The body" if len(alike) == 1 else f"The body in {listed(trials, 3)}")
    if len(alike) > _MOST_BODIES:
        page.text("The other trials differ again. The command kinehub info shows how each is understood.")


def _curves(page: Page, cycles: pl.DataFrame, table: pl.DataFrame) -> None:
    angles, forces = ([n for n in names if n in cycles.columns and cycles[n].count()] for names in (_ANGLES, FORCES))
    page.section(
        "Angles",
        "Each side's mean and standard deviation, from its own foot strike. Dotted lines mark foot off. The pelvis's "
        "obliquity and rotation are positive with that side up and ahead, and the trunk's lean towards that side.",
    )
    if angles:
        page.figures(gait_curves(cycles, angles, table))
    if missing := [name.replace("_", " ") for name in _ANGLES if name not in angles]:
        page.text(f"The recorded points do not give: {listed(missing, 9)}.")
    if forces:
        counts = cycles.filter(pl.col(FORCES[0]).is_not_null(), percent=0)["side"]
        left, right = (counts == "left").sum(), (counts == "right").sum()
        page.section("Ground forces", f"From the {left} left and {right} right strides whose stance lay on one plate.")
        page.figures(gait_curves(cycles, forces, table, "body weights"))
