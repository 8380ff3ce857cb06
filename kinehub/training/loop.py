"""The one loop that trains every network: seeded, resumable, on a CPU, a GPU or several processes."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from kinehub.core.files import PathLike
from kinehub.core.progress import progress
from kinehub.training.checkpoint import Checkpoint, TrainingState
from kinehub.training.processes import data_parallel, launched, mean_over_processes, own_rows, share_buffers

Fetch = Callable[[np.ndarray], Sequence[Any]]  # the arrays or tensors of some rows


@dataclass(frozen=True)
class Objective:
    """A loss and the optimiser that lowers it. A GAN has two, which take turns on each batch.

    Parameters
    ----------
    loss
        The mean over a batch, from its fetched tensors. Each of several processes gives it its own rows only.
    optimizer
        It holds the weights that the loss trains.
    rate
        The factor on the learning rate, from the number of epochs done, which may be fractional.
    every
        Steps between updates.
    clip
        The largest norm of the gradient.
    """

    loss: Callable[..., Tensor]
    optimizer: torch.optim.Optimizer
    rate: Callable[[float], float] = lambda epochs_done: 1.0
    every: int = 1
    clip: float | None = None


def warm_cosine(epochs: int, warm_up: float = 0.1) -> Callable[[float], float]:
    """A rate that rises over a share of the epochs, then falls to zero."""
    return lambda done: min(done / (warm_up * epochs) + 0.01, 0.5 + 0.5 * np.cos(np.pi * done / epochs))


def choose_device(device: str | None) -> torch.device:
    """The named device, else this process's GPU, else the CPU."""
    usual = launched().device  # first, so that a bare "cuda" means this process's own
    if usual.type == "mps":  # Apple's GPU lacks fused optimisers and other operations in some versions of torch
        usual = torch.device("cpu")
    try:
        return usual if device is None else torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, TypeError) as error:
        raise ValueError(f"Expected a device that torch has here, such as {usual}, but got {device!r}.") from error


def train(
    module: nn.Module,
    objectives: Sequence[Objective],
    fetch: Fetch,
    rows: np.ndarray,
    *,
    epochs: int,
    batch_size: int,
    seed: int = 0,
    held_out: np.ndarray | None = None,
    patience: int = 10,
    halve_after: int | None = None,
    average: float | None = None,
    checkpoint: PathLike | None = None,
    identity: str = "",
    description: str = "Training",
) -> list[float]:
    """Train a module in place, on the device that holds it.

    Parameters
    ----------
    module, objectives
        The network, and the losses that take turns on each batch.
    fetch
        Gives the arguments of the losses for some rows. Randomness in it and in the losses must come from torch, which
        is reseeded every epoch.
    rows
        The rows to train on.
    epochs, batch_size, seed
        Several processes split each batch, so `batch_size` is their total.
    held_out, patience
        With such rows the losses are theirs: training stops after `patience` epochs without a lower one, and keeps the
        best weights.
    halve_after
        The rates are halved whenever the loss has not fallen for more than so many epochs.
    average
        The decay per step of a moving average of the parameters, which is then what is kept.
    checkpoint
        A file that is written after each epoch. If it exists, the run resumes, and ends as an unbroken one would.
    identity
        Whatever shapes the run but shows neither in these arguments, the first weights nor the fetched data, such as
        the weight of a term of the loss. A checkpoint of another identity is refused.
    description
        The title of the progress bar.

    Returns
    -------
    list of float
        The first objective's loss in each epoch.
    """
    if epochs < 1 or batch_size < 1:
        raise ValueError(f"Expected at least 1 epoch and 1 clip per batch, but got {epochs} and {batch_size}.")
    device = next(module.parameters()).device
    optimizers = [objective.optimizer for objective in objectives]
    steps = ceil(len(rows) / batch_size)

    def tensors(chosen: np.ndarray) -> list[Tensor]:
        return [torch.as_tensor(array, device=device) for array in fetch(chosen)]

    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        state, saved = TrainingState(), None
        if checkpoint is not None:
            torch.manual_seed(seed)
            every_row = rows if held_out is None else np.concatenate([rows, held_out])
            data = chain.from_iterable(map(tensors, np.array_split(every_row, steps)))
            rates = [[group["lr"] for group in optimizer.param_groups] for optimizer in optimizers]
            settings = (len(rows), epochs, batch_size, seed, patience, halve_after, average, rates)
            saved = Checkpoint(checkpoint, module, optimizers, data, settings, identity)
            state = saved.resume() or state
        losses = state.losses
        updates = [_Update(objective, steps, halve_after, losses) for objective in objectives]
        averaged = _moving_average(module, average, state, steps) if average else None
        kept = module if averaged is None else averaged.module

        for epoch in progress(range(len(losses), epochs), description):
            if held_out is not None and losses and len(losses) - 1 - np.argmin(losses) >= patience:
                break
            random = np.random.default_rng([seed, epoch])
            batches = np.array_split(random.permutation(rows), steps)
            torch.manual_seed(int(random.integers(2**62)) + launched().process_index)
            module.train()
            step_losses = []
            for step, chosen in enumerate(batches, epoch * steps):
                batch = tensors(own_rows(chosen))
                each_loss = [update(batch, step) for update in updates]
                step_losses.append(each_loss[0])
                if averaged is not None:
                    averaged.update_parameters(module)
            if not torch.stack([weight.isfinite().all() for weight in module.parameters()]).all():
                raise ValueError(f"Training diverged in epoch {epoch + 1}. Lower the learning rate, or check the data.")
            share_buffers(kept)
            if held_out is None:
                losses.append(mean_over_processes(torch.stack(step_losses).nanmean()))
            else:
                torch.manual_seed(seed)
                losses.append(_held_out_loss(module, kept, objectives[0], tensors, held_out, batch_size))
                if losses[-1] <= min(losses):
                    state.best = deepcopy(kept.state_dict())
            for update in updates:
                update.end_epoch(losses[-1])
            if saved and launched().is_main_process:
                saved.write(state)
    module.load_state_dict(state.best or kept.state_dict())
    module.eval()
    return losses


class _Update:
    """The steps of one objective. Between them, its optimiser holds the rates without the objective's factor."""

    def __init__(self, objective: Objective, steps: int, halve_after: int | None, past_losses: list[float]) -> None:
        self.objective = objective
        self.steps = steps
        groups = objective.optimizer.param_groups
        self.weights = [weight for group in groups for weight in group["params"] if weight.requires_grad]
        self.loss = data_parallel(objective.loss, self.weights)
        self.plateau = None
        if halve_after is not None:
            self.plateau = ReduceLROnPlateau(objective.optimizer, factor=0.5, patience=halve_after, threshold=0, eps=0)
        for loss in past_losses:
            self.end_epoch(loss)

    def __call__(self, batch: list[Tensor], step: int) -> Tensor:
        """The loss before this step, or NaN if it is not this objective's turn."""
        objective, optimizer = self.objective, self.objective.optimizer
        if step % objective.every:
            return self.weights[0].new_tensor(np.nan)
        optimizer.zero_grad()
        loss = self.loss(*batch)
        loss.backward(inputs=self.weights)
        if objective.clip:
            nn.utils.clip_grad_norm_(self.weights, objective.clip)
        rates = [group["lr"] for group in optimizer.param_groups]
        for group in optimizer.param_groups:
            group["lr"] *= float(objective.rate(step / self.steps))
        optimizer.step()
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate
        return loss.detach()

    def end_epoch(self, loss: float) -> None:
        if self.plateau is not None:
            self.plateau.step(loss)


def _moving_average(module: nn.Module, decay: float, state: TrainingState, steps: int) -> AveragedModel:
    """It begins at the module's weights or goes on from the state's average, which from then on shares its memory."""

    def follow(average: Any, current: Any, count: Any) -> None:
        early = int(count) / (9 + int(count))  # so that the first weights are soon forgotten
        get_ema_multi_avg_fn(min(decay, early))(average, current, count)

    averaged = AveragedModel(module, multi_avg_fn=follow)
    averaged.n_averaged.fill_(1 + len(state.losses) * steps)
    averaged.module.load_state_dict(state.average, strict=False)
    state.average = averaged.module.state_dict()
    return averaged


@torch.no_grad()
def _held_out_loss(
    module: nn.Module, judged: nn.Module, objective: Objective, tensors: Fetch, rows: np.ndarray, batch_size: int
) -> float:
    """The loss of the module with the weights of `judged`."""
    current = deepcopy(module.state_dict())
    module.load_state_dict(judged.state_dict())
    module.eval()
    batches = np.array_split(rows, ceil(len(rows) / batch_size))
    total = torch.stack([objective.loss(*tensors(chosen)) * len(chosen) for chosen in batches]).sum()
    module.load_state_dict(current)
    return mean_over_processes(total / len(rows))  # so that rounding cannot stop one process before another
