"""What all transforms share. A subclass writes `apply`, which works on one batch, and `_fit` if it learns."""

from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from kinehub.core.arrow.selection import is_dataset
from kinehub.core.batch import Batch
from kinehub.core.clip import SIGNALS
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import map_clips, map_rows


class Transform(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A scikit-learn transformer of clips. A subclass that must be fitted sets `learns` and writes `_fit`."""

    learns = False

    def fit(self, data: Data, y: Any = None) -> Self:
        """Learn from the clips, if there is anything to learn. They are not kept.

        Parameters
        ----------
        data
            A `Dataset`, `Clips`, a `Clip`, or a list of them.
        y
            The labels that a pipeline passes along. No transform learns from them.

        Returns
        -------
        Transform
            Itself.
        """
        self._fit(Clips(data))
        self._remember(data, y)
        return self

    def _remember(self, data: Data, y: Any) -> None:
        """Let `zoo.from_pipeline` find the training data while its owner has it, without keeping it alive."""
        self._training: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        if isinstance(data, Clips) or is_dataset(data):
            self._training[data] = y

    @property
    def _fitted_on(self) -> tuple[Data, Any] | None:
        """The data and labels of the last fit, or None if they are gone."""
        return next(iter(getattr(self, "_training", {}).items()), None)

    def _fit(self, clips: Clips) -> None:
        """Learn from the clips, if there is anything to learn."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_training"}

    def describe(self) -> str:
        """The call that makes this transform, with every setting, as a clip's history records it."""
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params(deep=False).items())
        return f"{type(self).__name__}({settings})"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.learns
        return tags


class ClipTransform(Transform, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Clips to as many clips. A subclass writes `apply`."""

    def apply(self, batch: Batch) -> Batch:
        """The transformed batch, with the same clips in the same order."""
        raise NotImplementedError

    def transform(self, data: Data) -> Clips:
        """Transform each clip.

        Parameters
        ----------
        data
            A `Dataset`, `Clips`, a `Clip`, or a list of them.

        Returns
        -------
        Clips
            The new clips, with their columns, and with this step in their history.
        """
        return map_clips(self.apply, Clips(data), self.describe())


class FeatureTransform(Transform):
    """Clips to a matrix with a row per clip. A subclass writes `apply`, `invert` and `get_feature_names_out`."""

    def fit(self, data: Data, y: Any = None) -> Self:
        clips = Clips(data)
        self.channels_ = channel_names(clips)
        self._fit(clips)
        self._remember(data, y)
        return self

    def apply(self, batch: Batch) -> np.ndarray:
        """Clips × features, for one batch."""
        raise NotImplementedError

    def invert(self, features: np.ndarray, batch: Batch) -> np.ndarray:
        """The frames that the features stand for, at the batch's lengths and in its shape."""
        raise NotImplementedError

    def transform(self, data: Data) -> np.ndarray:
        """Describe each clip by numbers.

        Parameters
        ----------
        data
            A `Dataset`, `Clips`, a `Clip`, or a list of them.

        Returns
        -------
        ndarray
            Clips × features, which `get_feature_names_out` names.
        """
        return map_rows(self.apply, Clips(data), type(self).__name__)

    def reconstruct(self, data: Data) -> Clips:
        """Rebuild the clips from their features.

        Parameters
        ----------
        data
            A `Dataset`, `Clips`, a `Clip`, or a list of them.

        Returns
        -------
        Clips
            The clips as the features describe them, at their own lengths and with their own gaps.
        """

        def rebuild(batch: Batch) -> Batch:
            values = self.invert(self.apply(batch), batch).astype(np.float32)
            return batch.replace(values=np.where(np.isnan(batch.values), np.nan, values))

        return map_clips(rebuild, Clips(data), f"{self.describe()}.reconstruct")


def channel_names(clips: Clips) -> list[str]:
    """A name for each number in a frame, such as `left_wrist.z`."""
    if clips.is_profile:
        return list(SIGNALS)
    if clips.only_channels:
        return list(clips.joints)
    persons, _, dims = clips.frame_shape
    prefixes = [f"person{person + 1}." for person in range(persons)] if persons > 1 else [""]
    return [f"{prefix}{joint}.{axis}" for prefix in prefixes for joint in clips.joints for axis in "xyz"[:dims]]
