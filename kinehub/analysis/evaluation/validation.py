"""Scores a classifier, or a regressor, on people that it has not seen."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.exceptions import NotFittedError

from kinehub.analysis.evaluation.protocols import (
    AllInheritedError,
    AllSeenError,
    Split,
    described,
    inherited,
    name_protocol,
    seen_note,
)
from kinehub.analysis.evaluation.protocols import choose_split as choose_split
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.score_validation import cross_validate_scores, evaluate_scores
from kinehub.cards.text import counted
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.folds import groups_of, make_folds
from kinehub.core.parallel.workers import run_all
from kinehub.zoo.base.labels import labels_of
from kinehub.zoo.base.model import Model, self_contained
from kinehub.zoo.base.regressor import require_predictor
from kinehub.zoo.base.targets import classes_in, lacking_note, require_one_of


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
    target: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Any:
    """Train a fresh copy of a model for each fold, and predict the clips that the fold holds out.

    Some clips are not scored, and the protocol counts them: those of a label that no other fold has, those with no
    value for the target, and those that the model's `init` weights learned from.

    Parameters
    ----------
    model
        A classifier or a regressor of the zoo, or a scikit-learn pipeline that takes clips.
    data
        The labelled clips.
    by
        What the folds keep apart: `subject`, `recording` or `clip`. Data from one person is split by recording.
    folds
        How many parts the clips are divided into. With fewer people or recordings, each is a fold.
    y
        A label or a score for each clip; by default the clips' own labels. A classifier refuses continuous numbers.
    target
        A column to take them from instead; by default the model's own target, if it has one.
    random_state
        The same seed gives the same folds.
    n_jobs
        Folds to run side by side; -1 for one per core.

    Returns
    -------
    Result or ScoreResult
        Each clip's prediction, the figures and their protocol.

    Examples
    --------
    >>> from kinehub import load_dataset, zoo
    >>> clips = load_dataset("demo-exercises", split="train")
    >>> cross_validate(zoo.create("posture-forest", trees=5), clips, folds=2).protocol
    '2 folds by subject; synthetic clips'
    """
    name, target = _name(model), _target(model, y, target)
    if _gives_scores(model):
        return cross_validate_scores(model, data, by, folds, y, target, random_state, n_jobs)
    clips = Clips(data)
    labels, lacking = _labels(clips, y, target)
    folded = LabelledFolds(clips[~lacking], by, folds, random_state, labels[~lacking])
    folded.protocol += _target_note(target, lacking)
    model = self_contained(model)
    if isinstance(model, Model):
        leave_out_inherited(model, folded)
    fit = partial(fit_fold, model, folded.clips, folded.labels, folded.classes)
    outcomes = run_all(lambda split: fit(split)[1], folded.splits, "Folds", n_jobs)
    result = folded.pooled(name, list(outcomes))
    return replace(result, target=target or "", left_out=len(clips) - len(result.ids))


def leave_out_inherited(model: Model, folded: LabelledFolds) -> None:
    """Test none of the clips that the model's `init` weights learned from."""
    folded.leave_out(*inherited(model, folded.clips))
    if not folded.splits:
        raise AllInheritedError


def cross_validate_few(model: BaseEstimator, data: Data, *, target: str | None = None, random_state: int = 0) -> Any:
    """`cross_validate` by the largest unit that the clips have several of: subject, recording or clip.

    Parameters
    ----------
    model, data, target, random_state
        As in `cross_validate`.

    Returns
    -------
    Result or ScoreResult
        Over five folds, or fewer where there are fewer to hold out.
    """
    clips = Clips(data)
    return cross_validate(model, clips, groups_of(clips)[1], target=target, random_state=random_state)


def evaluate(
    model: BaseEstimator,
    data: Data,
    *,
    y: Any = None,
    target: str | None = None,
    protocol: str | None = None,
    split: str | None = None,
    keep_seen: bool = False,
) -> Any:
    """Score a trained classifier or regressor on the clips that it did not learn from.

    Parameters
    ----------
    model
        A trained model of the zoo. A plain scikit-learn pipeline is taken too, but remembers no clips.
    data
        Labelled clips, or a dataset with all its splits.
    y
        A label or a score for each clip; by default the clips' own labels.
    target
        A column to take them from instead; by default the one that the model learned, if any.
    protocol
        Your own words on how the clips relate to the training data. Any overlap that is found is added to them.
    split
        The split of a dataset to score, or `all`; by default `test` if there is one.
    keep_seen
        Score the training clips too, as some published protocols do.

    Returns
    -------
    Result or ScoreResult
        Its `protocol` says whether the people are new, and `left_out` counts the clips that were trained on.

    Examples
    --------
    >>> from kinehub import load_dataset, zoo
    >>> data = load_dataset("demo-exercises")
    >>> model = zoo.create("quick", mixtures=20).fit(data["train"])
    >>> evaluate(model, data, split="all").protocol
    'all splits, held-out people; left out 150 clips that it learned from; synthetic clips'
    """
    name, target = _name(model), _target(model, y, target)
    if _gives_scores(model):
        return evaluate_scores(model, data, y, target, protocol, split, keep_seen)
    known = list(map(str, getattr(model, "classes_", ())))
    if not known:
        raise NotFittedError("Expected a trained classifier. Fit it first, or use cross_validate, which does.")
    clips, found, protocol = name_protocol(model, data, split, protocol, keep_seen)
    labels, lacking = _labels(clips, y, target, known)
    scored = (~found.seen | keep_seen) & ~lacking
    if not scored.any():
        raise AllSeenError(len(clips))
    strangers = sorted(set(labels[scored]) - set(known))
    if strangers:
        warnings.warn(f"The model does not know these labels, which count as wrong: {listed(strangers)}.", stacklevel=2)
    classes = np.unique([*labels[scored], *known]).astype(object)
    probabilities, seconds = _predict(model, clips[scored], classes)
    protocol += seen_note(found.seen, keep_seen) + _target_note(target, lacking)
    result = _result(name, protocol, clips[scored], labels[scored], classes, Tested(probabilities, None, seconds))
    return replace(result, left_out=int((~scored).sum()), target=target or "")


def fit_fold(model: Any, inputs: Any, labels: np.ndarray, classes: np.ndarray, split: Split) -> tuple[Any, Tested]:
    """A fresh copy of the model, fitted on a fold's training rows of clips or features, and its outcome on the rest."""
    (train, test), model, start = split, clone(model), time.perf_counter()
    model.fit(inputs[train], labels[train])
    fitting = time.perf_counter() - start
    probabilities, predicting = _predict(model, inputs[test], classes)
    return model, Tested(probabilities, fitting, predicting)


def _name(model: BaseEstimator) -> str:
    """The name for a result. Anything but a classifier or a regressor is refused."""
    if isinstance(model, Model):
        return require_predictor(model).architecture
    if not callable(getattr(model, "predict", None)):
        raise ValueError(f"Expected a classifier such as zoo.create('quick'), but got a {type(model).__name__}.")
    return "pipeline"


def _gives_scores(model: Any) -> bool:
    return isinstance(model, BaseEstimator) and is_regressor(model)


def _target(model: Any, y: Any, target: str | None) -> str | None:
    """The column to score on: the given one, else the one that the model learned or is set to learn."""
    require_one_of(y, target)
    own = getattr(model, "target_", None) or getattr(model, "target", None)
    if y is not None:
        return None
    if _gives_scores(model):
        return target or own or "label"
    return None if target == "label" else target or own


def _labels(clips: Clips, y: Any, target: str | None, known: Sequence[str] = ()) -> tuple[np.ndarray, np.ndarray]:
    """Each clip's class as text, and whether it has none in the column `target`."""
    if not target:
        return labels_of(clips, y, known).astype(str).astype(object), np.zeros(len(clips), bool)
    labels = classes_in(clips, target)
    lacking = ~labels.astype(bool)
    labels_of(clips[~lacking], labels[~lacking], known)  # which refuses measurements
    return labels, lacking


def _target_note(target: str | None, lacking: np.ndarray) -> str:
    return f"; classes from the column {target}{lacking_note(lacking, target)}" if target else ""


def _predict(model: Any, clips: Clips, classes: np.ndarray) -> tuple[np.ndarray, float]:
    """Clips × `classes`, and the seconds taken. A model without probabilities gives 1 to its choice."""
    start, probabilities = time.perf_counter(), np.zeros((len(clips), len(classes)), np.float32)
    if hasattr(model, "predict_proba"):
        probabilities[:, np.searchsorted(classes, model.classes_.astype(str))] = model.predict_proba(clips)
    else:
        probabilities[np.arange(len(clips)), np.searchsorted(classes, model.predict(clips).astype(str))] = 1
    return probabilities, time.perf_counter() - start


def _result(name: str, protocol: str, clips: Clips, labels: np.ndarray, classes: np.ndarray, tested: Tested) -> Result:
    (dataset, protocol), folds = described(clips, protocol), np.zeros(len(clips), int)
    return Result(name, dataset, protocol, list(classes), clips.ids, clips.subjects, labels, folds, *tested)
