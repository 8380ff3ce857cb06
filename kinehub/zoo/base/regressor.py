"""What every regressor shares."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.folds import groups_of
from kinehub.zoo.base.calibration import Calibration
from kinehub.zoo.base.classifier import Classifier, learn_familiarity
from kinehub.zoo.base.model import Model
from kinehub.zoo.base.targets import require_one_of, scores_of, with_scores

LEVEL = 0.9  # of intervals
_FEWEST_CLIPS = 4
_HELD_OUT = {"subject": "people", "recording": "recordings", "clip": "clips"}


class Regressor(RegressorMixin, Model):
    """A model that gives each clip a number, with an interval. A subclass writes `_fit` and `_estimates`."""

    limits: ClassVar[tuple[str, ...]] = (
        "Its intervals hold for people, sensors and tasks like those it learned from. unfamiliar() flags other clips.",
        "It has learned the scores as they were given, with any bias of their raters. It is not a medical device.",
    )
    finds_grades: ClassVar[bool] = True  # whether estimates are drawn towards the grades of a short scale
    target: str | None = None

    def _fit(self, clips: Clips, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Learn. Returns some or all rows, and their estimates by models that did not see their `groups_of`."""
        raise NotImplementedError

    def _estimates(self, batch: Batch) -> np.ndarray:
        """A number for each clip of a batch in the training layout."""
        raise NotImplementedError

    def fit(self, data: Data, y: Any = None, *, target: str | None = None) -> Self:
        """Train on clips with a number each. Those without one are left out, with a warning.

        Parameters
        ----------
        data
            The training clips.
        y
            A number for each clip.
        target
            The column that holds the numbers. By default it is the setting `target`, or else the labels.

        Returns
        -------
        Self
            The trained model.
        """
        require_one_of(y, target)
        target = None if y is not None else target or self.target or "label"
        clips, scores = with_scores(Clips(data), y, target)
        if len(scores) < _FEWEST_CLIPS or not np.ptp(scores):
            raise ValueError(
                f"A regressor needs {_FEWEST_CLIPS} or more clips whose scores differ, but got {len(scores)} with "
                f"scores from {scores.min():g} to {scores.max():g}. Add clips with other scores."
            )
        with self._all_or_nothing():
            clips = self._begin_fit(clips)
            self.target_ = target or ""
            self.median_, self.range_ = float(np.median(scores)), (float(scores.min()), float(scores.max()))
            rows, held_out = self._fit(clips, scores)
            groups, unit = groups_of(clips[rows])
            self.calibration_ = Calibration.learn(held_out, scores[rows], groups, unit, self.finds_grades)
            self.familiarity_ = learn_familiarity(clips, np.zeros(len(clips), int), per_class=200)
        return self

    def predict(self, data: Data) -> np.ndarray:
        """The score of each clip, familiar or not.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.

        Returns
        -------
        ndarray
            A number for each clip, in the unit of the scores that it learned.
        """
        return self.assess(data)[:, 0]

    def predict_interval(self, data: Data, level: float = LEVEL) -> np.ndarray:
        """The range in which each clip's true score lies, judged by the errors on held-out training people.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.
        level
            The share of new people's clips whose score the interval should hold.

        Returns
        -------
        ndarray
            Clips × 2: the low and the high end.
        """
        return self.assess(data, level)[:, 1:]

    def assess(self, data: Data, level: float = LEVEL) -> np.ndarray:
        """`predict` and `predict_interval` in one pass.

        Parameters
        ----------
        data, level
            As in `predict_interval`.

        Returns
        -------
        ndarray
            Clips × 3: the prediction, and the low and the high end of its interval.
        """
        estimates = self._map(self._estimates, data, "Scoring").astype(float)
        if estimates.ndim != 1 or not np.isfinite(estimates).all():
            raise ValueError(
                "Expected a number for each clip, but the model gave NaN or several. Check the clips' values, or "
                "train or save the model again."
            )
        return np.column_stack(
            [self.calibration_.predictions(estimates), self.calibration_.intervals(estimates, level)]
        )

    def unfamiliar(self, data: Data) -> np.ndarray:
        """Whether each clip shows another movement than the model was trained on, so that its score means nothing.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.

        Returns
        -------
        ndarray
            True or False for each clip.
        """

        def novelty(batch: Batch) -> np.ndarray:
            return self.familiarity_.novelty(batch, np.zeros(len(batch), int))

        return self._map(novelty, data, "Comparing") > 1

    def score(self, data: Data, y: Any = None) -> float:
        """R² on exactly the given clips that have a score, as scikit-learn's tools expect it.

        `analysis.evaluate` gives the figures to report: it leaves out the clips that were trained on.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.
        y
            A number for each clip; by default the column that the model learned.

        Returns
        -------
        float
            1 for no error, and 0 for that of always guessing the mean.
        """
        self._require_fit()
        clips = Clips(data)
        scores = scores_of(clips, y, self.target_)
        return float(super().score(clips[~np.isnan(scores)], scores[~np.isnan(scores)]))

    def _output(self) -> str:
        held_out = f"{self.calibration_.groups} held-out {_HELD_OUT[self.calibration_.unit]}"
        return (
            f"{self.target_ or 'a score'}, which ran from {self.range_[0]:.4g} to {self.range_[1]:.4g} in training, "
            f"with an interval that rests on its errors for {held_out}"
        )


def require_predictor(model: Model) -> Classifier | Regressor:
    """The model, if it is a classifier or a regressor."""
    if not isinstance(model, Classifier | Regressor):
        raise ValueError(
            f"Expected a classifier or a regressor, but {model.architecture} is not one. Choose one such as quick."
        )
    return model
