"""One recording: is it read rightly?"""

from functools import partial

import streamlit as st

from kinehub.analysis.projects.recording import renames
from kinehub.analysis.projects.review import CUT_OFF, HELD, READY, SMALL, Checked, Review
from kinehub.analysis.projects.videos import forget_failures
from kinehub.app.address import choose
from kinehub.app.cures import on_screen
from kinehub.app.messages import plain, plainly, warn
from kinehub.app.views.your_data.editing import action, field, owner_of, pick_recording
from kinehub.app.views.your_data.video import show_recording
from kinehub.app.widgets import python
from kinehub.cards.text import counted
from kinehub.core.body.axes import METRES_PER
from kinehub.core.body.point_orders import POINT_ORDERS
from kinehub.loaders.pose.estimate import is_video

_AS_STATED = {"": "as the file says"}
UNITS = _AS_STATED | {unit: unit for unit in METRES_PER} | {"px": "pixels", "body": "body heights"}
UPS = {"": "as found"} | {axis: axis for axis in ("z", "y", "x", "-z", "-y", "-x")}
RATES = (0.1, 10_000.0)
_LAYOUTS = _AS_STATED | {name: name for name in POINT_ORDERS}
_ACCEPTANCES = {CUT_OFF: "Accept this part", SMALL: "It is an animal or a model of this size"}


def show(review: Review) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        checked = pick_recording(review)
        _next_to_look_at(review, checked)
    project, owner = review.project, owner_of(review, checked)
    with st.container():
        _verdict(review, checked)
    left, right = st.columns([3, 2], gap="medium")
    with right:
        with st.container(horizontal=True):
            columns = checked.recording.columns()
            for name in ("label", "subject"):
                edit = partial(project.state, [checked.file], name)
                field(st.text_input, name.capitalize(), owner, columns.get(name, ""), edit)
        reading_fields(review, checked)
        action("Remove", owner, lambda: project.remove([checked.file]), icon=":material/delete:")
    if checked.is_read:
        with left, plainly():
            _picture(review, checked)
    python(reading_code(review, checked))


def _next_to_look_at(review: Review, checked: Checked) -> None:
    files = list(review.checked)
    place = files.index(checked.file)
    held = [file for file in files[place + 1 :] + files[:place] if review.checked[file].state == HELD]
    if held:
        action("Next to look at", held[0], lambda: choose("recording", held[0]), icon=":material/arrow_forward:")


def _verdict(review: Review, checked: Checked) -> None:
    """Why the recording is not ready, with any cure that takes one click."""
    if checked.state == READY:
        return
    (st.warning if checked.state == HELD else st.info)(plain(checked.reason))
    project, owner, unit = review.project, owner_of(review, checked), checked.likely_unit
    with st.container(horizontal=True):
        if unit:
            action(f"It is in {UNITS[unit]}", owner, lambda: project.read_as([checked.file], unit=unit), type="primary")
            alike = [each.file for each in review.having(HELD) if each.likely_unit == unit]
            if len(alike) > 1:
                label = f"So are all {len(alike)} files like it"
                action(label, alike, lambda: project.read_as(alike, unit=unit))
        if checked.doubt:
            action(_ACCEPTANCES[checked.doubt], owner, lambda: project.accept([checked.file], checked.doubt))
        if checked.is_read and checked.recording.cutting and not checked.pieces:
            action("Take it whole", owner, lambda: project.cut_by([checked.file], ""))
        if checked.search and checked.search.failure:
            action("Try again", owner, forget_failures)


def reading_fields(review: Review, checked: Checked) -> None:
    project, owner, reading = review.project, owner_of(review, checked), checked.recording.reading

    def read_as(name: str, value: object) -> None:
        project.read_as([checked.file], **{name: value or None})

    def rename(text: str) -> None:
        project.read_as([checked.file], rename=renames(text))

    def choice(label: str, name: str, choices: dict[str, str], about: str | None = None) -> None:
        options = {"options": list(choices), "format_func": choices.get, "help": about}
        field(st.selectbox, label, owner, getattr(reading, name) or "", partial(read_as, name), **options)

    def number(label: str, name: str, low: float, high: float, hint: str, about: str) -> None:
        options = {"min_value": low, "max_value": high, "placeholder": hint, "help": about, "format": "%g"}
        field(st.number_input, label, owner, getattr(reading, name), partial(read_as, name), **options)

    is_film = is_video(project.path(checked.recording))
    if not is_film:
        with st.container(horizontal=True):
            choice("Unit", "unit", UNITS)
            choice("Vertical", "up", UPS, "The file's axis that points up.")
    hint = f"{checked.findings.fps:.4g}, as the file says" if checked.is_read and not reading.fps else ""
    number("Frames per second", "fps", *RATES, hint, "For a video in slow motion, the rate at which it was filmed.")
    if is_film:
        return
    if reading.height or (checked.findings.height and not checked.findings.unit):
        about = "For an animation in no real unit. The body is scaled to about this height."
        number("Or the body's height in metres", "height", 0.4, 3.0, "", about)
    with st.expander("Names of the points"):
        if checked.is_read:
            with plainly():
                st.caption(plain(", ".join(project.clip(checked.recording).joints[:200])))
        choice("Layout", "joints", _LAYOUTS, "For points that the file only numbers.")
        pairs = ", ".join(map("=".join, reading.rename))
        field(st.text_input, "Rename", owner, pairs, rename, placeholder="LWR=left_wrist, RWR=right_wrist")


def _picture(review: Review, checked: Checked) -> None:
    found, clip = checked.findings, review.project.clip(checked.recording)
    show_recording(review, checked, 380)
    if clip.only_channels:
        return
    facts = [f"{clip.duration:.1f} s at {found.fps:.4g} frames a second", counted(found.points, "point")]
    if found.height and found.unit == "m":
        facts.append(f"a body of roughly {found.height:.2g} m")
    st.markdown(f"{', '.join(facts)}. The person should stand upright and move at a natural speed.")
    warn(*found.notes)
    st.caption(plain(on_screen("\n".join(clip.history))))


def reading_code(review: Review, checked: Checked) -> str:
    options = "".join(f", {name}={value!r}" for name, value in checked.recording.reading.options().items())
    if is_video(review.project.path(checked.recording)):
        return f"clip = estimate_pose({checked.file!r}{options}).lifted"
    return f"clip = read({checked.file!r}{options})"
