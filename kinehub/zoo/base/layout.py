"""The kind of data that a model was trained on, and the conversion of other data to it."""

from dataclasses import dataclass

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.resample import Resample
from kinehub.transforms.to_skeleton import with_joints
from kinehub.zoo.registry import storable


@storable
@dataclass(frozen=True)
class Layout:
    joints: tuple[str, ...]
    frame_shape: tuple[int, ...]
    unit: str | None
    up: str | None
    anchor: str
    bones: tuple[tuple[str, str], ...]
    fps: float | None  # None if the training clips differ in rate
    required: tuple[str, ...]  # the joints that the first person shows in every training clip

    def __post_init__(self) -> None:
        if not self.is_profile and self.frame_shape[1] != len(self.joints):
            raise ValueError("The layout is damaged: its joints and its shape disagree. Save the model again.")

    @classmethod
    def of(cls, clips: Clips) -> "Layout":
        fps = float(clips.fps[0]) if np.ptp(clips.fps) == 0 else None
        return cls(
            clips.joints, clips.frame_shape, clips.unit, clips.up, clips.anchor, clips.bones, fps, always_shown(clips)
        )

    @property
    def is_profile(self) -> bool:
        return len(self.frame_shape) == 1

    def conform(self, batch: Batch, any_unit: bool = False, any_rate: bool = False, spare: int = 0) -> Batch:
        """The batch in this layout. People beyond the model's number are left out, and absent ones are NaN.

        A clip may lack `spare` of the required joints.
        """
        expected, found = _kind(self.frame_shape), _kind(batch.values.shape[1:])
        if expected != found:
            raise ValueError(f"The model was trained on {expected}, but got {found}. Use a model trained on those.")
        if batch.unit != self.unit and not any_unit:
            raise ValueError(
                f"The model was trained on data in the unit {self.unit!r}, but got {batch.unit!r}. "
                "State the unit when loading the data."
            )
        if batch.only_channels:
            batch = batch.with_channels(self.joints)
        elif not self.is_profile:
            if self.up and not batch.up:
                raise ValueError("The model needs the vertical, but the data does not state it. Give up= when loading.")
            batch = _with_persons(with_joints(batch, self.joints), self.frame_shape[0]).replace(bones=self.bones)
        shown = _shown(batch)
        if not self.is_profile:
            absent = ~shown[:, [self.joints.index(joint) for joint in self.required]]
            names = listed(np.array(self.required)[absent.any(axis=0)])
            remedy = "Drop the clips, or train a model without those joints"
            batch.refuse(
                absent.sum(axis=1) > spare, f"The model needs {names}, but these clips never show them", remedy
            )
        if self.fps and not any_rate and not np.allclose(batch.fps, self.fps):
            batch = Resample(fps=self.fps).apply(batch)
        return batch


def always_shown(clips: Clips) -> tuple[str, ...]:
    shown = np.flatnonzero(map_rows(_shown, clips, "Checking clips").all(axis=0))
    return () if clips.is_profile else tuple(clips.joints[index] for index in shown)


def most_lost_joints(clips: Clips) -> int:
    """The most joints that one clip never shows, of those that others do."""
    shown = map_rows(_shown, clips, "Checking clips")
    return int((shown.any(axis=0) & ~shown).sum(axis=1).max())


def _shown(batch: Batch) -> np.ndarray:
    """Clips × joints: whether the first person ever shows the joint. A clip that shows nothing is refused."""
    first = batch.values[:, :1] if batch.is_profile else batch.values[:, 0, :, 0]
    shown = batch.sum(np.isfinite(first)) > 0
    batch.refuse(~shown.any(axis=1), "These clips are all NaN, at least for their first person", "Drop them")
    return shown


def _kind(frame_shape: tuple[int, ...]) -> str:
    if len(frame_shape) == 1:
        return "profiles"
    return "channels alone" if frame_shape[2] == 1 else f"{frame_shape[2]}D skeletons"


def _with_persons(batch: Batch, persons: int) -> Batch:
    absent = persons - batch.values.shape[1]
    if absent == 0:
        return batch
    values = np.pad(batch.values[:, :persons], [(0, 0), (0, max(absent, 0)), (0, 0), (0, 0)], constant_values=np.nan)
    return batch.replace(values=values, confidence=None)
