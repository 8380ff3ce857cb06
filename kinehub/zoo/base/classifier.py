"""What every classifier shares. A subclass writes `_fit` and `_probabilities`."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import map_rows
from kinehub.zoo.base.familiarity import Familiarity
from kinehub.zoo.base.model import Model, labels_of


class Classifier(ClassifierMixin, Model):
    limits = (
        "It knows only the labels above. unfamiliar() flags clips that are unlike all of its training data.",
        "Expect lower accuracy with other sensors or people than it was trained on. It is not a medical device.",
    )

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        """Learn from clips and their indices into `classes_`."""
        raise NotImplementedError

    def _probabilities(self, batch: Batch) -> np.ndarray:
        """Clips × classes, for a batch in the training layout."""
        raise NotImplementedError

    def fit(self, data: Data, y: Any = None) -> Self:
        """Train on the labels `y`, or on the data's own."""
        self._fit(*self._begin_classifying(data, y))
        return self

    def _begin_classifying(self, data: Data, y: Any) -> tuple[Clips, np.ndarray]:
        clips = self._begin_fit(data)
        codes = self._learn_classes(clips, y)
        if len(self.classes_) < 2:
            raise ValueError(f"A classifier needs two or more labels, but every clip is {self.classes_[0]!r}.")
        self.familiarity_ = Familiarity.learn(clips, codes)
        return clips, codes

    def predict_proba(self, data: Data) -> np.ndarray:
        """Clips × `classes_`."""
        return self._map(self._probabilities, data, "Classifying")

    def predict(self, data: Data) -> np.ndarray:
        """The likeliest label of each clip, familiar or not."""
        best = self.predict_proba(data).argmax(axis=1)
        return self.classes_[best]

    def novelty(self, data: Data) -> np.ndarray:
        """How far each clip lies from the nearest class; above 1 is unfamiliar."""
        return self._map(lambda batch: self.familiarity_.novelty(batch), data, "Comparing with training data")

    def unfamiliar(self, data: Data) -> np.ndarray:
        """Whether each clip is unlike everything that the model was trained on."""
        return self.novelty(data) > 1

    def score(self, data: Data, y: Any = None) -> float:
        """Accuracy, from 0 to 1."""
        clips = Clips(data)
        predicted, labels = self.predict(clips).astype(object), labels_of(clips, y).astype(object)
        return float(np.mean((predicted == labels) | (predicted.astype(str) == labels.astype(str))))  # 1, 1.0 and "1"

    def _map(self, function: Callable[[Batch], np.ndarray], data: Data, description: str) -> np.ndarray:
        return map_rows(lambda batch: function(self._conform(batch)), Clips(data), description)


def require_classifier(model: Any) -> Classifier:
    if not isinstance(model, Classifier):
        raise ValueError(f"Expected a classifier, but {model.architecture} is not one. Choose one such as quick.")
    return model
