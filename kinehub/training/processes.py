"""Several processes that each compute part of a batch, and together take the step that one process would."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_DROPOUTS = (functional.dropout, functional.dropout1d, functional.dropout2d, functional.dropout3d)
_DRAWS = {torch.rand: torch.rand, torch.randn: torch.randn, torch.rand_like: torch.rand, torch.randn_like: torch.randn}
_IS_SPLIT = ContextVar("is_split", default=False)


def launched() -> Any:
    """This process among those launched with it. Accelerate joins processes on CPUs only when it is told to."""
    from accelerate import PartialState
    from accelerate.utils import parse_flag_from_env

    launched_on_cpus = "LOCAL_RANK" in os.environ and not torch.cuda.is_available()
    return PartialState(cpu=launched_on_cpus or parse_flag_from_env("ACCELERATE_USE_CPU"))


@contextmanager
def own_part(rows: np.ndarray, rank: int, processes: int) -> Iterator[tuple[np.ndarray, float]]:
    """This process's rows of a batch, and their share of the loss. A batch too small to split is computed by all."""
    if processes == 1 or len(rows) < processes:
        yield rows, 1 / processes
        return
    own = np.array_split(np.arange(len(rows)), processes)[rank]
    token = _IS_SPLIT.set(True)
    try:
        with _AsWholeBatch(slice(int(own[0]), int(own[-1]) + 1), len(rows)):
            yield rows[own], len(own) / len(rows)
    finally:
        _IS_SPLIT.reset(token)


def whole_batch(part: Tensor) -> Tensor:
    """The rows of all processes, for a loss that is not a mean over clips. Every process must make the same calls."""
    if not _IS_SPLIT.get():
        return part
    own, total = _place_of(part)
    whole = part.new_zeros(total, *part.shape[1:])
    whole[own] = part
    return _Sum.apply(whole)


def add_up(tensors: Sequence[Tensor], divisor: int = 1) -> None:
    """Replace each real tensor by its sum over all processes, divided."""
    tensors = [tensor for tensor in tensors if tensor.is_floating_point()]
    total = torch.cat([tensor.reshape(-1) for tensor in tensors]) / divisor
    distributed.all_reduce(total)
    for tensor, part in zip(tensors, total.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(part.view(tensor.shape))


def add_up_gradients(weights: Sequence[Tensor]) -> None:
    """A weight that no process's clips reach stays without a gradient, so that the optimiser passes it by."""
    reached = torch.tensor([float(weight.grad is not None) for weight in weights], device=weights[0].device)
    gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
    add_up([reached, *gradients])
    for weight, gradient, count in zip(weights, gradients, reached.tolist(), strict=True):
        weight.grad = gradient if count else None


class _AsWholeBatch(TorchFunctionMode):
    """Batch normalisation uses the statistics of the whole batch. Dropout, and random numbers with a row per clip, are
    drawn for the whole batch, from a seed that all processes share, and each keeps its own rows.
    """

    def __init__(self, own: slice, clips: int) -> None:
        super().__init__()
        self.own, self.clips = own, clips

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function is functional.batch_norm and kwargs["training"]:
            return _batch_norm(*args, **kwargs)
        if function in _DROPOUTS and kwargs["training"] and kwargs["p"]:
            return _dropout(function, *args, **kwargs)
        if function in _DRAWS and args:
            size, like = args if isinstance(args[0], int) else args[0], {}
            if isinstance(size, Tensor):
                size, like = size.shape, {"dtype": size.dtype, "device": size.device}
            if len(size) and size[0] == self.own.stop - self.own.start:
                return _DRAWS[function](self.clips, *size[1:], **like | kwargs)[self.own]
        return function(*args, **kwargs)


def _dropout(function: Callable[..., Tensor], x: Tensor, p: float, training: bool, inplace: bool) -> Tensor:
    own, total = _place_of(x)
    ones = torch.empty_permuted((total, *x.shape[1:]), x.dim_order(), dtype=x.dtype, device=x.device).fill_(1)
    mask = function(ones, p)[own].clone()  # which values a seed drops depends on their order in memory
    return x.mul_(mask) if inplace else x * mask


def _batch_norm(
    x: Tensor, running_mean: Tensor | None, running_var: Tensor | None, weight: Tensor | None, bias: Tensor | None,
    training: bool, momentum: float, eps: float,
) -> Tensor:  # fmt: skip
    """Unlike torch's SyncBatchNorm, it works on CPUs too."""
    with torch.no_grad():
        own = torch.zeros(3, x.shape[1], dtype=torch.float64, device=x.device)
        if len(x):
            mean, variance = (each.double() for each in torch.batch_norm_update_stats(x, None, None, 0))
            own += x[:, 0].numel() * torch.stack([torch.ones_like(mean), mean, variance + mean**2])
        count, sums, squares = _Sum.apply(own)
        mean, variance = sums / count, (squares / count - (sums / count) ** 2).clamp(min=0)
        kind = torch.promote_types(x.dtype, torch.float32)
        mean, variance, count = mean.to(kind), variance.to(kind), count.to(kind)
        if running_mean is not None and running_var is not None:
            running_mean.lerp_(mean, momentum)
            running_var.lerp_(variance * count / (count - 1), momentum)
    weight, bias = torch.ones_like(mean) if weight is None else weight, torch.zeros_like(mean) if bias is None else bias
    return _Normalised.apply(x, weight, bias, mean, variance, count, eps)


class _Normalised(torch.autograd.Function):
    """Normalisation by a mean and variance that are those of `count` values, of which `x` holds some."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, count: Tensor, eps: float
    ) -> Tensor:
        context.save_for_backward(x, weight, mean, variance, count)
        context.eps = eps
        return functional.batch_norm(x, mean, variance, weight, bias, eps=eps)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, mean, variance, count = context.saved_tensors
        scale = (variance + context.eps).rsqrt()
        of_x, of_weight, of_bias = torch.zeros_like(x[:0]), torch.zeros_like(weight), torch.zeros_like(weight)
        if len(x):  # as if the statistics were fixed
            of_x, of_weight, of_bias = torch.ops.aten.native_batch_norm_backward(
                gradient, x, weight, mean, variance, mean, scale, False, context.eps, [True] * 3
            )
        by_variance, by_mean = _Sum.apply(torch.stack([of_weight, of_bias])) * weight * scale / count
        of_x -= functional.batch_norm(x, mean, variance, by_variance, by_mean, eps=context.eps)
        return of_x, of_weight, of_bias, None, None, None, None


class _Sum(torch.autograd.Function):
    """The sum over all processes."""

    @staticmethod
    def forward(context: Any, tensor: Tensor) -> Tensor:
        distributed.all_reduce(total := tensor.clone(memory_format=torch.contiguous_format))
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _Sum.apply(gradient)


def _place_of(part: Tensor) -> tuple[slice, int]:
    """Where this process's rows lie among those of all, and the number of those."""
    rank, sizes = distributed.get_rank(), torch.zeros(distributed.get_world_size(), dtype=torch.int64)
    sizes[rank] = len(part)
    counts = _Sum.apply(sizes.to(part.device)).tolist()
    return slice(sum(counts[:rank]), sum(counts[: rank + 1])), sum(counts)
