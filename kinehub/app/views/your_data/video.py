"""Videos in a project: installing the pose engine, waiting for keypoints, and showing them on the picture."""

import streamlit as st

from kinehub import plots
from kinehub.analysis.projects.review import NO_ENGINE, WAITING, Checked, Review
from kinehub.analysis.projects.videos import ENGINE, Search
from kinehub.app.messages import plain, plainly, working
from kinehub.app.widgets import chart, play
from kinehub.loaders.pose.environment import environment
from kinehub.loaders.pose.estimate import is_video


def await_videos(review: Review) -> None:
    waiting = review.having(WAITING)
    if any(each.reason == NO_ENGINE for each in waiting):
        _offer_engine()
    elif waiting:
        _progress([each.search for each in waiting if each.search])


def _offer_engine() -> None:
    engine = environment(ENGINE)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(f"Videos need MediaPipe, which finds the body in them. It is downloaded once: {engine.size}.")
        is_asked = st.button("Install it", type="primary")
    if is_asked:
        with plainly():
            with working("Installing MediaPipe"):
                engine.build()
            st.rerun()


@st.fragment(run_every=1)
def _progress(searches: list[Search]) -> None:
    if any(each.is_over for each in searches):
        st.rerun()
    current = max(searches, key=lambda each: each.share)
    st.progress(current.share, plain(f"Finding the body in {current.video.name}. You can go on working."))


def show_recording(review: Review, checked: Checked, height: int) -> None:
    """A video's picture with its skeleton, or else the player. Channels alone are a chart."""
    project, recording = review.project, checked.recording
    if is_video(project.path(recording)):
        from kinehub.plots.video_overlay import overlaid

        with st.container(), working("Drawing the skeleton on the video"):
            video = overlaid(project.path(recording), project.keypoints(recording))
        st.html(f"<style>.stVideo {{ max-height: {height}px }}</style>")
        st.video(str(video), loop=True, autoplay=True, muted=True)
    elif project.clip(recording).only_channels:
        chart(plots.channels(project.clip(recording)), "channels")
    else:
        play([project.clip(recording)], [checked.file], height)
