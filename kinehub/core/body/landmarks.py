"""One person's anatomical points, whatever the recording calls them."""

from functools import cached_property

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.joints import named, standard_names
from kinehub.core.body.points import PointFinder
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data


def one_clip(data: Data) -> Clip:
    if isinstance(data, Clip):
        return data
    clips = Clips(data)
    if len(clips) != 1:
        raise ValueError(f"Expected one clip, but got {len(clips)}. Pick one with Clips(data)[i].")
    return clips[0]


class Landmarks:
    """`landmarks[point]` is frames × 3 for a vocabulary point, and NaN where the clip does not show it.

    A picture's points come as x, 0 and height.
    """

    def __init__(self, clip: Clip, person: int = 0) -> None:
        if clip.up is None and clip.positions.shape[3] == 3:
            raise ValueError(f"Clip {clip.id!r} does not state its vertical. Give up= (--up) when reading it.")
        if not 0 <= person < clip.positions.shape[1]:
            raise ValueError(f"Expected a person from 0 to {clip.positions.shape[1] - 1}, but got {person}.")
        self.clip, self.person = clip, person
        values, offsets = clip.positions[:, person : person + 1], np.array([0, len(clip.values)])
        batch = Batch(values, offsets, np.array([clip.fps]), np.array([clip.id]), clip.joints, clip.unit, clip.up)
        self.finder = PointFinder(batch.replace(joints=_preferred(_shown_names(clip.joints, values))))

    def __getitem__(self, point: str) -> np.ndarray:
        return self._in_space(self.finder[point][:, 0])

    def column(self, index: int) -> np.ndarray:
        """One of the recording's own points."""
        return self._in_space(self.finder.batch.positions[:, 0, index])

    @cached_property
    def is_flat(self) -> bool:
        """Whether the clip is a picture, or has one depth throughout."""
        values = self.finder.batch.positions
        return values.shape[3] == 2 or any(_spread(values[..., axis]) < 1e-6 for axis in (0, 1))

    def _in_space(self, values: np.ndarray) -> np.ndarray:
        if values.shape[1] == 3:
            return values.astype(float)
        return np.column_stack([values[:, 0], 0 * values[:, 0], -values[:, 1]]).astype(float)


def _shown_names(joints: tuple[str, ...], values: np.ndarray) -> tuple[str, ...]:
    """In a dataset of several marker sets, the empty points of the others must not sway how this one is read."""
    if not np.isnan(values[:1]).any():
        return joints
    is_empty = np.isnan(values[:, 0, :, 0]).all(axis=0)
    return tuple("" if empty else name for name, empty in zip(joints, is_empty, strict=True))


def _preferred(joints: tuple[str, ...]) -> tuple[str, ...]:
    """OpenCap's files hold keypoints too, but its markers are one consistent set, so they hide their namesakes."""
    markers = named(tuple(name for name in joints if name.endswith("_study")))
    if not markers:
        return joints
    keypoints = standard_names(["" if name.endswith("_study") else name for name in joints])
    return tuple("" if point in markers else name for name, point in zip(joints, keypoints, strict=True))


def _spread(values: np.ndarray) -> float:
    return np.fmax.reduce(values, axis=None) - np.fmin.reduce(values, axis=None)


def is_shown(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).any())


def first_shown(*choices: np.ndarray) -> np.ndarray:
    """The first that is not all NaN. One choice holds for the whole clip, so that no angle jumps at a gap."""
    return next(filter(is_shown, choices), choices[-1])


def usual(values: np.ndarray) -> float:
    """The median of the finite values; NaN if there is none."""
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else np.nan
