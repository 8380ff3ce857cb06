"""Refusals, warnings and progress. Users' text reaches Markdown only through `plain`."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread
from time import monotonic

import streamlit as st

from kinehub.app.cures import on_screen
from kinehub.cards.text import literal
from kinehub.core.errors import collected_warnings
from kinehub.core.progress import reported_to


def plain(message: object) -> str:
    return "  \n".join(map(literal, str(message).splitlines()))


@contextmanager
def plainly() -> Iterator[None]:
    """Shows why the input was refused, and goes on below the block."""
    try:
        yield
    except (ValueError, OSError) as error:
        st.error(plain(on_screen(error)))


def warn(*notes: str) -> None:
    for note in notes:
        st.warning(plain(on_screen(note)))


@contextmanager
def warned() -> Iterator[None]:
    """Shows what the block warns of."""
    with collected_warnings() as notes:
        yield
    warn(*notes)


@contextmanager
def working(title: str) -> Iterator[None]:
    """A spinner, and a bar for the outermost loop that reports its progress."""
    place, began, outermost = st.empty(), monotonic(), list[str]()
    page_thread = current_thread()

    def report(description: str, done: int, total: int | None) -> None:
        if current_thread() is not page_thread:  # only the page's own can draw
            return
        if not outermost and total and total > 1:
            outermost.append(description)
        if total and description in outermost:
            if monotonic() - began > 0.2:
                place.progress(done / total, plain(f"{description}: {done + 1} of {total}"))
            if done + 1 == total:
                outermost.clear()

    try:
        with st.spinner(plain(title), show_time=True), reported_to(report):
            yield
    finally:
        place.empty()
