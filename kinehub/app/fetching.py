"""Fetching a public dataset. It runs beside the page, so that a click neither ends it nor waits for it."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Thread
from time import monotonic

import streamlit as st

from kinehub.app.messages import plain, plainly
from kinehub.app.widgets import card, python
from kinehub.core.progress import reported_to
from kinehub.loaders.catalogue import builtin
from kinehub.loaders.load import describe_dataset, load_dataset

_PATIENCE = 15  # seconds without news, after which the page says so


class _Fetch(Thread):
    def __init__(self, dataset: str, source: str | None) -> None:
        super().__init__(daemon=True)
        self.dataset, self.source = dataset, source
        self.share, self.news, self.heard = 0.0, f"Fetching {dataset}", monotonic()
        self.is_stopped = False
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            with reported_to(self._report):
                load_dataset(self.dataset, source=self.source)
        except Exception as error:  # the page raises it again
            self.error = error

    def _report(self, description: str, done: int, total: int | None) -> None:
        if self.is_stopped:
            raise CancelledError
        self.share, self.news, self.heard = min(done / total, 1) if total else 0, description, monotonic()


_RUNNING: dict[str, _Fetch] = {}


def offer_fetch(name: str, with_card: bool = False, when_asked: Callable[[], None] = lambda: None) -> None:
    can_download = bool(builtin(name.partition(".")[0]).urls)
    how = "Fetching downloads it under its makers' terms." if can_download else "Its makers hand it out themselves."
    st.info(plain(f"{name} is not on this machine yet. {how}"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Optional, in place of a download" if can_download else "Path on this machine"
        typed = st.text_input("Folder or archive of the makers' files", placeholder=hint, key=f"source of {name}")
        source = typed.strip().strip("\"'") or None
        is_asked = st.button("Fetch", type="primary", icon=":material/download:")
    earlier = _RUNNING.get(name)
    if is_asked and not (earlier and earlier.is_alive() and earlier.source == source):
        _stop(name)
        _RUNNING[name] = _Fetch(name, source)
        _RUNNING[name].start()
        when_asked()
    place = st.empty()
    if with_card:
        card(describe_dataset(name))
        python(f"data = load_dataset({name!r}{f', source={source!r}' if source else ''})")
    if fetch := _RUNNING.get(name):
        with place, plainly():
            _follow(fetch)
            st.rerun()


def _follow(fetch: _Fetch) -> None:
    """Shows its progress until it ends, or until the next click."""
    with st.container(horizontal=True, vertical_alignment="center"):
        bar = st.container().empty()
        st.button("Stop", on_click=_stop, args=[fetch.dataset])
    while fetch.is_alive():
        silence = monotonic() - fetch.heard
        stuck = f"Nothing has arrived for {silence:.0f} s. Wait, or stop and name a folder or archive."
        bar.progress(fetch.share, plain(stuck if silence > _PATIENCE else fetch.news))
        fetch.join(0.5)
    if _RUNNING.get(fetch.dataset) is fetch:
        del _RUNNING[fetch.dataset]
    if fetch.error and not fetch.is_stopped:
        raise fetch.error


def _stop(name: str) -> None:
    if fetch := _RUNNING.pop(name, None):
        fetch.is_stopped = True
