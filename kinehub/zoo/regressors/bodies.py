"""Skeletons as regressors see them: with their true duration and size, and apart from their mirror images."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinehub.core.batch import Batch
from kinehub.core.body.joints import bones, mirrored
from kinehub.core.body.kinematics import norm
from kinehub.core.clips import Clips
from kinehub.transforms.body_frame import BodyFrame, body_heights
from kinehub.zoo.base.convolving import FRAMES
from kinehub.zoo.features.channels import in_order
from kinehub.zoo.features.rests import with_short_rests
from kinehub.zoo.features.weighted_ridge import Kinds

_FINER = 4  # frames that are read for each one that is kept, so that jitter averages out


@dataclass(frozen=True)
class Bodies:
    """Clips in the body's frame, in body heights, at `FRAMES` frames."""

    batch: Batch
    seconds: np.ndarray  # of each whole clip, whose long rests `batch` lacks
    heights: np.ndarray  # in the data's unit, or 1 where that says nothing of the body

    @classmethod
    def of(cls, batch: Batch, true_size: bool) -> "Bodies":
        batch.refuse(batch.lengths < 2, "A score needs a movement, but these clips have one frame", "Drop them")
        moving, upright = with_short_rests(in_order(batch)), batch.up is not None
        heights = body_heights(moving) if true_size else np.ones(len(batch))
        moving = BodyFrame(heading=upright, level=upright).apply(moving)
        at = (moving.lengths[:, None] - 1) * np.linspace(0, 1, _FINER * FRAMES)
        fine = moving.interpolate(at.ravel(), np.full(len(batch), at.shape[1]), moving.fps).stacked()
        kept = gaussian_filter1d(np.eye(at.shape[1], dtype=np.float32), _FINER, 0, mode="nearest")[
            _FINER // 2 :: _FINER
        ]
        values = (kept @ fine.reshape(*at.shape, -1)).reshape(-1, *fine.shape[2:])
        offsets, fps = FRAMES * np.arange(len(batch) + 1), (FRAMES - 1) / moving.durations
        return cls(moving.replace(values=values, offsets=offsets, fps=fps), batch.durations, heights)

    def mirror_images(self) -> "Bodies":
        return Bodies(
            self.batch.replace(values=mirrored(self.batch.values, self.batch.joints)), self.seconds, self.heights
        )

    @property
    def points(self) -> np.ndarray:
        """Clips × frames × everyone's points × coordinates."""
        return self.batch.values.reshape(len(self.batch), FRAMES, -1, self.batch.values.shape[-1])

    def speeds(self) -> np.ndarray:
        """Clips × frames × points, in body heights per second."""
        return norm(np.gradient(self.points, axis=1)) * self.batch.fps[:, None, None].astype(np.float32)

    def extents(self) -> np.ndarray:
        """Clips × features: each point's range along each axis, its peak and mean speed, and the length of its path."""
        speeds = self.speeds()
        mean = speeds.mean(axis=1)
        ranges = np.ptp(self.points, axis=1).reshape(len(speeds), -1)
        return (
            np.hstack([ranges, speeds.max(axis=1), mean, mean * self.batch.durations[:, None]]) * self.heights[:, None]
        )

    def scale(self) -> np.ndarray:
        return np.hstack([timing(self.seconds), timing(self.batch.durations), self.heights[:, None]])


def timing(seconds: np.ndarray) -> np.ndarray:
    """Clips × features, on which both times and rates are straight lines."""
    seconds = np.maximum(seconds, 1e-3)
    return np.column_stack([seconds, np.log(seconds), 1 / seconds])


def by_symmetry(own: Kinds, mirror: Kinds) -> Kinds:
    """What a clip shares with its mirror image, kind by kind, and as `sides` all that tells the two apart.

    Most scores do not depend on the side that moves or faces the camera, so the ridge learns from both at once.
    """
    shared = {name: (own[name] + mirror[name]) / 2 for name in own}
    return shared | {"sides": np.hstack([own[name] - mirror[name] for name in own])}


def has_true_size(clips: Clips) -> bool:
    """Whether sizes are to be learned in the data's unit. A body's size in pixels tells only of the camera."""
    return not (clips.is_profile or clips.only_channels) and (clips.unit == "m" or not bones(clips.joints))
