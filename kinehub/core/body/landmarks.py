"""One person's anatomical points, whatever the recording calls them."""

import numpy as np

from kinehub.core.body.joints import combine, recipe
from kinehub.core.body.kinematics import norm
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips, Data

OUTWARDS = {"left": -1.0, "right": 1.0}  # along the body's axis from left to right
_USUAL_PELVIS_WIDTH = 0.24  # metres, for data in another unit


def one_clip(data: Data) -> Clip:
    if isinstance(data, Clip):
        return data
    clips = Clips(data)
    if len(clips) != 1:
        raise ValueError(f"Expected one clip, but got {len(clips)}. Pick one with Clips(data)[i].")
    return clips[0]


class Landmarks:
    """`landmarks[point]` is frames × 3 for a vocabulary point, and NaN where the clip does not show it."""

    def __init__(self, clip: Clip, person: int = 0) -> None:
        if clip.positions.shape[3] != 3:
            raise ValueError(f"Expected 3D positions, but clip {clip.id!r} is 2D. Lift it to 3D, or use markers.")
        if clip.up != "z":
            raise ValueError(f"Clip {clip.id!r} does not state its vertical. Give up= (--up) when reading it.")
        if not 0 <= person < clip.positions.shape[1]:
            raise ValueError(f"Expected a person from 0 to {clip.positions.shape[1] - 1}, but got {person}.")
        self.clip, self._values = clip, clip.positions[:, person : person + 1]
        # OpenCap's files hold keypoints too, but its markers are one consistent set, so they come first.
        self._layouts = tuple(name if name.endswith("_study") else "" for name in clip.joints), clip.joints

    def __getitem__(self, point: str) -> np.ndarray:
        made = recipe(self._layouts[0], point) or recipe(self._layouts[1], point)
        return combine(self._values, made)[:, 0].astype(float) if made else np.full((len(self._values), 3), np.nan)

    def centre(self, side: str, joint: str) -> np.ndarray:
        """The knee or ankle: midway between a lateral and a medial marker where both are there."""
        return first_shown((self[f"{side}_{joint}"] + self[f"{side}_medial_{joint}"]) / 2, self[f"{side}_{joint}"])

    def pelvis_axes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Right, ahead and up in the pelvis, from its markers."""
        right = direction(self["right_asis"] - self["left_asis"])
        up = direction(np.cross(right, self._front() - self._back()))
        return right, np.cross(up, right), up

    def hips(self) -> dict[str, np.ndarray]:
        """The hip centres: the clip's own, else by the regression of Harrington et al. (2007) on the pelvis markers."""
        own = {side: self[f"{side}_hip"] for side in SIDES}
        depths = norm(self._front() - self._back())
        if all(map(is_shown, own.values())) or not is_shown(depths):
            return own
        width, depth = np.nanmedian(norm(self["right_asis"] - self["left_asis"])), np.nanmedian(depths)
        metre = 1.0 if self.clip.unit == "m" else width / _USUAL_PELVIS_WIDTH
        right, ahead, up = self.pelvis_axes()
        middle = self._front() - (0.24 * depth + 0.0099 * metre) * ahead - (0.30 * width + 0.0109 * metre) * up
        outwards = (0.33 * width + 0.0073 * metre) * right
        return {side: first_shown(own[side], middle + OUTWARDS[side] * outwards) for side in SIDES}

    def _front(self) -> np.ndarray:
        return (self["left_asis"] + self["right_asis"]) / 2

    def _back(self) -> np.ndarray:
        return first_shown((self["left_psis"] + self["right_psis"]) / 2, self["sacrum"])


def is_shown(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).any())


def first_shown(*choices: np.ndarray) -> np.ndarray:
    """The first that is not all NaN. One choice holds for the whole clip, so that no angle jumps at a gap."""
    return next(filter(is_shown, choices), choices[-1])


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...d->...", a, b)


def direction(vectors: np.ndarray) -> np.ndarray:
    size = norm(vectors)[..., None]
    return vectors / np.where(size > 0, size, np.nan)
