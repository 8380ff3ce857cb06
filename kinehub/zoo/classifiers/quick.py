"""The default classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import require_whole
from kinehub.core.folds import some_rows
from kinehub.core.parallel.runner import map_batches, map_rows
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.convolving import (
    FRAMES,
    MOST_EXAMPLES,
    MOST_PROFILE_MIXTURES,
    OUTLINE_FEATURES,
    Convolving,
    profile_outline,
)
from kinehub.zoo.features.channels import channels, normalised
from kinehub.zoo.features.copies import FEW, fit_on_copies
from kinehub.zoo.features.fine import FineDistances
from kinehub.zoo.features.kernels import CLIPS_AT_ONCE, Kernels
from kinehub.zoo.features.logistic import fit_logistic
from kinehub.zoo.features.ridge import fit_ridge
from kinehub.zoo.storage.frozen import Softmax

_STRIDE = 2  # frames between the responses to a body
_MOST_BODIES = 250  # clips that kernels are drawn from


@dataclass(eq=False, repr=False, kw_only=True)
class Quick(Classifier, Convolving):
    """Random convolutions over joints, bone directions and distances in the body's own frame, then a ridge
    classifier whose penalty and confidence are set on held-out training people.

    Long rests are shortened, and further points near each other, such as fingers, get convolutions of their own.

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

    short_rests_ = False  # as models that were stored without it have learned
    fine_ = cast(FineDistances | None, None)  # annotated, it would become a setting

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        require_whole("mixtures", self.mixtures, 1)
        random = np.random.default_rng(self.random_state)
        examples = self._examples(clips, random)
        self.short_rests_ = self.durations_ is None  # the rest in a window tells that it misses its event
        self.fine_ = None
        if clips.is_profile or clips.only_channels:
            mixtures = min(self.mixtures, MOST_PROFILE_MIXTURES) if clips.is_profile else self.mixtures
            self.kernels_ = Kernels.draw(map_rows(self._signals, examples, "Drawing kernels"), mixtures, random)
        else:
            self._draw_for_bodies(examples, random)
        if clips.is_profile:
            features = map_rows(self._features, clips, "Extracting features")
            self.head_ = fit_logistic(features, clips, codes, OUTLINE_FEATURES)
        elif not clips.only_channels and len(clips) <= min(FEW * (codes.max() + 1), MOST_EXAMPLES):
            self.head_ = fit_on_copies(self._of_bodies, self._normalised(clips.batch()), codes, random)
        else:
            self.head_ = fit_ridge(self._features, clips, codes)

    def _draw_for_bodies(self, examples: Clips, random: np.random.Generator) -> None:
        examples = examples[some_rows(len(examples), _MOST_BODIES, random)]
        parts = list(map_batches(self._normalised, examples, "Drawing kernels"))
        self.kernels_ = Kernels.draw(np.vstack([channels(part) for part in parts]), self.mixtures, random, _STRIDE)
        self.fine_ = FineDistances.learn(parts, self.mixtures, random)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        return Softmax().apply(self.head_.apply(self._features(batch)))

    def _features(self, batch: Batch) -> np.ndarray:
        if not (batch.is_profile or batch.only_channels):
            return self._of_bodies(self._normalised(batch))
        features = self.kernels_.apply(self._signals(batch))
        return np.hstack([profile_outline(batch), features]) if batch.is_profile else features

    def _normalised(self, batch: Batch) -> Batch:
        return normalised(batch, FRAMES, self.short_rests_)

    def _of_bodies(self, batch: Batch) -> np.ndarray:
        features = np.vstack([self.kernels_.apply(channels(part)) for part in batch.parts(CLIPS_AT_ONCE)])
        return np.hstack([features, self.fine_.apply(batch)]) if self.fine_ else features
