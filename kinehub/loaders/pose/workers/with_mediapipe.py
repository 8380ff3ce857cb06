"""MediaPipe's full pose model, which follows one person."""

from collections.abc import Iterator

import numpy as np
from exchange import serve
from mediapipe.python.solutions.pose import Pose


def main() -> None:
    # Its own smoothing lags behind the movement, and takes every video for 30 frames/s.
    model = Pose(model_complexity=1, smooth_landmarks=False)

    def find_people(picture: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        found, (height, width, _) = model.process(picture), picture.shape
        if found.pose_landmarks:
            yield (
                np.array([(p.x * width, p.y * height, p.visibility) for p in found.pose_landmarks.landmark]),
                np.array([(p.x, p.y, p.z) for p in found.pose_world_landmarks.landmark]),
            )

    serve(find_people)


if __name__ == "__main__":
    main()
