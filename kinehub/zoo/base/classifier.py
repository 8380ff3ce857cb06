"""What every classifier shares."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import map_batches
from kinehub.zoo.base.events import Durations, are_annotated, examples_of
from kinehub.zoo.base.familiarity import Familiarity
from kinehub.zoo.base.labels import labels_of
from kinehub.zoo.base.model import Model
from kinehub.zoo.base.resemblance import Resemblance
from kinehub.zoo.base.stillness import held_postures
from kinehub.zoo.base.targets import labelled_by, require_one_of
from kinehub.zoo.encoders.cutting import has_limbs


class Classifier(ClassifierMixin, Model):
    """A model that gives each clip one of the labels `classes_`. A subclass writes `_fit` and `_probabilities`."""

    limits = (
        "It knows only the labels above. unfamiliar() flags clips that are unlike all of its training data.",
        "Expect lower accuracy with other sensors or people than it was trained on. It is not a medical device.",
    )

    postures_: Sequence[int] = ()  # the classes whose training clips were motionless
    durations_: Durations | None = None  # of the events, if it learned from continuous recordings
    familiarity_: Familiarity | Resemblance

    @property
    def usual_seconds(self) -> float:
        """How long a training clip lasts."""
        frames = sum(counts["frames"] for counts in self.training_.splits.values())
        return frames / self.training_.clips / float(np.mean(self.training_.fps))

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        """Learn from clips and their indices into `classes_`."""
        raise NotImplementedError

    def _probabilities(self, batch: Batch) -> np.ndarray:
        """Clips × classes, for a batch in the training layout."""
        raise NotImplementedError

    def fit(self, data: Data, y: Any = None, *, target: str | None = None) -> Self:
        """Train on labelled clips.

        Parameters
        ----------
        data
            The training clips. Or recordings that have `events` and no label: it then learns the events, and the
            label "none of these" from the rest.
        y
            A label for each clip; by default the clips' own.
        target
            A column to take the classes from instead. Clips with no value in it are left out, with a warning.

        Returns
        -------
        Self
            The trained model.
        """
        require_one_of(y, target)
        target = None if target == "label" else target
        with self._all_or_nothing():
            self._fit(*self._begin_classifying(labelled_by(Clips(data), target) if target else data, y))
            if target:
                self.target_ = target
        return self

    def _begin_classifying(self, data: Data, y: Any) -> tuple[Clips, np.ndarray]:
        clips = self._begin_fit(data)
        self.__dict__.pop("durations_", None)
        if y is None and are_annotated(clips):
            self.durations_ = Durations.learn(clips)
            clips = examples_of(clips, self.durations_)
        codes = self._learn_classes(clips, y)
        if len(self.classes_) < 2:
            raise ValueError(f"A classifier needs two or more labels, but every clip is {self.classes_[0]!r}.")
        self._learn_familiarity(clips, codes)
        return clips, codes

    def _learn_familiarity(self, clips: Clips, codes: np.ndarray) -> None:
        self.postures_ = held_postures(clips, codes)
        self.familiarity_ = learn_familiarity(clips, codes)

    def _assess(self, batch: Batch) -> np.ndarray:
        """The probabilities, and a last column of novelty."""
        probabilities = self._probabilities(batch)
        return np.column_stack([probabilities, self.familiarity_.novelty(batch, probabilities.argmax(axis=1))])

    def predict_proba(self, data: Data) -> np.ndarray:
        """How likely each label is.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.

        Returns
        -------
        ndarray
            Clips × `classes_`; each row sums to 1.
        """
        return self._checked(self._map(self._probabilities, data, "Classifying"))

    def assess(self, data: Data) -> tuple[np.ndarray, np.ndarray]:
        """`predict_proba` and `novelty` in one pass.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.

        Returns
        -------
        tuple of ndarray
            The probabilities, and the novelty of each clip.
        """
        both = self._map(self._assess, data, "Classifying")
        return self._checked(both[:, :-1]), both[:, -1]

    def assess_batch(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """`assess` for a `Batch`, here and now, as the windows of a timeline need it."""
        both = self._assess(self._conform(batch))
        return self._checked(both[:, :-1]), both[:, -1]

    def _checked(self, probabilities: np.ndarray) -> np.ndarray:
        if probabilities.shape[1] != len(self.classes_) or np.isnan(probabilities).any():
            raise ValueError(
                f"Expected {len(self.classes_)} probabilities for each clip, but the model gave NaN or another number "
                "of them. Check the clips' values, or train or save the model again."
            )
        return probabilities

    def predict(self, data: Data) -> np.ndarray:
        """The likeliest label of each clip, familiar or not.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.

        Returns
        -------
        ndarray
            One of `classes_` for each clip.
        """
        best = self.predict_proba(data).argmax(axis=1)
        return self.classes_[best]

    def novelty(self, data: Data) -> np.ndarray:
        """How unlike each clip is to the training clips of its likeliest label.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.

        Returns
        -------
        ndarray
            A distance for each clip; above 1 is unfamiliar.
        """
        return self.assess(data)[1]

    def unfamiliar(self, data: Data) -> np.ndarray:
        """Whether each clip is unlike everything that the model was trained on.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.

        Returns
        -------
        ndarray
            True where `novelty` is above 1.
        """
        return self.novelty(data) > 1

    def score(self, data: Data, y: Any = None) -> float:
        """Accuracy on exactly the given clips, as scikit-learn's tools expect it.

        `analysis.evaluate` gives the figure to report: it leaves out the clips that were trained on.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints, unit and rate.
        y
            A label for each clip; by default the clips' own, or the column that it was trained on.

        Returns
        -------
        float
            From 0 to 1.
        """
        clips = labelled_by(Clips(data), self.target_) if self.target_ and y is None else Clips(data)
        predicted, labels = self.predict(clips).astype(object), labels_of(clips, y, self.classes_).astype(object)
        return float(np.mean((predicted == labels) | (predicted.astype(str) == labels.astype(str))))  # 1, 1.0 and "1"


def learn_familiarity(clips: Clips, codes: np.ndarray, **settings: Any) -> Familiarity | Resemblance:
    """What tells unfamiliar clips. The `settings` are those of `Resemblance`, which serves where all show limbs."""
    has_bodies = all(shown.all() for shown in map_batches(has_limbs, clips, "Checking clips"))
    return Resemblance.learn(clips, codes, **settings) if has_bodies else Familiarity.learn(clips, codes)


def require_classifier(model: Model) -> Classifier:
    """The model, if it is a classifier."""
    if not isinstance(model, Classifier):
        raise ValueError(f"Expected a classifier, but {model.architecture} is not one. Choose one such as quick.")
    return model
