"""Follows people from frame to frame, since detectors list them in any order."""

from collections.abc import Sequence

import numpy as np

from kinehub.core.progress import progress
from kinehub.loaders.formats.recording import gaps, warn

MAX_PERSONS = 32
_MAX_PER_FRAME = 256
_REACH = (0.5, 0.02, 1.5)  # in body sizes: how far a person may move in a frame, in each further one, and at most


def follow(frames: Sequence[np.ndarray], name: str, ids: Sequence[Sequence[object]] | None = None) -> np.ndarray:
    """Frames × persons × joints × (coordinates and a score), from detections × joints × the same in each frame.

    Detections are paired with the nearest poses last seen, unless `ids` says who they are. The person who is largest
    for longest comes first. Whoever is absent is NaN.
    """
    counts = np.array([len(frame) for frame in frames])
    if not counts.any():
        raise ValueError(f"{name}: expected a person in some frame, but nobody was detected in any of {len(frames)}.")
    if counts.max() > _MAX_PER_FRAME:
        raise ValueError(f"{name}, frame {counts.argmax()}: {counts.max()} people are past the limit of 256 a frame.")
    if len(shapes := {frame.shape[1:] for frame in frames if len(frame)}) > 1:
        raise ValueError(f"{name}: expected the same keypoints for everyone, but got the shapes {sorted(shapes)}.")
    poses = np.concatenate([frame for frame in frames if len(frame)], dtype=np.float32)
    points, at = poses[..., :-1], np.repeat(np.arange(len(frames)), counts)
    sizes = np.linalg.norm(np.nan_to_num(np.fmax.reduce(points, 1) - np.fmin.reduce(points, 1)).astype(float), axis=1)
    if ids is not None:
        tracks = np.unique([str(who) for frame in ids for who in frame], return_inverse=True)[1]
    else:
        tracks = _tracks(points, sizes, counts) if counts.max() > 1 else np.zeros(len(poses), int)
    ranking = np.argsort(-np.bincount(tracks, sizes), kind="stable")
    if len(ranking) > MAX_PERSONS:
        warn(f"{name}: kept the {MAX_PERSONS} most prominent of {len(ranking)} people.")
    persons = np.argsort(ranking)[tracks]
    kept = persons < MAX_PERSONS
    people = gaps((len(frames), min(len(ranking), MAX_PERSONS), *poses.shape[1:]), poses.size, name)
    people[at[kept], persons[kept]] = poses[kept]
    return people


def _tracks(points: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment  # slow to import, and one person does not need it

    tracks, latest, last_seen = np.empty(len(points), int), np.empty(len(points), int), np.empty(len(points), int)
    known, recent, starts = 0, np.empty(0, int), np.append(0, counts.cumsum())
    remembered = counts.max() + MAX_PERSONS  # tracks, the most recently seen
    for frame in progress(np.flatnonzero(counts).tolist(), "Following people"):
        now, before = np.arange(starts[frame], starts[frame + 1]), latest[recent]
        distances = np.linalg.norm(points[now, None].astype(float) - points[before], axis=-1)
        shared = (~np.isnan(distances)).sum(axis=-1)
        scale = np.maximum(sizes[now, None], sizes[before]) + 1e-9
        cost = np.where(shared, np.nansum(distances, axis=-1) / np.maximum(shared, 1) / scale, np.inf)
        away = frame - last_seen[recent] - 1
        near = cost < np.minimum(_REACH[0] + _REACH[1] * away, _REACH[2])
        # Whoever was seen a frame ago has the first claim on a detection.
        rows, columns = linear_sum_assignment(np.where(near, cost + 0.1 * (away > 0), _REACH[2] + 0.2))
        paired = near[rows, columns]
        who = np.full(len(now), -1)
        who[rows[paired]] = recent[columns[paired]]
        new = np.arange(known, known + (who < 0).sum())
        who[who < 0], known = new, known + len(new)
        tracks[now], latest[who], last_seen[who] = who, now, frame
        recent = np.append(recent, new)
        recent = recent[np.argsort(-last_seen[recent], kind="stable")[:remembered]]
    return tracks
