"""Joint positions from a hierarchy of offsets and rotations."""

from collections.abc import Sequence
from functools import reduce

import numpy as np


def rotations(degrees: np.ndarray, axes: str) -> np.ndarray:
    """Matrices for angles (… × len(axes)) about `axes`, multiplied in that order: `"zxy"` is Rz @ Rx @ Ry."""

    def about(axis: str, angle: np.ndarray) -> np.ndarray:
        i, j, k = np.roll([0, 1, 2], -"xyz".index(axis))
        matrix = np.zeros((*angle.shape, 3, 3), angle.dtype)
        matrix[..., i, i] = 1
        matrix[..., j, j] = matrix[..., k, k] = np.cos(angle)
        matrix[..., k, j] = np.sin(angle)
        matrix[..., j, k] = -matrix[..., k, j]
        return matrix

    return reduce(np.matmul, map(about, axes, np.moveaxis(np.radians(degrees), -1, 0)))


def forward_kinematics(offsets: np.ndarray, turns: np.ndarray, parents: Sequence[int]) -> np.ndarray:
    """Frames × joints × 3, from each joint's offset and rotation in its parent's frame. Parents come first."""
    points, world = offsets.copy(), turns.copy()
    for joint, parent in enumerate(parents):
        if parent >= 0:
            points[:, joint] = points[:, parent] + np.einsum("fij,fj->fi", world[:, parent], offsets[:, joint])
            world[:, joint] = world[:, parent] @ turns[:, joint]
    return points
