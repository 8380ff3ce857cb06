"""Datasets and models as entries that can be searched, each with a clip to show."""

from dataclasses import dataclass
from typing import Any

from kinehub import zoo
from kinehub.analysis.library.inventory import dataset_names, model_table, pinned
from kinehub.cards.dataset import About
from kinehub.cards.text import body, counted
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.loaders.catalogue import builtin
from kinehub.loaders.load import dataset_manifest, is_fetched, load_dataset
from kinehub.loaders.save import save_dataset
from kinehub.zoo.base.generator import require_generator
from kinehub.zoo.storage.files import CARD
from kinehub.zoo.storage.folders import model_folder

_DEMO, _GAITS = "demo-exercises", "synthetic-gaits"
_LONGEST = 8  # seconds of an example
_TASKS = {"video": "markers from video", "regressor": "predicts scores"}


@dataclass(frozen=True)
class Exhibit:
    name: str
    kind: str  # dataset, or a model's task
    summary: str
    facts: tuple[str, ...]
    keywords: str = ""
    shown: str = ""  # `name@revision` of a dataset on this machine, whose clips stand for it

    def matches(self, search: str) -> bool:
        """Whether it holds each word."""
        text = " ".join([self.name, self.kind, self.summary, *self.facts, self.keywords]).casefold()
        return all(word in text for word in search.casefold().split())


def dataset_exhibits() -> list[Exhibit]:
    """Those on this machine come first."""
    return sorted(map(_dataset, dataset_names()), key=lambda exhibit: not exhibit.shown)


def _dataset(name: str) -> Exhibit:
    try:
        if not is_fetched(name):
            base, _, config = name.partition(".")
            about = builtin(base).describe(config) if config else builtin(base).about
            return Exhibit(name, "dataset", about.summary, ("not fetched",), _words(about))
        manifest = dataset_manifest(name)
    except (ValueError, OSError) as error:
        return Exhibit(name, "dataset", str(error), ("damaged",))
    contents = manifest.contents
    facts = [counted(contents.clips, "clip"), counted(len(contents.labels), "label"), _brief(contents.kind)]
    keywords = " ".join([_words(manifest.about), *contents.labels, *contents.joints])
    facts += ["synthetic"] * contents.synthetic
    is_described = manifest.about.summary and not contents.synthetic  # whose summary is the command that made it
    summary = manifest.about.summary if is_described else listed(contents.labels)
    return Exhibit(name, "dataset", summary, tuple(facts), keywords, pinned(name))


def _brief(kind: str) -> str:
    return kind.removesuffix(" of one person")


def _words(about: About) -> str:
    return " ".join([about.title, about.makers, about.citation, about.terms, about.protocol])


def model_exhibits() -> list[Exhibit]:
    """Each is shown by the dataset that it learned from, or else by the embedded clips if it takes skeletons."""
    at_hand = {exhibit.name: exhibit.shown for exhibit in dataset_exhibits()}
    return [_model(row, at_hand) for row in model_table().to_dicts()]


def _model(row: dict[str, Any], at_hand: dict[str, str]) -> Exhibit:
    if row["fault"]:
        return Exhibit(row["model"], "model", row["fault"], ("damaged",))
    card = model_folder(row["model"]) / CARD
    paragraphs = body(card.read_text("utf-8", "replace")).split("\n\n") if card.is_file() else []
    facts = [_TASKS.get(row["task"], row["task"] or "model"), _brief(row["data"]), f"{row['size_mb']:.1f} MB"]
    facts += [counted(len(row["labels"]), "label")] if row["labels"] else []
    accuracies = [figure for figure in row["figures"] if figure["metric"] == "accuracy"]
    facts += [f"{figure['value']:.1%} ({figure['protocol']})" for figure in accuracies[:1]]
    shown = at_hand.get(row["trained_on"].partition("@")[0]) or at_hand[_DEMO] * ("skeleton" in row["data"])
    keywords = " ".join(["model", row["trained_on"], *row["labels"]])
    return Exhibit(row["model"], row["task"] or "model", "".join(paragraphs[1:2]), tuple(facts), keywords, shown)


def example_clip(dataset: str) -> Clip | None:
    """The start of a dataset's first clip, unless it holds channels alone."""
    from kinehub.transforms.pieces import between_seconds

    split = next(iter(dataset_manifest(dataset).contents.splits))
    clip = Clips(load_dataset(dataset, split=split))[0]
    if clip.only_channels:
        return None
    return clip if clip.is_profile or clip.duration <= _LONGEST else between_seconds(clip, 0, _LONGEST)


def save_synthetic_gaits() -> str:
    """Put a few made-up walks and runs into the store, to try the analysis of gait on. Returns their dataset's name."""
    if _GAITS not in dataset_names():
        generator = require_generator(zoo.load("flow.everyday"))
        save_dataset(generator.sample(12, ["walk", "run"] * 6, 0, people=6, seconds=4), _GAITS)
    return _GAITS
