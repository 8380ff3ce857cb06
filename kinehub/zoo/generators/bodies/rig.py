"""A clip as tracks that no longer depend on the body's size, place or heading, and back.

Tracks are frames × (joints + 1) × 3. A joint holds the direction of its bone, at that bone's usual length, with the
body facing ahead. The root holds its velocity over the floor and its height, and the last slot the heading. Lengths are
in leg lengths.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinehub.core.body.hierarchy import descent
from kinehub.core.body.joints import Joints, mirrored, named, sides
from kinehub.core.body.kinematics import direction, norm
from kinehub.core.body.vocabulary import sided
from kinehub.zoo.generators.bodies.feet import Leg, bearing, floor_under, leg_length, legs_of, planted, smoothed
from kinehub.zoo.registry import storable

EXTRA_WEIGHT = 0.3  # of a second's travel, of a radian of heading, and of the other tracks that are no lengths
_MOST_TILT = np.tan(np.radians(25))  # a steeper floor is a misjudged one
_TRUST_IN_POSTURE = 0.3  # feet that spread over this many leg lengths tell the tilt as well as an upright body does


@storable
@dataclass(frozen=True, eq=False)
class Rig:
    joints: Joints
    parents: np.ndarray
    usual: np.ndarray  # each bone's length
    in_world: bool  # whether the clips show travel

    @cached_property
    def order(self) -> list[int]:
        return descent(self.parents)

    @cached_property
    def legs(self) -> list[Leg]:
        return legs_of(self.joints, self.parents)

    def bones(self, points: np.ndarray) -> np.ndarray:
        """Each joint's offset from its parent, and zero for the root."""
        return (points - points[:, self.parents]) * (self.parents >= 0)[:, None]

    def size(self, lengths: np.ndarray) -> float:
        """The length of a leg, from those of the bones."""
        legs = [lengths[leg.knee] + lengths[leg.ankle] for leg in self.legs]
        return float(np.mean(legs) if legs else lengths.sum() / 4) or 1.0

    def tracks(self, points: np.ndarray, fps: float) -> np.ndarray:
        root, points = self.order[0], points.astype(float)
        if self.legs and self.in_world:
            points = self._levelled(points, fps)
            points[:, :, 2] -= floor_under(points, self.legs, fps)[:, None]
        bones, heading = self.bones(points), self._heading(points, fps)
        size = self.size(norm(bones).mean(axis=0))
        tracks = np.zeros((len(points), len(self.joints) + 1, 3))
        tracks[:, :-1] = np.nan_to_num(direction(bones)) * self.usual[:, None]
        tracks[:, root, :2] = np.gradient(points[:, root, :2], axis=0) * fps * EXTRA_WEIGHT / size
        tracks[:, root, 2] = points[:, root, 2] / size
        tracks = _turned(tracks, -heading)
        tracks[:, -1, 0] = EXTRA_WEIGHT * (heading - heading.mean())
        return tracks

    def posed(self, tracks: np.ndarray, lengths: np.ndarray, fps: float) -> np.ndarray:
        """Frames × joints × 3 of a body with bones of these lengths, about the origin."""
        root, size = self.order[0], self.size(lengths)
        tracks = _turned(tracks, tracks[:, -1, 0] / EXTRA_WEIGHT)[:, :-1]
        points = np.nan_to_num(direction(tracks)) * lengths[:, None]
        steps = tracks[:, root, :2] * size / (fps * EXTRA_WEIGHT)
        points[:, root, :2] = np.cumsum(steps, axis=0) - steps / 2
        points[:, root, 2] = tracks[:, root, 2] * size
        for joint in self.order[1:]:
            points[:, joint] += points[:, self.parents[joint]]
        points = planted(points, self.legs, fps) if self.in_world else points
        points[:, :, :2] -= points[:, root, :2].mean(axis=0)
        return points

    def mirrored(self, tracks: np.ndarray) -> np.ndarray:
        """The same on the other side of the body. It also serves for the tracks' coefficients."""
        return np.concatenate([mirrored(tracks[:, :-1], self.joints), tracks[:, -1:] * [-1, 1, 1]], axis=1)

    def leftness(self, tracks: np.ndarray) -> float:
        """From -1 where only the right side moves, to 1 where only the left does."""
        side = np.array([{"left": 1, "right": -1}.get(name, 0) for name in sides(self.joints)])
        motion = tracks[:, :-1].var(axis=0).sum(axis=1)
        return float(motion @ side / (motion @ abs(side) + 1e-12))

    def _heading(self, points: np.ndarray, fps: float) -> np.ndarray:
        found, across = named(self.joints), np.zeros((len(points), 3))
        for left, right in map(sided, ("hip", "asis", "shoulder")):
            if left in found and right in found:
                across += points[:, found[right]] - points[:, found[left]]
        across = smoothed(across, 0.4 * fps)
        return np.unwrap(np.arctan2(across[:, 1], across[:, 0]))

    def _levelled(self, points: np.ndarray, fps: float) -> np.ndarray:
        """Undo a camera's tilt, as told by where the feet bear and by how the body stands when it is stretched."""
        size, ankles = leg_length(points, self.legs), [leg.ankle for leg in self.legs]
        grounded = points - floor_under(points, self.legs, fps)[:, None, None] * [0, 0, 1]
        marks = np.vstack([points[bearing(grounded, ankle, self.legs, fps), ankle] for ankle in ankles]) / size
        marks = (marks - marks.mean(axis=0)) / np.sqrt(len(marks)) if len(marks) else marks
        tops = [joint for name, joint in named(self.joints).items() if name in sided("shoulder")]
        hips, feet = (points[:, joints].mean(axis=1) for joints in ([leg.hip for leg in self.legs], ankles))
        top = points[:, tops].mean(axis=1) if tops else hips
        is_straight = norm(top - feet) > 0.96 * (size + norm(top - hips))
        travels = norm(np.ptp(hips[:, :2], axis=0)) > size
        body = (top - feet)[is_straight].sum(axis=0)
        guess = -body[:2] / body[2] if body[2] > 0 and not travels else np.zeros(2)
        trust = _TRUST_IN_POSTURE**2
        slope = np.linalg.solve(
            marks[:, :2].T @ marks[:, :2] + trust * np.eye(2), marks[:, :2].T @ marks[:, 2] + trust * guess
        )
        if norm(slope) > _MOST_TILT:
            return points
        up = direction(np.append(-slope, 1))
        right = direction(np.cross([0, 1, 0], up))
        return points @ np.column_stack([right, np.cross(up, right), up])


def _turned(tracks: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Each frame turned about the vertical."""
    ground = (tracks[..., 0] + 1j * tracks[..., 1]) * np.exp(1j * angles)[:, None]
    return np.stack([ground.real, ground.imag, tracks[..., 2]], axis=2)
