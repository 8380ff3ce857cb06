"""Random changes to clips that keep their meaning. They are made on the CPU, so a seed gives the same on any device."""

from dataclasses import dataclass
from math import pi

import torch
from torch import Tensor
from torch.nn import functional

from kinehub.core.body.joints import mirror_order
from kinehub.zoo.networks.graph import Graph


@dataclass(frozen=True)
class Augmentation:
    """The greatest strength of each change. Angles are in radians, and lengths in body heights."""

    crop: float = 0.2  # the share of the clip cut from either end
    warp: float = 0.5  # of the pace
    turn: float = 0.5  # about the vertical
    tilt: float = 0.2
    stretch: float = 0.2  # along each axis
    shear: float = 0.1
    mirror: float = 0.0  # a chance; below one half, labels that name a side can still be told apart
    limbs: float = 0.0  # the length of each bone
    posture: float = 0.0  # the spread of a lasting turn of each bone
    drift: float = 0.0  # the spread of a slow error in each joint
    noise: float = 0.0

    def steady(self, points: Tensor, frames: int) -> Tensor:
        """What is seen outside training: the mean crop, and nothing else."""
        return _read(points, torch.linspace(self.crop / 2, 1 - self.crop / 2, frames)[None])

    def random(self, points: Tensor, frames: int, graph: Graph) -> Tensor:
        clips, _, persons, joints, dims = points.shape
        even, waves = torch.linspace(0, 1, frames), torch.tensor([[pi], [2 * pi]])
        warped = even + self.warp * _uniform(clips, 2) @ (torch.sin(waves * even) / waves)
        start, end = (self.crop * torch.rand(clips, 1) for _ in range(2))
        points = _read(points, (start + (1 - start - end) * warped))

        flipped, axes = torch.rand(clips) < self.mirror, self._axes(clips, dims)
        axes[flipped, 0] *= -1
        points[flipped] = points[flipped][:, :, :, mirror_order(graph.joints)]
        if self.limbs or self.posture:
            points = points + self._rebuilding(points, graph)
        if self.drift or self.noise:
            slow = functional.interpolate(torch.randn(clips, persons * joints * dims, 6), frames, mode="linear").mT
            errors = self.drift * slow + 2 * self.noise * torch.rand(clips, 1, 1) * torch.randn(slow.shape)
            points = points + errors.reshape(points.shape)
        return mapped(points, axes)

    def _axes(self, clips: int, dims: int) -> Tensor:
        eye = torch.eye(dims)
        distortion = eye + _uniform(clips, dims, dims) * (self.stretch * eye + self.shear * (1 - eye))
        limits = [self.tilt, self.tilt, self.turn] if dims == 3 else [0, 0, self.tilt]
        return distortion @ rotations(_uniform(clips, 3) * torch.tensor(limits))[:, :dims, :dims]

    def _rebuilding(self, points: Tensor, graph: Graph) -> Tensor:
        """What moves each joint to where it would be in a body of other proportions and habits."""
        clips, _, persons, joints, dims = points.shape
        spin = self.posture * torch.randn(clips, persons, joints, dims, dims).triu(1)
        change = spin - spin.mT + self.limbs * _uniform(clips, persons, joints, 1, 1) * torch.eye(dims)
        by_joint = points.permute(0, 2, 3, 1, 4).contiguous()
        shifts = (by_joint - by_joint[:, :, graph.parents]).nan_to_num_() @ change
        on_the_way = graph.hops + graph.hops[graph.root] == graph.hops[graph.root][:, None]  # from the root to a joint
        summed = torch.tensor(on_the_way, dtype=points.dtype) @ shifts.flatten(3)
        return summed.view(by_joint.shape).permute(0, 3, 1, 2, 4)


def rotations(angles: Tensor) -> Tensor:
    """Matrices that turn row vectors about x, then y, then z, from clips × 3 angles."""
    result = torch.eye(3)
    for axis, (one, other) in enumerate([(1, 2), (2, 0), (0, 1)]):
        turn, cos, sin = torch.eye(3).repeat(len(angles), 1, 1), angles[:, axis].cos(), angles[:, axis].sin()
        turn[:, one, one], turn[:, one, other], turn[:, other, one], turn[:, other, other] = cos, sin, -sin, cos
        result = result @ turn
    return result


def mapped(points: Tensor, matrices: Tensor) -> Tensor:
    """Each clip's points times its matrix."""
    return (points.flatten(1, -2) @ matrices).reshape(points.shape)


def _uniform(*shape: int) -> Tensor:
    return 2 * torch.rand(shape) - 1


def _read(points: Tensor, at: Tensor) -> Tensor:
    """The clips at times from 0 to 1, given for each clip or once for all."""
    at = at.clamp(0, 1) * (points.shape[1] - 1)
    before = at.long().clamp(max=points.shape[1] - 2)
    rows, frames = (before + points.shape[1] * torch.arange(len(points))[:, None]).flatten(), points.flatten(0, 1)
    first, second = (frames.index_select(0, each).unflatten(0, (len(points), -1)) for each in (rows, rows + 1))
    return first.lerp_(second, (at - before)[:, :, None, None, None])
