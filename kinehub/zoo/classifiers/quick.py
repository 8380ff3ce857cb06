"""The default classifier."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.runner import map_rows
from kinehub.transforms.base import require_whole
from kinehub.zoo.channels import channels, normalised
from kinehub.zoo.classifier import Classifier
from kinehub.zoo.kernels import Kernels
from kinehub.zoo.ridge import fit_ridge

_FRAMES = 32
_MOST_EXAMPLES = 500


class Quick(Classifier):
    """Random convolutions over joints, bone directions and distances in the body's own frame, then a ridge
    classifier whose penalty and confidence are set on held-out training people.

    Each of the `mixtures` of channels gives eight features. With `joints`, a layout or a list, it uses only those.
    """

    any_unit = any_rate = True

    def __init__(self, mixtures: int = 1000, joints: str | Sequence[str] | None = None, random_state: int = 0) -> None:
        self.mixtures = mixtures
        self.joints = joints
        self.random_state = random_state

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        require_whole("mixtures", self.mixtures, 1)
        random = np.random.default_rng(self.random_state)
        examples = clips[np.sort(random.permutation(len(clips))[:_MOST_EXAMPLES])]
        self.kernels_ = Kernels.draw(map_rows(self._series, examples, "Drawing kernels"), self.mixtures, random)
        self.head_ = fit_ridge(self._features, clips, codes)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        return softmax(self.head_.apply(self._features(batch)), axis=1)

    def _features(self, batch: Batch) -> np.ndarray:
        return self.kernels_.apply(self._series(batch))

    def _series(self, batch: Batch) -> np.ndarray:
        return channels(normalised(batch, _FRAMES))
