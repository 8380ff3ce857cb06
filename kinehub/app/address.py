"""The choices on a page, kept as text for the session and shown in the browser's address.

Streamlit's own binding adds an entry to the browser's history whenever a page mends its address, so that Back leads to
a bare one. Here a page has one entry, which is rewritten in place.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kinehub.app.messages import warn
from kinehub.core.errors import listed

Query = dict[str, list[str]]

# These follow from page to page.
CARRIED = ("dataset", "version", "split", "class", "subject", "id", "clip")


@dataclass
class Address:
    page: str = ""
    wanted: dict[str, Query] = field(default_factory=dict)  # by page; the carried choices are under ""
    arrived: Query = field(default_factory=dict)  # what the address asked for, until the first choice is made
    shown: Query = field(default_factory=dict)  # each choice of this run; empty if it is at its default
    notes: list[str] = field(default_factory=list)
    writes: int = 0

    def enter(self, page: str, asked: Query) -> None:
        """An address with choices, as after Back or a reload, replaces the page's earlier ones. A bare one does not."""
        self.page, self.arrived = page, asked
        if asked:
            self.wanted[page] = {}
        if "dataset" in asked:
            self.wanted[""] = {}
        for key, texts in asked.items():
            self.holder(key)[key] = texts

    def holder(self, key: str) -> Query:
        return self.wanted.setdefault("" if key in CARRIED else self.page, {})

    def refuse(self, key: str, texts: list[str]) -> None:
        """Say that a choice does not offer these, if the address asked for them."""
        if texts and key in self.arrived:
            asked = listed(map(repr, texts))
            self.notes.append(f"The address asks for {key} {asked}, which is not on offer here, so it is left out.")


def address() -> Address:
    return st.session_state.setdefault("address", Address())


def choose(key: str, value: object) -> None:
    """Make a choice, as from a callback."""
    values = value if isinstance(value, list | tuple) else [value]
    address().holder(key)[key] = ["" if each is None else str(each) for each in values] or [""]
    address().arrived = {}


def choose_dataset(name: str) -> None:
    """Open another dataset, without the filters of the last."""
    address().wanted[""] = {}
    choose("dataset", name)


@contextmanager
def addressed(page: str, path: str) -> Iterator[None]:
    """Around a page: takes its choices from the address, writes them back, and tells of those that went unused."""
    here = address()
    if here.page != page:
        here.enter(page, {key: st.query_params.get_all(key) for key in st.query_params})
    here.shown, here.notes = {}, []
    with st.container(key="address-writer"):
        writer = st.empty()
    notices = st.container()
    _write(writer, path, here.wanted.get("", {}) | here.wanted.get(page, {}))  # the page may take long, or be left
    yield
    unused = {key: texts for key, texts in here.arrived.items() if key not in here.shown}
    _write(writer, path, here.shown | unused)
    if strange := [key for key in unused if key not in CARRIED]:
        here.notes.append(f"The address holds {listed(map(repr, strange))}, which this view does not use.")
    with notices:
        warn(*here.notes)


def _write(place: DeltaGenerator, path: str, query: Query) -> None:
    address().writes += 1  # the browser runs only a script that has changed
    target = json.dumps(f"/{path}?{urlencode(query, doseq=True)}".rstrip("?"))
    script = f"if (location.pathname == {json.dumps('/' + path)}) history.replaceState(history.state, '', {target})"
    place.html(f"<script>{script} // {address().writes}</script>", unsafe_allow_javascript=True)
