"""Leaderboards, two classifiers compared, and the cards of all models."""

from dataclasses import replace
from functools import lru_cache

import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kinehub import analysis, plots, zoo
from kinehub.analysis.evaluation.leaderboards import Entry
from kinehub.analysis.evaluation.refitting import fold_model
from kinehub.analysis.features.saliency_by_joint import saliency_by_frame
from kinehub.analysis.library.inventory import find_clip, fitting_models, model_table
from kinehub.app import choices
from kinehub.app.choices import nth, views
from kinehub.app.contests import SAVED, SMALL, Contest, pick_protocol, show_leaderboard
from kinehub.app.correcting import offer_restating
from kinehub.app.fetching import offer_fetch
from kinehub.app.messages import plain, plainly, warn, working
from kinehub.app.picking import loading, open_splits, pick_dataset
from kinehub.app.widgets import caption_of, card, chart, heading, introduce, play, python, table
from kinehub.core.clip import Clip
from kinehub.loaders.load import dataset_manifest
from kinehub.zoo.base.classifier import Classifier, require_classifier
from kinehub.zoo.registry import ARCHITECTURES, task_of

# Architectures that train in seconds.
_FAST = {"speed profiles": ("quick", "cnn", "arima"), "channels alone": ("quick",)}
_FOR_SKELETONS = ("quick", "legendre-forest", "transfer", "posture-forest", "tmp-forest")
_TERMS = {
    "Architecture": "A kind of model, such as *quick*, which is trained here before it is scored. A name with a dot, "
    "such as *quick.ui-prmd*, is a trained model, and is scored on the clips that it did not learn from.",
    "Protocol": "How clips are kept apart for training and scoring. Only accuracies under one protocol compare.",
    "Cross-validation": "The people are dealt into folds, and each fold is scored by a model that learned from the "
    "others. Folds by clip put one person on both sides, which flatters a model.",
    "Confusion": "For each true class, what the model called its clips.",
    "Saliency": "How much a model's answer weakens when one joint is held still for a moment. Grad-CAM shows the same "
    "for a speed profile.",
}


def show() -> None:
    introduce("Rank classifiers on a dataset, compare two of them, and see why they get a clip wrong.", _TERMS)
    name, dataset = pick_dataset()
    contest = Contest(name, dataset, _contenders(dataset) if dataset else [], pick_protocol(dataset))
    if dataset:
        offer_restating(dataset)
    views({"Leaderboard": _leaderboard, "Compare": _compare, "Mistakes": _mistakes, "All models": _all}, contest)


def _contenders(dataset: str) -> list[str]:
    contents = dataset_manifest(dataset).contents
    fast = _FAST.get(contents.kind, _FOR_SKELETONS)
    is_easy = contents.clips <= SMALL and len(contents.labels) > 1
    usual = fast[: 1 if contents.kind in _FAST else 2] if is_easy else ()
    added = [name for name in ARCHITECTURES.added() if task_of(name) == "classifier"]
    with st.sidebar:
        chosen = choices.several("Score here", [*fitting_models(dataset), *fast, *added], "score", usual)
        if contents.synthetic:
            st.caption("These clips are **synthetic**, so the scores say nothing of accuracy on people.")
    return chosen


def _leaderboard(contest: Contest) -> None:
    _, code = show_leaderboard(contest)
    if contest.dataset is None:
        offer_fetch(contest.name)
    python(code)


def _two(contest: Contest, controls: DeltaGenerator, one_will_do: bool = False) -> list[tuple[str, Entry]]:
    if contest.dataset is None:
        offer_fetch(contest.name)
        return []
    *_, entries = contest.entries()
    if not entries:
        st.info("Nothing has been scored on this dataset. Choose models in the sidebar.")
        return []
    sizes = {name: len(entry.result.ids) + entry.result.left_out for name, entry in entries.items()}
    with controls:
        first = choices.select("First", entries, "first")
        alike = [name for name in entries if name != first and sizes[name] == sizes[first]]
        second = choices.select("Second", alike, "second", placeholder="None on the same clips")
    if not (second or one_will_do):
        st.info("Comparing needs two results on the same clips. Choose more models, or another protocol.")
        return []
    keys = (first, second or first)
    return [(key, replace(entries[key], result=replace(entries[key].result, model=key))) for key in keys]


def _compare(contest: Contest) -> None:
    two = _two(contest, st.container(horizontal=True))
    if not two:
        return
    results = [entry.result for _, entry in two]
    accuracies = st.columns(2)
    with plainly():
        comparison = analysis.compare(*results)
        results = [comparison.first, comparison.second]  # on the clips that both scored
        st.markdown(plain(comparison.verdict()))
        chart(plots.gains(comparison, "Gains and losses by class"), "gains")
    for column, result in zip(accuracies, results, strict=True):
        with column.container(border=True):
            st.metric(plain(result.model), f"{result.accuracy:.1%}")
            st.caption(plain(f"Accuracy ({result.protocol})"))
    is_small = all(len(result.classes) <= 12 and max(map(len, result.classes)) <= 14 for result in results)
    places = st.columns(2) if is_small else [st.container()] * 2
    for place, result in zip(places, results, strict=True):
        with place:
            chart(plots.confusion(result, result.model), f"confusion {result.model}")
    python(
        *(f"{side} = {contest.code(key)}" for side, (key, _) in zip(("first", "second"), two, strict=True)),
        "comparison = analysis.compare(first, second)",
        "figures = plots.gains(comparison), plots.confusion(first)",
    )


def _mistakes(contest: Contest) -> None:
    controls, dataset = st.container(horizontal=True), contest.dataset
    two = _two(contest, controls, one_will_do=True)
    if not two or dataset is None:
        return None
    (first, one), (second, other) = two
    code = f"wrong = analysis.mistakes({contest.code(first)}, {contest.code(second)})"
    wrong = analysis.mistakes(one.result, other.result)
    if wrong.is_empty():
        st.success("Every clip was named rightly.")
        return python(code)
    with controls:
        found = wrong.row(nth("Mistake", len(wrong), "mistake"), named=True)
        answers = {first: found["first"], second: found["second"]}
        key = choices.select("Explain", [name for name in answers if answers[name] != found["label"]], "explain")
    split, row = find_clip(open_splits(dataset), found["id"])
    said = ", and ".join(f"{name} says {answer}" for name, answer in answers.items())
    st.markdown(plain(f"This is {found['label']}. {said}."))
    model, making = _model_behind(contest, key, dict(two)[key], found["id"])
    explaining = _explain(open_splits(dataset)[split][row], model, key, answers[key])
    shown = wrong.drop("second") if first == second else wrong.rename({"second": f"second: {second}"})
    table(shown.rename({"first": f"first: {first}"}).with_row_index("mistake", 1), 8)
    return python(code, loading(dataset, split), f"clip = clips[{row}]", making if explaining else "", explaining)


def _model_behind(contest: Contest, key: str, entry: Entry, clip_id: str) -> tuple[Classifier | None, str]:
    """The model that answered for a clip, and the code for it."""
    if key.startswith(SAVED):
        name = analysis.load_result(key.removeprefix(SAVED)).model
        model = require_classifier(zoo.load(name)) if name in zoo.list_models() else None
        return model, f"model = zoo.load({name!r})"
    if entry.model is not None:
        return entry.model, f"model = {contest.protocol.code(key, contest.dataset)}.model"
    fold = int(entry.result.folds[entry.result.ids == clip_id][0])
    given = (key, contest.dataset, fold, contest.protocol.by or "subject", contest.protocol.folds)
    with working("Training the model of this clip's fold"):
        return _fold_model(*given), f"from {fold_model.__module__} import fold_model\nmodel = fold_model{given}"


_fold_model = lru_cache(8)(fold_model)


def _explain(clip: Clip, model: Classifier | None, name: str, answer: str) -> str:
    """Shows the clip with what the model saw in it, and returns the code for that."""
    if clip.only_channels:
        chart(plots.channels(clip), "channels")
        return ""
    left, right = st.columns([2, 3], gap="medium")
    circles, code = [], ""
    with right, plainly():
        if clip.is_profile and model is not None and model.architecture == "cnn":
            chart(plots.attention(analysis.grad_cam(model, clip), clip.unit), "attention", timed=True)
            code = "figure = plots.attention(analysis.grad_cam(model, clip))"
        elif clip.is_profile:
            chart(plots.profiles(clip), "profile", timed=True)
            st.caption("Grad-CAM needs a cnn. Choose one under “Score here”.")
        elif model is None:
            st.info("This result keeps no model, so there is no saliency to show.")
        else:
            with working("Holding each joint still in turn"):
                saliency = analysis.joint_saliency(model, clip, answer)
            st.markdown(f"**{plain(f'What made {name} say {answer}')}**")
            chart(plots.joint_saliency(saliency), "saliency", timed=True)
            circles = [saliency_by_frame(saliency, clip)]
            code = f"figure = plots.joint_saliency(analysis.joint_saliency(model, clip, {answer!r}))"
    with left:
        play([clip], [caption_of(clip) + ": green is saliency" * bool(circles)], 480, circles)
    return code


def _all(*_: object) -> None:
    models, (results, faults) = model_table(), analysis.saved_results()
    warn(*models["fault"].drop_nulls(), *faults)
    models = models.filter(pl.col("fault").is_null())
    table(models.drop("labels", "joints", "figures", "fault"), 40)
    if results:
        heading("Saved results")
        rows = [(name, result.model, result.headline(), result.dataset) for name, result in results.items()]
        table(pl.DataFrame(rows, ["result", "model", "outcome", "dataset"], orient="row"))
    name = choices.select("Card", models["model"].to_list(), "model", width=360)
    with working("Loading the model"):
        text = zoo.load(name).card(name)
    card(text)
    python("models = analysis.model_table()", f"card = zoo.load({name!r}).card({name!r})")
