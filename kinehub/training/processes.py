"""Several processes that each compute part of a batch, and together take the step that one process would."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_DRAWS = {torch.rand: torch.rand, torch.randn: torch.randn, torch.rand_like: torch.rand, torch.randn_like: torch.randn}
_IS_SPLIT = ContextVar("is_split", default=False)


def launched() -> Any:
    """This process among those launched with it. Accelerate joins processes on CPUs only when it is told to."""
    from accelerate import PartialState
    from accelerate.utils import parse_flag_from_env

    launched_on_cpus = "LOCAL_RANK" in os.environ and not torch.cuda.is_available()
    return PartialState(cpu=launched_on_cpus or parse_flag_from_env("ACCELERATE_USE_CPU"))


class Part:
    """This process's `rows` of a batch, and their `share` of the loss. All compute a batch too small to split."""

    def __init__(self, rows: np.ndarray, rank: int, processes: int) -> None:
        self._clips, self._is_split = len(rows), 1 < processes <= len(rows)
        self._own = np.array_split(np.arange(len(rows)), processes)[rank] if self._is_split else np.arange(len(rows))
        self.rows = rows[self._own]
        self.share = len(self.rows) / len(rows) if self._is_split else 1 / processes

    @contextmanager
    def as_whole_batch(self) -> Iterator[None]:
        """Inside the block, these rows are computed as they would be among all the others."""
        token = _IS_SPLIT.set(self._is_split)
        try:
            with _AsWholeBatch(self._own.tolist(), self._clips) if self._is_split else nullcontext():
                yield
        finally:
            _IS_SPLIT.reset(token)

    @contextmanager
    def by_itself(self, device: torch.device) -> Iterator[None]:
        """Inside the block no process waits for another, and each has random numbers of its own."""
        with torch.random.fork_rng([device] if device.type == "cuda" else [], enabled=self._is_split):
            if self._is_split:
                torch.manual_seed(int(np.random.default_rng([torch.initial_seed(), *self.rows]).integers(2**62)))
            yield


def whole_batch(part: Tensor) -> Tensor:
    """The rows of all processes, for a loss that is not a mean over clips. Every process must make the same calls."""
    if not _IS_SPLIT.get():
        return part
    own, total = _place_of(part)
    whole = part.new_zeros(total, *part.shape[1:])
    whole[own] = part
    return _Sum.apply(whole)


def level(tensors: Sequence[Tensor]) -> None:
    """Replace each real tensor by its mean over all processes."""
    _add_up(tensors, distributed.get_world_size())


def _add_up(tensors: Sequence[Tensor], divisor: int = 1) -> None:
    tensors = [tensor for tensor in tensors if tensor.is_floating_point()]
    total = torch.cat([tensor.reshape(-1) for tensor in tensors]) / divisor
    distributed.all_reduce(total)
    for tensor, part in zip(tensors, total.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(part.view(tensor.shape))


def add_up_gradients(weights: Sequence[Tensor]) -> None:
    """A weight that no process's clips reach stays without a gradient, so that the optimiser passes it by."""
    reached = torch.tensor([float(weight.grad is not None) for weight in weights], device=weights[0].device)
    gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
    _add_up([reached, *gradients])
    for weight, gradient, count in zip(weights, gradients, reached.tolist(), strict=True):
        weight.grad = gradient if count else None


class _AsWholeBatch(TorchFunctionMode):
    """Batch normalisation uses the statistics of the whole batch. Dropout, and random numbers with a row per clip, are
    drawn for the whole batch, from a seed that all processes share, and each keeps its own rows.
    """

    def __init__(self, own: list[int], clips: int) -> None:
        super().__init__()
        self.own, self.clips = own, clips

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function is functional.batch_norm and kwargs["training"]:
            return _batch_norm(*args, **kwargs)
        if function is functional.dropout and kwargs["training"] and kwargs["p"]:
            return args[0] * _dropout_mask(args[0], kwargs["p"])
        if function in _DRAWS:
            size, like = args if isinstance(args[0], int) else args[0], {}
            if isinstance(size, Tensor):
                size, like = size.shape, {"dtype": size.dtype, "device": size.device}
            if size[0] == len(self.own):
                return _DRAWS[function](self.clips, *size[1:], **like | kwargs)[self.own]
        return function(*args, **kwargs)


def _dropout_mask(x: Tensor, chance: float) -> Tensor:
    """Which values a seed drops depends on their order in memory, so the whole batch is laid out as `x` is."""
    own, total = _place_of(x)
    ones = torch.empty_permuted((total, *x.shape[1:]), x.dim_order(), dtype=x.dtype, device=x.device).fill_(1)
    return functional.dropout(ones, chance)[own].clone()


def _batch_norm(
    x: Tensor, running_mean: Tensor, running_var: Tensor, weight: Tensor, bias: Tensor, training: bool,
    momentum: float, eps: float,
) -> Tensor:  # fmt: skip
    """Unlike torch's SyncBatchNorm, it works on CPUs too."""
    with torch.no_grad():
        own = torch.zeros(3, x.shape[1], dtype=torch.float64, device=x.device)
        if len(x):
            mean, variance = (each.double() for each in torch.batch_norm_update_stats(x, None, None, 0))
            own += x[:, 0].numel() * torch.stack([torch.ones_like(mean), mean, variance + mean**2])
        count, sums, squares = _Sum.apply(own)
        mean, variance = sums / count, (squares / count - (sums / count) ** 2).clamp(min=0)
        mean, variance, count = (each.to(weight.dtype) for each in (mean, variance, count))
        running_mean.lerp_(mean, momentum)
        running_var.lerp_(variance * count / (count - 1), momentum)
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
