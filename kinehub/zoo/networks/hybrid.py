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


class Description(nn.Module):
    def __init__(self, graph: Graph, persons: int, dims: int) -> None:
        super().__init__()
        eye = np.eye(len(graph))
        about_root = eye - eye[graph.root] * (1 - eye[graph.root])[:, None]
        add_constants(self, mixing=np.vstack([4 * about_root, eye - eye[graph.parents]]))
        self.joints = len(graph)
        self.channels = 2 * dims * 2 * len(graph)

    def forward(self, bodies: Tensor) -> Tensor:
        places, bones = (bodies.mT.contiguous() @ self.mixing.T).split(self.joints, dim=3)
        position = torch.cat([places, 0.6 * bones / (bones.square().sum(2, keepdim=True).sqrt() + 1e-3)], 3).flatten(2)
        motion = position.diff(dim=1, append=position[:, -1:]) * (bodies.shape[1] / 8)
        return torch.cat([position, motion], dim=2)


class HybridModule(nn.Module):
    """Its `members` are independent networks that run as the groups of one. It gives clips × classes × members."""

    def __init__(self, graph: Graph, persons: int, dims: int, classes: int, width: int, members: int) -> None:
        super().__init__()
        self.members, total = members, members * width
        self.describe = Description(graph, persons, dims)
        self.stem = Normed(temporal(self.describe.channels, total, 1, bias=False))
        self.blocks = nn.ModuleList(Normed(temporal(total, total, 3, s, groups=members, bias=False)) for s in _STRIDES)
        self.widen = Normed(temporal(total, 2 * total, 1, groups=members, bias=False))
        self.head = nn.Conv1d(4 * total, members * classes, 1, groups=members)

    def forward(self, points: Tensor) -> Tensor:
        bodies, (clip_of, _) = bodies_of(points)
        x = self.stem(as_features(self.describe(bodies)[:, :, None])).relu_()
        for block, stride in zip(self.blocks, _STRIDES, strict=True):
            x = block(x).relu_() + (x if stride == 1 else functional.avg_pool2d(x, (2, 1), ceil_mode=True))
        x = as_tokens(self.widen(x).relu_()).flatten(1, 2)
        pooled = mean_per_clip(torch.stack([x.mean(dim=1), x.amax(dim=1)], dim=2).flatten(1), clip_of, len(points))
        scores = self.head(functional.dropout(pooled, _DROPOUT, self.training)[:, :, None])
        return scores.view(len(points), self.members, -1).mT
