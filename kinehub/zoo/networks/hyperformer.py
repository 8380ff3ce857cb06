"""Zhou et al., "Hypergraph Transformer for Skeleton-based Action Recognition"."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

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

HEADS = 9
WIDTH_STEP = 36  # nine heads, six groups in the projection, and four branches over time


class Attention(nn.Module):
    """Among the joints of a frame: S = (q·k + q·ρ[hops] + q·e + u·e) / √d, and then (α softmax(S) + O) v.

    The hyperedge features e are made once per group rather than per joint, and join the keys; q·ρ is made once
    per number of hops rather than per pair.
    """

    def __init__(self, inputs: int, width: int, graph: Graph) -> None:
        super().__init__()
        groups = graph.hyperedges()
        members = np.eye(groups.max() + 1)[groups].T
        add_constants(self, hops=graph.hops, groups=groups, means=members / members.sum(axis=1, keepdims=True))
        self.norm, self.qkv = nn.LayerNorm(inputs), Pointwise(inputs, 3 * width, bias=False)
        self.hyperedge = Pointwise(inputs, width, bias=False)
        self.rho = nn.Parameter(torch.zeros(graph.hops.max() + 1, HEADS, width // HEADS))
        self.u, self.alpha = nn.Parameter(torch.zeros(HEADS, width // HEADS)), nn.Parameter(torch.zeros(1))
        self.outer = nn.Parameter(torch.eye(len(graph)).repeat(HEADS, 1, 1))
        self.project = Pointwise(width, width, groups=6)
        self.skip = nn.Identity() if inputs == width else Pointwise(inputs, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        tokens = as_tokens(x)
        frames, joints, scale = tokens.shape[0] * tokens.shape[1], tokens.shape[2], self.u.shape[1] ** -0.5
        qkv = as_tokens(self.qkv(as_features(self.norm(tokens)))).reshape(frames, joints, 3, HEADS, -1)
        q, k, v = qkv.permute(2, 3, 0, 1, 4).contiguous()  # each heads × frames × joints × d
        e = as_tokens(self.hyperedge(as_features(self.means.expand(*tokens.shape[:2], -1, -1) @ tokens)))
        e = e.reshape(frames, -1, *self.u.shape).permute(2, 0, 1, 3).contiguous()
        k = e.index_select(2, self.groups).add_(k)

        by_hops = (q.flatten(1, 2) @ self.rho.permute(1, 2, 0)).view(HEADS * frames, joints, -1)
        by_group = (e * self.u[:, None, None]).sum(dim=3).view(HEADS * frames, 1, -1)
        bias = by_hops.gather(2, self.hops.expand(len(by_hops), -1, -1)).add_(by_group[:, :, self.groups])
        scores = torch.baddbmm(bias, q.flatten(0, 1), k.flatten(0, 1).mT, beta=scale, alpha=scale)
        weights = torch.addcmul(self.outer[:, None], self.alpha, scores.softmax(dim=2).unflatten(0, (HEADS, -1)))
        mixed = (weights @ v).permute(1, 2, 0, 3).reshape(*tokens.shape[:3], -1)
        return self.project(as_features(mixed)).add_(self.skip(x))


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, graph: Graph) -> None:
        super().__init__()
        branch, self.stride = width // 4, stride
        self.attention = Attention(inputs, width, graph)
        self.reduce = Normed(Pointwise(width, 3 * branch))  # the first step of three branches at once
        self.near, self.far = (Normed(temporal(branch, branch, 5, stride, dilation)) for dilation in (1, 2))
        self.pooled, self.direct = nn.BatchNorm2d(branch), Normed(Pointwise(width, branch, stride))
        self.skip = skip(inputs, width, stride)
        for part in (self.reduce, self.near, self.far, self.direct, self.skip):
            if isinstance(part, Normed):
                fan_out = (width if part is self.skip else branch) * part.convolution.kernel_size[0]
                nn.init.normal_(part.convolution.weight, 0, (2 / fan_out) ** 0.5)
                nn.init.zeros_(part.convolution.bias)

    def forward(self, x: Tensor) -> Tensor:
        h = self.attention(x)
        near, far, peaks = self.reduce(h).relu_().chunk(3, dim=1)
        peaks = functional.max_pool2d(peaks, (3, 1), (self.stride, 1), (1, 0))
        branches = self.near(near), self.far(far), self.pooled(peaks), self.direct(h)
        return torch.cat(branches, dim=1).add_(self.skip(x)).relu_()


class HyperformerModule(nn.Module):
    def __init__(self, graph: Graph, persons: int, dims: int, classes: int, width: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.BatchNorm1d(len(graph) * dims) for _ in range(persons))
        blocks = (Block(width if index else dims, width, 2 if index in (4, 7) else 1, graph) for index in range(10))
        self.blocks, self.head = nn.Sequential(*blocks), nn.Linear(width, classes)
        nn.init.normal_(self.head.weight, 0, (2 / classes) ** 0.5)

    def forward(self, points: Tensor) -> Tensor:
        bodies, (clip_of, person_of) = bodies_of(points)
        for person, norm in enumerate(self.norms):
            own = person_of == person
            if own.any():
                bodies[own] = norm(bodies[own].flatten(2).flatten(0, 1)).view(-1, *bodies.shape[1:])
        return self.head(
            mean_per_clip(as_tokens(self.blocks(as_features(bodies))).mean(dim=(1, 2)), clip_of, len(points))
        )
