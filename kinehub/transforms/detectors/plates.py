"""Tells which contact with a force plate is which foot's."""

from typing import NamedTuple

import numpy as np

from kinehub.core.body.landmarks import first_shown
from kinehub.core.plates import GroundReaction, ground_reaction
from kinehub.transforms.detectors.feet import Feet

SAME = 0.08  # seconds within which two sources mean one event
_OVERHANG = 0.03  # metres by which a marker may lie beyond the sole
_TOUCHING = {"strike": ("heel", "ankle", "foot"), "off": ("foot", "ankle", "heel")}  # best first


class Felt(NamedTuple):
    """An event as a plate felt it: its fractional frame, the plate's index, and the index of the contact on it."""

    frame: float
    plate: int
    contact: int


class Plates:
    """A clip's plates; none if it has none that can be read."""

    def __init__(self, feet: Feet) -> None:
        self.feet = feet
        try:
            self.reactions = ground_reaction(feet.clip)
        except ValueError:
            self.reactions = []
        self.contacts = [plate.contacts() * feet.fps for plate in self.reactions]

    def nearest(self, frame: float, side: str, event: str) -> Felt | None:
        """The start or end of a contact that is this strike or off: near in time, with that end of the foot on it."""
        points, last = self.feet.points[side], len(self.feet.pelvis) - 1
        if not (self.reactions and points and np.isfinite(frame)):
            return None
        place = first_shown(*(points[name][round(frame)] for name in _TOUCHING[event] if name in points))
        found = [
            Felt(float(edge), plate, contact)
            for plate, contacts in enumerate(self.contacts)
            for contact, edge in enumerate(contacts[:, int(event == "off")])
            if abs(edge - frame) < SAME * self.feet.fps and 0 < edge < last and _holds(self.reactions[plate], place)
        ]
        return min(found, key=lambda felt: abs(felt.frame - frame), default=None)


def _holds(plate: GroundReaction, place: np.ndarray) -> bool:
    edges = plate.corners[[1, 3], :2] - plate.corners[0, :2]
    lengths = np.linalg.norm(edges, axis=1)
    along = edges @ (place[:2] - plate.corners[0, :2]) / lengths
    return bool((abs(along - lengths / 2) < lengths / 2 + _OVERHANG).all())
