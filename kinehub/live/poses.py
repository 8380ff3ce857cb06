"""From pictures that come when they can to poses at an even rate."""

import math
from dataclasses import replace

import numpy as np

from kinehub.core.body.point_orders import MEDIAPIPE
from kinehub.core.clip import Clip
from kinehub.loaders.pose.estimate import mediapipe_landmarks
from kinehub.loaders.pose.worker import Worker

LONGEST_SIDE = 640  # pixels; MediaPipe looks at a crop of 256
LONGEST_BRIDGE = 0.5  # seconds; no movement is made up for a longer time between two pictures


class Poses:
    """One person's poses: in 3D around the hips, or in 2D in pixels."""

    def __init__(self, fps: float, dims: int) -> None:
        self._fps, self._dims = fps, dims
        anchor = "body" if dims == 3 else "world"
        nothing = self._clip(np.empty((0, len(MEDIAPIPE), dims)))
        self.layout = replace(nothing, anchor=anchor, history=("keypoints estimated by mediapipe",))
        self._worker = Worker.answering("mediapipe")

    def start(self) -> None:
        """Begin at time 0, with an engine that is ready and follows nobody."""
        if not self._worker.is_running:
            self._worker.close()
            self._worker = Worker.answering("mediapipe")
        self._worker.people_in(np.zeros((64, 64, 3), np.uint8))
        self._given, self._last_time, self._last_pose = 0, -math.inf, np.full((len(MEDIAPIPE), self._dims), np.nan)

    def until(self, picture: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """The frames after those given, up to the picture's time; and the picture's own points, in pixels."""
        size = picture.shape[1], picture.shape[0]
        flat, solid = np.full((2, len(MEDIAPIPE), 4), np.nan)
        for image, lifted in self._worker.people_in(picture):
            flat, solid = mediapipe_landmarks(image[None], lifted[None], size)[:, 0]
        outline = flat[:, :2] * size
        return self._clip(self._frames(solid[:, :3] if self._dims == 3 else outline, seconds)).values, outline

    def close(self) -> None:
        self._worker.close()

    def _frames(self, pose: np.ndarray, seconds: float) -> np.ndarray:
        ago = seconds - np.arange(self._given, math.floor(seconds * self._fps + 1e-3) + 1)[:, None, None] / self._fps
        between = seconds - self._last_time
        earlier = self._last_pose if between <= LONGEST_BRIDGE else np.nan
        frames = np.where(ago < 1e-4, pose, pose + (earlier - pose) * ago / max(between, 1e-9))
        self._given, self._last_time, self._last_pose = self._given + len(frames), seconds, pose
        return frames

    def _clip(self, frames: np.ndarray) -> Clip:
        return Clip.from_array(frames, joints=MEDIAPIPE, fps=self._fps, unit="m" if self._dims == 3 else "px", up="-y")
