"""The pieces that every page is made of."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.resources import files
from typing import Any

import plotly.graph_objects as go
import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import kinehub
from kinehub.app.choices import toggle
from kinehub.app.messages import plain
from kinehub.cards.text import body
from kinehub.core.clip import Clip
from kinehub.core.files import file_bytes
from kinehub.core.tables import write_csv
from kinehub.plots.animation import PLAYER, skeleton

_SCRIPT = PLAYER + (files("kinehub.app") / "mount.js").read_text("utf-8")
_HEADINGS = {"size_mb": "size (MB)", "ms_per_clip": "ms per clip"}
_MOST_POINTS = 33  # of a skeleton; more make a cloud
_SHARES = ("accuracy", "confidence", "coverage")


def introduce(purpose: str, terms: Mapping[str, str] | None = None) -> None:
    """The sentence that opens a page, beside a button that explains the page's terms."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(purpose, width="stretch")
        if terms:
            with st.popover("Terms", icon=":material/help:"):
                st.markdown("\n\n".join(f"**{term}.** {meaning}" for term, meaning in terms.items()), width=560)


def caption_of(clip: Clip) -> str:
    return " · ".join(filter(None, [clip.id, clip.label]))


def play(
    clips: Sequence[Clip],
    names: Sequence[str],
    height: int = 440,
    circles: Sequence[Any] = (),
    rerun: bool = False,
    start: float | None = None,
    key: str = "player",
) -> None:
    """Clips side by side. A profile is a dot that moves at its speed.

    `start` is what the clock shows at the first frame, to match the charts. `rerun` runs the page again once shown.
    """
    is_profile = clips[0].is_profile
    scene = _scene(clips, names, min(height, 260) if is_profile else height, circles)
    _mount(scene | {"start": start or 0}, key, rerun)
    if is_profile:
        st.caption("A profile holds no path, so the dot keeps to its speed along an arc.")


def beside_player(clip: Clip, start: float | None = None, height: int = 480) -> DeltaGenerator:
    """Plays the clip, a marker set as its joints' centres, and returns the column to its right."""
    left, right = st.columns([2, 3], gap="medium")
    with left:
        place, shown = st.container(), clip
        if len(clip.joints) > _MOST_POINTS and not toggle(f"Show all {len(clip.joints)} points", "all-points"):
            from kinehub.analysis.biomechanics.body_summary import stick_figure

            shown = stick_figure(clip)
        with place:
            play([shown], [caption_of(clip)], height, start=start)
    return right


def preview(clips: Sequence[Clip], key: str, names: Sequence[str] = (), height: int = 170) -> None:
    """Clips that play in a loop, without controls."""
    _mount(_scene(clips, names, height, ()) | {"bare": True, "unscaled": True}, key, False)


def _scene(clips: Sequence[Clip], names: Sequence[str], height: int, circles: Sequence[Any]) -> dict[str, Any]:
    is_profile = clips[0].is_profile
    if is_profile:
        from kinehub.perception.stimuli.path import moving_dots

        clips = [moving_dots(clip)[0] for clip in clips]
    return skeleton(clips, names, height=height, circles=circles).scene | {"playing": True, "unscaled": is_profile}


def _mount(scene: dict[str, Any], key: str, rerun: bool) -> None:
    player = st.components.v2.component("kinehub_player", js=_SCRIPT)
    player(data={"scene": scene, "rerun": rerun}, key=key, on_shown_change=lambda: None)


def chart(figure: go.Figure, key: str, height: int | None = None, timed: float = False, **options: Any) -> Any:
    """Streamlit's theme gives it the page's fonts and ink; the lines keep the house colours.

    A `timed` chart has the player's clock on its horizontal axes, so that a click on it moves the player. Axes in
    another unit than seconds give the seconds of one.
    """
    figure.layout.colorway = figure.layout.template.layout.colorway
    figure.layout.meta = {"timed": timed}
    config = {"displaylogo": False, "displayModeBar": False}
    return st.plotly_chart(figure, key=key, height=height or figure.layout.height, config=config, **options)


def table(rows: pl.DataFrame, most_rows: int = 12, **options: Any) -> Any:
    def column(name: str, kind: pl.DataType) -> Any:
        title = _HEADINGS.get(name, name.replace("_", " "))
        if not kind.is_float():
            return title
        if name in _SHARES:
            return st.column_config.NumberColumn(title, format="%.1f%%")
        has_small = rows[name].abs().is_between(1e-9, 0.1).any()
        digits = "%.2g" if name in ("p", "p_adjusted") else "%.4g" if name == "fps" or has_small else "%.2f"
        return st.column_config.NumberColumn(title, format=digits)

    columns = {name: column(name, kind) for name, kind in rows.schema.items()}
    # Streamlit's own format of percentages cuts off the further digits, and does not round.
    shares = [name for name in _SHARES if rows.schema.get(name, pl.String).is_float()]
    rows = rows.with_columns((pl.col(shares) * 100).round(1))
    height = "content" if len(rows) <= most_rows else 33 * (most_rows + 1) - 16  # half a row shows that it scrolls
    return st.dataframe(rows, hide_index=True, column_config=columns, height=height, placeholder="–", **options)


def download(label: str, content: pl.DataFrame | Callable[[], bytes | str], name: str) -> None:
    """A button that saves a table as CSV, or what a function makes. Nothing is made before the click."""
    make = content if callable(content) else partial(file_bytes, partial(write_csv, content), "table.csv")
    st.download_button(label, make, re.sub(r"[^\w .()-]", "_", name), on_click="ignore", icon=":material/download:")


def heading(title: str) -> None:
    st.markdown(f"##### {plain(title)}", anchors=False)


def metrics(figures: Mapping[str, str]) -> None:
    with st.container(horizontal=True):
        for name, value in figures.items():
            st.metric(plain(name), plain(value), border=True)


def card(markdown: str) -> None:
    with st.container(border=True):
        st.markdown(("\n" + body(markdown)).replace("\n#", "\n####"), anchors=False)


def arguments(settings: Mapping[str, Any]) -> str:
    """As they follow a call's first argument."""
    return "".join(f", {name}={value!r}" for name, value in settings.items())


def python(*lines: str) -> None:
    with st.expander("The same in Python", expanded=True, icon=":material/code:"):
        code = "\n".join(filter(None, lines))
        used = [name for name in dir(kinehub) if re.search(rf"(?<![\w.]){name}[.(]", code)]
        st.code(f"from kinehub import {', '.join(used)}\n" * bool(used) + code, wrap_lines=True)
