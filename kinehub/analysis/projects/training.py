"""From a project's saved dataset to a model."""

from collections import Counter
from dataclasses import replace

import numpy as np

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import cross_validate_few
from kinehub.analysis.projects.review import Review
from kinehub.analysis.projects.saving import Saved, save
from kinehub.cards.text import counted
from kinehub.core.clips import Clips
from kinehub.core.parallel.runner import map_rows
from kinehub.hub.store import MODELS
from kinehub.loaders.load import load_dataset
from kinehub.zoo.base.classifier import Classifier, require_classifier
from kinehub.zoo.base.model import UNFAMILIAR
from kinehub.zoo.catalogue import check_model_name
from kinehub.zoo.encoders.cutting import has_limbs

ARCHITECTURES = ("transfer", "quick")


def usual_architecture(review: Review) -> str:
    """`transfer`, which takes any skeleton and videos, unless most recordings lack the limbs that it reads."""
    with_limbs = sum(each.checked.findings.has_limbs for each in review.listed)
    return "transfer" if 2 * with_limbs >= len(review.listed) else "quick"


def train(
    review: Review, dataset: str, architecture: str, name: str, alone: bool = False
) -> tuple[list[str], Result | None]:
    """Save the project as `save` does, train on all the labelled clips of its dataset, and store the model.

    Returns sentences on the outcome, and the result of cross-validation unless there are too few examples for one.
    """
    require_free(check_model_name(name), dataset)
    saved = Saved.of(review)
    if saved and saved.is_current(review, dataset) and not alone:
        revision = saved.revision
    else:
        revision = save(review, dataset, alone).revision
    clips, remarks = _usable(Clips(load_dataset(dataset, split="train", revision=revision)), architecture)
    model = require_classifier(zoo.create(architecture)).fit(clips)
    model.dataset_ = f"{dataset}@{revision}"
    result, verdict = _measured(model, clips, name)
    if result:
        model.add_evaluation(result)
    version = zoo.save(model, name)
    if result:
        result.save(f"{name[:80]}.{version}")
    review.project.journal.note("model", name)
    learned = f"{counted(len(clips), 'clip')} of {model.dataset_}"
    return [f"Saved {name}@{version}, which learned from {learned}.", *remarks, verdict], result


def require_free(name: str, dataset: str) -> None:
    """A model's name goes on meaning a model of the same dataset."""
    if MODELS.versions(name):
        earlier = zoo.load(name).dataset_.partition("@")[0]
        if earlier != dataset:
            raise ValueError(f"{name} is a model of {earlier or 'other data'}. Choose another name for this one.")


def _usable(clips: Clips, architecture: str) -> tuple[Clips, list[str]]:
    """The clips to learn from, and a sentence on each kind of the others."""
    is_labelled = np.array([bool(label) for label in clips.labels])
    is_seen = map_rows(has_limbs, clips, "Checking clips") if architecture == "transfer" else is_labelled
    others = {"without a label": ~is_labelled, "with too few limbs for transfer": is_labelled & ~is_seen}
    remarks = [f"It left out {counted(int(rows.sum()), 'clip')} {why}." for why, rows in others.items() if rows.any()]
    clips = clips[is_labelled & is_seen]
    if len(set(clips.labels) - {UNFAMILIAR}) < 2:
        raise ValueError(" ".join(["A model needs an example each of two labels or more.", *remarks]))
    return clips, remarks


def _measured(model: Classifier, clips: Clips, name: str) -> tuple[Result | None, str]:
    """Labels that a model proposed would flatter it, so they take no part."""
    given = clips[clips.column("labelled_by") != "model"]
    counts = Counter(given.labels)
    if len(counts) < 2 or min(counts.values()) < 2:
        return None, "To measure its accuracy, give or confirm two examples of each label, best from different people."
    try:
        result = replace(cross_validate_few(model, given), model=name)
    except ValueError as error:
        return None, f"Its accuracy was not measured. {error}"
    among = f", among the {len(given)} clips whose label you gave or confirmed" * (len(given) < len(clips))
    return result, f"Accuracy {result.accuracy:.1%} ({result.protocol}){among}."
