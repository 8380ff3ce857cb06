"""The one loop that trains every network: seeded, resumable, on a CPU, a GPU or several processes."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kinehub.core.progress import progress
from kinehub.training.checkpoint import Checkpoint, Standing
from kinehub.training.processes import Part, add_up_gradients, launched, level

Fetch = Callable[[np.ndarray], Sequence[Any]]  # the arrays or tensors of some rows


@dataclass(frozen=True)
class Objective:
    """A loss and the optimiser that lowers it. A GAN has two, which take turns on each batch."""

    loss: Callable[..., Tensor]  # the mean over a batch, from its fetched tensors
    optimizer: torch.optim.Optimizer
    rate: Callable[[float], float] = lambda epochs_done: 1.0  # the factor on the learning rate
    every: int = 1  # steps between updates
    clip: float | None = None  # the largest norm of the gradient
    is_foreign: bool = False  # a user's module may branch on its clips, so several processes cannot run it in step


def warm_cosine(epochs: int, warm_up: float = 0.1) -> Callable[[float], float]:
    """A rate that rises over a share of the epochs, then falls to zero."""
    return lambda done: min(done / (warm_up * epochs) + 0.01, 0.5 + 0.5 * np.cos(np.pi * done / epochs))


def choose_device(device: str | None) -> torch.device:
    """The named device, else this process's GPU, else the CPU."""
    usual = launched().device  # first, so that a bare "cuda" means this process's own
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
    checkpoint: str | os.PathLike[str] | None = None,
    description: str = "Training",
) -> list[float]:
    """Train the module in place, on the device that holds it, and return the first objective's loss per epoch.

    With `held_out` rows, the losses are theirs: training stops after `patience` epochs without a lower one, and keeps
    the best weights. `average` is the decay per step of a moving average of the weights, which is then what is kept.
    `halve_after` halves the rates whenever the loss has not fallen for more than that many epochs.
    A run whose `checkpoint` file exists resumes from it, and ends as an unbroken one would. Randomness inside `fetch`
    and the losses must come from torch, which is reseeded every epoch. Several processes split each batch, and end with
    the weights of one process: see `processes`.
    """
    if epochs < 1 or batch_size < 1:
        raise ValueError(f"Expected at least 1 epoch and 1 clip per batch, but got {epochs} and {batch_size}.")
    processes, device = launched(), next(module.parameters()).device
    shared = processes.num_processes > 1
    weights = module.state_dict()  # shares memory with the module
    standing = Standing([], _copy(weights) if average else {}, {})
    steps = -(-len(rows) // batch_size)
    rates = [[group["lr"] for group in objective.optimizer.param_groups] for objective in objectives]

    def tensors(chosen: np.ndarray) -> list[Tensor]:
        return [torch.as_tensor(array, device=device) for array in fetch(chosen)]

    def step(chosen: np.ndarray, number: int, factor: float) -> Tensor:
        part, losses = Part(chosen, processes.process_index, processes.num_processes), []
        with part.as_whole_batch():
            batch = tensors(part.rows)
        for objective, base in zip(objectives, rates, strict=True):
            if number % objective.every == 0:
                for group, rate in zip(objective.optimizer.param_groups, base, strict=True):
                    group["lr"] = rate * factor * float(objective.rate(number / steps))
                with part.by_itself(device) if objective.is_foreign else part.as_whole_batch():
                    loss = objective.loss(*batch) * part.share
                losses.append(_update(objective, loss, shared))
        if average:
            _follow(standing.average, weights, min(average, (1 + number) / (10 + number)))
        return losses[0] if number % objectives[0].every == 0 else torch.tensor(np.nan, device=device)

    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        saved = None
        if checkpoint is not None:
            torch.manual_seed(seed)
            every = rows if held_out is None else np.concatenate([rows, held_out])
            run = chain(weights.values(), chain.from_iterable(map(tensors, np.array_split(every, steps))))
            settings = (len(rows), epochs, batch_size, seed, patience, halve_after, average, rates)
            saved = Checkpoint(checkpoint, module, [objective.optimizer for objective in objectives], run, settings)
            standing = saved.resume() or standing
        losses = standing.losses
        for epoch in progress(range(len(losses), epochs), description):
            if held_out is not None and losses and len(losses) - 1 - np.argmin(losses) >= patience:
                break
            random = np.random.default_rng([seed, epoch])
            batches = np.array_split(random.permutation(rows), steps)
            torch.manual_seed(int(random.integers(2**62)))
            module.train()
            factor = _plateau_factor(losses, halve_after)
            loss = torch.stack([step(chosen, n, factor) for n, chosen in enumerate(batches, epoch * steps)]).nanmean()
            if shared:  # so that all keep the same buffers, and halve their rates and stop together
                loss *= processes.num_processes  # each holds its share of it
                level([loss, *module.buffers(), *standing.average.values()])
            if not torch.stack([weight.isfinite().all() for weight in module.parameters()]).all():
                raise ValueError(f"Training diverged in epoch {epoch + 1}. Lower the learning rate, or check the data.")
            if held_out is not None:
                torch.manual_seed(seed)
                loss = _held_out_loss(module, standing.average, objectives[0], tensors, held_out, batch_size)
                if shared:
                    level([loss])
                if loss <= min(losses, default=np.inf):
                    standing.best = _copy(standing.average or weights)
            losses.append(float(loss))
            if saved and processes.is_main_process:
                saved.write(standing)
    module.load_state_dict(standing.best or standing.average or weights)
    module.eval()
    return losses


def _update(objective: Objective, loss: Tensor, shared: bool) -> Tensor:
    """One step, on this process's share of the loss."""
    trained = [weight for group in objective.optimizer.param_groups for weight in group["params"]]
    trained = [weight for weight in trained if weight.requires_grad]
    objective.optimizer.zero_grad()
    loss.backward(inputs=trained)
    if shared:
        add_up_gradients(trained)
    if objective.clip:
        nn.utils.clip_grad_norm_(trained, objective.clip)
    objective.optimizer.step()
    return loss.detach()


def _plateau_factor(losses: list[float], patience: int | None) -> float:
    if patience is None:
        return 1.0
    factor, best, waited = 1.0, np.inf, 0
    for loss in losses:
        best, waited = (loss, 0) if loss < best else (best, waited + 1)
        if waited > patience:
            factor, waited = factor / 2, 0
    return factor


@torch.no_grad()
def _held_out_loss(
    module: nn.Module, average: dict[str, Tensor], objective: Objective, tensors: Fetch, rows: np.ndarray, size: int
) -> Tensor:
    current = _copy(module.state_dict()) if average else {}
    module.load_state_dict(average, strict=False)
    module.eval()
    batches = np.array_split(rows, -(-len(rows) // size))
    loss = torch.stack([objective.loss(*tensors(chosen)) * len(chosen) for chosen in batches]).sum() / len(rows)
    module.load_state_dict(current, strict=False)
    return loss


def _follow(average: dict[str, Tensor], weights: dict[str, Tensor], decay: float) -> None:
    for name, weight in weights.items():
        if weight.is_floating_point():
            average[name].lerp_(weight, 1 - decay)


def _copy(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: weight.clone() for name, weight in weights.items()}
