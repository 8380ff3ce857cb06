"""Scores generators of profiles on people that they have not seen, by how classifiers carry over to and from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.base import clone

from kinehub import zoo
from kinehub.analysis.evaluation.validation import LabelledFolds, Split, leave_out_inherited
from kinehub.analysis.profiles.manner import without_duration
from kinehub.analysis.profiles.realism import FEWEST, forest_test, nearest_distances
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.workers import run_all
from kinehub.zoo.base.classifier import Classifier, require_classifier
from kinehub.zoo.base.generator import Generator, require_generator
from kinehub.zoo.base.model import Model, self_contained

REAL = "real"  # the row in which the training profiles stand in for samples
_EXAMPLE = "{'flow': zoo.create('flow')}"


class Judge(NamedTuple):
    """A classifier that scores a generator.

    Parameters
    ----------
    model
        An untrained classifier of profiles.
    sees_duration
        If false, it gets the profiles as `without_duration` gives them.
    """

    model: Classifier
    sees_duration: bool = True

    def fit(self, clips: Clips) -> "Judge":
        """A judge with a copy of the model that is trained on the clips."""
        return self._replace(model=clone(self.model).fit(self._view(clips)))

    def score(self, clips: Clips) -> float:
        """The accuracy on the clips, from 0 to 1."""
        return self.model.score(self._view(clips))

    def _view(self, clips: Clips) -> Clips:
        return clips if self.sees_duration else without_duration(clips)


def usual_judges(random_state: int = 0, **cnn_settings: Any) -> dict[str, Judge]:
    """The paper's, a `cnn` on the acceleration derived from the speed with the duration withheld, and `quick`."""
    cnn = zoo.create("cnn", random_state=random_state, **cnn_settings)
    return {
        "cnn": Judge(require_classifier(cnn), sees_duration=False),
        "quick": Judge(require_classifier(zoo.create("quick", random_state=random_state))),
    }


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    protocol: str
    rows: list[dict[str, Any]]
    real: list[Clips]  # the held-out profiles of each fold
    samples: dict[str, list[Clips]]  # as many from each generator, fitted without that fold

    @property
    def table(self) -> pl.DataFrame:
        """A row per generator, and first one in which real training profiles take the place of samples.

        `trts_<judge>` is the accuracy after training on real profiles and testing on synthetic ones, and `tstr_<judge>`
        the reverse. `forest` is `forest_test` on all folds together. `forest_in_fold` is its mean over the folds,
        where it also succeeds by recognising the few held-out people. `distance_ratio` pools the folds.
        """
        return pl.DataFrame(self.rows)


class _Outcome(NamedTuple):
    samples: Clips | None
    tstr: dict[str, float]
    forest: float
    distances: np.ndarray


def assess_generators(
    generators: Mapping[str, Model],
    data: Data,
    by: str = "subject",
    folds: int = 5,
    *,
    judges: Mapping[str, Judge] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Assessment:
    """Score generators by how classifiers carry over between their samples and real profiles.

    A fresh copy of each is fitted inside every fold, and replaces that fold's training profiles with as many samples of
    the same labels. Profiles that a generator's `init` weights learned from are never among the held-out ones.

    Parameters
    ----------
    generators
        Generators by name, as in `{'flow': zoo.create('flow')}`.
    data
        Labelled speed profiles.
    by
        What the folds keep apart: `subject`, `recording` or `clip`.
    folds
        The number of folds.
    judges
        Judges by name; by default a `cnn` that sees no durations, and `quick`.
    random_state
        The same seed gives the same result.
    n_jobs
        How many processes work side by side; -1 for one per core.

    Returns
    -------
    Assessment
        A `table` of scores, with the `real` held-out profiles and the `samples` of each fold.
    """
    folded = LabelledFolds(data, by, folds, random_state)
    clips, judges = folded.clips, usual_judges(random_state) if judges is None else judges
    if not (isinstance(generators, Mapping) and generators) or REAL in generators:
        raise ValueError(f"Expected generators by name, as in {_EXAMPLE}, none named {REAL!r}, but got {generators!r}.")
    untrained = []
    for name, model in generators.items():
        if isinstance(model, str):
            raise ValueError(f"Expected models, as in {_EXAMPLE}, but {name!r} is only the text {model!r}.")
        untrained.append(self_contained(require_generator(model)))
        if model.init is not None:
            leave_out_inherited(untrained[-1], folded)
    jobs = list(product(untrained, folded.splits))
    done = iter(run_all(partial(_generate, clips, judges, random_state), jobs, "Generators", n_jobs))
    outcomes = {name: [next(done) for _ in folded.splits] for name in generators}
    drawn = [({name: own[fold].samples for name, own in outcomes.items()}, s) for fold, s in enumerate(folded.splits)]
    real, trts, held_out = zip(
        *run_all(partial(_judge, clips, judges, random_state), drawn, "Judges", n_jobs), strict=True
    )

    tests = [clips[test] for _, test in folded.splits]
    sizes = list(map(len, tests))
    samples = {
        name: [_like(outcome.samples, test.labels) for outcome, test in zip(own, tests, strict=True)]
        for name, own in outcomes.items()
    }
    forests = run_all(partial(forest_test, clips, random_state=random_state), [*samples.values()], "Forests", n_jobs)
    forest_of, usual = dict(zip(samples, forests, strict=True)), np.median(np.concatenate(held_out))

    def row(name: str, own: Sequence[_Outcome]) -> dict[str, Any]:
        scores: dict[str, Any] = {"generator": name}
        for judge in judges:
            scores[f"trts_{judge}"] = None if name == REAL else float(np.mean([fold[name][judge] for fold in trts]))
            scores[f"tstr_{judge}"] = float(np.average([outcome.tstr[judge] for outcome in own], weights=sizes))
        in_fold = np.mean([outcome.forest for outcome in own])
        return scores | {
            "forest": forest_of.get(name),
            "forest_in_fold": None if np.isnan(in_fold) else float(in_fold),
            "distance_ratio": float(np.median(np.concatenate([outcome.distances for outcome in own])) / usual),
        }

    rows = [row(name, own) for name, own in ({REAL: real} | outcomes).items()]
    return Assessment(folded.protocol, rows, tests, samples)


def _generate(clips: Clips, judges: Mapping[str, Judge], seed: int, job: tuple[Generator, Split]) -> _Outcome:
    generator, (train_rows, test_rows) = job
    train, test = clips[train_rows], clips[test_rows]
    own_seed = seed + int(test_rows[0])  # so that the folds do not all start from the same noise
    samples = Clips(clone(generator).fit(train).sample(len(train), train.labels, own_seed))
    tstr = {name: judge.fit(samples).score(test) for name, judge in judges.items()}
    return _Outcome(samples, tstr, _in_fold(test, samples, seed), nearest_distances(train, samples))


def _judge(
    clips: Clips, judges: Mapping[str, Judge], seed: int, job: tuple[Mapping[str, Clips], Split]
) -> tuple[_Outcome, dict[str, dict[str, float]], np.ndarray]:
    """The real profiles' own outcome, TRTS by generator and judge, and the distances of the held-out profiles."""
    drawn, split = job
    train, test = (clips[rows] for rows in split)
    trained = {name: judge.fit(train) for name, judge in judges.items()}

    def scores(tested: Clips) -> dict[str, float]:
        return {name: judge.score(tested) for name, judge in trained.items()}

    real = _Outcome(None, scores(test), _in_fold(test, train, seed), nearest_distances(train))
    return real, {name: scores(samples) for name, samples in drawn.items()}, nearest_distances(train, test)


def _in_fold(test: Clips, others: Clips, seed: int) -> float:
    return forest_test(test, others, seed) if min(len(test), len(others)) >= FEWEST else np.nan


def _like(samples: Any, labels: np.ndarray) -> Clips:
    """As many of the samples of each label as `labels` has, so far as there are that many."""
    names, counts = np.unique(labels, return_counts=True)
    rows = [np.flatnonzero(samples.labels == name)[:count] for name, count in zip(names, counts, strict=True)]
    return samples[np.concatenate(rows)]
