"""Widgets that edit a project. Each belongs to one thing, so that a late or second click cannot reach another."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from kinehub.analysis.projects.review import Checked, Review
from kinehub.app.address import choose
from kinehub.app.choices import select
from kinehub.app.cures import on_screen
from kinehub.app.messages import plain

# The second click of a double click may land on the button that has just taken the place of the first one.
_SINGLE_CLICKS = """<script>
window.kinehubSingleClicks ??= (event) => {
  if (event.detail > 1 && event.target.closest('[class*="st-key-act-"]')) event.stopPropagation();
};
addEventListener("click", window.kinehubSingleClicks, true);
</script>"""


def notices() -> None:
    """What the last edit had to say. A page that edits begins with this."""
    with st.container(key="single-clicks"):
        st.html(_SINGLE_CLICKS, unsafe_allow_javascript=True)
    st.html("<style>div:has(> .st-key-single-clicks) { display: none }</style>")
    with st.container():
        for show, message in st.session_state.pop("notices", ()):
            show(plain(on_screen(message)))


def attempt(edit: Callable[..., object], *arguments: Any, **options: Any) -> None:
    """Edit from a callback. A refusal, or the sentences that the edit returns, become notices."""
    try:
        said, show = edit(*arguments, **options), st.info
    except (ValueError, OSError) as error:
        said, show = [str(error)], st.error
    if isinstance(said, list) and said:
        st.session_state.setdefault("notices", []).append((show, "\n".join(said)))


def action(label: str, owner: object, edit: Callable[[], object], **options: Any) -> None:
    """A button that edits its `owner`."""
    st.button(label, key=f"act-{label} {owner}", on_click=attempt, args=[edit], **options)


def field(widget: Any, label: str, owner: object, value: Any, edit: Callable[[Any], object], **options: Any) -> None:
    """A widget that shows a stored value, and hands a change to `edit`.

    If the value changes by other means, a new widget takes its place: the browser would send the old value back.
    """
    shown, name = st.session_state.setdefault("fields", {}), f"{label} {owner}"
    generation, last = shown.get(name, (0, value))
    generation += last != value
    shown[name], key = (generation, value), f"{name} {generation}"

    def changed() -> None:
        shown[name] = generation, st.session_state[key]
        attempt(edit, st.session_state[key])

    start = {"index": options["options"].index(value)} if "options" in options else {"value": value}
    widget(label, key=key, on_change=changed, **start, **options)


def owner_of(review: Review, checked: Checked) -> str:
    return f"{review.project.folder} {checked.file}"


def pick_recording(review: Review) -> Checked:
    return review.checked[select("Recording", review.checked, "recording", width=420)]


def open_under_check(file: str) -> None:
    choose("recording", file)
    choose("view", "Check")
