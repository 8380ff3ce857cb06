"""From clips of any skeleton to the pieces that the encoder reads."""

from dataclasses import dataclass

import numpy as np

from kinehub.core.batch import Batch, counting
from kinehub.core.body.points import body_points
from kinehub.core.errors import listed
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.zoo.encoders import segments as body
from kinehub.zoo.encoders.segments import FRAMES, POINTS, Pieces, lengths_of, segments_of, smoothing, zeroed

LONGEST = 8.0  # seconds: a longer clip is read through windows
_WINDOW = 4.0  # seconds
FEWEST_BONES = 4  # of the eight in the arms and legs
_LEAST_SEEN = 0.25  # of a clip's frames, for a point of its first person to count, or for another person
_FLAT = 1e-3  # the depth of a flat file, as a share of its height


@dataclass(frozen=True)
class Cut:
    """The pieces of a batch, in the order of its clips. The shares of one clip's pieces sum to 1."""

    pieces: Pieces
    clips: np.ndarray
    shares: np.ndarray

    @classmethod
    def join(cls, several: list["Cut"]) -> "Cut":
        starts = np.cumsum([0, *(each.clips[-1] + 1 for each in several[:-1])])
        clips = np.concatenate([each.clips + start for each, start in zip(several, starts, strict=True)])
        return cls(Pieces.join([each.pieces for each in several]), clips, np.hstack([each.shares for each in several]))

    def per_clip(self, per_piece: np.ndarray) -> np.ndarray:
        """The weighted mean of each clip's rows."""
        if len(self.clips) == self.clips[-1] + 1:
            return per_piece
        starts = np.flatnonzero(np.diff(self.clips, prepend=-1))
        return np.add.reduceat(per_piece * self.shares[:, None], starts)


def standard_points(batch: Batch, persons: int = 2) -> Batch:
    """The first persons' `POINTS` in 3D with z up. A picture's plane becomes x and z, and a point not had is NaN."""
    points = body_points(batch.replace(values=batch.positions[:, :persons], confidence=None), POINTS)
    if points.shape[3] == 2:
        across, down = np.moveaxis(points, 3, 0)
        # Someone who faces the camera has their right on the picture's left.
        points = np.stack([-across, 0 * across, down if batch.up == "y" else -down], axis=3)
    elif batch.up is None:
        require_limbs(batch.replace(values=points))  # the usual reason that no vertical was inferred
        names = listed(dict.fromkeys(batch.ids), 3)
        raise ValueError(f"The model needs the vertical, but it is unknown for {names}. Give up= (--up) when loading.")
    return batch.replace(values=points, joints=POINTS, up="z", bones=(), confidence=None)


def has_limbs(batch: Batch) -> np.ndarray:
    """Whether each clip's first person shows enough of the limbs for the encoder."""
    if batch.is_profile or batch.only_channels or (batch.up is None and batch.values.shape[3] == 3):
        return np.zeros(len(batch), bool)
    return bones_shown(_shown(standard_points(batch, 1)))[:, 0] >= FEWEST_BONES


def shows_limbs(shares: np.ndarray) -> np.ndarray:
    """Whether the encoder can read each span, from the share of its frames that show each of the `POINTS`."""
    return bones_shown(shares > _LEAST_SEEN) >= FEWEST_BONES


def require_limbs(points: Batch) -> np.ndarray:
    """Refuse clips whose first person shows too few of the standard points. Returns which of them each shows."""
    shown = _shown(points)
    lacking = bones_shown(shown[:, 0]) < FEWEST_BONES
    absent = np.array(POINTS[:12])[~shown[lacking, 0, :12].all(axis=0)]
    missing = listed(absent, 12) if len(absent) < 12 else "all joints of the limbs, such as left_knee,"
    problem = f"Expected both arms, both legs or one side of a body, but {missing} are missing in these clips"
    points.refuse(lacking, problem, "If the points are there under other names, rename them")
    return shown


def cut(batch: Batch, persons: int = 2, window: float = _WINDOW, longest: float = LONGEST) -> Cut:
    """A piece for each person of each clip, or for each window of a long one, at twice `FRAMES` frames."""
    points = standard_points(batch, persons)
    shown = require_limbs(points)
    values = FillGaps().apply(points).values

    clips, people = np.nonzero(bones_shown(shown) >= FEWEST_BONES)
    windows = np.where(batch.durations > longest, np.ceil(2 * batch.durations / window) - 1, 1).astype(int)[clips]
    clips, people, count = (np.repeat(each, windows) for each in (clips, people, windows))
    last = batch.lengths[clips] - 1
    span = np.where(count > 1, window * batch.fps[clips], last)
    first = batch.offsets[clips] + (last - span) * counting(windows) / np.maximum(count - 1, 1)
    at = (first + span * np.linspace(0, 1, 2 * FRAMES)[:, None]).round(6)

    before, after = values[at.astype(int), people], values[np.ceil(at).astype(int), people]
    sampled = before + (after - before) * (at % 1).astype(np.float32)[:, :, None, None]
    sampled[:, ~shown[clips, people]] = np.nan
    sampled = np.ascontiguousarray(sampled.transpose(3, 2, 0, 1))
    pieces = _pieces(segments_of(sampled), (span + 1) / batch.fps[clips], batch.anchor)
    if len(pieces) == len(batch):
        return Cut(pieces, clips, np.ones(len(clips), np.float32))
    weights = motion_of(pieces) ** 2 + 1e-6  # so that a short action is not lost in a long wait
    return Cut(pieces, clips, (weights / np.bincount(clips, weights)[clips]).astype(np.float32))


def motion_of(pieces: Pieces) -> np.ndarray:
    """How far the liveliest bone of each piece turns about its mean, in about radians, jitter aside."""
    bones = zeroed(pieces.segments[:, : body.TRUNK + 1])
    slow = smoothing(bones.shape[2], 0.03) @ bones
    return (np.sqrt(slow.var(axis=2).sum(axis=0)) / (lengths_of(slow).max(axis=1) + 1e-9)).max(axis=0)


def _pieces(segments: np.ndarray, seconds: np.ndarray, anchor: str) -> Pieces:
    extent = np.abs(zeroed(segments[:, body.BONES, ::8])).max(axis=(1, 2))
    lacks_x, lacks_y = extent[:2] <= _FLAT * extent[2]
    segments[0, ..., lacks_x], segments[1, ..., lacks_x] = segments[1, ..., lacks_x], 0
    travels = np.ptp(segments[:, body.ROOT], axis=1).max(axis=0) > _FLAT * extent[2]
    return Pieces(segments, seconds, lacks_x | lacks_y, travels & (anchor == "world"))


def _shown(points: Batch) -> np.ndarray:
    """Clips × persons × points: which are seen in enough of the frames that show the first person."""
    is_seen = np.isfinite(points.values[..., 2])
    frames = points.sum(is_seen[:, 0].any(axis=1))
    return points.sum(is_seen) > _LEAST_SEEN * frames[:, None, None]


def bones_shown(shown: np.ndarray) -> np.ndarray:
    """How many bones of the limbs have both their ends, from flags whose last axis is `POINTS`."""
    return (shown[..., 0:4] & shown[..., 2:6]).sum(axis=-1) + (shown[..., 6:10] & shown[..., 8:12]).sum(axis=-1)
