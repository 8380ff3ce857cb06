"""Every result of the study of manner, on one dataset of profiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import LabelledFolds, cross_validate
from kinehub.analysis.profiles.generator_scores import Assessment, assess_generators, usual_judges
from kinehub.analysis.profiles.manner import cross_validate_per_person, grad_cam, shape_accuracy
from kinehub.core.clip import SIGNALS
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_known, require_whole
from kinehub.core.progress import progress
from kinehub.transforms.signals import signal_of
from kinehub.zoo.base.classifier import Classifier, require_classifier
from kinehub.zoo.base.model import Model

CLASSIFIERS = ("arima", "lstm", "gru", "cnn")
GENERATORS = ("cgan", "cwgan", "cvae", "cvq-vae", "flow")
_EXAMPLES = 4


@dataclass(frozen=True, eq=False, repr=False)
class MannerFindings:
    clips: Clips
    grid: dict[tuple[str, str], list[Result]]  # by classifier and signal, a result per shuffle of the folds
    quick: dict[str, list[Result]]  # by what it is given
    attention: pl.DataFrame  # Grad-CAM of a few held-out profiles
    assessment: Assessment | None
    epochs: int | None  # of every network, if they did not choose their own
    random_state: int

    @property
    def grid_table(self) -> pl.DataFrame:
        return pl.DataFrame([{"classifier": c, "signal": s} | _figures(found) for (c, s), found in self.grid.items()])

    @property
    def quick_table(self) -> pl.DataFrame:
        return pl.DataFrame([{"given": given} | _figures(found) for given, found in self.quick.items()])


def manner_study(
    data: Data,
    classifiers: Sequence[str] = CLASSIFIERS,
    generators: Sequence[str] = GENERATORS,
    by: str = "subject",
    folds: int = 5,
    *,
    shuffles: int = 3,
    epochs: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> MannerFindings:
    """Cross-validate classifiers on each signal, explain the `cnn`, and assess generators.

    `quick` and `arima` run on several `shuffles` of the folds, networks on the first. `epochs` goes to every network.
    """
    clips = Clips(data)
    require_whole("shuffles", shuffles, 1)
    require_known("classifier", CLASSIFIERS, *classifiers)
    require_known("generator", GENERATORS, *generators)
    for batch in clips.batches():
        for signal in SIGNALS:
            signal_of(batch, signal)  # refuses now what would fail after minutes
    (train, test), *_ = LabelledFolds(clips, by, folds, random_state).splits
    seeds = range(random_state, random_state + shuffles)
    network: dict[str, Any] = {"epochs": epochs, "random_state": random_state}

    def validated(model: Model, used: Sequence[int] = seeds) -> list[Result]:
        return [cross_validate(model, clips, by, folds, random_state=seed, n_jobs=n_jobs) for seed in used]

    quick = {"duration, amplitude and shape": validated(zoo.create("quick"))}
    if by == "subject" and len(set(clips.subjects)) > 1:
        quick["the same in each person's own units"] = [
            cross_validate_per_person(zoo.create("quick"), clips, folds, random_state=seed, n_jobs=n_jobs)
            for seed in seeds
        ]
    quick["shape alone"] = [shape_accuracy(clips, folds, by=by, random_state=seed, n_jobs=n_jobs) for seed in seeds]
    grid = {
        (name, signal): validated(zoo.create(name, signal=signal))
        if name == "arima"
        else validated(zoo.create(name, signal=signal, **network), seeds[:1])
        for name, signal in progress([(name, signal) for name in classifiers for signal in SIGNALS], "Classifiers")
    }
    cnn = require_classifier(zoo.create("cnn", **network)).fit(clips[train])
    attention = grad_cam(cnn, _surest(cnn, clips[test]))
    assessment = None
    if generators:
        models = {name: zoo.create(name, **network) for name in generators}
        options: dict[str, Any] = {"judges": usual_judges(**network), "random_state": random_state, "n_jobs": n_jobs}
        assessment = assess_generators(models, clips, by, folds, **options)
    return MannerFindings(clips, grid, quick, attention, assessment, epochs, random_state)


def _figures(results: list[Result]) -> dict[str, Any]:
    """The mean accuracy, and its standard deviation over folds."""
    spread = np.mean([result.by_fold["accuracy"].to_numpy().std() for result in results])
    accuracy = np.mean([result.accuracy for result in results])
    return {"accuracy": accuracy, "sd_of_folds": spread, "shuffles": len(results), "protocol": results[0].protocol}


def _surest(model: Classifier, clips: Clips) -> Clips:
    """The profiles that the model most surely gives their own label, with the labels taking turns."""
    own = (model.predict_proba(clips) * (model.classes_ == clips.labels[:, None])).sum(axis=1)
    ranked = pl.DataFrame({"label": list(clips.labels), "own": own}).with_row_index()
    turns = ranked.sort(pl.col("own").rank("ordinal", descending=True).over("label"), "label")
    return clips[turns["index"][:_EXAMPLES].to_numpy()]
