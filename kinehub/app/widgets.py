"""The pieces that every page is made of."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl
import streamlit as st

import kinehub
from kinehub.app.messages import plain, plainly
from kinehub.cards.text import body
from kinehub.core.clip import Clip
from kinehub.plots.animation import PLAYER, skeleton

# The view outlives a scene, so the next clip is seen from the same side, and a rerun does not restart the same one.
_MOUNT = """
export default function ({ data, parentElement: parent, setTriggerValue }) {
  const scene = JSON.stringify(data.scene);
  if (parent.scene !== scene) parent.view?.stop(), (parent.view = mountPlayer(parent, data.scene, parent.view));
  parent.scene = scene;
  if (data.rerun) setTriggerValue("shown", true);
}"""
_HEADINGS = {"size_mb": "size (MB)", "ms_per_clip": "ms per clip"}


def shared(key: str) -> dict[str, str]:
    """The arguments that keep a widget's value in the address, and from page to page."""
    return {"key": key, "bind": "query-params", "persist_state": "session"}


def views(shown: Mapping[str, Any], *arguments: Any) -> None:
    """Tabs, of which only the open one is computed."""
    tabs = st.tabs(list(shown), key="view", on_change="rerun", bind="query-params")
    for tab, show in zip(tabs, shown.values(), strict=True):
        if tab.open:
            with tab, plainly():
                show(*arguments)


def nth(label: str, count: int, key: str, usual: int = 1) -> int:
    """An index below `count`, chosen by its number from 1."""
    if st.session_state.get(key, 1) > count:
        del st.session_state[key]
    return st.number_input(f"{label} (1 to {count:,})", 1, count, min(usual, count), **shared(key)) - 1


def caption_of(clip: Clip) -> str:
    return " · ".join(filter(None, [clip.id, clip.label]))


def play(
    clips: Sequence[Clip], names: Sequence[str], height: int = 440, circles: Sequence[Any] = (), rerun: bool = False
) -> None:
    """Clips side by side. A profile is a dot that moves at its speed. `rerun` runs the page again once shown."""
    is_profile = clips[0].is_profile
    if is_profile:
        from kinehub.perception.stimuli.path import moving_dots

        clips, height = [moving_dots(clip)[0] for clip in clips], min(height, 260)
    scene = skeleton(clips, names, height=height, circles=circles).scene | {"playing": True, "unscaled": is_profile}
    player = st.components.v2.component("kinehub_player", js=PLAYER + _MOUNT)
    player(data={"scene": scene, "rerun": rerun}, key="player", on_shown_change=lambda: None)
    if is_profile:
        st.caption("A profile holds no path, so the dot keeps to its speed along an arc.")


def chart(figure: go.Figure, key: str, height: int | None = None, **options: Any) -> Any:
    """Streamlit's theme gives it the page's fonts and ink; the lines keep the house colours."""
    figure.layout.colorway = figure.layout.template.layout.colorway
    config = {"displaylogo": False, "displayModeBar": False}
    return st.plotly_chart(figure, key=key, height=height or figure.layout.height, config=config, **options)


def table(rows: pl.DataFrame, most_rows: int = 12, **options: Any) -> Any:
    def column(name: str, kind: pl.DataType) -> Any:
        title = _HEADINGS.get(name, name.replace("_", " "))
        if not kind.is_float():
            return title
        if name in ("accuracy", "confidence"):
            return st.column_config.NumberColumn(title, format="percent", step=0.001)
        return st.column_config.NumberColumn(title, format="%.4g" if name == "fps" or "distance" in name else "%.2f")

    columns = {name: column(name, kind) for name, kind in rows.schema.items()}
    height = "content" if len(rows) <= most_rows else 33 * (most_rows + 1) - 16  # half a row shows that it scrolls
    return st.dataframe(rows, hide_index=True, column_config=columns, height=height, placeholder="–", **options)


def heading(title: str) -> None:
    st.markdown(f"##### {plain(title)}", anchors=False)


def metrics(figures: Mapping[str, str]) -> None:
    with st.container(horizontal=True):
        for name, value in figures.items():
            st.metric(plain(name), plain(value), border=True)


def card(markdown: str) -> None:
    with st.container(border=True):
        st.markdown(("\n" + body(markdown)).replace("\n#", "\n####"), anchors=False)


def python(*lines: str) -> None:
    with st.expander("The same in Python", expanded=True, icon=":material/code:"):
        code = "\n".join(filter(None, lines))
        used = [name for name in dir(kinehub) if re.search(rf"(?<![\w.]){name}[.(]", code)]
        st.code(f"from kinehub import {', '.join(used)}\n" * bool(used) + code, wrap_lines=True)
