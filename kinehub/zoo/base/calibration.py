"""What a regressor's errors on held-out people say about its next answers: their intervals, and the likely grade."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri, stdtrit

from kinehub.zoo.registry import storable

_MOST_ERRORS = 1000
_MOST_GRADES, _CLIPS_PER_GRADE = 7, 5  # scores with so few values, repeated so often, are the grades of a scale
_FREEDOM = 2  # degrees for each person, whose errors are partly their own and partly each clip's
_SHARPNESS = 2.5  # on the log odds of passing a grade; without limit, the answer would be the median grade


@storable
@dataclass(frozen=True)
class Calibration:
    """From a model's raw estimates to predictions and intervals."""

    errors: np.ndarray  # the sizes of held-out errors, sorted
    groups: int  # how many people, recordings or clips they come from
    unit: str  # which of those
    grades: np.ndarray  # sorted; empty for a continuous score
    passing: np.ndarray  # the slope and intercept of the log odds of exceeding each grade but the last

    def __post_init__(self) -> None:
        if not len(self.errors) or self.groups < 1 or self.passing.shape != (max(len(self.grades) - 1, 0), 2):
            raise ValueError("The model's intervals are damaged. Fit or save it again.")

    @classmethod
    def learn(
        cls, held_out: np.ndarray, scores: np.ndarray, groups: np.ndarray, unit: str, find_grades: bool
    ) -> "Calibration":
        """`held_out` holds each clip's raw estimate by a model that did not see its group."""
        errors = np.sort(abs(held_out - scores))
        errors = errors[np.linspace(0, len(errors) - 1, min(len(errors), _MOST_ERRORS)).round().astype(int)]
        grades = np.unique(scores)
        if not find_grades or len(grades) > min(_MOST_GRADES, len(scores) / _CLIPS_PER_GRADE):
            grades = grades[:0]
        passing = np.array([_log_odds(held_out, scores, grade) for grade in grades[:-1]]).reshape(-1, 2)
        return cls(errors, len(set(groups)), unit, grades, passing)

    def predictions(self, estimates: np.ndarray) -> np.ndarray:
        """On a scale of grades, estimates are drawn towards the median grade, and keep their order."""
        if not len(self.grades):
            return estimates
        slopes, intercepts = self.passing.T
        return self.grades[0] + expit(_SHARPNESS * (estimates[:, None] * slopes + intercepts)) @ np.diff(self.grades)

    def intervals(self, estimates: np.ndarray, level: float) -> np.ndarray:
        """Clips × 2. Few people tell little of the next one, so the width grows as Student's t does."""
        if not 0 < level < 1:
            raise ValueError(f"Expected a level between 0 and 1, such as 0.9, but got {level!r}.")
        count, tail = len(self.errors), (1 + level) / 2
        reached = min(level, count / (count + 1))  # beyond the largest error, the normal curve is all there is to go by
        error = self.errors[int(np.ceil(reached * (count + 1) - 1e-9)) - 1]
        half = error * stdtrit(_FREEDOM * self.groups, tail) / ndtri((1 + reached) / 2)
        predicted = self.predictions(estimates)
        bounds = np.column_stack([np.minimum(estimates - half, predicted), np.maximum(estimates + half, predicted)])
        return bounds.clip(*self.grades[[0, -1]]) if len(self.grades) else bounds


def _log_odds(estimates: np.ndarray, scores: np.ndarray, grade: float) -> tuple[float, float]:
    """The line from an estimate to the log odds of a score above the grade. It never falls."""
    from sklearn.linear_model import LogisticRegression

    centre, spread = scores.mean(), scores.std()
    line = LogisticRegression(C=100).fit((estimates[:, None] - centre) / spread, scores > grade)
    slope = line.coef_.item() / spread
    if slope <= 0:
        return 0.0, float(np.log((scores > grade).sum() / (scores <= grade).sum()))
    return slope, line.intercept_.item() - slope * centre
