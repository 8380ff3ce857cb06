"""NTU RGB+D `.skeleton` files."""

from collections import defaultdict

import numpy as np

from kinehub.core.vocabulary import KINECT_V2

_JOINTS = len(KINECT_V2)
_MIN_FRAMES = 11  # a body seen for less than this, beside one seen longer, is a flicker of the tracker
_MAX_WIDTH = 0.8  # furniture is tracked as a body whose width is more than this share of its height


def parse_bodies(content: bytes, name: str) -> np.ndarray:
    """Frames × bodies × 25 × 3 as the file holds them, with each body followed by its id."""
    lines, at = content.splitlines(), 0
    slots: dict[bytes, int] = defaultdict(lambda: len(slots))
    seen, rows = [], []
    try:
        frames = int(lines[0])
        for frame in range(frames):
            at += 1
            for _ in range(int(lines[at])):
                seen.append((frame, slots[lines[at + 1].split()[0]]))
                rows += lines[at + 3 : at + 3 + _JOINTS]
                at += 2 + _JOINTS
        points = np.loadtxt(rows, np.float32, usecols=(0, 1, 2)) if rows else np.empty(0)
        bodies = np.full((frames, len(slots), _JOINTS, 3), np.nan, np.float32)
        bodies[*np.array(seen, int).reshape(-1, 2).T] = points.reshape(len(seen), _JOINTS, 3)
    except (IndexError, ValueError) as error:
        raise ValueError(
            f"{name} is cut off or no NTU skeleton file: reading stopped at line {min(at + 1, len(lines))} ({error})."
        ) from error
    return np.where(bodies.any(axis=-1, keepdims=True), bodies, np.nan)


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
