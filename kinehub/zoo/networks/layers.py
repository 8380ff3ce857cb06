"""What the networks share. Features are bodies × channels × frames × joints, with the channels last in memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class Pointwise(nn.Conv2d):
    """A 1×1 convolution that takes frames for its batch: on small batches torch picks a kernel of half the speed."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, **options: Any) -> None:
        super().__init__(inputs, outputs, 1, **options)
        self.step = stride

    def forward(self, x: Tensor) -> Tensor:
        tokens = as_tokens(x[:, :, :: self.step])
        frames = as_features(tokens.flatten(0, 1)[:, None].contiguous())
        result = as_tokens(functional.conv2d(frames, self.weight, self.bias, groups=self.groups))
        return as_features(result.reshape(*tokens.shape[:3], -1))


class Normed(nn.Module):
    """A convolution and batch normalisation, which outside training are folded into one step."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.convolution, self.norm = convolution, nn.BatchNorm2d(convolution.out_channels)
        self._folded: Callable[[Tensor], Tensor] | None = None  # a function, so that it is no part of the state

    def train(self, mode: bool = True) -> "Normed":
        self._folded = None
        return super().train(mode)

    def forward(self, x: Tensor) -> Tensor:
        if self.training or not torch.is_inference_mode_enabled():
            return self.norm(self.convolution(x))
        if self._folded is None:
            self._folded = nn.utils.fuse_conv_bn_eval(self.convolution, self.norm).forward
        return self._folded(x)


def temporal(inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1, **options: Any) -> nn.Conv2d:
    """A convolution over frames, padded so that only the stride shortens them."""
    padding = (dilation * (kernel // 2), 0)
    layer = nn.Conv2d(inputs, outputs, (kernel, 1), (stride, 1), padding, (dilation, 1), **options)
    return layer.to(memory_format=torch.channels_last)


def skip(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Identity() if (inputs, stride) == (outputs, 1) else Normed(Pointwise(inputs, outputs, stride))


def as_tokens(features: Tensor) -> Tensor:
    return features.permute(0, 2, 3, 1)


def as_features(tokens: Tensor) -> Tensor:
    return tokens.permute(0, 3, 1, 2)


def add_constants(module: nn.Module, **arrays: np.ndarray) -> None:
    """Attach arrays that follow from the skeleton, and so are not stored with the weights."""
    for name, array in arrays.items():
        kind = torch.float32 if array.dtype.kind == "f" else torch.int64
        module.register_buffer(name, torch.tensor(array, dtype=kind), persistent=False)


def bodies_of(points: Tensor) -> tuple[Tensor, Tensor]:
    """Bodies × frames × joints × coordinates of the persons who are present, and the clip and person of each.

    A person who is NaN throughout is absent. Other missing points become zero.
    """
    present = ~points[:, 0].isnan().flatten(2).all(dim=2)
    places = present.nonzero().T
    return points[places[0], :, places[1]].nan_to_num(), places


def mean_per_clip(features: Tensor, clip_of: Tensor, clips: int) -> Tensor:
    """Clips × channels, from bodies × channels."""
    members = (clip_of == torch.arange(clips, device=clip_of.device)[:, None]).to(features.dtype)
    return members / members.sum(dim=1, keepdim=True) @ features
