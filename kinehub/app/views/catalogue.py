"""Every dataset and model as a card with a moving preview."""

from functools import lru_cache
from math import ceil
from textwrap import shorten

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kinehub import zoo
from kinehub.analysis.library.showcase import Exhibit, dataset_exhibits, example_clip, model_exhibits
from kinehub.app import choices
from kinehub.app.messages import plain, plainly
from kinehub.app.navigation import link
from kinehub.app.widgets import introduce, preview, python
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.loaders.load import dataset_manifest
from kinehub.zoo.storage.folders import pinned_name

_PER_PAGE, _HEIGHT = 24, 160
_TERMS = {
    "Not fetched": "A public dataset that is not on this machine yet. Open it to read its terms and download it.",
    "Synthetic": "Made by a model, not recorded from a person.",
    "Speed profile": "The speed of one point over time, without its path. It is shown as a moving dot.",
    "Classifier": "A model that names the movement in a clip. Its card shows the kind of clip that it takes.",
    "Generator": "A model that makes new movements. Its card shows one of them.",
    "Encoder": "A model that turns any clip into numbers, on which search and learning from few examples build.",
}


def show() -> None:
    introduce("Find a dataset or a trained model: the public ones that kinehub knows, and your own.", _TERMS)
    search = choices.text("Search", "search", placeholder="Such as gait, squat, Kinect or generator", width=420)
    found = {"Datasets": dataset_exhibits(), "Models": model_exhibits()}
    found = {kind: [each for each in exhibits if each.matches(search)] for kind, exhibits in found.items()}
    if search:
        st.caption(", ".join(f"{kind}: {len(exhibits)}" for kind, exhibits in found.items()))
        _cards([*found["Datasets"], *found["Models"]])
    else:
        choices.views({kind: lambda kind=kind: _cards(found[kind]) for kind in found})


def _cards(exhibits: list[Exhibit]) -> None:
    if not exhibits:
        st.info("No dataset or model holds all of these words. Try fewer.")
    grid, first = st.container(horizontal=True), 0
    if len(exhibits) > _PER_PAGE:
        first = _PER_PAGE * choices.nth("Page", ceil(len(exhibits) / _PER_PAGE), "page", width=160)
    with grid:
        places = {exhibit: _card(exhibit) for exhibit in exhibits[first : first + _PER_PAGE]}
    python("datasets, models = analysis.dataset_table(), analysis.model_table()")
    for exhibit in sorted(places, key=lambda exhibit: exhibit.kind == "generator"):  # which are slow to load
        with places[exhibit].container(), plainly():
            _preview(exhibit)


def _card(exhibit: Exhibit) -> DeltaGenerator:
    """Returns the place for its preview."""
    with st.container(border=True, width=258, height="stretch", gap="xsmall"):
        place = st.container(height=_HEIGHT + 6, border=False, vertical_alignment="center").empty()
        st.markdown(f"**{plain(exhibit.name)}**  \n:small[{plain(' · '.join(exhibit.facts))}]")
        st.caption(plain(shorten(exhibit.summary, 170, placeholder=" …")))
        if exhibit.kind == "dataset":
            link("Datasets", "Open", dataset=exhibit.name, view="Clip")
        elif exhibit.kind == "generator":
            link("Generators", "Draw samples", generator=exhibit.name)
        else:
            link("Models", "Read its card", view="All models", model=exhibit.name)
    return place


def _preview(exhibit: Exhibit) -> None:
    clip: Clip | None
    if exhibit.kind == "generator":
        clip, caption = _sample(pinned_name(exhibit.name)), "a sample"
    else:
        clip = _example(exhibit.shown) if exhibit.shown else None
        is_stand_in = clip and exhibit.kind != "dataset"
        caption = "a synthetic input" if is_stand_in and dataset_manifest(exhibit.shown).contents.synthetic else ""
    if clip:
        name = ": ".join(filter(None, [caption, clip.label]))
        preview([clip], f"preview {exhibit.kind} {exhibit.name}", [shorten(name, 40, placeholder=" …")], _HEIGHT)
    else:
        reason = "It moves here once it is fetched." if "not fetched" in exhibit.facts else "There is no clip to show."
        st.caption(reason, text_alignment="center")


_example = lru_cache(128)(example_clip)


@lru_cache(32)
def _sample(generator: str) -> Clip:
    return Clips(zoo.load(generator).sample(1, random_state=0))[0]
