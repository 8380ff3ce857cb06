"""Training on several processes, which Accelerate starts and joins."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def launched() -> Any:
    """This process among those launched with it, as Accelerate's `PartialState`."""
    from accelerate import PartialState

    return PartialState(cpu=_on_cpus())


def own_rows(rows: np.ndarray) -> np.ndarray:
    """This process's rows of a batch. All take the whole of a batch that is too small to split."""
    processes = launched()
    if len(rows) < processes.num_processes:
        return rows
    return np.array_split(rows, processes.num_processes)[processes.process_index]


def data_parallel(loss: Callable[..., Tensor], weights: Sequence[nn.Parameter]) -> Callable[..., Tensor]:
    """The same loss, whose gradients for `weights` are averaged over the processes."""
    from accelerate import Accelerator, DistributedDataParallelKwargs

    if launched().num_processes == 1:  # an Accelerator would fix the options of any that the user makes later
        return loss
    options = DistributedDataParallelKwargs(find_unused_parameters=True)  # such as those of an absent person
    accelerator = Accelerator(cpu=_on_cpus(), mixed_precision="no", kwargs_handlers=[options])
    return accelerator.prepare_model(_Loss(loss, weights), device_placement=False)


def mean_over_processes(value: Tensor) -> float:
    from accelerate.utils import reduce

    return float(reduce(value, "mean"))


def share_buffers(module: nn.Module) -> None:
    """Give every process the first one's stored buffers, such as the statistics of batch normalisation."""
    from accelerate.utils import broadcast

    stored = module.state_dict()
    broadcast([buffer for name, buffer in module.named_buffers() if name in stored])


def _on_cpus() -> bool:
    """Accelerate joins processes on CPUs only when it is told to."""
    from accelerate.utils import parse_flag_from_env

    launched_without_gpu = "LOCAL_RANK" in os.environ and not torch.cuda.is_available()
    return launched_without_gpu or parse_flag_from_env("ACCELERATE_USE_CPU")


class _Loss(nn.Module):
    """A loss as the module that Accelerate expects."""

    def __init__(self, loss: Callable[..., Tensor], weights: Sequence[nn.Parameter]) -> None:
        super().__init__()
        self.loss = loss
        self.weights = nn.ParameterList(weights)

    def forward(self, *batch: Tensor) -> Tensor:
        return self.loss(*batch)
