"""Scores a regressor on people that it has not seen."""

import time
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from kinehub.analysis.evaluation.protocols import AllSeenError, Split, described, inherited, name_protocol, seen_note
from kinehub.analysis.evaluation.score_result import ScoreResult
from kinehub.core.clips import Clips, Data
from kinehub.core.folds import make_folds
from kinehub.core.parallel.workers import run_all
from kinehub.zoo.base.model import Model, self_contained
from kinehub.zoo.base.regressor import Regressor
from kinehub.zoo.base.targets import lacking_note, scores_of


class _Tested(NamedTuple):
    """The outcome of one fold."""

    answers: np.ndarray  # its test clips × the prediction, the ends of the interval and the baseline
    fit_seconds: float | None
    predict_seconds: float


def cross_validate_scores(
    model: Any, data: Data, by: str, folds: int, y: Any, target: str | None, random_state: int, n_jobs: int | None
) -> ScoreResult:
    """`cross_validate` for a regressor."""
    given = Clips(data)
    scores = scores_of(given, y, target)
    lacking = np.isnan(scores)
    clips, scores, model = given[~lacking], scores[~lacking], self_contained(model)
    made = make_folds(clips, by, folds, random_state, labels=np.zeros(len(clips)))
    seen, note = inherited(model, clips) if isinstance(model, Model) else (np.zeros(len(clips), bool), "")
    splits = [(train, test[~seen[test]]) for train, test in made.splits if not seen[test].all()]
    answers, fitting, predicting = zip(
        *run_all(partial(_fit_fold, model, clips, scores), splits, "Folds", n_jobs), strict=True
    )

    rows = np.concatenate([test for _, test in splits])
    order = rows.argsort()
    fold_of = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])[order]
    tested = _Tested(np.vstack(answers)[order], float(np.mean(fitting)), sum(predicting))
    protocol = made.protocol + note + lacking_note(lacking, target or "score")
    return _result(model, protocol, target, clips[rows[order]], scores[rows[order]], fold_of, tested, len(given))


def evaluate_scores(
    model: Any, data: Data, y: Any, target: str | None, words: str | None, split: str | None, keep_seen: bool
) -> ScoreResult:
    """`evaluate` for a regressor. A plain pipeline remembers no scores, so its baseline is the median of these."""
    check_is_fitted(model, msg="Expected a trained regressor. Fit it first, or use cross_validate, which does.")
    clips, found, protocol = name_protocol(model, data, split, words, keep_seen)
    scores = scores_of(clips, y, target)
    lacking = np.isnan(scores)
    scored = (~found.seen | keep_seen) & ~lacking
    if not scored.any():
        raise AllSeenError(int((~lacking).sum()))
    answers, seconds = _predict(model, clips[scored], getattr(model, "median_", np.median(scores[scored])))
    protocol += seen_note(found.seen & ~lacking, keep_seen) + lacking_note(lacking, target or "score")
    folds, tested = np.zeros(len(answers), int), _Tested(answers, None, seconds)
    return _result(model, protocol, target, clips[scored], scores[scored], folds, tested, len(clips))


def _fit_fold(model: Any, clips: Clips, scores: np.ndarray, split: Split) -> _Tested:
    (train, test), start = split, time.perf_counter()
    trained = clone(model).fit(clips[train], scores[train])
    fitting = time.perf_counter() - start
    answers, predicting = _predict(trained, clips[test], float(np.median(scores[train])))
    return _Tested(answers, fitting, predicting)


def _predict(model: Any, clips: Clips, median: float) -> tuple[np.ndarray, float]:
    start, answers = time.perf_counter(), np.full((len(clips), 4), [np.nan, np.nan, np.nan, median])
    if isinstance(model, Regressor):
        answers[:, :3] = model.assess(clips)
    else:
        answers[:, 0] = np.ravel(model.predict(clips))
    return answers, time.perf_counter() - start


def _result(
    model: Any,
    protocol: str,
    target: str | None,
    clips: Clips,
    scores: np.ndarray,
    folds: np.ndarray,
    tested: _Tested,
    given: int,
) -> ScoreResult:
    dataset, protocol = described(clips, protocol)
    predicted, low, high, baseline = tested.answers.T
    return ScoreResult(
        model.architecture if isinstance(model, Model) else "pipeline",
        dataset,
        protocol,
        target or "",
        ids=clips.ids,
        subjects=clips.subjects,
        folds=folds,
        actual=scores,
        predicted=predicted,
        low=low,
        high=high,
        baseline=baseline,
        fit_seconds=tested.fit_seconds,
        predict_seconds=tested.predict_seconds,
        left_out=given - len(clips),
    )
