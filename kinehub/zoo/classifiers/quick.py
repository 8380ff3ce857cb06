"""The default classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_whole
from kinehub.core.folds import some_rows
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.signals import AMPLITUDES, amplitudes, shapes
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.features.channels import channels, normalised, resampled_channels
from kinehub.zoo.features.copies import FEW, fit_on_copies
from kinehub.zoo.features.kernels import Kernels
from kinehub.zoo.features.logistic import fit_logistic
from kinehub.zoo.features.ridge import fit_ridge
from kinehub.zoo.storage.frozen import Softmax

_FRAMES = 32
_MOST_EXAMPLES = 500
_PROFILE_FRAMES, _MOST_PROFILE_MIXTURES = 64, 32
_OUTLINE_FEATURES = len(AMPLITUDES) + 4
_SPREAD = 0.1  # of a scaled channel: about that of a joint, in body heights
_STILL = 1e-5  # a channel that spreads less, such as a locked joint, holds only rounding
_FLOOR = 1e-9  # under the amplitudes of a point at rest


@dataclass(eq=False, repr=False, kw_only=True)
class Quick(Classifier):
    """Random convolutions over joints, bone directions and distances in the body's own frame, then a ridge
    classifier whose penalty and confidence are set on held-out training people.

    Of profiles it reads the speed alone: its duration, its amplitudes, and convolutions over its shape. One channel
    needs few mixtures, so at most 32 are drawn, and logistic regression takes the place of the ridge.

    Channels alone, such as joint angles, are read by their names, each scaled by its spread in the training clips.

    Parameters
    ----------
    mixtures
        The number of random mixtures of channels. Each gives eight features.
    joints
        A layout or a list of joints: use only those.
    random_state
        The seed.

    Examples
    --------
    >>> from kinehub import load_dataset, zoo
    >>> data = load_dataset("demo-exercises")
    >>> zoo.create("quick", mixtures=100).fit(data["train"]).score(data["test"]) > 0.9
    True
    """

    mixtures: int = 1000
    joints: str | Sequence[str] | None = None
    random_state: int = 0

    any_unit = any_rate = True

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        require_whole("mixtures", self.mixtures, 1)
        random = np.random.default_rng(self.random_state)
        examples = clips[some_rows(len(clips), _MOST_EXAMPLES, random)]
        if clips.only_channels:
            self._learn_channels(examples, clips.channel_units)
        mixtures = min(self.mixtures, _MOST_PROFILE_MIXTURES) if clips.is_profile else self.mixtures
        self.kernels_ = Kernels.draw(map_rows(self._series, examples, "Drawing kernels"), mixtures, random)
        if clips.is_profile:
            features = map_rows(self._features, clips, "Extracting features")
            self.head_ = fit_logistic(features, clips, codes, _OUTLINE_FEATURES)
        elif not clips.only_channels and len(clips) <= min(FEW * (codes.max() + 1), _MOST_EXAMPLES):
            upright = normalised(clips.batch(), _FRAMES)
            self.head_ = fit_on_copies(lambda batch: self.kernels_.apply(channels(batch)), upright, codes, random)
        else:
            self.head_ = fit_ridge(self._features, clips, codes)

    def _learn_channels(self, examples: Clips, units: dict[str, str]) -> None:
        series = map_rows(lambda batch: resampled_channels(batch, _FRAMES), examples, "Scaling channels")
        seen = np.ma.masked_invalid(series.reshape(-1, series.shape[2]).astype(float))
        spread = seen.std(axis=0).filled(0)
        self.channel_units_ = units
        self.channel_means_ = seen.mean(axis=0).filled(0).astype(np.float32)
        self.channel_gains_ = np.where(spread > _STILL, _SPREAD / np.maximum(spread, _STILL), 0).astype(np.float32)

    def _map(self, function: Callable[[Batch], np.ndarray], data: Data, description: str) -> np.ndarray:
        clips, trained = Clips(data), getattr(self, "channel_units_", {})
        given = clips.channel_units if clips.only_channels else {}
        other = [
            f"{name} in {unit}" for name, unit in trained.items() if unit and given.get(name) not in (unit, "", None)
        ]
        if other:
            raise ValueError(f"The model was trained on {listed(other)}, but got other units. Convert the channels.")
        return super()._map(function, clips, description)

    def _conform(self, batch: Batch) -> Batch:
        batch = super()._conform(batch)
        return self.layout_.conform(batch, any_rate=True) if batch.is_profile else batch  # amplitudes have a unit

    def _probabilities(self, batch: Batch) -> np.ndarray:
        return Softmax().apply(self.head_.apply(self._features(batch)))

    def _features(self, batch: Batch) -> np.ndarray:
        features = self.kernels_.apply(self._series(batch))
        return np.hstack([_outline(batch), features]) if batch.is_profile else features

    def _series(self, batch: Batch) -> np.ndarray:
        if batch.is_profile:
            return shapes(batch, _PROFILE_FRAMES)[:, :, None]
        if batch.only_channels:
            return np.nan_to_num((resampled_channels(batch, _FRAMES) - self.channel_means_) * self.channel_gains_)
        return channels(normalised(batch, _FRAMES))


def _outline(batch: Batch) -> np.ndarray:
    """Of each profile: its duration and amplitudes, its number of peaks, and how slow it is at its ends and lulls."""
    shape = shapes(batch, _PROFILE_FRAMES)
    peaks = ((shape[:, 1:-1] > shape[:, :-2]) & (shape[:, 1:-1] > shape[:, 2:])).sum(axis=1)
    sizes = np.column_stack([amplitudes(batch) + _FLOOR, 1 + peaks, shape[:, [0, -1]] + 0.05])
    return np.column_stack([np.log(sizes), np.quantile(shape, 0.1, axis=1)])
