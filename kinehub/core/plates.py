"""The force of the ground on a person, from the channels of force plates."""

from dataclasses import dataclass

import numpy as np

from kinehub.core.channels import ForcePlate
from kinehub.core.clip import Clip
from kinehub.core.errors import listed

CHANNEL_COUNTS = {1: 6, 2: 6, 3: 8, 4: 6}  # of each type of plate
_LOADED = 20.0  # newtons
_LEAST_PEAK = 100.0  # newtons
_SHORTEST_CONTACT = 0.05  # seconds


@dataclass(frozen=True, eq=False)
class GroundReaction:
    """What one plate measured, in the axes and unit of the clip's points. Nothing is filtered or zeroed.

    Lengths are in metres for a clip of channels alone.

    Attributes
    ----------
    force
        Samples × 3: the force on the person, in newtons.
    vertical
        Its upward part.
    centre_of_pressure
        Samples × 3: where on the plate it acts; NaN below 20 N, where that cannot be told.
    free_moment
        The moment about the upward line through that point, in newtons times the clip's unit; NaN below 20 N.
    corners
        4 × 3: the plate's corners.
    rate
        Samples per second.
    times
        The time of each sample, in seconds from the clip's first frame.
    """

    force: np.ndarray
    vertical: np.ndarray
    centre_of_pressure: np.ndarray
    free_moment: np.ndarray
    corners: np.ndarray
    rate: float
    times: np.ndarray

    def contacts(self, threshold: float = _LOADED) -> np.ndarray:
        """When the plate is stood on: for at least 50 ms, and with a peak of at least 100 N.

        Parameters
        ----------
        threshold
            The vertical force, in newtons, above which a contact lasts.

        Returns
        -------
        ndarray
            Contacts × 2: the seconds of the first sample above the threshold, and of the first one back under it.
        """
        runs = np.flatnonzero(np.diff(self.vertical > threshold, prepend=False, append=False)).reshape(-1, 2)
        runs = runs[runs[:, 1] - runs[:, 0] >= _SHORTEST_CONTACT * self.rate - 1e-6]
        runs = runs[[self.vertical[start:end].max() >= _LEAST_PEAK for start, end in runs]]
        return self.times[:1] + runs / self.rate if len(runs) else np.empty((0, 2))


def ground_reaction(clip: Clip) -> list[GroundReaction]:
    """The force and centre of pressure on each force plate of a C3D recording.

    Parameters
    ----------
    clip
        A clip with plates of C3D's types 1 to 4, or a piece of one.

    Returns
    -------
    list of GroundReaction
        One for each plate, in the file's order.
    """
    if not isinstance(clip, Clip):
        raise ValueError(f"Expected one Clip, but got {type(clip).__name__}. Take one with Clips(data)[i].")
    if not clip.plates:
        raise ValueError(f"Clip {clip.id!r} has no force plates. Read a C3D file that was exported with them.")
    if any(step.startswith("BodyFrame(") for step in clip.history):
        raise ValueError(f"BodyFrame has moved clip {clip.id!r} away from its plates. Use the clip as it was read.")
    return [_reaction(clip, plate) for plate in clip.plates]


def _reaction(clip: Clip, plate: ForcePlate) -> GroundReaction:
    if plate.type not in CHANNEL_COUNTS:
        raise ValueError(
            f"Expected plates of types 1 to 4, but clip {clip.id!r} has one of type {plate.type}. "
            "Export the trial with forces and moments (type 2)."
        )
    missing = [name for name in plate.channels if name not in clip.channels]
    if missing:
        raise ValueError(f"A plate of clip {clip.id!r} needs the channels {listed(missing)}, which the clip lacks.")
    first = clip.channels[plate.channels[0]]
    signals = np.stack([clip.channels[name].at(first.times) for name in plate.channels], axis=1, dtype=float)
    force, moment = _about_centre(plate, signals)

    corners = np.reshape(plate.corners, (4, 3))
    if not np.cross(corners[0] - corners[1], corners[0] - corners[3]).any():
        raise ValueError(f"The corners of a plate of clip {clip.id!r} lie on one line. Mend them, and export it again.")
    axes = _axes(corners)
    down = np.sign(-axes[2, 2]) if clip.up and abs(axes[2, 2]) > 0.5 else 1  # whether the plate's z points down
    load = -down * force[:, 2]
    if np.nanmax(-load, initial=0) > np.nanmax(load, initial=_LOADED):  # the file holds the force on the plate
        force, moment, load = -force, -moment, -load
    normal = np.where(load > _LOADED, force[:, 2], np.nan)
    x, y = -moment[:, 1] / normal, moment[:, 0] / normal
    free_moment = -down * (moment[:, 2] - x * force[:, 1] + y * force[:, 0])
    centre = corners.mean(axis=0) + np.column_stack([x, y]) @ axes[:2]
    force = force @ axes
    vertical = force[:, 2] if clip.up else load
    return GroundReaction(force, vertical, centre, free_moment, corners, first.rate, first.times)


def _axes(corners: np.ndarray) -> np.ndarray:
    """The plate's own x, y and z as rows. Its corners begin in the quadrant +x +y, and go on to -x +y."""
    x = corners[0] - corners[1]
    z = np.cross(x, corners[0] - corners[3])
    axes = np.stack([x, np.cross(z, x), z])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def _about_centre(plate: ForcePlate, signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The force, and its moment about the centre of the plate's surface, in the plate's own axes."""
    origin = np.array(plate.origin)
    if plate.type == 1:  # force, centre of pressure and free moment
        force, (x, y, free) = signals[:, :3], signals[:, 3:].T * plate.length_scale
        zeros = np.zeros(len(signals))
        return force, np.cross(np.column_stack([x, y, zeros]), force) + np.column_stack([zeros, zeros, free])
    if plate.type == 3:  # Kistler's four sensors, which lie at ±a, ±b
        x12, x34, y14, y23, z1, z2, z3, z4 = signals.T
        a, b, depth = abs(origin)
        force = np.column_stack([x12 + x34, y14 + y23, z1 + z2 + z3 + z4])
        moment = np.column_stack([b * (z1 + z2 - z3 - z4), a * (z2 + z3 - z1 - z4), b * (x34 - x12) + a * (y14 - y23)])
        return force, moment + np.cross(force, [0, 0, -depth])
    if plate.type == 4:
        signals = signals @ np.reshape(plate.calibration, (6, 6)).T
    to_surface = -origin if origin[2] > 0 else origin  # many programs store the opposite vector
    return signals[:, :3], signals[:, 3:] * plate.length_scale + np.cross(signals[:, :3], to_surface)
