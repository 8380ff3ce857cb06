"""A generator on temporal movement primitives."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.parallel.runner import map_clips
from kinehub.transforms.tmp import TMP
from kinehub.zoo.generators.gaussian import CurveGenerator


@dataclass(eq=False, repr=False, kw_only=True)
class TMPGenerator(CurveGenerator):
    """Clips from the weights of temporal movement primitives, after Farahmandi and Blohm, "Classifying daily activities
    needs posture, reconstructing them needs motion". Each class has mean weights, which give its average clip, and
    a Gaussian spread between people and between repetitions. Samples face ahead, and have rigid bones and planted
    feet. A label with a rhythm, such as walking, is modelled by the harmonics of its cycle.

    Parameters
    ----------
    primitives, points, width, noise
        Those of `transforms.TMP`, which here describes each joint's offset from its parent.
    one_side
        Mirror clips done on the left, since their mean with those done on the right is no real movement.
    spread
        The factor on the variation between samples.
    joints
        A layout or a list of joints: use only those.
    """

    primitives: int = 8
    points: int = 35
    width: str | float = "evidence"
    noise: float = 0.01

    def _learn_curves(self, clips: Clips) -> None:
        offsets = map_clips(self._offsets, clips, "Bone offsets")
        # The copy leaves behind the clips that a transform remembers.
        self.tmp_ = deepcopy(TMP(self.primitives, self.points, self.width, self.noise).fit(offsets))

    def _encode(self, offsets: Batch) -> np.ndarray:
        return self.tmp_.apply(offsets) * self._sizes()

    def _decode(self, coefficients: np.ndarray, frames: Batch) -> np.ndarray:
        return self.tmp_.invert(coefficients / self._sizes(), frames)

    def _sizes(self) -> np.ndarray:
        """The factors that turn weights into distances, so that they compare with each other and with bone lengths."""
        sizes = np.sqrt((self.tmp_.primitives_**2).mean(axis=1))
        return np.tile(np.where(sizes > 0, sizes, 1), len(self.tmp_.channels_))
