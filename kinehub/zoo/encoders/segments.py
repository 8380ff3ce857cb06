"""A body as the encoder sees it: twelve segments and a root, whatever the skeleton.

Arrays are coordinates × segments × frames × pieces. The pieces come last so that NumPy's inner loops are long.
A segment that a piece never shows is NaN, and a picture's plane is x and z, with y at zero.
"""

from dataclasses import dataclass, replace

import numpy as np

from kinehub.core.body.vocabulary import paired

FRAMES = 32  # that the network reads; pieces are cut at twice as many, so that they can be retimed
POINTS = (*paired("shoulder", "elbow", "wrist", "hip", "knee", "ankle"), "head")

TRUNK, HEAD, SHOULDERS, HIPS, ROOT = 8, 9, 10, 11, 12
UPPER_ARMS, FOREARMS, THIGHS, SHINS = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, 8)
ARMS, LEGS, BONES = slice(0, 4), slice(4, 8), slice(0, 12)
# The usual length of each bone, as a share of standing height.
LENGTHS = np.array([0.17, 0.17, 0.15, 0.15, 0.245, 0.245, 0.24, 0.24, 0.28, 0.12, 0.2, 0.11], np.float32)

_OTHER_SIDE = [1, 0, 3, 2, 5, 4, 7, 6, TRUNK, HEAD, SHOULDERS, HIPS, ROOT]
_MOST_TILT = np.radians(35)  # beyond it the person is leaning or lying
_TURNING = 0.25  # of a piece: the heading follows slower turns than this


@dataclass(frozen=True)
class Pieces:
    """Stretches of movement by one person each, at a common number of frames."""

    segments: np.ndarray
    seconds: np.ndarray
    is_flat: np.ndarray  # seen in 2D
    travels: np.ndarray  # the root moves as the person did

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, rows: np.ndarray) -> "Pieces":
        return Pieces(self.segments.take(rows, axis=3), self.seconds[rows], self.is_flat[rows], self.travels[rows])

    @classmethod
    def join(cls, several: list["Pieces"]) -> "Pieces":
        fields = zip(*(vars(pieces).values() for pieces in several), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in fields))


def segments_of(points: np.ndarray) -> np.ndarray:
    """From coordinates × `POINTS` × frames × pieces."""
    shoulders, elbows, wrists, hips, knees, ankles = (points[:, start : start + 2] for start in range(0, 12, 2))
    neck, pelvis = _middle(shoulders), _middle(hips)
    limbs = [elbows - shoulders, wrists - elbows, knees - hips, ankles - knees]
    across = [np.diff(shoulders, axis=1), np.diff(hips, axis=1)]
    root = np.where(np.isnan(pelvis), neck, pelvis)
    return np.concatenate([*limbs, neck - pelvis, points[:, 12:] - neck, *across, root], axis=1)


def _middle(pair: np.ndarray) -> np.ndarray:
    """Midway between left and right, or at the one that is seen."""
    left, right = pair[:, :1], pair[:, 1:]
    return (np.fmin(left, right) + np.fmax(left, right)) / 2


def lengths_of(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("c...,c...->...", vectors, vectors))


def zeroed(values: np.ndarray) -> np.ndarray:
    """The values with zero for NaN."""
    return np.where(np.isnan(values), np.float32(0), values)


def mirror_images(segments: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The segments, with left and right exchanged in the chosen pieces."""
    images = segments[:, _OTHER_SIDE]
    images[0] *= -1
    images[:, [SHOULDERS, HIPS]] *= -1  # these run from left to right
    return np.where(chosen, images, segments)


def rotated(segments: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Each piece turned by its own matrix, from pieces × 3 × 3."""
    return np.einsum("ijn,j...n->i...n", np.ascontiguousarray(matrices.transpose(1, 2, 0), np.float32), segments)


def turned(vectors: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """The vectors as seen by someone whose right is `heading`, a unit vector in the ground's plane."""
    x, y, z = vectors
    return np.stack([heading[0] * x + heading[1] * y, heading[0] * y - heading[1] * x, z])


def smoothing(frames: int, width: float) -> np.ndarray:
    """The matrix of a Gaussian filter over time, whose `width` is a share of all frames."""
    times = np.arange(frames) / frames
    weights = np.exp(-0.5 * ((times[:, None] - times) / width) ** 2)
    weights[weights < 1e-6] = 0  # denormal numbers are slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def in_body_frame(pieces: Pieces) -> np.ndarray:
    """The segments in body heights, upright, and with x to the person's right. 2D pieces are only scaled."""
    segments = pieces.segments / _heights(pieces.segments)
    segments = rotated(segments, _levelling(segments, pieces.is_flat))
    across = zeroed(segments[:2, SHOULDERS]) + 2 * zeroed(segments[:2, HIPS])
    across = smoothing(across.shape[1], _TURNING) @ across
    across[0] += 1e-6
    heading = np.where(pieces.is_flat, np.array([1, 0], np.float32)[:, None, None], across / lengths_of(across))
    steps = np.diff(segments[:, ROOT], axis=1, prepend=segments[:, ROOT, :1])
    segments = turned(segments, heading)
    path = turned(zeroed(steps), heading).cumsum(axis=1)
    segments[:, ROOT] = (path - path.mean(axis=1, keepdims=True)) * pieces.travels
    return segments


def upright(pieces: Pieces) -> Pieces:
    """The pieces in the body's frame, in which they can be varied and mirrored."""
    return replace(pieces, segments=in_body_frame(pieces))


def _heights(segments: np.ndarray) -> np.ndarray:
    lengths = lengths_of(segments[:, : TRUNK + 1]).mean(axis=1)
    shares = LENGTHS[: TRUNK + 1] @ ~np.isnan(lengths)
    return np.maximum(zeroed(lengths).sum(axis=0), 1e-9) / np.maximum(shares, 1e-9)


def _levelling(segments: np.ndarray, is_flat: np.ndarray) -> np.ndarray:
    """For each piece, the least rotation that stands the body upright where it is tallest."""
    body = zeroed(segments[:, TRUNK] - segments[:, LEGS].sum(axis=1) / 2)
    height = lengths_of(body)
    weight = np.exp(np.maximum(50 * (height - height.max(axis=0)), -30))
    up = (body * weight).sum(axis=1)
    up /= np.maximum(lengths_of(up), 1e-9)
    stands = (up[2] > np.cos(_MOST_TILT)) & ~is_flat
    x, y, z = np.where(stands, up, np.array([[0], [0], [1]]))
    share = 1 / (1 + z)
    rows = [[1 - x * x * share, -x * y * share, -x], [-x * y * share, 1 - y * y * share, -y], [x, y, z]]
    return np.array(rows).transpose(2, 0, 1)
