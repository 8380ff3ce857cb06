"""How a worker gets frames and returns keypoints.

Standard input holds the frames: each is its height and width as two 32-bit numbers, then its RGB bytes. The first
argument names the file for the result, which has a row for each person in each frame.
"""

import sys
from collections.abc import Callable, Iterable

import numpy as np


def serve(find_people: Callable[[np.ndarray], Iterable[tuple[np.ndarray, np.ndarray]]]) -> None:
    """`find_people` gives, for each person, joints × (x, y, score) in pixels and joints × 3 in the engine's axes."""
    frames, image, lifted, count = [], [], [], 0
    while header := sys.stdin.buffer.read(8):
        height, width = map(int, np.frombuffer(header, "<u4"))
        picture = np.frombuffer(sys.stdin.buffer.read(height * width * 3), np.uint8).reshape(height, width, 3)
        for flat, solid in find_people(picture):
            frames.append(count)
            image.append(flat.astype(np.float32))
            lifted.append(solid.astype(np.float32))
        count += 1
    np.savez(sys.argv[1], frames=np.array(frames, int), image=image, lifted=lifted)
