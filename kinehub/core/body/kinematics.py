"""The geometry of vectors, and joint positions from a hierarchy of offsets and rotations.

Rotations are worked out with the frames on the last axis of memory, which is several times faster than stacks of 3 × 3
matrices, and returned as views in the usual order.
"""

from collections.abc import Sequence

import numpy as np


def norm(vectors: np.ndarray) -> np.ndarray:
    """The length along the last axis."""
    parts = (vectors[..., axis] for axis in range(vectors.shape[-1]))
    return np.sqrt(sum(part * part for part in parts))  # far faster than a reduction over 3


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`np.cross`, at a fraction of its cost for short clips."""
    result = np.empty(np.broadcast(a, b).shape, np.result_type(a, b))
    for axis, (i, j) in enumerate([(1, 2), (2, 0), (0, 1)]):
        result[..., axis] = a[..., i] * b[..., j] - a[..., j] * b[..., i]
    return result


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...d->...", a, b)


def direction(vectors: np.ndarray) -> np.ndarray:
    size = norm(vectors)[..., None]
    return vectors / np.where(size > 0, size, np.nan)


def square_to(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """What is left of the vectors without their part along a unit axis."""
    return vectors - dot(vectors, axis)[..., None] * axis


def degrees_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(norm(cross(a, b)), dot(a, b)))


def rotations(degrees: np.ndarray, axes: str) -> np.ndarray:
    """Matrices for angles (… × len(axes)) about `axes`, multiplied in that order: `"zxy"` is Rz @ Rx @ Ry."""
    angles = np.multiply(np.moveaxis(degrees, -1, 0), np.pi / 180, order="C")
    matrix = np.zeros((3, 3, *angles.shape[1:]), angles.dtype)
    matrix[0, 0] = matrix[1, 1] = matrix[2, 2] = 1
    for axis, cos, sin in zip(axes, np.cos(angles), np.sin(angles), strict=True):
        j, k = ("xyz".index(axis) + 1) % 3, ("xyz".index(axis) + 2) % 3  # a turn mixes the other two columns
        matrix[:, j], matrix[:, k] = cos * matrix[:, j] + sin * matrix[:, k], cos * matrix[:, k] - sin * matrix[:, j]
    return matrix.transpose(*range(2, matrix.ndim), 0, 1)


def forward_kinematics(offsets: np.ndarray, turns: np.ndarray, parents: Sequence[int]) -> np.ndarray:
    """Frames × joints × 3, from each joint's offset and rotation in its parent's frame. Parents come first."""
    points, world = offsets.transpose(1, 2, 0).copy(), list(np.ascontiguousarray(turns.transpose(1, 2, 3, 0)))
    has_children = set(parents)
    for joint, parent in enumerate(parents):
        if parent >= 0:
            points[joint] = points[parent] + np.einsum("ijf,jf->if", world[parent], points[joint])
            if joint in has_children:
                world[joint] = np.einsum("ijf,jkf->ikf", world[parent], world[joint])
    return points.transpose(2, 0, 1)
