"""Follows people from frame to frame, since detectors list them in any order."""

from collections.abc import Sequence

import numpy as np

from kinehub.core.progress import progress
from kinehub.loaders.parsing.recording import gaps, warn

MAX_PERSONS = 32
_MAX_PER_FRAME = 256
_REACH = (0.5, 0.02, 1.5)  # in body sizes: how far a person may move in a frame, in each further one, and at most
_FLICKER, _GLIMPSE = 0.15, 0.5  # seconds: a track shorter than the first is a stray, and than the second if doubtful
_DOUBTFUL = 0.6  # of the score of whoever is seen best
_BRIEF = 0.2  # of the longest track: in a short recording, nobody is a stray


def follow(
    frames: Sequence[np.ndarray],
    name: str,
    ids: Sequence[Sequence[object]] | None = None,
    *,
    dims: int | None = None,
    fps: float = 30,
) -> tuple[np.ndarray, list[str]]:
    """Frames × persons × joints × values, from detections × joints × values in each frame; and notes for the history.

    The values are coordinates, of which the first `dims` give the place, and then a score. Detections are paired with
    the nearest poses last seen, unless `ids` says who they are. Strays are left out, and whoever is absent is NaN.
    """
    counts = np.array([len(frame) for frame in frames])
    if not counts.any():
        raise ValueError(f"{name}: expected a person in some frame, but nobody was detected in any of {len(frames)}.")
    if counts.max() > _MAX_PER_FRAME:
        raise ValueError(f"{name}, frame {counts.argmax()}: {counts.max()} people are past the limit of 256 a frame.")
    shapes = {frame.shape[1:] for frame in frames if len(frame)}
    if len(shapes) > 1:
        raise ValueError(f"{name}: expected the same keypoints for everyone, but got the shapes {sorted(shapes)}.")
    poses = np.concatenate([frame for frame in frames if len(frame)], dtype=np.float32)
    points, at = poses[..., : dims or -1], np.repeat(np.arange(len(frames)), counts)
    sizes = np.linalg.norm(np.nan_to_num(np.fmax.reduce(points, 1) - np.fmin.reduce(points, 1)).astype(float), axis=1)
    if ids is not None:
        tracks = np.unique([str(who) for frame in ids for who in frame], return_inverse=True)[1]
    else:
        tracks = _tracks(points, sizes, counts) if counts.max() > 1 else np.zeros(len(poses), int)
    scores = np.ma.masked_where(np.isnan(points[..., 0] + poses[..., -1]), poses[..., -1]).mean(axis=1).filled(0)
    ranking, strays = _ranked(tracks, sizes, scores, fps)
    if len(ranking) > MAX_PERSONS:
        warn(f"{name}: kept the {MAX_PERSONS} most prominent of {len(ranking)} people.")
    persons, count = np.argsort([*ranking, *strays])[tracks], min(len(ranking), MAX_PERSONS)
    kept = persons < count
    people = gaps((len(frames), count, *poses.shape[1:]), poses.size, name)
    people[at[kept], persons[kept]] = poses[kept]
    return people, ["stray detections left out"] * bool(len(strays))


def _ranked(tracks: np.ndarray, sizes: np.ndarray, scores: np.ndarray, fps: float) -> tuple[np.ndarray, np.ndarray]:
    """The tracks of people, with the one who is largest and surest for longest first; and those of strays."""
    frames, total_score = np.bincount(tracks), np.bincount(tracks, scores)
    sureness = total_score / frames
    is_doubtful = sureness < _DOUBTFUL * sureness[total_score.argmax()]
    is_stray = (frames < np.where(is_doubtful, _GLIMPSE, _FLICKER) * fps) & (frames <= _BRIEF * frames.max())
    order = np.argsort(-np.bincount(tracks, sizes) * sureness, kind="stable")
    return order[~is_stray[order]], order[is_stray[order]]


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
        # A claim is stronger for a pose seen a frame ago and with many joints in common, so that a loose limb does not
        # take its owner's place. It falls steeply with distance, so that a sure pair is not given up for two poor ones.
        claims = shared / (cost + 0.05 + 0.1 * (away > 0))
        rows, columns = linear_sum_assignment(np.where(near, claims, 0), maximize=True)
        paired = near[rows, columns]
        who = np.full(len(now), -1)
        who[rows[paired]] = recent[columns[paired]]
        new = np.arange(known, known + (who < 0).sum())
        who[who < 0], known = new, known + len(new)
        tracks[now], latest[who], last_seen[who] = who, now, frame
        recent = np.append(recent, new)
        recent = recent[np.argsort(-last_seen[recent], kind="stable")[:remembered]]
    return tracks
