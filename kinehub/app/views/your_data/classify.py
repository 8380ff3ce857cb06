"""What a trained model sees in one recording."""

import polars as pl
import streamlit as st

from kinehub import plots, zoo
from kinehub.analysis.library.inventory import classifiers_for
from kinehub.analysis.projects.first_look import GENERAL
from kinehub.analysis.projects.review import Checked, Review
from kinehub.analysis.projects.tables import classify
from kinehub.app.choices import select
from kinehub.app.messages import warn, warned, working
from kinehub.app.views.your_data.check import reading_code
from kinehub.app.views.your_data.editing import pick_recording
from kinehub.app.views.your_data.video import show_recording
from kinehub.app.widgets import chart, python, table


def show(review: Review) -> None:
    top = st.container(horizontal=True)
    with top:
        checked = pick_recording(review)
    if not checked.is_read:
        warn(checked.reason)
        return
    with top:
        models = classifiers_for(review.project.clip(checked.recording))
        name = select("Model", models, "classifier", review.project.model or GENERAL, width=300)
    show_labels(review, checked, name)
    labelling_code(review, checked, name)


def show_labels(review: Review, checked: Checked, model: str) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with right:
        with st.container(), warned(), working("Labelling"):
            rows = classify(review.project, checked, zoo.load(model))
        chart(plots.timeline(rows), "timeline", timed=True)
        table(rows.select("start", "end", pl.exclude("id", "novelty", "start", "end")), 6)
        st.caption("*Unfamiliar* means a movement unlike all that the model has learned, and *still* a rest.")
    with left:
        show_recording(review, checked, 360)


def labelling_code(review: Review, checked: Checked, model: str) -> None:
    reading, spans = reading_code(review, checked), [piece[:2] for piece in checked.pieces]
    if checked.is_cut and spans:
        cutting = f"pieces = cut_clip(clip, {spans}, 'cut into pieces')"
        rows = f"rows = analysis.label(zoo.load({model!r}), pieces)"
        python("from kinehub.transforms.pieces import cut_clip", reading, cutting, rows)
    else:
        python(reading, f"rows = analysis.timeline(zoo.load({model!r}), clip)")
