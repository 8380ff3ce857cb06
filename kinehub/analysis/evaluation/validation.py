"""Scores a classifier on people that it has not seen."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.exceptions import NotFittedError

from kinehub.analysis.evaluation.overlap import UNKNOWN_CLIPS, Overlap, overlap
from kinehub.analysis.evaluation.result import Result
from kinehub.cards.contents import Contents
from kinehub.cards.text import counted
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.core.folds import groups_of, make_folds
from kinehub.core.parallel.workers import run_all
from kinehub.hub.store import origins
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.classifier import require_classifier
from kinehub.zoo.base.labels import labels_of
from kinehub.zoo.base.model import Model, self_contained

Split = tuple[np.ndarray, np.ndarray]  # training rows and test rows
SYNTHETIC_NOTE = "; synthetic clips"


class Tested(NamedTuple):
    """The outcome of one fold."""

    probabilities: np.ndarray  # its test clips × all classes
    fit_seconds: float | None
    predict_seconds: float


class LabelledFolds:
    """Clips with their labels as text, and folds that test only what their training clips could teach."""

    def __init__(self, data: Data, by: str, folds: int, random_state: int = 0, y: Any = None) -> None:
        self.clips = Clips(data)
        self.labels = labels_of(self.clips, y).astype(str).astype(object)
        self.classes = np.unique(self.labels)
        if len(self.classes) < 2:
            raise ValueError(f"Expected two or more labels, but every clip is {self.classes[0]!r}.")
        made = make_folds(self.clips, by, folds, random_state, self.labels)
        self.splits, self.protocol = made.splits, made.protocol
        self._leave_out_lone_labels(made.by)

    def leave_out(self, unfit: np.ndarray, note: str) -> None:
        """Test none of the clips that are marked `unfit`. The `note` joins the protocol."""
        self.splits = [(train, test[~unfit[test]]) for train, test in self.splits if not unfit[test].all()]
        self.protocol += note

    def _leave_out_lone_labels(self, by: str) -> None:
        """A clip whose label its fold never trains on is wrong whatever the model, and so measures nothing."""
        lone = np.zeros(len(self.clips), bool)
        for train, test in self.splits:
            lone[test] = ~np.isin(self.labels[test].astype(str), self.labels[train].astype(str))
        if not lone.any():
            return
        names = np.unique(self.labels[lone])
        groups = np.array({"subject": self.clips.subjects, "recording": self.clips.recordings}.get(by, self.clips.ids))
        is_alone = all(len(set(groups[self.labels == name])) == 1 for name in names)
        unit = "person" if by == "subject" else by
        cause = f"from one {unit if is_alone else 'fold'} alone"
        if len(set(self.labels[~lone])) < 2:
            raise ValueError(
                f"Accuracy cannot be measured, since these labels come {cause}, and holding that out leaves nothing "
                f"to learn them from: {listed(names)}. Each label needs more than one {unit}."
            )
        self.leave_out(lone, f"; left out {counted(int(lone.sum()), 'clip')} of labels {cause}: {listed(names, 40)}")

    def pooled(self, name: str, outcomes: Sequence[Tested]) -> Result:
        """One result of the outcomes of all folds."""
        probabilities, fitting, predicting = zip(*outcomes, strict=True)
        tests = [test for _, test in self.splits]
        rows = np.concatenate(tests)
        order = rows.argsort()
        tested = Tested(np.concatenate(probabilities)[order], float(np.mean(fitting)), sum(predicting))
        result = _result(name, self.protocol, self.clips[rows[order]], self.labels[rows[order]], self.classes, tested)
        fold_of = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
        return replace(result, folds=fold_of[order], left_out=len(self.clips) - len(rows))


def cross_validate(
    model: BaseEstimator,
    data: Data,
    by: str = "subject",
    folds: int = 5,
    *,
    y: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Result:
    """Train a fresh copy of a classifier for each fold, and predict the clips that the fold holds out.

    Two kinds of clip are not scored, and the protocol counts them: those of a label that no other fold has, and those
    that the model's `init` weights learned from.

    Parameters
    ----------
    model
        A classifier of the zoo, or a scikit-learn pipeline that takes clips.
    data
        The labelled clips.
    by
        What the folds keep apart: `subject`, `recording` or `clip`. Data from one person is split by recording.
    folds
        How many parts the clips are divided into. With fewer people or recordings, each is a fold.
    y
        A label for each clip; by default the clips' own. Continuous numbers are refused.
    random_state
        The same seed gives the same folds.
    n_jobs
        Folds to run side by side; -1 for one per core.

    Returns
    -------
    Result
        Each clip's prediction, the figures and their protocol.

    Examples
    --------
    >>> from kinehub import load_dataset, zoo
    >>> clips = load_dataset("demo-exercises", split="train")
    >>> cross_validate(zoo.create("posture-forest", trees=5), clips, folds=2).protocol
    '2 folds by subject; synthetic clips'
    """
    name, folded = _classifier_name(model), LabelledFolds(data, by, folds, random_state, y)
    model = self_contained(model)
    if isinstance(model, Model):
        leave_out_inherited(model, folded)
    fit = partial(fit_fold, model, folded.clips, folded.labels, folded.classes)
    outcomes = run_all(lambda split: fit(split)[1], folded.splits, "Folds", n_jobs)
    return folded.pooled(name, list(outcomes))


def leave_out_inherited(model: Model, folded: LabelledFolds) -> None:
    """Test none of the clips that the model's `init` weights learned from."""
    parent = model.parent()
    if parent is None:
        return
    parent._require_fit()
    found = overlap(parent, folded.clips)
    known = origins(name for lesson in parent._lessons() for name in lesson.datasets)
    if found.seen.any() or found.shares_people or known & origins(Contents.of({"": folded.clips}).sources):
        note = f"; starting from weights that saw this dataset ({found.people}){_seen_note(found.seen)}"
        folded.leave_out(found.seen, note)
    if not folded.splits:
        raise ValueError(
            "Accuracy cannot be measured, since the init weights learned from all of these clips. "
            "Start from weights of other data, or leave init out."
        )


def cross_validate_few(model: BaseEstimator, data: Data, *, random_state: int = 0) -> Result:
    """`cross_validate` by the largest unit that the clips have several of: subject, recording or clip.

    Parameters
    ----------
    model, data, random_state
        As in `cross_validate`.

    Returns
    -------
    Result
        Over five folds, or fewer where there are fewer to hold out.
    """
    clips = Clips(data)
    return cross_validate(model, clips, groups_of(clips)[1], random_state=random_state)


def evaluate(
    model: BaseEstimator,
    data: Data,
    *,
    y: Any = None,
    protocol: str | None = None,
    split: str | None = None,
    keep_seen: bool = False,
) -> Result:
    """Score a trained classifier on the clips that it did not learn from.

    Parameters
    ----------
    model
        A trained classifier of the zoo. A plain scikit-learn pipeline is taken too, but remembers no clips.
    data
        Labelled clips, or a dataset with all its splits.
    y
        A label for each clip; by default the clips' own.
    protocol
        Your own words on how the clips relate to the training data. Any overlap that is found is added to them.
    split
        The split of a dataset to score, or `all`; by default `test` if there is one.
    keep_seen
        Score the training clips too, as some published protocols do.

    Returns
    -------
    Result
        Its `protocol` says whether the people are new, and `left_out` counts the clips that were trained on.

    Examples
    --------
    >>> from kinehub import load_dataset, zoo
    >>> data = load_dataset("demo-exercises")
    >>> model = zoo.create("quick", mixtures=20).fit(data["train"])
    >>> evaluate(model, data, split="all").protocol
    'all splits, held-out people; left out 150 clips that it learned from; synthetic clips'
    """
    name = _classifier_name(model)
    known = list(map(str, getattr(model, "classes_", ())))
    if not known:
        raise NotFittedError("Expected a trained classifier. Fit it first, or use cross_validate, which does.")
    clips, found, protocol = name_protocol(model, data, split, protocol, keep_seen)
    labels = labels_of(clips, y, known).astype(str).astype(object)
    scored = ~found.seen | keep_seen
    if not scored.any():
        raise AllSeenError(len(clips))
    strangers = sorted(set(labels[scored]) - set(known))
    if strangers:
        warnings.warn(f"The model does not know these labels, which count as wrong: {listed(strangers)}.", stacklevel=2)
    classes = np.unique([*labels[scored], *known]).astype(object)
    probabilities, seconds = _predict(model, clips[scored], classes)
    protocol += _seen_note(found.seen, keep_seen)
    result = _result(name, protocol, clips[scored], labels[scored], classes, Tested(probabilities, None, seconds))
    return replace(result, left_out=int((~scored).sum()))


class AllSeenError(ValueError):
    """Nothing is left to score."""

    def __init__(self, clips: int) -> None:
        super().__init__(
            f"Accuracy cannot be measured, since the model learned from all of these clips ({clips}). "
            "Score it on other clips, or cross-validate its architecture."
        )


def name_protocol(
    model: BaseEstimator, data: Data, split: str | None, words: str | None = None, keep_seen: bool = False
) -> tuple[Clips, Overlap, str]:
    """The clips that a trained model is to be scored on, what it knows of them, and whether their people are new."""
    if isinstance(data, Mapping) and "fps" not in data:  # splits, and not one row
        splits = splits_of(data)
        split = split or ("test" if "test" in splits else "all")
        clips = choose_split(splits, split)
        opening = f"{split} split, " if split in splits else "all splits, " * (len(splits) > 1)
    elif split is None:
        splits, clips, opening = {}, Clips(data), ""
    else:
        raise ValueError(f"Expected a dataset with splits to choose {split!r} from, but got clips. Leave split out.")
    if isinstance(model, Model):
        found = overlap(model, clips, list(splits.values()), keep_seen)
    else:
        found = Overlap(np.zeros(len(clips), bool), UNKNOWN_CLIPS)
    if words is None:
        return clips, found, opening + found.people
    return clips, found, words + f"; {found.people}" * (found.shares_people and found.people not in words)


def choose_split(splits: Mapping[str, Clips], split: str) -> Clips:
    """The split of that name, or for `all` the clips of every split."""
    require_known("split", [*splits, "all"], split)
    chosen = [splits[split]] if split in splits else list(splits.values())
    return chosen[0] if len(chosen) == 1 else Clips(chosen)


def _seen_note(seen: np.ndarray, keep_seen: bool = False) -> str:
    verb = "including" if keep_seen else "left out"
    return f"; {verb} {counted(int(seen.sum()), 'clip')} that it learned from" if seen.any() else ""


def fit_fold(model: Any, inputs: Any, labels: np.ndarray, classes: np.ndarray, split: Split) -> tuple[Any, Tested]:
    """A fresh copy of the model, fitted on a fold's training rows of clips or features, and its outcome on the rest."""
    (train, test), model, start = split, clone(model), time.perf_counter()
    model.fit(inputs[train], labels[train])
    fitting = time.perf_counter() - start
    probabilities, predicting = _predict(model, inputs[test], classes)
    return model, Tested(probabilities, fitting, predicting)


def _classifier_name(model: BaseEstimator) -> str:
    """The name for a result. Anything but a classifier is refused."""
    if isinstance(model, Model):
        return require_classifier(model).architecture
    if not callable(getattr(model, "predict", None)):
        raise ValueError(f"Expected a classifier such as zoo.create('quick'), but got a {type(model).__name__}.")
    if isinstance(model, BaseEstimator) and is_regressor(model):
        raise ValueError(
            "Expected a classifier, but got a regressor, and kinehub does not score predicted numbers. "
            "Use a classifier such as RidgeClassifier, or scikit-learn's own cross_val_score."
        )
    return "pipeline"


def _predict(model: Any, clips: Clips, classes: np.ndarray) -> tuple[np.ndarray, float]:
    """Clips × `classes`, and the seconds taken. A model without probabilities gives 1 to its choice."""
    start, probabilities = time.perf_counter(), np.zeros((len(clips), len(classes)), np.float32)
    if hasattr(model, "predict_proba"):
        probabilities[:, np.searchsorted(classes, model.classes_.astype(str))] = model.predict_proba(clips)
    else:
        probabilities[np.arange(len(clips)), np.searchsorted(classes, model.predict(clips).astype(str))] = 1
    return probabilities, time.perf_counter() - start


def _result(name: str, protocol: str, clips: Clips, labels: np.ndarray, classes: np.ndarray, tested: Tested) -> Result:
    contents = Contents.of({"": clips})
    if contents.synthetic and SYNTHETIC_NOTE not in f"; {protocol}":  # their sources name real clips
        protocol += SYNTHETIC_NOTE
    dataset, folds = ", ".join(contents.sources), np.zeros(len(clips), int)
    return Result(name, dataset, protocol, list(classes), clips.ids, clips.subjects, labels, folds, *tested)
