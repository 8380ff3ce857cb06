"""Leaderboards, two classifiers compared, and the cards of all models."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import polars as pl
import streamlit as st

from kinehub import analysis, plots, zoo
from kinehub.analysis.evaluation.leaderboards import Entry
from kinehub.analysis.features.saliency_by_joint import saliency_by_frame
from kinehub.analysis.library.inventory import find_clip, fitting_models, model_table
from kinehub.app import choices
from kinehub.app.choices import nth, views
from kinehub.app.messages import plain, plainly, warn, working
from kinehub.app.picking import loading, offer_fetch, open_splits, pick_dataset
from kinehub.app.widgets import caption_of, card, chart, heading, play, python, table
from kinehub.core.clip import Clip
from kinehub.loaders.load import dataset_manifest
from kinehub.zoo.base.classifier import require_classifier
from kinehub.zoo.registry import ARCHITECTURES, task_of
from kinehub.zoo.storage.folders import pinned_name

# Architectures that train in seconds; the first two are trained unasked on a small dataset.
_FOR_SKELETONS, _FOR_PROFILES = ("quick", "legendre-forest", "posture-forest", "tmp-forest"), ("quick", "cnn", "arima")
_SMALL = 2500  # clips
_SAVED = "result "


def show() -> None:
    name, dataset = pick_dataset()
    wanted = _contenders(dataset) if dataset else []
    shown = {"Leaderboard": _leaderboard, "Compare": _compare, "Mistakes": _mistakes, "All models": _all}
    views(shown, name, dataset, wanted)


def _contenders(dataset: str) -> list[str]:
    contents = dataset_manifest(dataset).contents
    is_small, is_profile = contents.clips <= _SMALL, contents.kind == "speed profiles"
    stored = fitting_models(dataset)
    unasked = stored if "test" in contents.splits else []  # without that split, they may have learned from every clip
    fast = _FOR_PROFILES if is_profile else _FOR_SKELETONS
    usual = [*unasked, *fast[: 1 if is_profile else 2]] if is_small and len(contents.labels) > 1 else []
    about = "Stored weights are scored on the clips that they did not learn from. An architecture is trained first."
    added = [name for name in ARCHITECTURES.added() if task_of(name) == "classifier"]
    offered = [*stored, *fast, *added]
    with st.sidebar:
        chosen = choices.several("Score here", offered, "score", usual, help=about)
    if contents.synthetic:
        st.sidebar.caption("These clips are **synthetic**, so the scores say nothing of accuracy on people.")
    return chosen


@lru_cache(24)
def _score(name: str, dataset: str, _version: str) -> Entry:
    return analysis.score(name, dataset)


def _entries(dataset: str | None, wanted: list[str]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    if dataset is None:
        return entries
    with working("Scoring models"):
        for name in wanted:
            try:
                entries[name] = _score(name, dataset, pinned_name(name) if name in zoo.list_models() else "")
            except (ValueError, OSError) as error:
                warn(f"{name} cannot be scored on this dataset. {error}")
    saved = analysis.results_on(dataset, analysis.saved_results()[0])
    return entries | {_SAVED + name: entry for name, entry in saved.items()}


def _making(name: str, dataset: str | None) -> str:
    if name.startswith(_SAVED):
        return f"analysis.load_result({name.removeprefix(_SAVED)!r})"
    return f"analysis.score({name!r}, {dataset!r}).result"


def _leaderboard(name: str, dataset: str | None, wanted: list[str]) -> None:
    entries = _entries(dataset, wanted)
    board, scored = analysis.leaderboard(dataset or name, entries), [each for each in wanted if each in entries]
    for (protocol,), rows in board.group_by("protocol", maintain_order=True):
        heading(f"{name}: {protocol}")
        table(rows.drop("protocol"))
    if board.is_empty():
        st.info("Nothing has been scored on this dataset. Choose models in the sidebar, or save a result.")
    else:
        st.caption("Speed is that of predicting, on the machine that scored the model. A card states none.")
    if dataset is None:
        offer_fetch(name)
    python(
        f"dataset = {dataset or name!r}",
        f"entries = {{name: analysis.score(name, dataset) for name in {scored}}}",
        "entries |= analysis.results_on(dataset, analysis.saved_results()[0])" * bool(dataset),
        "board = analysis.leaderboard(dataset, entries)",
    )


def _two(name: str, dataset: str | None, wanted: list[str], controls: Any) -> list[tuple[str, Entry]]:
    if dataset is None:
        offer_fetch(name)
        return []
    entries = _entries(dataset, wanted)
    if len(entries) < 2:
        st.info("Comparing needs two results on this dataset. Choose models in the sidebar.")
        return []
    with controls:
        first = choices.select("First", list(entries), "first")
        second = choices.select("Second", [other for other in entries if other != first], "second")
    return [(key, replace(entries[key], result=replace(entries[key].result, model=key))) for key in (first, second)]


def _compare(name: str, dataset: str | None, wanted: list[str]) -> None:
    two = _two(name, dataset, wanted, st.container(horizontal=True))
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
        *(f"{side} = {_making(key, dataset)}" for side, (key, _) in zip(("first", "second"), two, strict=True)),
        "comparison = analysis.compare(first, second)",
        "figures = plots.gains(comparison), plots.confusion(first)",
    )


def _mistakes(name: str, dataset: str | None, wanted: list[str]) -> None:
    controls = st.container(horizontal=True)
    two = _two(name, dataset, wanted, controls)
    if not two or dataset is None:
        return None
    (first, one), (second, other) = two
    code = f"wrong = analysis.mistakes({_making(first, dataset)}, {_making(second, dataset)})"
    wrong = analysis.mistakes(one.result, other.result)
    if wrong.is_empty():
        st.success("Both get every clip right.")
        return python(code)
    with controls:
        found = wrong.row(nth("Mistake", len(wrong), "mistake"), named=True)
        erring = [side for side in ("first", "second") if found[side] != found["label"]]
        sides = [*erring, *{"first", "second"}.difference(erring)]
        side = choices.select("Explain", sides, "explain", format_func=lambda side: f"the {side}")
    key, entry = two[side == "second"]
    split, row = find_clip(open_splits(dataset), found["id"])
    st.markdown(plain(f"This is {found['label']}. {first} says {found['first']}, and {second} says {found['second']}."))
    explaining = _explain(open_splits(dataset)[split][row], key, entry, dataset)
    table(wrong.rename({"first": f"first: {first}", "second": f"second: {second}"}).with_row_index("mistake", 1), 8)
    return python(code, loading(dataset, split), f"clip = clips[{row}]", explaining)


def _explain(clip: Clip, key: str, entry: Entry, dataset: str) -> str:
    """Shows the clip with what the model saw in it, and returns the code for that."""
    model, making = entry.model, f"model = analysis.score({key!r}, {dataset!r}).model\n"
    name = analysis.load_result(key.removeprefix(_SAVED)).model if key.startswith(_SAVED) else ""
    if name in zoo.list_models():
        model, making = require_classifier(zoo.load(name)), f"model = zoo.load({name!r})\n"
    left, right = st.columns([2, 3], gap="medium")
    circles, code = [], ""
    with right, plainly():
        if clip.is_profile and model is not None and model.architecture == "cnn":
            chart(plots.attention(analysis.grad_cam(model, clip), clip.unit), "attention")
            code = making + "figure = plots.attention(analysis.grad_cam(model, clip))"
        elif clip.is_profile:
            chart(plots.profiles(clip), "profile")
            st.caption("Grad-CAM needs a cnn that was trained on the split train.")
        elif model is None:
            st.info("This result keeps no model, so there is no saliency to show.")
        else:
            with working("Holding each joint still in turn"):
                saliency = analysis.joint_saliency(model, clip)
            chart(plots.joint_saliency(saliency, f"What speaks for {saliency['label'][0]}"), "saliency")
            circles = [saliency_by_frame(saliency, clip)]
            code = making + "figure = plots.joint_saliency(analysis.joint_saliency(model, clip))"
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
        rows = [{"result": name} | result.summary() for name, result in results.items()]
        table(pl.DataFrame(rows).select("result", "model", "dataset", "protocol", "clips", "accuracy"))
    name = choices.select("Card", models["model"].to_list(), "model", width=360)
    with working("Loading the model"):
        text = zoo.load(name).card(name)
    card(text)
    python("models = analysis.model_table()", f"card = zoo.load({name!r}).card({name!r})")
