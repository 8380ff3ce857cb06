"""What the body tells about a file's axes: the vertical, the size, and whether they are mirrored."""

import re
from functools import lru_cache

import numpy as np

from kinehub.core.body.joints import identify, standard_names
from kinehub.loaders.parsing.recording import Recording, warn

_SAMPLED_FRAMES = 48
_UPRIGHT = 0.8  # the least cosine between the body and an axis that is taken as the vertical
# Parts of the body from the ground up, as marker sets spell them, and the share of a body's height at which they lie.
_LEVELS = {
    r"toe|(?<!w)heel|ankle|foot|calc|^[lr](hee|ank|foo|ft\d)": 0.03,
    r"knee|^[lr](kne|sk\d|sha$)": 0.28,
    r"pelv|hip|asis|psis|sacr|waist|^[lr](asi|psi|pv\d)": 0.53,
    r"shoulder|neck|acrom|stern|^c7|^clav|^[lr]sho$": 0.82,
    r"^(?!.*(met|fib|rad|uln)).*head|nose|chin$|^[lr][fb]hd": 0.93,
}


@lru_cache(256)
def _levels(joints: tuple[str, ...]) -> tuple[list[float], np.ndarray]:
    """Each level's share of the height, and levels × joints with 1 where a joint lies at it."""
    names = [name.lower().rpartition(":")[2][:200] for name in standard_names(joints)]
    members = [[bool(re.search(pattern, name)) for name in names] for pattern in _LEVELS]
    return list(_LEVELS.values()), np.array(members, float)


def sampled(points: np.ndarray) -> np.ndarray:
    """Poses × joints × coordinates, from a few frames spread over the recording."""
    return points[:: max(1, len(points) // _SAMPLED_FRAMES)].reshape(-1, *points.shape[2:]).astype(float)


def upright(points: np.ndarray, joints: tuple[str, ...]) -> tuple[str | None, float | None]:
    """The axis along which the body stands and its rough standing height, each None if the names do not tell."""
    poses = sampled(points)
    shares, members = _levels(joints)
    seen = ~np.isnan(poses[..., :1])
    counts = members @ seen  # poses × levels × 1
    present = np.flatnonzero(counts.any(axis=0))
    span = shares[present[-1]] - shares[present[0]] if len(present) else 0
    if span < 0.25:
        return None, None
    ends = present[[0, -1]]
    both = counts[:, ends, 0].all(axis=1)
    centres = (members[ends] @ np.where(seen, poses, 0))[both] / counts[both][:, ends]
    low, spans = centres[:, 0], centres[:, 1] - centres[:, 0]
    lengths = np.sqrt((spans**2).sum(axis=1))
    if not lengths.any():
        return None, None
    # A person is at full length when standing or lying, and seldom lies.
    direction = spans[lengths >= 0.9 * lengths.max()].sum(axis=0) + spans.sum(axis=0)
    axis, height = int(abs(direction).argmax()), float(np.sort(lengths)[len(lengths) * 3 // 4] / span)
    if abs(direction[axis]) <= _UPRIGHT * np.linalg.norm(direction) or _lies(poses[both], low, axis, height):
        return None, height
    return "-" * bool(direction[axis] < 0) + "xyz"[axis], height


def _lies(poses: np.ndarray, feet: np.ndarray, axis: int, height: float) -> bool:
    """Whether the body rests flat on the plane y = 0 or z = 0, while its feet are far from 0 along its own axis."""
    if poses.shape[-1] == 2 or abs(feet[:, axis]).min() < 0.15 * height:
        return False
    lowest, highest = np.nanmin(poses, axis=(0, 1)) / height, np.nanmax(poses, axis=(0, 1)) / height
    return any(-0.02 < lowest[floor] < 0.05 and highest[floor] < 0.5 for floor in {1, 2} - {axis})


def warn_if_mirrored(recording: Recording, name: str) -> None:
    if is_mirrored(recording.points, tuple(recording.joints)):
        warn(f"{name}: the body looks mirrored. If the axes are left-handed, negate x in the file.")


def is_mirrored(points: np.ndarray, joints: tuple[str, ...]) -> bool:
    """Whether the knees bend and the face and feet point backwards, given which hip is named left."""
    found = identify(joints)
    legs = [[found.get(f"{side}_{part}") for part in ("hip", "knee", "ankle")] for side in ("left", "right")]
    if points.shape[-1] != 3 or None in legs[0] + legs[1]:
        return False
    poses = sampled(points)
    hips, knees, ankles = poses[:, np.array(legs).T].transpose(1, 0, 2, 3)
    cues = [(knees - (hips + ankles) / 2).mean(axis=1)]
    for tip, base in (("left_foot", "left_ankle"), ("right_foot", "right_ankle"), ("nose", "left_ear")):
        if tip in found and base in found:
            cues.append(poses[:, found[tip]] - poses[:, found[base]])
    ahead = np.cross((hips - ankles).mean(axis=1), hips[:, 1] - hips[:, 0])
    votes = np.einsum("cpd,pd->cp", np.array(cues), ahead)
    return bool(np.nansum(votes) < -0.8 * np.nansum(abs(votes)))
