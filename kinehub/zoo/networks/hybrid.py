"""Position and motion, side by side, through a few convolutions over time."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinehub.zoo.networks.graph import Graph
from kinehub.zoo.networks.layers import (
    Normed,
    add_constants,
    as_features,
    as_tokens,
    bodies_of,
    mean_per_clip,
    temporal,
)

_STRIDES = (1, 2, 1, 2)
_DROPOUT = 0.3
_BLIND_EVERY = 3  # every third member sees motion alone


class Description(nn.Module):
    """Bodies × frames × channels: the position channels, then their differences between frames.

    The factors are fixed. Standardising each channel would magnify the posture of joints that stay still, which tells
    people apart and not actions.
    """

    def __init__(self, graph: Graph, persons: int, dims: int) -> None:
        super().__init__()
        eye = np.eye(len(graph))
        about_root = eye - eye[graph.root] * (1 - eye[graph.root])[:, None]  # the root keeps its travel
        add_constants(self, mixing=np.vstack([4 * about_root, eye - eye[graph.parents]]))
        self.root, self.channels = graph.root, 2 * dims * len(graph) * (3 + (persons > 1))

    def forward(self, bodies: Tensor, partners: Tensor | None) -> Tensor:
        places, bones = (bodies.mT.contiguous() @ self.mixing.T).chunk(2, dim=3)
        swings = places - places.mean(dim=1, keepdim=True)
        parts = [places, 0.6 * bones / (bones.square().sum(dim=2, keepdim=True).sqrt() + 1e-3)]
        parts.append(0.5 * swings / (swings.square().mean(dim=(1, 2, 3), keepdim=True).sqrt() + 0.02))
        if partners is not None:
            parts.append(2 * (partners - bodies[:, :, self.root, None]).nan_to_num().mT)
        position = torch.cat(parts, dim=3).flatten(2)
        motion = position.diff(dim=1, append=position[:, -1:]) * (bodies.shape[1] / 8)
        return torch.cat([position, motion], dim=2)


class Stem(nn.Conv2d):
    """The first layer, whose weights on position are held at zero for the members that see motion alone."""

    def __init__(self, channels: int, width: int, members: int) -> None:
        super().__init__(channels, members * width, 1, bias=False)
        seen = np.ones((members, width, channels))
        seen[_BLIND_EVERY - 1 :: _BLIND_EVERY, :, : channels // 2] = 0
        add_constants(self, seen=seen.reshape(self.weight.shape))

    def forward(self, x: Tensor) -> Tensor:
        return functional.conv2d(x, self.weight * self.seen, self.bias)


class HybridModule(nn.Module):
    """Its `members` are independent networks that run as the groups of one. It gives clips × classes × members."""

    def __init__(self, graph: Graph, persons: int, dims: int, classes: int, width: int, members: int) -> None:
        super().__init__()
        self.members, total = members, members * width
        self.describe = Description(graph, persons, dims)
        self.stem = Normed(Stem(self.describe.channels, width, members))
        self.blocks = nn.ModuleList(Normed(temporal(total, total, 3, s, groups=members, bias=False)) for s in _STRIDES)
        self.widen = Normed(temporal(total, 2 * total, 1, groups=members, bias=False))
        self.head = nn.Conv1d(4 * total, members * classes, 1, groups=members)

    def forward(self, points: Tensor) -> Tensor:
        bodies, (clip_of, person_of) = bodies_of(points)
        partners = points[clip_of, :, (person_of == 0).long()] if points.shape[2] > 1 else None
        x = self.stem(as_features(self.describe(bodies, partners)[:, :, None])).relu_()
        for block, stride in zip(self.blocks, _STRIDES, strict=True):
            x = block(x).relu_() + (x if stride == 1 else functional.avg_pool2d(x, (2, 1), ceil_mode=True))
        x = as_tokens(self.widen(x).relu_()).flatten(1, 2)
        pooled = mean_per_clip(torch.stack([x.mean(dim=1), x.amax(dim=1)], dim=2).flatten(1), clip_of, len(points))
        scores = self.head(functional.dropout(pooled, _DROPOUT, self.training)[:, :, None])
        return scores.view(len(points), self.members, -1).mT
