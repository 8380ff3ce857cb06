"""What quick and quick-regressor share: how they read profiles, and channels alone."""

from collections.abc import Callable

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.folds import some_rows
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.signals import AMPLITUDES, amplitudes, shapes
from kinehub.zoo.base.layout import most_lost_joints
from kinehub.zoo.base.model import Model
from kinehub.zoo.features.channels import resampled_channels

FRAMES = 32
MOST_EXAMPLES = 500
MOST_PROFILE_MIXTURES = 32
OUTLINE_FEATURES = len(AMPLITUDES) + 4
_PROFILE_FRAMES = 64
_SPREAD = 0.1  # of a scaled channel: about that of a joint, in body heights
_STILL = 1e-5  # a channel that spreads less, such as a locked joint, holds only rounding
_FLOOR = 1e-9  # under the amplitudes of a point at rest


class Convolving(Model):
    """A model on random convolutions, which takes skeletons, profiles or channels alone."""

    any_unit = any_rate = True

    def _examples(self, clips: Clips, random: np.random.Generator) -> Clips:
        """The clips to draw kernels from. They also tell the scale of channels, and how many joints get lost."""
        examples = clips[some_rows(len(clips), MOST_EXAMPLES, random)]
        if clips.only_channels:
            self._learn_channels(examples, clips.channel_units)
        self.spare_joints_ = 0 if clips.is_profile or clips.only_channels else most_lost_joints(examples)
        return examples

    def _learn_channels(self, examples: Clips, units: dict[str, str]) -> None:
        series = map_rows(lambda batch: resampled_channels(batch, FRAMES), examples, "Scaling channels")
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

    def _signals(self, batch: Batch) -> np.ndarray:
        """Clips × frames × channels, of profiles or channels alone."""
        if batch.is_profile:
            return shapes(batch, _PROFILE_FRAMES)[:, :, None]
        return np.nan_to_num((resampled_channels(batch, FRAMES) - self.channel_means_) * self.channel_gains_)


def profile_outline(batch: Batch) -> np.ndarray:
    """Of each profile: its duration and amplitudes, its number of peaks, and how slow it is at its ends and lulls."""
    shape = shapes(batch, _PROFILE_FRAMES)
    peaks = ((shape[:, 1:-1] > shape[:, :-2]) & (shape[:, 1:-1] > shape[:, 2:])).sum(axis=1)
    sizes = np.column_stack([amplitudes(batch) + _FLOOR, 1 + peaks, shape[:, [0, -1]] + 0.05])
    return np.column_stack([np.log(sizes), np.quantile(shape, 0.1, axis=1)])
