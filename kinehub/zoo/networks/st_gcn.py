"""Yan, Xiong and Lin, "Spatial Temporal Graph Convolutional Networks for Skeleton-Based Action Recognition"."""

import torch
from torch import Tensor, nn

from kinehub.zoo.networks.graph import Graph
from kinehub.zoo.networks.layers import (
    Normed,
    Pointwise,
    add_constants,
    as_features,
    as_tokens,
    bodies_of,
    mean_per_clip,
    skip,
    temporal,
)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, joints: int, dropout: float, residual: bool) -> None:
        super().__init__()
        self.mask = nn.Parameter(torch.ones(3, joints, joints))
        self.project, self.norm = Pointwise(inputs, 3 * outputs), nn.BatchNorm2d(outputs)
        self.temporal, self.dropout = Normed(temporal(outputs, outputs, 9, stride)), nn.Dropout(dropout)
        self.skip = skip(inputs, outputs, stride) if residual else None

    def forward(self, x: Tensor, subsets: Tensor) -> Tensor:
        messages = as_tokens(self.project(x)).unflatten(3, (3, -1)).flatten(2, 3)  # a row per source and subset
        gathered = (subsets * self.mask).permute(2, 1, 0).flatten(1).expand(*messages.shape[:2], -1, -1) @ messages
        result = self.dropout(self.temporal(self.norm(as_features(gathered)).relu_()))
        return (result if self.skip is None else result + self.skip(x)).relu_()


class STGCNModule(nn.Module):
    """Three stages, of one, two and four times the `width`. With nine `blocks`, the first stage is one shorter."""

    def __init__(self, graph: Graph, dims: int, classes: int, width: int, blocks: int, dropout: float) -> None:
        super().__init__()
        add_constants(self, subsets=graph.subsets())
        widths = [dims] + [width] * (blocks - 6) + [2 * width] * 3 + [4 * width] * 3
        self.norm, self.blocks = nn.BatchNorm1d(len(graph) * dims), nn.ModuleList()
        for index in range(blocks):
            stride = 2 if index in (blocks - 6, blocks - 3) else 1
            share = dropout if index or blocks == 9 else 0
            self.blocks.append(Block(widths[index], widths[index + 1], stride, len(graph), share, residual=index > 0))
        self.head = nn.Linear(4 * width, classes)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear | nn.BatchNorm1d | nn.BatchNorm2d):
                nn.init.normal_(layer.weight, 1 if layer.weight.ndim == 1 else 0, 0.02)
                nn.init.zeros_(layer.bias)

    def forward(self, points: Tensor) -> Tensor:
        bodies, (clip_of, _) = bodies_of(points)
        x = as_features(self.norm(bodies.flatten(2).flatten(0, 1)).view(bodies.shape))
        for block in self.blocks:
            x = block(x, self.subsets)
        return self.head(mean_per_clip(as_tokens(x).mean(dim=(1, 2)), clip_of, len(points)))
