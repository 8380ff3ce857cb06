"""What all transforms share. A subclass writes `apply`, which works on one batch, and `_fit` if it learns."""

from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from datasets import Dataset
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from kinehub.core.batch import Batch
from kinehub.core.clip import SIGNALS
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import map_clips, map_rows


class Transform(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    learns = False

    def fit(self, data: Data, y: Any = None) -> Self:
        self._fit(Clips(data))
        self._remember(data, y)
        return self

    def _remember(self, data: Data, y: Any) -> None:
        """Let `zoo.from_pipeline` find the training data while its owner has it, without keeping it alive."""
        self._training: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        if isinstance(data, Clips | Dataset):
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
    """Clips to clips."""

    def apply(self, batch: Batch) -> Batch:
        raise NotImplementedError

    def transform(self, data: Data) -> Clips:
        return map_clips(self.apply, Clips(data), self.describe())


class FeatureTransform(Transform):
    """Clips to a matrix with a row per clip."""

    def fit(self, data: Data, y: Any = None) -> Self:
        clips = Clips(data)
        self.channels_ = channel_names(clips)
        self._fit(clips)
        self._remember(data, y)
        return self

    def apply(self, batch: Batch) -> np.ndarray:
        raise NotImplementedError

    def invert(self, features: np.ndarray, batch: Batch) -> np.ndarray:
        """The frames that the features stand for, at the batch's lengths and in its shape."""
        raise NotImplementedError

    def transform(self, data: Data) -> np.ndarray:
        return map_rows(self.apply, Clips(data), type(self).__name__)

    def reconstruct(self, data: Data) -> Clips:
        """The clips as the features describe them."""

        def rebuild(batch: Batch) -> Batch:
            values = self.invert(self.apply(batch), batch).astype(np.float32)
            return batch.replace(values=np.where(np.isnan(batch.values), np.nan, values))

        return map_clips(rebuild, Clips(data), f"{self.describe()}.reconstruct")


def channel_names(clips: Clips) -> list[str]:
    """A name for each number in a frame, such as `left_wrist.z`."""
    if clips.is_profile:
        return list(SIGNALS)
    persons, _, dims = clips.frame_shape
    prefixes = [f"person{person + 1}." for person in range(persons)] if persons > 1 else [""]
    return [f"{prefix}{joint}.{axis}" for prefix in prefixes for joint in clips.joints for axis in "xyz"[:dims]]
