"""Numbers that come with no header: which axis or column is what."""

from dataclasses import dataclass, field, replace

import numpy as np

from kinehub.core.body.point_orders import POINT_ORDERS, layouts_of
from kinehub.core.errors import listed
from kinehub.loaders.parsing.columns import LARGEST
from kinehub.loaders.parsing.keypoints import names_by_count, numbered
from kinehub.loaders.parsing.recording import NoPositions, Recording, seconds_of

_PER_POINT = (3, 2, 4)  # values, the likeliest first
_MAX_PERSONS = 32
_LEAST_PIXELS = 20  # a third value within 0 and 1 beside coordinates this large is a confidence
_KINECT_RATE = 30
_HUMANML3D_FEATURES = 263
_SAMPLED = 200  # along each axis


@dataclass
class BareArray:
    """An array in any order of axes, or rows of columns, with whatever its file holds beside it."""

    values: np.ndarray
    fps: float | None = None
    name_lists: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def recording(self, name: str, count: int | None) -> Recording:
        """The recording, of `count` points if that is known."""
        values, clock = self.values.astype(float), None
        values[abs(values) > LARGEST] = np.nan
        if values.ndim == 2:
            only_list = len(self.name_lists[0]) if len(self.name_lists) == 1 else None
            values, clock = _grouped(values, name, count or only_list)
        else:
            values = _in_order(values, name, count)
        recording = _with_confidence(values, name)
        recording = replace(recording, fps=self.fps, notes=self.notes + recording.notes)
        fitting = [names for names in self.name_lists if len(names) == len(recording.joints)]
        if len(fitting) == 1:
            recording.joints, recording.is_named = fitting[0], True
        timed = None if clock is None else seconds_of(clock)
        if clock is not None and not timed and (clock % 1).any() and np.median(np.diff(clock)) < 1:
            timed = clock, "times taken as seconds"
        if timed:
            recording.times, recording.fps = timed[0], None
            recording.notes.append(timed[1])
        elif clock is not None and (clock % 1 == 0).all() and np.median(np.diff(clock)) == 1:
            recording.frames = clock.astype(np.int64)
        return _as_kinect(recording) if _is_kinect(values) else recording


def rows_per_frame(rows: np.ndarray) -> int | None:
    """The number of points, if rows of coordinates list a known layout's points in turn with no frame number."""

    def usual_step(lag: int) -> float:
        steps = abs(rows[lag:] - rows[:-lag])[: _SAMPLED**2]
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else np.inf

    steps = np.diff(rows[: _SAMPLED**2], axis=0)
    if np.nansum(abs(np.diff(steps, axis=0))) <= np.nansum(abs(steps)):  # one point moves smoothly from row to row
        return None
    sizes = {len(points) for points in POINT_ORDERS.values()}
    sizes = {size for size in sizes if len(rows) % size == 0 and len(rows) > size}
    best = min(sizes, key=usual_step, default=None)
    return best if best and 4 * usual_step(best) < usual_step(1) < np.inf else None


def _is_smoother(values: np.ndarray, axis: int, other: int) -> bool:
    """Whether values change far less along one axis than along another, as they do from frame to frame."""
    corner = values[(slice(_SAMPLED),) * values.ndim]
    steps = [abs(np.diff(corner, axis=each)) for each in (axis, other)]
    steps = [step[step > 0] for step in steps]
    return all(step.size for step in steps) and 2 * np.median(steps[0]) < np.median(steps[1])


def _in_order(values: np.ndarray, name: str, count: int | None) -> np.ndarray:
    """Frames × persons × points × values."""
    shape = values.shape
    axes = [axis for size in _PER_POINT for axis in reversed(range(values.ndim)) if shape[axis] == size]
    if not axes or values.ndim > 4 or not values.size:
        raise NoPositions(f"{name}: expected frames × points × 2 or 3 coordinates, but the array's shape is {shape}.")
    has_absent_second = values.ndim == 4 and shape[0] == 3 and shape[-1] == 2 and not values[..., 1].any()
    values = np.moveaxis(values, -1 if shape[-1] in (2, 3) and not has_absent_second else axes[0], -1)
    values = values[None] if values.ndim == 3 else np.moveaxis(values, _axis_of_persons(values.shape, count), 0)
    if len(values) > _MAX_PERSONS:
        raise NoPositions(
            f"{name}: an array of shape {shape} seems to hold many recordings. Give them to Clips.from_arrays."
        )
    is_known = count in values.shape[1:3] and values.shape[1] != values.shape[2]
    is_swapped = values.shape[1] == count if is_known else _is_smoother(values, 2, 1)
    return values.transpose(2, 0, 1, 3) if is_swapped else values.swapaxes(0, 1)


def _axis_of_persons(shape: tuple[int, ...], count: int | None) -> int:
    """The shorter of the first two axes, unless one or two persons come after the points, as skeleton networks ask."""
    if shape[2] <= 2 and shape[2] < min(shape[:2]) and shape[2] != count:
        return 2
    return int(shape[0] >= shape[1])


def _grouped(rows: np.ndarray, name: str, count: int | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Frames × 1 × points × values from rows of columns, and the column before them that counts frames or time."""
    if count and len(rows) in [count * size for size in _PER_POINT] and _is_smoother(rows, 1, 0):
        rows = rows.T
    rises = np.all(np.diff(rows[:, :2], axis=0) > 0, axis=0)
    leads = range(3 if rises[:1].any() else 1)  # a counter may be followed by a time, or by Vicon's sub-frame
    for lead in leads:
        clock = rows[:, int(lead == 2 and rises[-1])] if lead and len(rows) > 1 else None
        for size in _PER_POINT:
            found, rest = divmod(rows.shape[1] - lead, size)
            if found and not rest:
                values = rows[:, lead:].reshape(len(rows), 1, found, size)
                if found == count or (count is None and layouts_of(found) and _is_marked(values)):
                    return values, clock
    width = rows.shape[1]
    if width == _HUMANML3D_FEATURES:
        raise NoPositions(f"{name} seems to hold HumanML3D's features, not positions. Read its twin in new_joints.")
    sizes = {(width - lead) // size for size in _PER_POINT for lead in leads if (width - lead) % size == 0}
    fitting = [layout for size in sorted(sizes) for layout in layouts_of(size)]
    raise NoPositions(
        f"{name} holds {len(rows)} rows of {width} numbers with no header, "
        + ("which do not tell their points. " if count is None else f"which do not fit {count} points. ")
        + "If they are positions, name the points with joints= in Python or --joints on the command line"
        + (f"; by size, {listed(fitting)} would fit." if fitting else ".")
    )


def _is_marked(values: np.ndarray) -> bool:
    """Whether each point's last value is plainly no coordinate, which tells where a point ends."""
    return _is_kinect(values) or _ends_in_confidence(values)


def _is_kinect(values: np.ndarray) -> bool:
    """Whether there are a Kinect's joints, each with its state: 0 for lost, 1 for inferred and 2 for tracked."""
    if values.shape[2:] not in ((20, 4), (25, 4)):
        return False
    states = np.nan_to_num(values[..., 3])
    return bool(states.max() == 2 and np.isin(states, (0, 1, 2)).all() and not (abs(values) > 20).any())


def _ends_in_confidence(values: np.ndarray) -> bool:
    last = values[..., -1]
    if values.shape[-1] == 2 or ((last < 0) | (last > 1.5)).any():  # heat maps peak a little above 1
        return False
    if values.shape[-1] == 4:
        return bool((last > 0).any())
    return bool((last > 0).any() and np.median(abs(values[..., :2][last > 0])) > _LEAST_PIXELS)


def _with_confidence(values: np.ndarray, name: str) -> Recording:
    recording = Recording(values[..., :3].astype(np.float32), numbered(values.shape[2]), is_named=False)
    if values.shape[-1] == 4 and np.mean(abs(np.linalg.norm(values, axis=-1) - 1) < 1e-3) > 0.5:
        raise NoPositions(f"{name} seems to hold rotations as quaternions, not positions.")
    if _is_marked(values):
        recording.points, recording.confidence = recording.points[..., : values.shape[-1] - 1], values[..., -1]
        recording.notes.append("the last value of each point taken as its confidence")
    elif values.shape[-1] == 4:
        recording.notes.append("the fourth value of each point left out")
    return recording


def _as_kinect(recording: Recording) -> Recording:
    """The sensor's frames are even, however its time stamps jitter."""
    frames = recording.frames
    if recording.times is not None:
        steps = np.maximum(np.round(np.diff(recording.times) * _KINECT_RATE), 1)
        frames = np.append(0, steps.cumsum()).astype(np.int64)
    states = np.asarray(recording.confidence)
    points = np.where(states[..., None] > 0, recording.points, np.nan)
    joints = names_by_count(len(recording.joints), "kinect-v1", "kinect-v2")
    notes = [*recording.notes, "points with tracking states taken as a Kinect's joints"]
    rate = recording.fps or _KINECT_RATE
    return Recording(points, joints, rate, "m", "y", confidence=states / 2, frames=frames, notes=notes, is_named=False)
