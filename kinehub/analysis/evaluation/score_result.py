"""What a regressor predicted for each clip, and the figures that follow from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl

from kinehub.analysis.evaluation.result_files import write_result
from kinehub.cards.text import counted
from kinehub.core.files import PathLike
from kinehub.core.tables import text_columns
from kinehub.zoo.base.regressor import LEVEL

MAE, SPEARMAN = "mean absolute error", "Spearman correlation"  # as cards name them
BASELINE = f"{MAE} of guessing the median"


@dataclass(frozen=True, eq=False, repr=False)
class ScoreResult:
    """What a regressor predicted for each clip, and the figures that follow from it.

    Parameters
    ----------
    model, dataset
        Their names; the dataset as `name@revision` of each source.
    protocol
        How the clips were kept apart from training, in words.
    target
        The column that holds the scores; empty if they were given as `y`.
    ids, subjects, folds, actual, predicted
        An entry for each scored clip.
    low, high
        The ends of each prediction's 90 % interval; NaN for a plain scikit-learn pipeline.
    baseline
        What guessing gives for each clip: the median of the training scores.
    fit_seconds, predict_seconds, left_out
        As in `Result`.
    """

    per_clip: ClassVar[dict[str, str]] = {"ids": "id", "subjects": "subject", "folds": "fold"} | {
        name: name for name in ("actual", "predicted", "low", "high", "baseline")
    }

    model: str
    dataset: str
    protocol: str
    target: str
    ids: np.ndarray
    subjects: np.ndarray
    folds: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    low: np.ndarray
    high: np.ndarray
    baseline: np.ndarray
    fit_seconds: float | None
    predict_seconds: float
    left_out: int = 0

    def __repr__(self) -> str:
        return f"ScoreResult({self.model}: MAE {self.mae:.3g} on {len(self.ids)} clips; {self.protocol})"

    @property
    def mae(self) -> float:
        """The mean absolute error, in the unit of the scores."""
        return float(abs(self.predicted - self.actual).mean())

    @property
    def baseline_mae(self) -> float:
        """The mean absolute error of always guessing the median training score. A model must do better to be of use."""
        return float(abs(self.baseline - self.actual).mean())

    @property
    def rmse(self) -> float:
        """The root of the mean squared error."""
        return float(np.sqrt(np.mean((self.predicted - self.actual) ** 2)))

    @property
    def spearman(self) -> float:
        """The rank correlation of predicted and actual scores; NaN if either is constant."""
        return self.predictions.select(pl.corr("actual", "predicted", method="spearman").fill_null(np.nan)).item()

    @property
    def coverage(self) -> float:
        """The share of scores that lie in their 90 % interval, from 0 to 1; NaN without intervals."""
        is_inside = (self.low <= self.actual) & (self.actual <= self.high)
        return np.nan if np.isnan(self.low).any() else float(is_inside.mean())

    @property
    def figures(self) -> dict[str, float]:
        """What a model's card states."""
        figures = {
            MAE: self.mae,
            BASELINE: self.baseline_mae,
            SPEARMAN: self.spearman,
            f"share of scores in their {LEVEL:.0%} interval": self.coverage,
        }
        return {name: value for name, value in figures.items() if np.isfinite(value)}

    @property
    def predictions(self) -> pl.DataFrame:
        """A row per clip: `id`, `subject`, `actual`, `predicted`, `low`, `high`, `baseline` and `fold`."""
        numbers = {name: getattr(self, name) for name in ("actual", "predicted", "low", "high", "baseline")}
        columns = text_columns(id=self.ids, subject=self.subjects) | numbers | {"fold": self.folds}
        return pl.DataFrame(columns, nan_to_null=True)

    @property
    def by_fold(self) -> pl.DataFrame:
        """The number of clips, the mean actual and predicted score, and the mean absolute error of each fold."""
        return self._errors_by("fold")

    @property
    def by_subject(self) -> pl.DataFrame:
        """The number of clips, the mean actual and predicted score, and the mean absolute error of each person."""
        return self._errors_by("subject")

    def summary(self) -> dict[str, object]:
        """The headline figures with their protocol. One that does not exist is None."""
        names = {"model": self.model, "dataset": self.dataset, "protocol": self.protocol, "target": self.target}
        figures = {name: getattr(self, name) for name in ("mae", "baseline_mae", "rmse", "spearman", "coverage")}
        figures["interval_width"] = float(np.mean(self.high - self.low))
        known = {name: None if np.isnan(value) else value for name, value in figures.items()}
        seconds = {"fit_seconds": self.fit_seconds, "predict_seconds": self.predict_seconds}
        return names | {"clips": len(self.ids), "left_out": self.left_out} | known | seconds

    def headline(self) -> str:
        """The main figures and their protocol, in words."""
        text = (
            f"Mean absolute error {self.mae:.3g} on {counted(len(self.ids), 'clip')} ({self.protocol}), where guessing "
            f"the median gives {self.baseline_mae:.3g}."
        )
        if np.isfinite(self.spearman):
            text += f" Spearman correlation {self.spearman:.2f}."
        if np.isfinite(self.coverage):
            text += f" The {LEVEL:.0%} intervals hold {self.coverage:.0%} of the scores."
        return text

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
        return write_result(self, self.predictions, name)

    def _errors_by(self, column: str) -> pl.DataFrame:
        error = (pl.col("predicted") - pl.col("actual")).abs().mean()
        table = self.predictions.group_by(column).agg(
            pl.len().alias("clips"), pl.mean("actual", "predicted"), mae=error
        )
        return table.sort(column)
