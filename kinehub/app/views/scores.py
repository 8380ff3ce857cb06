"""Models that give each clip a number, such as a clinical score."""

import polars as pl
import streamlit as st

from kinehub import analysis, plots, zoo
from kinehub.analysis.clip_columns import beside, clip_columns
from kinehub.analysis.evaluation.refitting import save_trained
from kinehub.analysis.library.inventory import fitting_models, model_table
from kinehub.app import choices
from kinehub.app.contests import SMALL, Contest, pick_protocol, show_leaderboard
from kinehub.app.correcting import offer_restating
from kinehub.app.fetching import offer_fetch
from kinehub.app.messages import plain, plainly, warned, working
from kinehub.app.navigation import link
from kinehub.app.picking import ALL, clips_of, pick_dataset, pick_many
from kinehub.app.widgets import chart, download, heading, introduce, python, table
from kinehub.hub.store import name_and_revision
from kinehub.zoo.base.regressor import Regressor
from kinehub.zoo.registry import ARCHITECTURES, task_of

_MOST_ROWS = 2000  # on screen
_TERMS = {
    "Target": "The column of numbers that a model learns, such as a clinician's score.",
    "MAE": "The mean absolute error, in the target's unit. The baseline is that of always guessing the median.",
    "Spearman": "How well the predictions rank the clips: 1 is the true order, and 0 is chance.",
    "Interval": "From *low* to *high*. It should hold the true score for 90 % of clips.",
    "Unfamiliar": "A clip unlike those that the model learned from, whose score is not to be trusted.",
    "Protocol": "How clips are kept apart for training and scoring. By default no person is on both sides.",
}


def show() -> None:
    introduce("Teach a model to give each clip a number, such as a clinical score, and see how far it errs.", _TERMS)
    name, dataset = pick_dataset()
    if dataset is None:
        return offer_fetch(name, with_card=True)
    return choices.views({"Learn a score": _learn, "Score clips": _apply}, dataset)


def _learn(dataset: str) -> None:
    name, clips = name_and_revision(dataset)[0], clips_of(dataset, ALL)
    targets = analysis.score_columns(clips)
    if not targets:
        st.info("This dataset has no column of numbers. Choose another, or add the column to a project in Your data.")
        return link("Catalogue", "Datasets with scores", search="score dataset")
    architectures = [each for each in ARCHITECTURES if task_of(each) == "regressor"]
    with st.sidebar:
        target = choices.select("Target", targets, "target", "score")
        offered, usual = [*fitting_models(dataset, target), *architectures], architectures[:1] * (len(clips) <= SMALL)
        wanted = choices.several("Score here", offered, "score", usual)
    contest = Contest(name, dataset, wanted, pick_protocol(dataset, target))
    offer_restating(dataset)
    entries, code = show_leaderboard(contest)
    if entries:
        shown = choices.select("Predictions of", entries, "of", width=300)
        result = entries[shown].result
        st.markdown(plain(result.headline()))
        chart(plots.predicted_scores(result), "predicted")
        download("Predictions", result.predictions, f"{name}-predictions.csv")
        code += f"\nfigure = plots.predicted_scores({contest.code(shown)})"
        if shown in architectures:
            _keep(shown, dataset, target, result)
    return python(code)


def _keep(architecture: str, dataset: str, target: str, result: analysis.ScoreResult) -> None:
    heading("Keep it")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = f"{architecture}.{name_and_revision(dataset)[0]}"
        name = st.text_input("Name of the model", usual, width=340).strip()
        is_asked = st.button("Train on all clips and save", type="primary")
    if is_asked:
        with plainly(), working("Training"):
            st.success(plain(f"Saved {save_trained(architecture, dataset, name, target, result)}."))


def _apply(dataset: str) -> None:
    chosen, models = pick_many(dataset), model_table().filter(task="regressor")
    name = choices.select("Model", models["model"], "model", width=360)
    if name is None:
        st.info("No model of scores has been saved yet. Train one under “Learn a score”.")
        return
    with working("Scoring"), warned():
        model = zoo.load(name)
        assert isinstance(model, Regressor)
        rows = beside(clip_columns(chosen.clips), analysis.estimate(model, chosen.clips).drop("id"))
    if model.dataset_.partition("@")[0] == chosen.name:
        st.info(
            "The model learned from this dataset. Its scores for those clips are closer than they are for new ones."
        )
    first = ("id", "subject", "predicted", "low", "high", "unfamiliar")
    table(rows.select(*first, pl.exclude(first)).head(_MOST_ROWS))
    download(f"All {len(rows):,} scores", rows, f"{chosen.name}-scores.csv")
    python(chosen.code, f"scores = analysis.estimate(zoo.load({name!r}), clips)")
