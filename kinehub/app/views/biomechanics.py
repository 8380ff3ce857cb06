"""Angles, cyclograms and flights of a clip, and how well another version of it agrees."""

from dataclasses import replace
from functools import lru_cache

import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kinehub import analysis, plots, transforms, zoo
from kinehub.analysis.agreements import paired_angles
from kinehub.analysis.biomechanics.angles import angle_ranges, main_angles
from kinehub.analysis.evaluation.video_models import evaluate_video_model, is_video_model
from kinehub.analysis.library.inventory import model_table
from kinehub.analysis.projects.uploads import safe_path
from kinehub.app import choices
from kinehub.app.choices import views
from kinehub.app.messages import plain, plainly, warn, warned, working
from kinehub.app.picking import Selection, open_splits, pick
from kinehub.app.widgets import caption_of, chart, metrics, play, python, table
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import collected_warnings
from kinehub.core.videos import videos_of
from kinehub.loaders.recordings import READERS, parse
from kinehub.zoo.storage.folders import pinned_name

_SMOOTHED, _UPLOADED = "a Legendre fit of degree 8", "an uploaded recording"


def show() -> None:
    if chosen := pick():
        if chosen.clips.frame_shape[2:] != (3,):
            st.info("Biomechanics needs 3D skeletons or markers. Choose another dataset.")
            return
        views(
            {"Angles": _angles, "Cyclograms": _cyclograms, "Flights": _flights, "Against reference": _agreement}, chosen
        )


def _repetitions(clip: Clip) -> tuple[Clips, str]:
    """The repetitions in a clip, or else the clip as one, and the code for them."""
    segment = transforms.Segment("repetitions")
    if len(segment.spans(clip)[0]) > 1 and choices.toggle("Cut into repetitions", "cut", True):
        return segment.transform(clip), 'repetitions = transforms.Segment("repetitions").transform(clip)'
    return Clips(clip), "repetitions = Clips(clip)"


def _beside(clip: Clip) -> DeltaGenerator:
    """Plays the clip, and returns the column to its right."""
    left, right = st.columns([2, 3], gap="medium")
    with left:
        play([clip], [caption_of(clip)], 480)
    return right


def _angles(chosen: Selection) -> None:
    clip = chosen.clip
    with _beside(clip):
        repetitions, code = _repetitions(clip)
        cycles = analysis.angle_cycles(repetitions)
        names = cycles.columns[cycles.columns.index("percent") + 1 :]
        usual = main_angles(names)
        columns = choices.several("Angles", names, "angles", usual) or usual
        table(angle_ranges(analysis.joint_angles(clip).select(columns)))
        st.caption("Degrees between segments, in planes that turn with the pelvis. Flexion and valgus are positive.")
    chart(plots.cycle_curves(cycles, columns), "angles chart")
    python(
        chosen.code,
        "angles = analysis.joint_angles(clip)",
        code,
        f"figure = plots.cycle_curves(analysis.angle_cycles(repetitions), {columns})",
    )


def _cyclograms(chosen: Selection) -> None:
    clip = chosen.clip
    with _beside(clip):
        repetitions, code = _repetitions(clip)
        chart(plots.cyclogram(analysis.angle_cycles(repetitions)), "cyclogram")
    python(chosen.code, code, "figure = plots.cyclogram(analysis.angle_cycles(repetitions))")


def _flights(chosen: Selection) -> None:
    clip = chosen.clip
    with _beside(clip):
        foot = choices.select("Foot", ["both", "left", "right"], "foot", width=200)
        foot = None if foot == "both" else foot
        with warned():
            flights = analysis.flights(clip, foot)
        chart(plots.flight_phases(clip, flights), "flights")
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


def _measured(chosen: Selection) -> tuple[Clip | None, str]:
    clip, models = chosen.clip, model_table().filter(task="regressor")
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
        upload = st.file_uploader("The same movement, measured another way", list(READERS))
        if not upload:
            return None, ""
        with collected_warnings() as notes:
            predicted = parse(upload.getvalue(), safe_path(upload.name))
        code = f"predicted = read({upload.name!r})"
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
