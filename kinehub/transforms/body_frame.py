"""Removes where a person stands, which way they face and how large they are."""

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.body.joints import combine, identify, named, recipe
from kinehub.core.body.kinematics import norm
from kinehub.core.body.vocabulary import SIDED, SIDES, sided
from kinehub.core.errors import require_known
from kinehub.transforms.base import ClipTransform

# Segments that measure a body, each with its usual length as a share of standing height.
_SEGMENTS = {
    ("hip", "knee"): 0.245,
    ("knee", "ankle"): 0.246,
    ("hip", "shoulder"): 0.288,
    ("shoulder", "elbow"): 0.186,
    ("elbow", "wrist"): 0.146,
}
HEIGHT_PER_RADIUS = 3.3  # standing height over the root-mean-square distance of the points from their centroid
_MOST_TILT = np.radians(35)  # beyond it the person is leaning or lying


class BodyFrame(ClipTransform):
    """Express every person of a clip in the frame of the first: x to their right, y ahead, z up.

    Where the joints' names tell nothing, the centroid, widest horizontal direction and spread of the points stand in.

    Parameters
    ----------
    centre
        Puts the origin at the mean pelvis of the clip (`"clip"`, which keeps travel), at the pelvis of each frame
        (`"frame"`), or leaves it (None).
    heading
        Turns the clip about the vertical so that hips and shoulders face ahead on average. 2D clips are not turned.
    size
        Divides by standing height, estimated from limb lengths.
    level
        Undoes a camera's tilt of up to 35°, taking the body to be upright where it is tallest.
    all_names
        False knows only the basic names of joints, on which the features of stored models rest.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:4]
    >>> BodyFrame().transform(clips).unit
    'body'
    """

    def __init__(
        self,
        centre: str | None = "clip",
        heading: bool = True,
        size: bool = True,
        level: bool = False,
        all_names: bool = True,
    ) -> None:
        self.centre = centre
        self.heading = heading
        self.size = size
        self.level = level
        self.all_names = all_names

    def apply(self, batch: Batch) -> Batch:
        require_known("centre", ("clip", "frame", None), self.centre)
        values, first = batch.positions, batch.positions[:, :1]
        dims = values.shape[-1]
        turns, levels = self.heading and dims == 3, self.level and dims == 3
        if (turns or levels) and batch.up is None:
            raise ValueError("BodyFrame needs the vertical, but the data does not state it. Give up= when loading it.")
        found = (named if self.all_names else identify)(batch.joints)
        root = _root(batch, first, self.all_names)
        origin = batch.mean(root)
        batch.refuse(np.isnan(origin).any(axis=1), "The first person is NaN throughout in these clips", "Drop them")
        if self.centre:
            points = values[0].size // dims  # NumPy is slow to repeat rows of two or three by itself
            shift = np.tile(root, points) if self.centre == "frame" else batch.per_frame(np.tile(origin, points))
            values = values - shift.reshape(values.shape)
        mapping = np.tile(np.eye(dims, dtype=np.float32), (len(batch), 1, 1))
        tilt = _levelling(batch, first, self.all_names) if levels else None
        if turns:
            angle = _heading(batch, first if tilt is None else _mapped(batch, first, tilt), found)
            mapping[:, 0, 0], mapping[:, 0, 1] = np.cos(angle), -np.sin(angle)
            mapping[:, 1, 0], mapping[:, 1, 1] = np.sin(angle), np.cos(angle)
        if tilt is not None:
            mapping = tilt @ mapping
        if self.size:
            mapping /= _height(batch, first, found)[:, None, None]
        if self.size or turns or levels:
            values = _mapped(batch, values, mapping)
        anchor = "body" if self.centre == "frame" else batch.anchor
        return batch.replace(values=values, unit="body" if self.size else batch.unit, anchor=anchor)


def body_heights(batch: Batch) -> np.ndarray:
    """The size of each clip's first person, by which `BodyFrame` divides."""
    return _height(batch, batch.positions[:, :1], named(batch.joints))


def _mapped(batch: Batch, values: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """The points of each clip times its matrix."""
    matrices = batch.per_frame(matrices) if np.ptp(batch.lengths) else matrices
    return (values.reshape(len(matrices), -1, values.shape[-1]) @ matrices).reshape(values.shape)


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean ignoring NaN, without NumPy's warning where all are."""
    seen = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(seen, values, 0).sum(axis) / seen.sum(axis, dtype=np.float32)


def _root(batch: Batch, person: np.ndarray, all_names: bool) -> np.ndarray:
    """The pelvis in each frame, or the centroid in clips that never show it."""
    made = recipe(batch.joints, "pelvis", all_names)
    root = combine(person, made)[:, 0] if made else np.full((len(person), person.shape[-1]), np.nan, np.float32)
    lost = batch.per_frame(np.isnan(batch.mean(root[:, 0])))
    root[lost] = _mean(person[lost, 0], axis=1)
    return root


def _levelling(batch: Batch, person: np.ndarray, all_names: bool) -> np.ndarray:
    """For each clip, the least rotation that makes the line from ankles to neck vertical in its tallest frames."""
    made = [recipe(batch.joints, point, all_names) for point in ("neck", "left_ankle", "right_ankle")]
    up = np.full((len(batch), 3), np.nan, np.float32)
    if all(made):
        neck, left, right = (combine(person, weights)[:, 0] for weights in made if weights)
        body = np.nan_to_num(neck - (left + right) / 2)
        height = np.linalg.norm(body, axis=1)
        with np.errstate(invalid="ignore"):
            weight = (height / batch.per_frame(np.maximum.reduceat(height, batch.offsets[:-1]))) ** 50
            up = batch.sum(body * weight[:, None])
            up /= np.linalg.norm(up, axis=1, keepdims=True)
    x, y, z = np.where(up[:, 2:] > np.cos(_MOST_TILT), up, [0, 0, 1]).T
    share = 1 / (1 + z)
    rows = [[1 - x * x * share, -x * y * share, x], [-x * y * share, 1 - y * y * share, y], [-x, -y, z]]
    return np.array(rows, np.float32).transpose(2, 0, 1)


def _heading(batch: Batch, person: np.ndarray, found: dict[str, int]) -> np.ndarray:
    """The angle from the x axis to the person's right."""
    angle = np.full(len(batch), np.nan)
    for points in (("hip", "shoulder", "asis"), SIDED):
        pairs = [[found[name] for name in sided(point)] for point in points if found.keys() >= set(sided(point))]
        if pairs and np.isnan(angle).any():
            left, right = np.transpose(pairs)
            across = _mean(batch.mean(person[:, 0, right, :2] - person[:, 0, left, :2]), axis=1)
            angle = np.where(np.isnan(angle), np.arctan2(across[:, 1], across[:, 0]), angle)
    if np.isnan(angle).any():
        ground = person[:, 0, :, 0] + 1j * person[:, 0, :, 1].astype(float)
        ground -= batch.per_frame(_mean(batch.mean(ground), axis=1))[:, None]
        widest = np.angle(_mean(batch.mean(ground**2), axis=1)) / 2
        skew = _mean(batch.mean((ground * batch.per_frame(np.exp(-1j * widest))[:, None]).real ** 3), axis=1)
        angle = np.where(np.isnan(angle), widest + np.pi * (skew < 0), angle)
    return angle


def _height(batch: Batch, person: np.ndarray, found: dict[str, int]) -> np.ndarray:
    segments = [
        (found[f"{side}_{start}"], found[f"{side}_{end}"], share)
        for (start, end), share in _SEGMENTS.items()
        for side in SIDES
        if {f"{side}_{start}", f"{side}_{end}"} <= found.keys()
    ]
    height = np.full(len(batch), np.nan, np.float32)
    if segments:
        starts, ends, shares = map(list, zip(*segments, strict=True))
        lengths = batch.mean(norm(person[:, 0].take(starts, axis=1) - person[:, 0].take(ends, axis=1)))
        height = _mean(lengths, axis=1) / _mean(np.where(np.isnan(lengths), np.nan, shares), axis=1)
    if not (height > 0).all():
        points = person[:, 0]
        centre = _mean(points, axis=1) if points.shape[1] > 1 else batch.per_frame(batch.mean(points[:, 0]))
        radius = np.sqrt(_mean(batch.mean(((points - centre[:, None]) ** 2).sum(-1)), axis=1))
        height = np.where(height > 0, height, HEIGHT_PER_RADIUS * radius)
    batch.refuse(~(height > 0), "These clips have no size, since all their points coincide", "Drop them")
    return height
