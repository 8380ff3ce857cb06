"""Scores a model from video to markers."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
from sklearn.base import clone

from kinehub.analysis.agreements import marker_errors
from kinehub.analysis.evaluation.protocols import AllSeenError, Split, name_protocol
from kinehub.cards.contents import Contents
from kinehub.cards.model import Evaluation
from kinehub.cards.text import counted
from kinehub.core.clips import Clips, Data
from kinehub.core.folds import make_folds
from kinehub.core.parallel.workers import run_all
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.generator import Generator
from kinehub.zoo.base.model import Model
from kinehub.zoo.base.regressor import Regressor

if TYPE_CHECKING:
    from kinehub.zoo.video.base import VideoModel


def is_video_model(model: Model) -> TypeGuard["VideoModel"]:
    """Whether it turns video into markers."""
    if isinstance(model, Classifier | Regressor | Generator):  # which spares them loading the video decoder
        return False
    from kinehub.zoo.video.base import VideoModel

    return isinstance(model, VideoModel)


def evaluate_video_model(
    model: "VideoModel", data: Data, split: str | None = None, keep_seen: bool = False
) -> list[Evaluation]:
    """The errors of a trained model's markers on what it did not learn from, and the share of frames that it flags."""
    clips, found, protocol = name_protocol(model, data, split, keep_seen=keep_seen)
    learned = [model.learned_frames(clip) for clip in clips]
    # A model that remembers no stretch of a clip's videos may still know the clip.
    learned = [frames | (seen and not frames.any()) for frames, seen in zip(learned, found.seen, strict=True)]
    return _figures(_predicted(model, clips), clips, learned, protocol, keep_seen)


def cross_validate_video_model(
    model: "VideoModel", clips: Clips, by: str = "subject", folds: int = 5, random_state: int = 0, n_jobs: int = 1
) -> list[Evaluation]:
    """The same figures, with each clip predicted by a copy of the model that was trained on the other folds."""
    made = make_folds(clips, by, folds, random_state, labels=np.zeros(len(clips)))

    def held_out(split: Split) -> tuple[Clips, list[np.ndarray]]:
        trained, test = clone(model).fit(clips[split[0]]), clips[split[1]]
        return _predicted(trained, test), [trained.learned_frames(clip) for clip in test]

    predicted, learned = zip(*run_all(held_out, made.splits, "Folds", n_jobs), strict=True)
    tested = clips[np.concatenate([test for _, test in made.splits])]
    return _figures(Clips(predicted), tested, [frames for fold in learned for frames in fold], made.protocol)


def _predicted(model: "VideoModel", test: Clips) -> Clips:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some frames are unlike")  # their share is among the figures
        return model.predict(test)


def _figures(
    predicted: Clips, test: Clips, learned: list[np.ndarray], protocol: str, keep_seen: bool = False
) -> list[Evaluation]:
    """The figures over the frames that were not `learned`, which holds a mask for each clip."""
    count = sum(int(frames.sum()) for frames in learned)
    if count:
        protocol += f"; {'including' if keep_seen else 'left out'} {counted(count, 'frame')} that it learned from"
    scored = [~frames | keep_seen for frames in learned]
    rows = np.flatnonzero([frames.any() for frames in scored])
    if not len(rows):
        raise AllSeenError(len(test))
    wanted = [
        replace(test[row], values=np.where(scored[row][:, None, None, None], test[row].values, np.nan)) for row in rows
    ]
    flagged = sum(int(scored[row][event.start : event.end].sum()) for row in rows for event in predicted[row].events)
    figures = marker_errors(predicted[rows], wanted)
    figures["share of frames flagged as unfamiliar"] = flagged / sum(int(frames.sum()) for frames in scored)
    dataset = ", ".join(Contents.of({"": test}).sources)
    return [Evaluation(dataset, protocol, metric, value, len(rows)) for metric, value in figures.items()]
