"""A clip beside what each transform makes of it, and maps of feature spaces."""

from dataclasses import replace
from functools import lru_cache, partial

import polars as pl
import streamlit as st

from kinehub import analysis, plots, transforms
from kinehub.app import choices
from kinehub.app.address import choose
from kinehub.app.choices import nth, views
from kinehub.app.messages import plain, working
from kinehub.app.picking import Selection, open_splits, pick_skeleton
from kinehub.app.widgets import caption_of, chart, introduce, metrics, play, python
from kinehub.core.clips import Clips, Data
from kinehub.transforms.base import FeatureTransform
from kinehub.transforms.segment import METHODS
from kinehub.transforms.temporal_basis import TemporalBasis
from kinehub.zoo.registry import ADDED_TRANSFORMS

_MOST_FITTED, _MOST_MAPPED = 200, 1000
_TERMS = {
    "Legendre": "Each coordinate as a sum of polynomials over time. Degree 0 is the mean posture, and each further "
    "degree adds detail.",
    "TMP": "Temporal movement primitives: a few curves, learned from the clips, whose weighted sums give every "
    "coordinate.",
    "Taylor": "A skeleton of changes: for each block of frames, how far each joint moves, with acceleration and jerk "
    "as further terms.",
    "Resample": "The same movement in a fixed number of frames.",
    "Segment": "Cuts a recording into pieces, such as repetitions, strides or reaches.",
    "Variance explained": "The share of the movement around the mean posture that the rebuilt clip keeps.",
    "Maps": "Each clip as a point, with similar clips close together. PCA keeps the directions of most variance, LDA "
    "those that separate the classes, and t-SNE keeps neighbours together.",
}


def show() -> None:
    introduce("See what a model is given: a clip beside what each transform makes of it.", _TERMS)
    if chosen := pick_skeleton():
        shown = {"Legendre": _legendre, "TMP": _tmp, "Taylor": _taylor, "Resample": _resample, "Segment": _segment}
        views(shown | {"Maps": _maps} | {name: partial(_added, cls) for name, cls in ADDED_TRANSFORMS.items()}, chosen)


def _clean(data: Data) -> Clips:
    clips = transforms.FillGaps().transform(data)
    return transforms.BodyFrame(size=False, heading=clips.up is not None).transform(clips)


def _cleaning(chosen: Selection) -> str:
    frame = f"transforms.BodyFrame(size=False{', heading=False' * (chosen.clips.up is None)})"
    return f"clean = lambda data: {frame}.transform(transforms.FillGaps().transform(data))"


def _legendre(chosen: Selection) -> None:
    degree = choices.slider("Degree (0 is the mean posture)", 0, 20, 3, "degree", width=360)
    fitted = transforms.Legendre(degree).fit(_clean(chosen.clip))
    _reconstruction(chosen, fitted, f"degree {degree}", f"fitted = transforms.Legendre({degree}).fit(clean(clip))")


@lru_cache(16)
def _fit_tmp(dataset: str, split: str, rows: tuple[int, ...], primitives: int, points: int) -> TemporalBasis:
    return transforms.TMP(primitives, points).fit(_clean(open_splits(dataset)[split][list(rows)]))


def _tmp(chosen: Selection) -> None:
    with st.container(horizontal=True, gap="large"):
        primitives = choices.slider("Primitives", 1, 15, 5, "primitives", width=240)
        points = choices.slider("Points of each", 15, 80, 35, "points", width=240)
    rows, code = chosen.some(_MOST_FITTED)
    with working("Learning primitives"):
        fitted = _fit_tmp(chosen.dataset, chosen.split, rows, primitives, points)
    code += f"\nfitted = transforms.TMP({primitives}, {points}).fit(clean(some))"
    _reconstruction(chosen, fitted, f"{primitives} primitives, from {len(rows)} clips", code)


def _reconstruction(chosen: Selection, fitted: TemporalBasis, name: str, code: str) -> None:
    clip = _clean(chosen.clip)[0]
    rebuilt, errors = fitted.reconstruct(clip)[0], analysis.reconstruction_errors(clip, fitted).row(0, named=True)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        play([clip, rebuilt], [caption_of(clip), name], 400)
    with right:
        distance = (
            f"{1000 * errors['mpjpe']:.1f} mm" if clip.unit == "m" else f"{errors['mpjpe']:.3g} {clip.unit or ''}"
        )
        explained = "–" if errors["vaf"] is None else f"{errors['vaf']:z.1%}"
        metrics({"Variance explained": explained, "Mean joint error": distance})
        chart(plots.primitive_curves(fitted).update_layout(showlegend=False), "curves", 290)
    chart(plots.joint_traces(clip, {name: rebuilt}), "traces", timed=True)
    python(
        chosen.code,
        _cleaning(chosen),
        code,
        "errors = analysis.reconstruction_errors(clean(clip), fitted)",
        "animation = plots.skeleton([clean(clip)[0], fitted.reconstruct(clean(clip))[0]])",
        "figure = plots.primitive_curves(fitted)",
    )


def _taylor(chosen: Selection) -> None:
    with st.container(horizontal=True, gap="large"):
        order = choices.slider("Order (1 is displacement)", 1, 3, 1, "order")
        terms = choices.slider("Terms", 1, 5, 1, "terms")
        block = choices.slider("Frames in a block", 4, 12, 4, "block")
    clip = transforms.FillGaps().transform(chosen.clip)[0]
    made = transforms.Taylor(terms, block, order).transform(clip)[0]
    shown = replace(made, unit=f"{made.unit or 'units'} of change")  # which gives it a scale of its own
    play([clip, shown], [f"{caption_of(clip)}: green is motion", "Taylor form"], 400, [analysis.motion_intensity(clip)])
    st.caption("The Taylor form holds changes per frame, not places: a joint at rest lies in the middle.")
    chart(plots.coordinates(shown), "traces", timed=True)
    python(
        chosen.code,
        f"made = transforms.Taylor({terms}, {block}, {order}).transform(transforms.FillGaps().transform(clip))[0]",
        "animation = plots.skeleton([clip, made], circles=[analysis.motion_intensity(clip)])",
    )


def _resample(chosen: Selection) -> None:
    frames, clip = choices.slider("Frames", 2, 256, 16, "frames", width=360), chosen.clip
    made = transforms.Resample(frames).transform(clip)[0]
    play(
        [clip, made], [f"{caption_of(clip)}: {len(clip.values)} frames", f"{frames} frames at {made.fps:.3g} fps"], 400
    )
    chart(plots.joint_traces(clip, {f"{frames} frames": made}), "traces", timed=True)
    python(
        chosen.code,
        f"made = transforms.Resample({frames}).transform(clip)[0]",
        "animation = plots.skeleton([clip, made])",
    )


def _segment(chosen: Selection) -> None:
    clip, controls = chosen.clip, st.container(horizontal=True, gap="large")
    with controls:
        method = choices.select("Method", METHODS, "method", "activity")
        least = choices.slider("Shortest segment (s)", 0.0, 5.0, 0.0, "shortest", step=0.1)
    segment, index = transforms.Segment(method, min_duration=least), None
    spans = segment.spans(clip)[0]
    if len(spans):
        with controls:
            index = nth("Segment", len(spans), "segment")
        piece = segment.transform(clip)[index]
        play([clip, piece], [caption_of(clip), caption_of(piece)], 380)
    else:
        st.info("This method finds no segment in this clip.")
    chart(plots.segments(clip, spans, index), "segments", timed=True)
    python(
        chosen.code,
        f"segment = transforms.Segment({method!r}, min_duration={least})",
        "figure = plots.segments(clip, segment.spans(clip)[0])",
        "pieces = segment.transform(clip)",
    )


def _added(cls: type, chosen: Selection) -> None:
    """A plug-in's transform with its default settings: the clip beside its result, or a map of its features."""
    try:
        transform = cls()
    except TypeError as error:
        raise ValueError(f"The app shows a transform with its default settings, but {error}.") from error
    rows, code = chosen.some(_MOST_FITTED)
    some = open_splits(chosen.dataset)[chosen.split][list(rows)]
    with working(cls.__name__):
        transform.fit(some)
        if isinstance(transform, FeatureTransform):
            chart(plots.feature_map(analysis.feature_map(some, transform.transform(some), "pca")), "places", 500)
            use = 'figure = plots.feature_map(analysis.feature_map(some, fitted.transform(some), "pca"))'
        else:
            made = transform.transform(chosen.clip)[0]
            if made.is_profile:
                play([made], [cls.__name__])
            else:
                play([chosen.clip, made], [caption_of(chosen.clip), cls.__name__], 400)
            use = "made = fitted.transform(clip)[0]"
    imported = f"from {cls.__module__} import {cls.__name__}"
    python(imported, chosen.code, code, f"fitted = {cls.__name__}().fit(some)", use)


@lru_cache(16)
def _map(dataset: str, split: str, rows: tuple[int, ...], features: str, size: int, method: str) -> pl.DataFrame:
    some = _clean(open_splits(dataset)[split][list(rows)])
    return analysis.feature_map(some, getattr(transforms, features)(size).fit_transform(some), method)


def _maps(chosen: Selection) -> None:
    with st.container(horizontal=True, gap="large"):
        method = choices.select("Map", ["PCA", "LDA", "t-SNE"], "map").lower()
        features = choices.select("Features", ["Legendre", "TMP"], "features")
        size = choices.slider("Degree, or primitives", int(features == "TMP"), 10, 3, "size")
    rows, code = chosen.some(_MOST_MAPPED)
    with working("Mapping"):
        places = _map(chosen.dataset, chosen.split, rows, features, size, method)

    def play_chosen() -> None:
        for point in st.session_state["places"].selection.points[-1:]:
            choose("clip", chosen.matches["row"].to_list().index(rows[point["customdata"]]) + 1)

    left, right = st.columns([2, 1], gap="medium")
    with left:
        figure = plots.feature_map(places).update_traces(unselected_marker_opacity=0.6, selected_marker_size=16)
        figure.update_xaxes(title="first dimension").update_yaxes(title="second dimension")
        chart(figure, "places", 500, on_select=play_chosen, selection_mode="points")
    with right:
        play([chosen.clip], [caption_of(chosen.clip)], 430)
        caveat = " LDA sees the labels, so it overstates how well they separate." * (method == "lda")
        st.caption(plain(f"Click a point to play its clip. {len(rows)} of {len(chosen.matches):,} are mapped.{caveat}"))
    python(
        chosen.code,
        _cleaning(chosen),
        code,
        f"features = transforms.{features}({size}).fit_transform(clean(some))",
        f"figure = plots.feature_map(analysis.feature_map(some, features, {method!r}))",
    )
