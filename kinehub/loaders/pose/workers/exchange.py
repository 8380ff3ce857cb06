"""How a worker gets frames and returns keypoints.

Standard input holds the frames: each is its height and width as two 32-bit numbers, then its RGB bytes. The first
argument names the file for the result, which has a row for each person in each frame. If it is `AT_ONCE`, each frame
is answered on standard output instead, by a line of `ANSWER` and JSON.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator

import numpy as np

AT_ONCE = "-"
ANSWER = "people:"  # tells an answer from whatever an engine prints


def serve(find_people: Callable[[np.ndarray], Iterable[tuple[np.ndarray, np.ndarray]]]) -> None:
    """`find_people` gives, for each person, joints × (x, y, score) in pixels and joints × 3 in the engine's axes."""
    if sys.argv[1] == AT_ONCE:
        for picture in _pictures():
            people = [(flat.tolist(), solid.tolist()) for flat, solid in find_people(picture)]
            print(f"\n{ANSWER}{json.dumps(people)}", flush=True)
        return
    frames, image, lifted = [], [], []
    for number, picture in enumerate(_pictures()):
        for flat, solid in find_people(picture):
            frames.append(number)
            image.append(flat.astype(np.float32))
            lifted.append(solid.astype(np.float32))
    np.savez(sys.argv[1], frames=np.array(frames, int), image=image, lifted=lifted)


def _pictures() -> Iterator[np.ndarray]:
    while header := sys.stdin.buffer.read(8):
        height, width = map(int, np.frombuffer(header, "<u4"))
        yield np.frombuffer(sys.stdin.buffer.read(height * width * 3), np.uint8).reshape(height, width, 3)
