"""From a video to clips of 2D and 3D keypoints."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinehub.core.body.point_orders import MEDIAPIPE
from kinehub.core.body.vocabulary import SIDES, SKELETONS
from kinehub.core.clip import Clip
from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.loaders.formats.mediapipe import mediapipe_clip
from kinehub.loaders.formats.mmpose import mmpose_clip
from kinehub.loaders.parsing.recording import MissingRate
from kinehub.loaders.pose.detections import Detections, detect
from kinehub.loaders.recordings import read
from kinehub.loaders.tidying.naming import renamed
from kinehub.loaders.tidying.tracking import follow
from kinehub.loaders.video import probe

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".mpg", ".mpeg", ".wmv", ".3gp")
_CHECKPOINTS = ("detector.pth", "pose2d.pth", "lifter.pth")
_LIMBS = [MEDIAPIPE.index(joint) for joint in SKELETONS["limbs"]]
_HIPS = [MEDIAPIPE.index(f"{side}_hip") for side in SIDES]
_FOCAL_LENGTH = 0.8  # in longer sides of the picture, as in a phone's main camera
_LEAST_SCORE = 0.3


class Keypoints(NamedTuple):
    """The same people in the same frames."""

    image: Clip  # 2D, in pixels of the upright picture
    lifted: Clip  # 3D around the hips: travel and jump height are lost


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def estimate_pose(
    video: PathLike,
    engine: str = "mediapipe",
    *,
    fps: float | None = None,
    max_fps: float | None = None,
    weights: PathLike | None = None,
) -> Keypoints:
    """Find the 2D and 3D keypoints of the people in a video.

    The engine installs itself on first use, and results are cached by the video's content.

    Parameters
    ----------
    video
        The path of a video that shows the whole body.
    engine
        `"mediapipe"`, which follows one person, or `"mmpose"`.
    fps
        The frames per second at which it was filmed, where that is not the file's own rate, as in slow motion.
    max_fps
        The most frames per second to look at. It saves time by taking every second frame, or third, and so on.
    weights
        A folder of checkpoints for MMPose. They can run code, so give only those that you trust.

    Returns
    -------
    Keypoints
        The clips `image`, in pixels, and `lifted`, in 3D around the hips. Their frames are evenly spaced, and NaN
        wherever nobody is found.
    """
    path = Path(video).expanduser()
    info = probe(path)
    for name, rate in {"fps": fps, "max_fps": max_fps}.items():
        if rate is not None and not 0 < rate < math.inf:
            raise ValueError(f"Expected {name} to be a positive number of frames per second, but got {rate}.")
    filmed = fps or info.fps
    if not math.isclose(filmed, info.fps, rel_tol=2e-3):
        warnings.warn(f"{path} plays at {info.fps:.4g} frames per second. Took it as filmed at {fps:g}.", stacklevel=2)
    step = math.ceil(0.99 * filmed / max_fps) if max_fps else 1
    if step >= len(info.times):
        raise ValueError(f"At {max_fps:g} frames per second {path} has only one frame. Allow more.")
    found = detect(path, engine, step, None if weights is None else _checked(Path(weights).expanduser(), engine))
    found = replace(found, times=found.times * info.fps / filmed)
    clips = (_from_mediapipe if engine == "mediapipe" else _from_mmpose)(found, str(path), (info.width, info.height))
    return Keypoints(*(replace(clip, history=(f"keypoints estimated by {engine}", *clip.history)) for clip in clips))


def read_any(
    path: PathLike,
    *,
    fps: float | None = None,
    unit: str | None = None,
    up: str | None = None,
    rename: Mapping[str, str] | None = None,
    engine: str = "mediapipe",
    dims: int = 3,
    **options: Any,
) -> Clip:
    """As `read`, and of a video its keypoints in `dims` dimensions, whose unit and vertical are always known."""
    if not is_video(Path(path)):
        return read(Path(path), fps=fps, unit=unit, up=up, rename=rename, **options)
    keypoints = estimate_pose(path, engine, fps=fps)
    clip = keypoints.image if dims == 2 else keypoints.lifted
    if options.get("min_confidence") is not None and clip.confidence is not None:
        doubtful = clip.confidence[..., None] < options["min_confidence"]
        clip = replace(clip, values=np.where(doubtful, np.nan, clip.values))
    return renamed(clip, rename) if rename else clip


def read_at_own_rate(path: PathLike, default_fps: float | None, **reading: Any) -> Clip:
    """As `read_any`, with a rate that serves only a file that holds none."""
    try:
        return read_any(path, **reading)
    except MissingRate:
        if default_fps is None or reading.get("fps") is not None:
            raise
        reading["fps"] = default_fps
        return read_any(path, **reading)


def _checked(weights: Path, engine: str) -> Path:
    if engine != "mmpose":
        raise ValueError(f"Only mmpose takes weights; {engine} brings its own. Leave them out.")
    absent = [name for name in _CHECKPOINTS if not (weights / name).is_file()]
    if absent:
        raise FileNotFoundError(f"Expected {listed(_CHECKPOINTS)} in {weights}, but it lacks {listed(absent)}.")
    return weights.absolute()


def _from_mediapipe(found: Detections, name: str, size: tuple[int, int]) -> Keypoints:
    flat, solid = np.full((2, len(found.times), len(MEDIAPIPE), 4), np.nan)
    flat[found.frames], solid[found.frames] = mediapipe_landmarks(found.image, found.lifted, size)
    return Keypoints(mediapipe_clip(flat, name, found.times, size), mediapipe_clip(solid, name, found.times))


def mediapipe_landmarks(image: np.ndarray, lifted: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A worker's rows as landmarks in shares of the picture, and in metres: 2 × rows × 33 × (x, y, z, visibility)."""
    pixels, scores = image[..., :2], image[..., 2:]
    solid = onto_rays(lifted, (pixels - np.divide(size, 2)) / (_FOCAL_LENGTH * max(size)))
    guessed = ((pixels < 0) | (pixels > size)).any(axis=2) & (scores[..., 0] < _LEAST_SCORE)  # it always gives all 33
    landmarks = [np.concatenate([pixels / size, scores, scores], axis=2), np.concatenate([solid, scores], axis=2)]
    return np.where(guessed[..., None], np.nan, landmarks)


def onto_rays(points: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Poses in the camera's axes, with each point moved at its depth to where the picture shows it.

    MediaPipe's 3D points agree only roughly with its 2D ones, which are the more exact. `rays` are x and y at a depth
    of 1. Each pose is first placed before the camera so that its limbs lie nearest to their rays.
    """
    near, seen = points[:, _LIMBS], rays[:, _LIMBS]
    misses, spread = seen * near[..., 2:] - near[..., :2], seen - seen.mean(axis=1, keepdims=True)
    distance = -(misses * spread).sum(axis=(1, 2)) / np.maximum((spread**2).sum(axis=(1, 2)), 1e-12)
    across = rays * (points[..., 2:] + distance[:, None, None])
    moved = np.concatenate([across, points[..., 2:]], axis=2)
    return moved - moved[:, _HIPS].mean(axis=1, keepdims=True)


def _from_mmpose(found: Detections, name: str, size: tuple[int, int]) -> Keypoints:
    """People are followed in the picture, since a lifted pose has no place."""
    scores = found.image[..., 2].mean(axis=1)
    kept = np.flatnonzero(scores >= _LEAST_SCORE)  # where it detects nobody, it fits a pose to the whole picture
    poses = np.concatenate([found.image[..., :2], found.lifted, found.image[..., 2:]], axis=2)[kept]
    frames = np.split(poses, np.searchsorted(found.frames[kept], np.arange(1, len(found.times))))
    people, notes = follow(frames, name, dims=2, fps=(len(found.times) - 1) / np.ptp(found.times))
    flat, solid = people[..., [0, 1, 5]], people[..., 2:]
    solid[..., 3] = solid[..., 3].mean(axis=2, keepdims=True)  # the lifter's joints are others, and have no scores
    clips = (mmpose_clip(values, name, found.times) for values in (flat, solid))
    return Keypoints(*(replace(clip, history=(*notes, *clip.history)) for clip in clips))
