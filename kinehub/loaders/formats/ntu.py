"""NTU RGB+D `.skeleton` files."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kinehub.core.body.vocabulary import KINECT_V2
from kinehub.loaders.parsing.dialect import utf8
from kinehub.loaders.parsing.recording import Recording, gaps, zeros_as_missing

_JOINTS = len(KINECT_V2)
_MAX_BODIES = 6  # as many as the sensor tracks
_FARTHEST = 1e4  # metres
_MIN_FRAMES = 11  # a body seen for less than this, beside one seen longer, is a flicker of the tracker
_MAX_WIDTH = 0.8  # furniture is tracked as a body whose width is more than this share of its height


def parse(content: bytes, name: str) -> Recording:
    """The real bodies. The file states nothing, but its one sensor records metres with y up, 30 times a second."""
    bodies = parse_bodies(utf8(content, name), name)
    people = real_bodies(bodies, _MAX_BODIES)
    if not people.size:
        raise ValueError(f"{name}: expected a body in some frame, but there is none in any of {len(bodies)}.")
    notes = ["brief or furniture-shaped bodies left out, and broken tracks joined"] * (people.shape != bodies.shape)
    return Recording(people, list(KINECT_V2), 30, "m", "y", notes=notes)


def parse_bodies(content: bytes, name: str) -> np.ndarray:
    """Frames × bodies × 25 × 3 as the file holds them, with each body followed by its id."""
    lines, at = content.splitlines(), 0
    numbers = [index + 1 for index, line in enumerate(lines) if line.strip()] or [1]
    lines = [line for line in lines if line.strip()]
    slots: dict[bytes, int] = defaultdict(lambda: len(slots))
    seen, starts = [], []
    try:
        frames = int(lines[0])
        for frame in range(frames):
            at += 1
            for _ in range(int(lines[at])):
                seen.append((frame, slots[lines[at + 1].split()[0]]))
                at += 2
                if int(lines[at]) != _JOINTS:
                    raise ValueError(f"expected {_JOINTS} joints")
                starts.append(at + 1)
                at += _JOINTS
        if frames < 0 or at != len(lines) - 1:
            raise ValueError(f"the first line promises {frames} frames")
        rows = [row for start in starts for row in range(start, start + _JOINTS)]

        def each_row() -> Iterator[bytes]:
            nonlocal at
            for at in rows:
                yield lines[at]

        points = np.loadtxt(each_row(), usecols=(0, 1, 2), comments=None) if rows else np.empty((0, 3))
        far = abs(points) > _FARTHEST
        if far.any():
            at = rows[far.any(axis=1).argmax()]
            raise ValueError("the position is beyond the sensor's reach")
    except (IndexError, ValueError) as error:
        line = numbers[min(at, len(numbers) - 1)]
        raise ValueError(
            f"{name} is cut off or no NTU skeleton file: reading stopped at line {line} ({error})."
        ) from error
    bodies = gaps((frames, len(slots), _JOINTS, 3), points.size, name)
    bodies[*np.array(seen, int).reshape(-1, 2).T] = points.reshape(len(seen), _JOINTS, 3)
    return zeros_as_missing(bodies)


def real_bodies(bodies: np.ndarray, most: int = 2) -> np.ndarray:
    """The bodies without flickers and furniture, the one that moves most first.

    The tracker gives a person a new id when it loses them, so tracks that never overlap in
    time are joined.
    """
    tracks = [track for track in bodies.swapaxes(0, 1) if _present(track).any()]
    for is_real in (lambda track: _present(track).sum() >= _MIN_FRAMES, _is_upright):
        tracks = [track for track in tracks if is_real(track)] or tracks
    people: list[np.ndarray] = []
    for track in sorted(tracks, key=_motion, reverse=True):
        free = [person for person in people if not (_present(person) & _present(track)).any()]
        if free:
            np.copyto(min(free, key=lambda person: _distance(person, track)), track, where=~np.isnan(track))
        elif len(people) < most:
            people.append(track.copy())
    return np.stack(people, axis=1) if people else bodies[:, :0]


def _present(track: np.ndarray) -> np.ndarray:
    return ~np.isnan(track[..., 0]).all(axis=1)


def _is_upright(track: np.ndarray) -> bool:
    """Whether the body is taller than wide for a good part of the time, as even one who falls is."""
    shown = track[_present(track)]
    width, height, _ = (np.nanmax(shown, axis=1) - np.nanmin(shown, axis=1)).T
    return bool(np.mean(width <= _MAX_WIDTH * height) > 0.3)


def _motion(track: np.ndarray) -> float:
    """The squared distance of the joints from their mean places, summed over time."""
    seen = ~np.isnan(track)
    return float(np.nansum((track - np.nansum(track, axis=0) / np.maximum(seen.sum(axis=0), 1)) ** 2))


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.linalg.norm(np.nanmean(first, axis=(0, 1)) - np.nanmean(second, axis=(0, 1))))
