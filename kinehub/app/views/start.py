"""The first page: what kinehub does, and what the general model sees in a dropped file."""

import streamlit as st

from kinehub.analysis.projects.first_look import GENERAL, FirstLook, example, labelled_examples
from kinehub.analysis.projects.project import project_names
from kinehub.analysis.projects.review import WAITING, Checked, Review
from kinehub.app.messages import plain, plainly, working
from kinehub.app.navigation import link, page
from kinehub.app.views.your_data.check import reading_fields
from kinehub.app.views.your_data.classify import labelling_code, show_labels
from kinehub.app.views.your_data.editing import action, attempt, notices
from kinehub.app.views.your_data.video import await_videos
from kinehub.app.widgets import heading, preview

_WAYS = {
    "Your data": "Gather recordings in a project, teach a model your own movements, and get a table of measures.",
    "Catalogue": "Browse public datasets and trained models, and those that you have saved.",
    "Measures": "Compare groups or conditions by speed, smoothness and joint angles.",
    "Discover": "Find the actions in long recordings that have no labels.",
}


def show() -> None:
    st.markdown("### From a recording of movement to labels, measures and models", anchors=False)
    st.markdown(
        "kinehub reads motion capture, depth sensors' skeletons and plain video. It says what a person does and when, "
        "measures it, and learns your own movements from one example of each. Your files stay on this machine."
    )
    notices()
    _drop()
    with st.container(), plainly():
        if "first look" in st.session_state:
            _look(st.session_state["first look"])
    _ways_on()
    if "first look" not in st.session_state:
        clips, labels = labelled_examples()
        preview(clips, "examples", labels, 260)
        st.caption("Synthetic people, with the labels that the general model gives them.")


def _drop() -> None:
    state = st.session_state
    key = f"dropped {state.get('drops', 0)}"

    def take(name: str, content: bytes) -> None:
        state["drops"] = state.get("drops", 0) + 1
        state.pop("first look", None)
        state["first look"] = FirstLook(name, content)

    def dropped() -> None:
        if state[key]:
            attempt(take, state[key].name, state[key].getvalue())

    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = "Drop a recording or a video to see what is in it: C3D, TRC, BVH, CSV, MP4 and more"
        st.file_uploader(label, key=key, on_change=dropped)
        action("Try a synthetic example", "", lambda: take(*example()))


def _look(look: FirstLook) -> None:
    with st.container(), working("Reading"):
        review = Review.of(look.project)
    (checked,) = review.checked.values()
    if checked.state == WAITING:
        await_videos(review)
        return
    if checked.is_read:
        with plainly():
            _seen(review, checked)
    else:
        st.error(plain(f"{checked.file} was not read. {checked.reason}"))
    with st.expander("Its unit, vertical and rate", expanded=not (checked.is_read and checked.findings.has_limbs)):
        reading_fields(review, checked)
    if checked.is_read:
        _keep(look)
        labelling_code(review, checked, GENERAL)


def _seen(review: Review, checked: Checked) -> None:
    heading(f"What the general model sees in {checked.file}")
    if checked.findings.damage:
        st.warning(plain(checked.findings.damage))
    if checked.findings.dims == 3 and checked.findings.up is None:
        raise ValueError("The file does not say which axis points up. Choose its vertical below.")
    show_labels(review, checked, GENERAL)


def _keep(look: FirstLook) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "The general model knows 24 everyday movements. In a project you teach it your own. Type a name for a "
        names = project_names() or ["my-lab"]
        name = st.selectbox("Project", names, accept_new_options=True, help=about + "new project.", width=260)
        if st.button("Keep it in this project", type="primary"):
            project, file = look.keep(name)
            st.switch_page(page("Your data"), query_params={"project": project, "view": "Check", "recording": file})


def _ways_on() -> None:
    names = project_names()
    for column, (title, purpose) in zip(st.columns(len(_WAYS), border=True), _WAYS.items(), strict=True):
        with column:
            link(title, f"**{title}**")
            is_begun = title == "Your data" and names
            st.caption(plain(f"Go on with your project {names[0]}.") if is_begun else purpose)
