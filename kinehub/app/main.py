"""The script that Streamlit runs at every change."""

from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from kinehub.app.messages import plainly, warn
from kinehub.core.plugins import load_plugins

PAGES = ("Datasets", "Transforms", "Models", "Generators", "Perception", "Biomechanics", "Your data")

_CARRIED = ("dataset", "version", "split", "class", "subject", "id", "clip", "seed")


def _show(title: str) -> None:
    state = st.session_state
    if state.get("page", title) != title:  # another page's widgets start from their defaults unless they are set
        state.update({key: state[key] for key in _CARRIED if key in state})
        state.pop("view", None)
    state["page"] = title
    warn(*load_plugins())
    with plainly():
        import_module(f"kinehub.app.views.{title.lower().replace(' ', '_')}").show()


def _page(title: str) -> st.Page:
    """It has no icon, because the browser would fetch that from Google for its tab."""
    return st.Page(partial(_show, title), title=title, url_path=title.lower().replace(" ", "-"))


if __name__ == "__main__":
    icon = Path(__file__).with_name("icon.svg").read_text("utf-8")
    page = st.navigation(list(map(_page, PAGES)), position="top")
    st.set_page_config(f"{page.title} · kinehub", icon, "wide", 270)
    name = '<text x="36" y="24" font-family="sans-serif" font-size="21" font-weight="600" fill="#2B8CC4" stroke="none">'
    st.logo(icon.replace("0 0 32", "0 0 130").replace("</svg>", f"{name}kinehub</text></svg>"), size="large")
    st.html("<style>.stMainBlockContainer { padding: 4rem 2.5rem 2rem }</style>")
    page.run()
