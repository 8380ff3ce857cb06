"""Angles, cyclograms and flights of a clip, and how well another version of it agrees."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl
import streamlit as st

from kinehub import analysis, plots, transforms, zoo
from kinehub.analysis.agreements import on_clock_of, paired_angles
from kinehub.analysis.biomechanics.angles import angle_ranges, main_angles
from kinehub.analysis.biomechanics.body_summary import body_summary
from kinehub.analysis.evaluation.video_models import evaluate_video_model, is_video_model
from kinehub.analysis.library.inventory import model_table
from kinehub.analysis.projects.uploads import safe_path
from kinehub.app import choices
from kinehub.app.choices import views
from kinehub.app.correcting import CORRECTIONS, corrections
from kinehub.app.cures import on_screen
from kinehub.app.messages import plain, plainly, warn, warned, working
from kinehub.app.picking import Selection, open_splits, pick_skeleton
from kinehub.app.widgets import (
    arguments,
    beside_player,
    caption_of,
    chart,
    download,
    introduce,
    metrics,
    play,
    python,
    table,
)
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import collected_warnings
from kinehub.core.videos import videos_of
from kinehub.loaders.recordings import READERS, parse
from kinehub.zoo.storage.folders import pinned_name

_SMOOTHED, _UPLOADED = "a Legendre fit of degree 8", "an uploaded recording"
_TERMS = {
    "Angles": "Degrees between segments, in planes that turn with the pelvis. Flexion, dorsiflexion, abduction and "
    "valgus are positive. A 2D clip has the angles in the picture's plane.",
    "Cyclogram": "The knee's flexion against the hip's, which shows how the two are coordinated.",
    "Flight": "The time with the feet off the ground. A jump's height follows from its duration.",
    "Reference": "The chosen clip, taken as the truth for markers predicted from its video, for another recording of "
    "the same movement, or for a smooth curve fitted to it (a Legendre fit).",
    "Bias and limits": "The mean difference from the reference, and the range that holds 95 % of the differences.",
}


def show() -> None:
    introduce("Read a clip's joint angles and jumps, and check one way of measuring them against another.", _TERMS)
    if chosen := pick_skeleton():
        shown = {"Angles": _angles, "Cyclograms": _cyclograms}
        if chosen.clips.frame_shape[2] == 3:
            shown |= {"Flights": _flights, "Against reference": _agreement}
        views(shown, chosen)


def _repetitions(clip: Clip) -> tuple[Clips, str]:
    """The repetitions in a clip, or else the clip as one, and the code for them."""
    segment = transforms.Segment("repetitions")
    if len(segment.spans(clip)[0]) > 1 and choices.toggle("Cut into repetitions", "cut", True):
        return segment.transform(clip), 'repetitions = transforms.Segment("repetitions").transform(clip)'
    return Clips(clip), "repetitions = Clips(clip)"


def _angles(chosen: Selection) -> None:
    clip = chosen.clip
    with beside_player(clip, start=clip.start_time):
        with warned():
            angles = analysis.joint_angles(clip)
        names = angles.drop("time").columns
        usual = main_angles(names)[:4]
        columns = choices.several("Angles", names, "angles", usual) or usual
        chart(plots.angle_traces(angles, columns), "traces", timed=True)
    repetitions, code = _repetitions(clip)
    if len(repetitions) > 1:
        chart(plots.cycle_curves(analysis.angle_cycles(repetitions), columns), "repetitions")
        code += f"\ncurves = plots.cycle_curves(analysis.angle_cycles(repetitions), {columns})"
    table(angle_ranges(angles.select(columns)))
    download("All angles", angles, f"{clip.id}-angles.csv")
    _body(clip)
    python(chosen.code, "angles = analysis.joint_angles(clip)", f"figure = plots.angle_traces(angles, {columns})", code)


def _body(clip: Clip) -> None:
    summary = body_summary(clip)
    with st.expander("How the body was understood"):
        st.markdown(plain(on_screen("\n".join([summary.vertical, *summary.notes]))))
        for rows in filter(None, (summary.points, summary.missing_angles)):
            table(pl.DataFrame(rows), 8)


def _cyclograms(chosen: Selection) -> None:
    clip = chosen.clip
    with beside_player(clip):
        repetitions, code = _repetitions(clip)
        chart(plots.cyclogram(analysis.angle_cycles(repetitions)), "cyclogram")
    python(chosen.code, code, "figure = plots.cyclogram(analysis.angle_cycles(repetitions))")


def _flights(chosen: Selection) -> None:
    clip = chosen.clip
    with beside_player(clip, start=clip.start_time):
        foot = choices.select("Foot", ["both", "left", "right"], "foot", width=200)
        foot = None if foot == "both" else foot
        with warned():
            flights = analysis.flights(clip, foot)
        chart(plots.flight_phases(clip, flights), "flights", timed=True)
        if len(flights):
            table(flights)
        else:
            st.info("This clip holds no whole flight.")
    python(chosen.code, f"flights = analysis.flights(clip, {foot!r})", "figure = plots.flight_phases(clip, flights)")


@lru_cache(8)
def _predict(name: str, dataset: str, split: str, row: int) -> tuple[Clip, str, list[str]]:
    """The markers at the frames that the model did not learn from, the protocol, and any warnings."""
    model, clip = zoo.load(name), open_splits(dataset)[split][row]
    assert is_video_model(model)
    protocol = evaluate_video_model(model, clip)[0].protocol  # refuses a clip that it learned whole
    with collected_warnings() as notes:
        predicted = model.predict(clip)[0]
    values = predicted.values.copy()
    values[model.learned_frames(clip)] = float("nan")
    return replace(predicted, values=values), protocol, notes


def _reading(upload: str) -> tuple[dict[str, Any], float]:
    """What one uploaded file holds, where it does not say so itself, and the seconds to add to its clock."""
    with st.expander(CORRECTIONS, expanded=True), st.container(horizontal=True):
        given = corrections(upload, 3, "As the file says", "As the file says")
        fps = st.number_input("Frames per second", 0.1, 1e4, None, placeholder="As the file says", key=f"fps {upload}")
        shift = st.number_input("Shift (s)", value=0.0, step=0.1, key=f"shift {upload}")
    return given | ({"fps": fps} if fps else {}), shift


def _measured(chosen: Selection) -> tuple[Clip | None, str]:
    clip, models = chosen.clip, model_table().filter(task="video")
    own = pl.col("trained_on").str.starts_with(chosen.dataset.partition("@")[0] + "@")
    regressors = models.sort(~own, maintain_order=True)["model"].to_list() if videos_of(clip) else []
    about = "The chosen clip is the reference. Models that predict markers are offered for clips with videos."
    by = choices.select("Predicted by", [*regressors, _SMOOTHED, _UPLOADED], "by", help=about, width=360)
    if by == _SMOOTHED:
        filled = transforms.FillGaps().transform(clip)
        code = "filled = transforms.FillGaps().transform(clip)\n"
        code += "predicted = transforms.Legendre(8).fit(filled).reconstruct(filled)[0]"
        return transforms.Legendre(8).fit(filled).reconstruct(filled)[0], code
    if by == _UPLOADED:
        upload = st.file_uploader("The same movement, measured another way", list(READERS), key=f"upload {clip.id}")
        if not upload:
            return None, ""
        given, shift = _reading(upload.file_id)
        with collected_warnings() as notes:
            predicted = parse(upload.getvalue(), safe_path(upload.name), **given)
        code = f"predicted = read({upload.name!r}{arguments(given)})"
        if shift:
            start = shift + (on_clock_of(predicted, clip).start_time or 0)
            predicted = replace(predicted, start_time=start)
            code = f"from dataclasses import replace\n{code}\npredicted = replace(predicted, start_time={start})"
    else:
        with working("Predicting markers from video"):
            predicted, protocol, notes = _predict(pinned_name(by), chosen.dataset, chosen.split, chosen.row)
        st.caption(plain(f"Protocol: {protocol}."))
        code = f"model = zoo.load({by!r})\npredicted = model.predict(clip)[0]\nvalues = predicted.values.copy()\n"
        code += 'values[model.learned_frames(clip)] = float("nan")\npredicted = replace(predicted, values=values)'
        code = f"from dataclasses import replace\n{code}"
    warn(*notes)
    return predicted, code


def _agreement(chosen: Selection) -> None:
    (predicted, code), clip = _measured(chosen), chosen.clip
    if predicted is None:
        return
    play([predicted, clip], ["predicted", f"reference: {caption_of(clip)}"], 380)
    with plainly():
        metrics({name: f"{value:.1f}" for name, value in analysis.marker_errors(predicted, clip).items()})
    found, wanted = paired_angles(predicted, clip)
    columns = main_angles(found.columns)
    cycles = [analysis.time_normalise(angles).with_columns(repetition=1) for angles in (found, wanted)]
    chart(plots.cycle_curves(cycles[0], columns, cycles[1]).update_layout(showlegend=False), "curves")
    st.caption("Above, the reference is solid and the prediction dashed. Below are their differences.")
    chart(plots.bland_altman(found, wanted, columns), "differences")
    table(analysis.angle_agreement(predicted, clip))
    python(
        chosen.code,
        code,
        "errors = analysis.marker_errors(predicted, clip)",
        "angles = analysis.angle_agreement(predicted, clip)",
    )
