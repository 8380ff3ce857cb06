"""The 33 pose landmarks of MediaPipe, as arrays or as people's scripts tabulate them."""

import numpy as np

from kinehub.core.body.point_orders import MEDIAPIPE
from kinehub.core.clip import Clip
from kinehub.loaders.parsing.dialect import column_name
from kinehub.loaders.parsing.recording import Recording, warn, zeros_as_missing
from kinehub.loaders.tidying.body import sampled
from kinehub.loaders.tidying.convert import to_clip
from kinehub.loaders.tidying.unnamed import ranks

_HIPS = [MEDIAPIPE.index("left_hip"), MEDIAPIPE.index("right_hip")]


def mediapipe_clip(landmarks: np.ndarray, name: str, times: np.ndarray, size: tuple[int, int] | None = None) -> Clip:
    """A clip from frames × 33 × (x, y, z, visibility), NaN where there is nobody. `times` are in seconds.

    World landmarks give 3D in metres. Image landmarks need the image's `size` (width, height) and give pixels.
    """
    values = np.array(landmarks, np.float32)[:, None]
    if values.shape[2:] != (len(MEDIAPIPE), 4):
        raise ValueError(f"{name}: expected frames × 33 landmarks × 4 values, but got {np.shape(landmarks)}.")
    points = values[..., :2] * np.array(size, np.float32) if size else values[..., :3]
    unit, anchor = ("px", "world") if size else ("m", "body")
    recording = Recording(points, list(MEDIAPIPE), None, unit, "-y", anchor, values[..., 3], times=times)
    return to_clip(recording, name)


def interpret(recording: Recording, name: str) -> None:
    """If a table's joints are MediaPipe's, by name or by number, give it their names, axes and unit."""
    names = [column_name(joint).removeprefix("poselandmark_") for joint in recording.joints]
    if len(names) != len(MEDIAPIPE):
        return
    places = ranks(names)
    if places:
        names, recording.is_named = [MEDIAPIPE[place] for place in places], places != sorted(places)
        recording.notes.append("33 numbered points named as MediaPipe's landmarks")
    elif set(names) != set(MEDIAPIPE):
        return
    recording.joints = names
    recording.points = zeros_as_missing(recording.points)  # scripts write zeros where nobody is found
    poses = sampled(recording.points)[:, [names.index(joint) for joint in MEDIAPIPE]]
    poses = poses[~np.isnan(poses[:, _HIPS]).any(axis=(1, 2))]
    if recording.unit or not len(poses):
        return
    is_small = np.nanmax(abs(poses[..., :2])) < 4
    if is_small and poses.shape[-1] == 3 and abs(poses[:, _HIPS].mean(axis=1)).max() < 0.03:
        recording.unit, recording.up, recording.anchor = "m", "-y", "body"
    elif is_small and (abs(np.median(poses[:, _HIPS, :2], axis=(0, 1)) - 0.6) < 0.7).all():
        recording.up = "-y"
        warn(f"{name}: x and y are shares of the image's width and height, so angles are true only if it was square.")
    elif poses.shape[-1] == 2:
        recording.unit, recording.up = "px", "-y"
