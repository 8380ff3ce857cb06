"""The speed, acceleration and jerk of one point."""

import numpy as np

from kinehub.core.batch import Batch, counting
from kinehub.core.body.kinematics import norm
from kinehub.core.clip import SIGNALS
from kinehub.core.errors import require_whole
from kinehub.transforms.base import ClipTransform
from kinehub.transforms.signals import derivative, splined
from kinehub.transforms.to_skeleton import points_named

_LEAST_FRAMES = 4  # that a third derivative needs


class Profile(ClipTransform):
    """The speed, acceleration and jerk of one point: the norms of its first three derivatives, per second.

    Parameters
    ----------
    point
        A joint's name. Without a side, such as `wrist`, it means the side that moves more in each clip.
    window
        The odd number of frames in the moving average that smooths the norms.
    frames
        If given, the profiles are resampled to this length by a cubic spline. Their rates change so that durations do
        not.
    person
        Which person of the clip, counted from 0.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))[:4]
    >>> Profile("wrist", frames=50).transform(clips)[0].speed.shape
    (50,)
    """

    def __init__(self, point: str = "wrist", window: int = 5, frames: int | None = None, person: int = 0) -> None:
        self.point = point
        self.window = window
        self.frames = frames
        self.person = person

    def apply(self, batch: Batch) -> Batch:
        require_whole("window", self.window, 1)
        if self.window % 2 == 0:
            raise ValueError(f"Expected an odd window, which has a middle frame, but got {self.window}.")
        batch.refuse(batch.lengths < _LEAST_FRAMES, "A profile needs four frames, but these have fewer", "Drop them")
        batch = batch.replace(
            values=path_of(batch, self.point, self.person), joints=(self.point,), up=None, bones=(), confidence=None
        )
        if not np.isfinite(batch.values).all():
            faulty = batch.sum(~np.isfinite(batch.values)).any(axis=1)
            problem = f"Profile needs {self.point} in every frame, but these clips lack it in some"
            batch.refuse(faulty, problem, "Apply FillGaps() first, or drop them")
        vectors, norms = batch.values.astype(float), np.empty((len(batch.values), len(SIGNALS)))
        for order in range(len(SIGNALS)):
            vectors = derivative(batch, vectors)
            norms[:, order] = norm(vectors)
        batch = batch.replace(values=_moving_average(batch, norms, self.window).astype(np.float32))
        if self.frames is None:
            return batch
        require_whole("frames", self.frames, 2)
        return splined(batch, self.frames)


def path_of(batch: Batch, point: str, person: int) -> np.ndarray:
    """Frames × coordinates of a point. Without a side, it is on the side that moves more in each clip."""
    require_whole("person", person, 0)
    persons = batch.positions.shape[1]
    if person >= persons:
        raise ValueError(f"Expected a person below {persons}, counted from 0, but got {person}.")
    paths = points_named(batch, [point])[:, person]
    if paths.shape[1] == 1:
        return paths[:, 0]
    spread = batch.mean((paths - batch.per_frame(batch.mean(paths))) ** 2).sum(axis=2)
    return paths[np.arange(len(paths)), batch.per_frame(np.nan_to_num(spread, nan=-1).argmax(axis=1))]


def _moving_average(batch: Batch, values: np.ndarray, window: int) -> np.ndarray:
    """The mean over a centred window, which narrows towards the ends of a clip so that it stays centred."""
    frame, totals = counting(batch.lengths), values.copy()
    reach = np.minimum(np.minimum(frame, batch.per_frame(batch.lengths - 1) - frame), window // 2)[:, None]
    for step in range(1, reach.max() + 1):
        totals[step:-step] += (values[: -2 * step] + values[2 * step :]) * (reach[step:-step] >= step)
    return totals / (2 * reach + 1)
