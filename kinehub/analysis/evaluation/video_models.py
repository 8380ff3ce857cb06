"""Scores a model from video to markers."""

import warnings
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
from sklearn.base import clone

from kinehub.analysis.agreements import marker_errors
from kinehub.analysis.evaluation.validation import AllSeenError, Split, name_protocol, seen_note
from kinehub.cards.contents import Contents
from kinehub.cards.model import Evaluation
from kinehub.core.clips import Clips, Data
from kinehub.core.folds import make_folds
from kinehub.core.parallel.workers import run_all
from kinehub.core.videos import share_seen
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.generator import Generator
from kinehub.zoo.base.model import Model

if TYPE_CHECKING:
    from kinehub.zoo.video.base import Regressor


def is_video_model(model: Model) -> TypeGuard["Regressor"]:
    """Whether it turns video into markers."""
    if isinstance(model, Classifier | Generator):  # which spares them loading the video decoder
        return False
    from kinehub.zoo.video.base import Regressor

    return isinstance(model, Regressor)


def evaluate_video_model(
    model: "Regressor", data: Data, split: str | None = None, keep_seen: bool = False
) -> list[Evaluation]:
    """The errors of a trained model's markers on what it did not learn from, and the share of frames that it flags."""
    clips, found, protocol = name_protocol(model, data, split, keep_seen=keep_seen)
    test = clips[~found.seen | keep_seen]
    if not len(test):
        raise AllSeenError(len(clips))
    return _figures(_predicted(model, test), test, protocol + seen_note(found.seen, keep_seen))


def cross_validate_video_model(
    model: "Regressor", clips: Clips, by: str = "subject", folds: int = 5, random_state: int = 0, n_jobs: int = 1
) -> list[Evaluation]:
    """The same figures, with each clip predicted by a copy of the model that was trained on the other folds."""
    made = make_folds(clips, by, folds, random_state, labels=np.zeros(len(clips)))

    def held_out(split: Split) -> Clips:
        return _predicted(clone(model).fit(clips[split[0]]), clips[split[1]])

    predicted = list(run_all(held_out, made.splits, "Folds", n_jobs))
    tested = clips[np.concatenate([test for _, test in made.splits])]
    seen = [share_seen(clips[train], clips[test]) for train, test in made.splits]
    leak = np.average(seen, weights=[part.lengths.sum() for part in predicted])
    return _figures(Clips(predicted), tested, made.protocol + leak_note(leak))


def leak_note(share: float) -> str:
    return f", {share:.1%} of the test frames also in training" if share else ""


def _predicted(model: "Regressor", test: Clips) -> Clips:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some frames are unlike")  # their share is among the figures
        return model.predict(test)


def _figures(predicted: Clips, test: Clips, protocol: str) -> list[Evaluation]:
    flagged = sum(event.end - event.start for clip in predicted for event in clip.events) / predicted.lengths.sum()
    figures = marker_errors(predicted, test) | {"share of frames flagged as unfamiliar": float(flagged)}
    dataset = ", ".join(Contents.of({"": test}).sources)
    return [Evaluation(dataset, protocol, metric, value, len(test)) for metric, value in figures.items()]
