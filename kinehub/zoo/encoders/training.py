"""Trains the encoder's network: on pairs, to pretrain it, and on labels, to tune it for one classifier."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinehub.training.loop import Objective, choose_device, train
from kinehub.zoo.encoders.examples import Examples
from kinehub.zoo.encoders.network import FEATURES, features_of, layer_shapes, linear, tokens_of
from kinehub.zoo.encoders.pairs import Pairs

Weights = Mapping[str, np.ndarray]

_TEMPERATURE = 0.1
_STEPS_PER_EPOCH = 100  # between checkpoints
_DECAY = 0.05


class _Muon(torch.optim.Optimizer):
    """Momentum made orthogonal, after Jordan et al. Torch's own works in bfloat16, which is slow on most processors."""

    def __init__(self, matrices: Iterable[Tensor], rate: float) -> None:
        super().__init__(matrices, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:
        rate = self.param_groups[0]["lr"]
        for matrix in self.param_groups[0]["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 0.1)
            update = matrix.grad.lerp(momentum, 0.9)
            update /= update.norm() + 1e-9
            for _ in range(4):  # Newton–Schulz steps, which bring every singular value near 1
                gram = update.T @ update
                update = 3.4445 * update + update @ (2.0315 * gram @ gram - 4.775 * gram)
            matrix.mul_(1 - rate * _DECAY).sub_(update, alpha=0.2 * rate * max(matrix.shape) ** 0.5)


def first_weights(random: np.random.Generator) -> dict[str, np.ndarray]:
    weights = {}
    for name, (inputs, outputs) in layer_shapes().items():
        gain = 0.3 if name.startswith("mix") else 1
        weights[name] = np.vstack([random.normal(0, gain / inputs**0.5, (inputs, outputs)), np.zeros(outputs)])
    return weights


def pretrain(weights: Weights, pairs: Pairs, rate: float, device: str | None, **loop: Any) -> dict[str, np.ndarray]:
    """The weights after learning to find each piece's partner among all others of its batch."""
    module = _module(weights, device)

    def loss(tokens: Tensor) -> Tensor:
        embeddings = functional.normalize(linear(features_of(tokens, module, torch), module["embed"]))
        likeness = (embeddings @ embeddings.T / _TEMPERATURE).fill_diagonal_(-1e4)
        partners = torch.arange(len(tokens), device=tokens.device).roll(len(tokens) // 2)
        return functional.cross_entropy(likeness, partners)

    def draw(count: int, random: np.random.Generator) -> list[np.ndarray]:
        return [tokens_of(pairs.draw(count, random))]

    return _run(module, loss, _Muon(module.parameters(), rate), draw, description="Pretraining", **loop)


def fine_tune(weights: Weights, examples: Examples, **loop: Any) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The weights after learning to classify varied copies of the examples, and the layer that gave the classes."""
    module = _module({**weights, "classes": np.zeros((FEATURES + 1, examples.codes.max() + 1))}, None)

    def loss(tokens: Tensor, codes: Tensor) -> Tensor:
        features = functional.dropout(features_of(tokens, module, torch), 0.3)
        return functional.cross_entropy(linear(features, module["classes"]), codes, label_smoothing=0.1)

    def draw(count: int, random: np.random.Generator) -> list[np.ndarray]:
        rows = examples.draw(count, random)
        return [tokens_of(examples.copies(rows, random)), examples.codes[rows]]

    optimizer = torch.optim.AdamW(module.parameters(), 1e-3, weight_decay=_DECAY)
    tuned = _run(module, loss, optimizer, draw, batch_size=192, description="Tuning the encoder", **loop)
    return {name: tuned[name] for name in weights}, tuned["classes"].astype(np.float32)


def _module(weights: Weights, device: str | None) -> Any:
    matrices = {name: nn.Parameter(torch.tensor(matrix, dtype=torch.float32)) for name, matrix in weights.items()}
    return nn.ParameterDict(matrices).to(choose_device(device))


def _run(
    module: nn.Module,
    loss: Callable[..., Tensor],
    optimizer: torch.optim.Optimizer,
    draw: Callable[[int, np.random.Generator], list[np.ndarray]],
    steps: int,
    batch_size: int,
    **loop: Any,
) -> dict[str, np.ndarray]:
    epochs = -(-steps // _STEPS_PER_EPOCH)

    def rate(epochs_done: float) -> float:
        share = epochs_done / epochs
        return min(0.01 + share / 0.05, 1, (1 - share) / 0.7)

    def fetch(rows: np.ndarray) -> list[np.ndarray]:
        return draw(len(rows), np.random.default_rng(int(torch.randint(2**62, ()))))

    rows = np.arange(steps // epochs * batch_size)  # only counted, since every batch is drawn anew
    train(module, [Objective(loss, optimizer, rate)], fetch, rows, epochs=epochs, batch_size=batch_size, **loop)
    return {name: matrix.cpu().numpy().astype(np.float16) for name, matrix in module.state_dict().items()}
