"""Random convolutions over time, after Dempster, Petitjean and Webb, "ROCKET"."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinehub.zoo.registry import storable

_KERNELS_PER_MIXTURE = 4
_TAPS = 9
_MOST_CHANNELS = 8  # in a mixture
CLIPS_AT_ONCE = 128
_VALUES_AT_ONCE = 1 << 16  # responses that stay in the processor's cache while they are pooled


@storable
@dataclass(frozen=True)
class Kernels:
    """Each kernel reads a mixture of a few channels, and gives its largest response and its share above a level."""

    channels: np.ndarray  # mixtures × channels in each
    shares: np.ndarray  # the weight of each of those
    taps: np.ndarray  # mixtures × kernels × taps
    spacing: np.ndarray  # mixtures × kernels: frames between taps
    levels: np.ndarray  # mixtures × kernels
    frames: int
    stride: int = 1  # frames between responses

    def __post_init__(self) -> None:
        if not 1 <= self.stride <= self.frames:
            raise ValueError("The model is damaged: its kernels' stride does not fit their frames. Save it again.")

    @classmethod
    def draw(cls, examples: np.ndarray, mixtures: int, random: np.random.Generator, stride: int = 1) -> "Kernels":
        """Kernels that favour the channels that move in the examples (clips × frames × channels)."""
        count, frames, width = examples.shape
        motion = examples.std(axis=1, dtype=float).mean(axis=0) + 1e-6
        channels = random.choice(width, (mixtures, _MOST_CHANNELS), p=motion / motion.sum())
        used = np.arange(_MOST_CHANNELS) < 2 ** random.uniform(0, np.log2(_MOST_CHANNELS), (mixtures, 1)) - 0.5
        shares = (random.normal(size=channels.shape) * used).astype(np.float32)
        shape = (mixtures, _KERNELS_PER_MIXTURE)
        taps = random.normal(size=(*shape, _TAPS))
        taps -= taps.mean(axis=2, keepdims=True) * (random.random((*shape, 1)) < 0.8)  # the rest also see posture
        spacing = np.rint(2 ** random.uniform(0, np.log2(frames / (_TAPS - 1)), shape)).astype(np.int16)
        levels = np.zeros(shape)
        kernels = cls(channels.astype(np.int32), shares, taps.astype(np.float32), spacing, levels, frames, stride)

        # A level lies between two responses to a training clip; on one, rounding would decide the side.
        chosen = examples[random.integers(count, size=(mixtures, 1)), :, channels]
        responses = (kernels._matrices @ np.einsum("mct,mc->mt", chosen, shares)[:, :, None]).reshape(*shape, -1)
        picks = np.take_along_axis(responses, random.integers(responses.shape[2], size=(*shape, 2)), 2)
        levels[:] = picks @ [0.9, 0.1] + random.normal(0, 1e-3, shape)
        return kernels

    def apply(self, series: np.ndarray) -> np.ndarray:
        """Clips × features, from clips × frames × channels."""
        from scipy.sparse import csr_array

        count, frames, width = series.shape
        mixtures, kernels = self.levels.shape
        starts = np.arange(mixtures + 1) * self.channels.shape[1]
        mixing = csr_array((self.shares.ravel(), self.channels.ravel(), starts), (mixtures, width), copy=True)
        mixing.check_format()
        mixing.eliminate_zeros()
        features = np.empty((count, 2, mixtures, kernels), np.float32)
        levels = self.levels.astype(np.float32)[:, :, None, None]
        for rows in _slices(count, CLIPS_AT_ONCE):
            mixed = (mixing @ series[rows].T.reshape(width, -1)).reshape(mixtures, frames, -1)
            clips = mixed.shape[2]
            pooled = np.empty((2, mixtures, kernels, clips), np.float32)
            for some in _slices(mixtures, max(1, _VALUES_AT_ONCE // (self._matrices.shape[1] * clips))):
                responses = self._matrices[some] @ mixed[some]
                responses = responses.reshape(len(responses), kernels, -1, clips)
                responses.max(axis=2, out=pooled[0, some])
                pooled[1, some] = np.einsum("mkrc->mkc", (responses > levels[some]).view(np.uint8))
            features[rows] = pooled.transpose(3, 0, 1, 2)
        return features.reshape(count, -1)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_matrices"}  # 16 MB, and soon made again

    @cached_property
    def _matrices(self) -> np.ndarray:
        """Mixtures × (kernels · responses) × frames: the convolutions, with the first and last frame held beyond."""
        centres = np.arange(self.stride // 2, self.frames, self.stride)
        matrices = np.empty((*self.spacing.shape, len(centres), self.frames), np.float32)
        offsets = np.arange(self.taps.shape[2]) - self.taps.shape[2] // 2
        for spacing in np.unique(self.spacing):
            read = np.clip(centres + spacing * offsets[:, None], 0, self.frames - 1)
            chosen = self.spacing == spacing
            matrices[chosen] = np.tensordot(self.taps[chosen], np.eye(self.frames, dtype=np.float32)[read], 1)
        return matrices.reshape(len(matrices), -1, self.frames)


def _slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
