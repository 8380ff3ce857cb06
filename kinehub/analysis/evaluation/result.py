"""What a classifier predicted for each clip, and the figures that follow from it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import polars as pl
from sklearn import metrics

from kinehub.analysis.evaluation.result_files import not_a_result, path_of, read_result, write_result
from kinehub.analysis.evaluation.score_result import ScoreResult
from kinehub.cards.text import counted
from kinehub.core.errors import unknown
from kinehub.core.files import PathLike
from kinehub.core.home import home
from kinehub.core.tables import text_columns


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What a classifier predicted for each clip, and the figures that follow from it.

    Parameters
    ----------
    model, dataset
        Their names; the dataset as `name@revision` of each source.
    protocol
        How the clips were kept apart from training, in words.
    classes
        Every label of the clips or the model, sorted.
    ids, subjects, labels, folds
        An entry for each scored clip.
    probabilities
        Clips × classes.
    fit_seconds
        The mean time to train one fold, or None for a model that came trained.
    predict_seconds
        The time to predict all clips.
    left_out
        How many of the given clips were not scored. The protocol says why.
    target
        The column that the classes came from; empty for the labels.
    """

    per_clip: ClassVar[dict[str, str]] = {
        "ids": "id",
        "subjects": "subject",
        "labels": "label",
        "folds": "fold",
        "probabilities": "probabilities",
    }

    model: str
    dataset: str
    protocol: str
    classes: list[str]
    ids: np.ndarray
    subjects: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    probabilities: np.ndarray
    fit_seconds: float | None
    predict_seconds: float
    left_out: int = 0
    target: str = ""

    def __repr__(self) -> str:
        return f"Result({self.model}: {self.accuracy:.1%} of {len(self.ids)} clips; {self.protocol})"

    @property
    def predicted(self) -> np.ndarray:
        """The likeliest label of each clip."""
        return np.array(self.classes, object)[self.probabilities.argmax(axis=1)]

    @property
    def correct(self) -> np.ndarray:
        """Whether each clip got its own label."""
        return self.predicted == self.labels

    @property
    def accuracy(self) -> float:
        """The share of clips that got their own label, from 0 to 1."""
        return float(self.correct.mean())

    @property
    def figures(self) -> dict[str, float]:
        """What a model's card states."""
        return {"accuracy": self.accuracy}

    def top(self, k: int) -> float:
        """The share of clips whose label is among the likeliest.

        Parameters
        ----------
        k
            How many of the likeliest labels count.

        Returns
        -------
        float
            From 0 to 1.
        """
        last = len(self.classes) - 1
        if k == 1 or k > last:
            return self.accuracy if k == 1 else 1.0
        codes = np.searchsorted(self.classes, self.labels.astype(str))
        # Reversed, so that a tie goes to the first label, as it does in `predicted`.
        return metrics.top_k_accuracy_score(last - codes, self.probabilities[:, ::-1], k=k, labels=range(last + 1))

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over ten equal ranges of confidence."""
        confidence = self.probabilities.max(axis=1)
        gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - self.correct)
        return float(np.abs(gaps).sum() / len(confidence))

    @property
    def confusion(self) -> np.ndarray:
        """Counts of true classes × predicted classes."""
        return metrics.confusion_matrix(self.labels, self.predicted, labels=self.classes)

    @property
    def predictions(self) -> pl.DataFrame:
        """A row per clip, with its label, the prediction, its confidence and its fold."""
        texts = text_columns(id=self.ids, subject=self.subjects, label=self.labels, predicted=self.predicted)
        numbers = {"confidence": self.probabilities.max(axis=1), "correct": self.correct, "fold": self.folds}
        return pl.DataFrame(texts | numbers)

    @property
    def by_fold(self) -> pl.DataFrame:
        """The number of clips and the accuracy of each fold."""
        return self._accuracy_by("fold")

    @property
    def by_subject(self) -> pl.DataFrame:
        """The number of clips and the accuracy of each person."""
        return self._accuracy_by("subject")

    @property
    def by_class(self) -> pl.DataFrame:
        """Precision, recall and F1 of each class that has clips."""
        precision, recall, f1, clips = metrics.precision_recall_fscore_support(
            self.labels, self.predicted, labels=self.classes, zero_division=0
        )
        columns = {
            "label": self.classes,
            "clips": clips.astype(int),
            "precision": precision,
            "recall": recall,
            "f1": f1,
        }
        return pl.DataFrame(columns).filter(pl.col("clips") > 0)

    def summary(self) -> dict[str, object]:
        """The headline figures with their protocol. Precision, recall and F1 are means over classes."""
        means = self.by_class.select("precision", "recall", "f1").mean().row(0, named=True)
        figures = {
            "clips": len(self.ids),
            "left_out": self.left_out,
            "accuracy": self.accuracy,
            "top_5": self.top(5),
        } | means
        seconds = {"fit_seconds": self.fit_seconds, "predict_seconds": self.predict_seconds}
        names = {"model": self.model, "dataset": self.dataset, "protocol": self.protocol}
        return names | figures | {"calibration_error": self.calibration_error} | seconds

    def headline(self) -> str:
        """The accuracy and its protocol, in words."""
        return f"Accuracy {self.accuracy:.1%} on {counted(len(self.ids), 'clip')} ({self.protocol})"

    def save(self, name: PathLike) -> Path:
        """Write the result. It replaces an earlier result, and no other file.

        Parameters
        ----------
        name
            A path that ends in `.parquet`, or a name in the store, where the app finds it.

        Returns
        -------
        Path
            The file.
        """
        return write_result(self, self.predictions.with_columns(probabilities=self.probabilities), name)

    def _accuracy_by(self, column: str) -> pl.DataFrame:
        return self.predictions.group_by(column).agg(clips=pl.len(), accuracy=pl.mean("correct")).sort(column)


R = TypeVar("R", Result, ScoreResult)


def of_fold(result: Result, fold: int) -> Result:
    """The part of a result that one fold tested."""
    return of_clips(result, result.folds == fold)


def of_clips(result: R, chosen: np.ndarray) -> R:
    """The result for some of its clips."""
    return replace(result, **{key: getattr(result, key)[chosen] for key in result.per_clip})


def list_results() -> list[str]:
    """The names of the results in the store.

    Returns
    -------
    list of str
        Names that `load_result` takes.
    """
    return sorted(path.stem for path in (home() / "results").glob("*.parquet"))


def load_result(name: PathLike) -> Result | ScoreResult:
    """Open a saved result.

    Parameters
    ----------
    name
        Its name in the store, or a path that ends in `.parquet`.

    Returns
    -------
    Result or ScoreResult
        As it was saved.
    """
    path = path_of(name)
    if not path.is_file():
        raise unknown("result", os.fspath(name), list_results())
    facts, table = read_result(path)
    kind: Any = Result if "classes" in facts else ScoreResult
    try:
        return kind(**facts | {field: table[column].to_numpy() for field, column in kind.per_clip.items()})
    except (TypeError, pl.exceptions.PolarsError) as error:
        raise not_a_result(path) from error


def saved_results() -> tuple[dict[str, Result | ScoreResult], list[str]]:
    """Open every result in the store.

    Returns
    -------
    tuple
        The results by name, and why any other file there cannot be read.
    """
    results, faults = {}, []
    for name in list_results():
        try:
            results[name] = load_result(name)
        except (ValueError, OSError) as error:
            faults.append(str(error))
    return results, faults
