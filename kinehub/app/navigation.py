"""The pages, and links between them."""

from functools import partial
from importlib import import_module

import streamlit as st

from kinehub.app.address import addressed
from kinehub.app.messages import plainly, warn
from kinehub.core.plugins import load_plugins

# By menu. Each has a module in `views`, and the first is where the app opens.
PAGES = {
    "": ("Start", "Your data", "Catalogue", "Datasets"),
    "Measure": ("Biomechanics", "Gait", "Measures", "Deviations"),
    "Recognise": ("Search", "Discover", "Models", "Scores", "Transforms"),
    "Generate": ("Generators", "Perception"),
}


def show(title: str) -> None:
    with addressed(title, "" if title == PAGES[""][0] else _path(title)):
        warn(*load_plugins())
        with plainly():
            import_module(f"kinehub.app.views.{_path(title).replace('-', '_')}").show()


def page(title: str) -> st.Page:
    """It has no icon, because the browser would fetch that from Google for its tab."""
    return st.Page(partial(show, title), title=title, url_path=_path(title))


def link(title: str, label: str, **choices: str | list[str]) -> None:
    """A link that opens a page with these choices."""
    st.page_link(page(title), label=label, icon=":material/arrow_forward:", query_params=choices)


def _path(title: str) -> str:
    return title.lower().replace(" ", "-")
