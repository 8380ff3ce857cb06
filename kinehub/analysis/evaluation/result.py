"""What a classifier predicted for each clip, and the figures that follow from it."""

import json
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from kinehub.core.errors import unknown
from kinehub.core.files import PathLike, staged
from kinehub.core.home import home
from kinehub.core.tables import text_columns
from kinehub.hub.store import check_format, check_name

FORMAT_VERSION = 1
_FACTS = ("model", "dataset", "protocol", "classes", "fit_seconds", "predict_seconds", "left_out")
_PER_CLIP = ("ids", "subjects", "labels", "folds", "probabilities")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    model: str
    dataset: str
    protocol: str
    classes: list[str]
    ids: np.ndarray
    subjects: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    probabilities: np.ndarray  # clips × classes
    fit_seconds: float | None  # per fold
    predict_seconds: float  # for all clips
    left_out: int = 0

    def __repr__(self) -> str:
        return f"Result({self.model}: {self.accuracy:.1%} of {len(self.ids)} clips; {self.protocol})"

    @property
    def predicted(self) -> np.ndarray:
        return np.array(self.classes, object)[self.probabilities.argmax(axis=1)]

    @property
    def correct(self) -> np.ndarray:
        return self.predicted == self.labels

    @property
    def accuracy(self) -> float:
        """The share of clips that got their own label, from 0 to 1."""
        return float(self.correct.mean())

    def top(self, k: int) -> float:
        """The share of clips whose label is among the `k` likeliest."""
        ranked = np.argsort(-self.probabilities, axis=1, kind="stable")
        return float((ranked[:, :k] == self._codes[:, None]).any(axis=1).mean())

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over ten equal ranges of confidence."""
        confidence = self.probabilities.max(axis=1)
        gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - self.correct)
        return float(np.abs(gaps).sum() / len(confidence))

    @property
    def confusion(self) -> np.ndarray:
        """Counts of true classes × predicted classes."""
        size = len(self.classes)
        return np.bincount(self._codes * size + self.probabilities.argmax(axis=1), minlength=size**2).reshape(size, -1)

    @property
    def predictions(self) -> pl.DataFrame:
        """A row per clip."""
        texts = text_columns(id=self.ids, subject=self.subjects, label=self.labels, predicted=self.predicted)
        numbers = {"confidence": self.probabilities.max(axis=1), "correct": self.correct, "fold": self.folds}
        return pl.DataFrame(texts | numbers)

    @property
    def by_fold(self) -> pl.DataFrame:
        return self._accuracy_by("fold")

    @property
    def by_subject(self) -> pl.DataFrame:
        return self._accuracy_by("subject")

    @property
    def by_class(self) -> pl.DataFrame:
        """Precision, recall and F1 of each class that has clips."""
        counts = self.confusion
        right, clips, chosen = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
        shares = {"precision": (right, chosen), "recall": (right, clips), "f1": (2 * right, clips + chosen)}
        columns = {name: part / np.maximum(whole, 1) for name, (part, whole) in shares.items()}
        return pl.DataFrame({"label": self.classes, "clips": clips} | columns).filter(pl.col("clips") > 0)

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

    def save(self, name: PathLike) -> Path:
        """Write it to a path that ends in `.parquet`, or under a name into the store, where the app finds it."""
        path = result_path(name)
        facts = {"format_version": FORMAT_VERSION} | {key: getattr(self, key) for key in _FACTS}
        table = self.predictions.with_columns(probabilities=self.probabilities)
        with staged(path) as partial:
            table.write_parquet(partial, metadata={"kinehub": json.dumps(facts)})
        return path

    @cached_property
    def _codes(self) -> np.ndarray:
        return np.searchsorted(self.classes, self.labels.astype(str))

    def _accuracy_by(self, column: str) -> pl.DataFrame:
        return self.predictions.group_by(column).agg(clips=pl.len(), accuracy=pl.mean("correct")).sort(column)


def of_fold(result: Result, fold: int) -> Result:
    """The part of a result that one fold tested."""
    return of_clips(result, result.folds == fold)


def of_clips(result: Result, chosen: np.ndarray) -> Result:
    """The result for some of its clips."""
    return replace(result, **{key: getattr(result, key)[chosen] for key in _PER_CLIP})


def list_results() -> list[str]:
    """The names of the results in the store."""
    return sorted(path.stem for path in (home() / "results").glob("*.parquet"))


def load_result(name: PathLike) -> Result:
    """A saved result, by its name or its path."""
    if not (path := _path(name)).is_file():
        raise unknown("result", os.fspath(name), list_results())
    try:
        facts = json.loads(pl.read_parquet_metadata(path)["kinehub"])
        check_format(facts.pop("format_version"), FORMAT_VERSION, path)
        table = pl.read_parquet(path, columns=["id", "subject", "label", "fold", "probabilities"], glob=False)
    except (KeyError, pl.exceptions.PolarsError) as error:
        raise ValueError(f"Expected a result that kinehub saved in {path}, but found something else.") from error
    return Result(**facts | {key: column.to_numpy() for key, column in zip(_PER_CLIP, table, strict=True)})


def result_path(name: PathLike) -> Path:
    """Where a result of that name is saved. It may replace an earlier result, and nothing else."""
    if (path := _path(name)).exists():
        try:
            load_result(path)
        except ValueError as error:
            raise FileExistsError(f"{path} exists, and is not a result. Choose another name.") from error
    return path


def _path(name: PathLike) -> Path:
    if os.fspath(name).endswith(".parquet"):
        return Path(name).expanduser().resolve()
    return home() / "results" / f"{check_name(os.fspath(name), 'result')}.parquet"


def saved_results() -> tuple[dict[str, Result], list[str]]:
    """The results in the store by name, and why any other file there cannot be read."""
    results, faults = {}, []
    for name in list_results():
        try:
            results[name] = load_result(name)
        except (ValueError, OSError) as error:
            faults.append(str(error))
    return results, faults
