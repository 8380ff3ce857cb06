"""Conditional adversarial generators of speed profiles."""

from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from kinehub.training.loop import Objective, warm_cosine
from kinehub.zoo.generators.profiles import (
    CHANNELS,
    EMBEDDING,
    LATENT,
    SCALARS,
    ProfileGenerator,
    as_channels,
    noise_decoder,
)
from kinehub.zoo.networks.profile_network import FRAMES, backbone, head

_PENALTY = 10.0


class CGAN(ProfileGenerator):
    """A conditional generative adversarial network of speed profiles and their durations, with the non-saturating
    loss.

    Parameters
    ----------
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 1,500 steps, in at most 300 epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    usual_steps, most_epochs, average_decay = 1500, 300, 0.99
    critic_steps: ClassVar[int] = 1  # per step of the generator

    def _build(self) -> nn.Module:
        return _Module(len(self.classes_))

    def _objectives(self, module: nn.Module, epochs: int) -> Sequence[Objective]:
        def adam(*parts: nn.Module) -> torch.optim.Optimizer:
            return torch.optim.AdamW(nn.ModuleList(parts).parameters(), self.learning_rate, (0.5, 0.9), fused=True)

        def critic_loss(rows: Tensor, codes: Tensor) -> Tensor:
            with torch.no_grad():
                made = module.forge(codes)
            return self._critic_loss(module, rows, made, codes)

        def generator_loss(rows: Tensor, codes: Tensor) -> Tensor:
            return self._generator_loss(module.judge(module.forge(codes), codes))

        return [
            Objective(critic_loss, adam(module.label_judged, module.critic), warm_cosine(epochs)),
            Objective(generator_loss, adam(module.label, module.decoder), warm_cosine(epochs), self.critic_steps),
        ]

    def _critic_loss(self, module: "_Module", real: Tensor, made: Tensor, codes: Tensor) -> Tensor:
        return (softplus(-module.judge(real, codes)) + softplus(module.judge(made, codes))).mean()

    def _generator_loss(self, scores: Tensor) -> Tensor:
        return softplus(-scores).mean()


class CWGAN(CGAN):
    """A conditional Wasserstein generative adversarial network of speed profiles and their durations. A penalty on
    the critic's gradient stands in for the clipping of its weights.

    Parameters
    ----------
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 1,600 steps, in at most 500 epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    usual_steps, most_epochs, critic_steps = 1600, 500, 5

    def _critic_loss(self, module: "_Module", real: Tensor, made: Tensor, codes: Tensor) -> Tensor:
        between = torch.lerp(real, made, torch.rand_like(real[:, :1])).requires_grad_()
        (gradient,) = torch.autograd.grad(module.judge(between, codes).sum(), between, create_graph=True)
        # A scalar fills a channel of its own, so it counts as FRAMES values, each with that share of its gradient.
        slope = torch.cat([gradient[:, :SCALARS] / FRAMES**0.5, gradient[:, SCALARS:]], dim=1).norm(dim=1)
        gap = module.judge(made, codes) - module.judge(real, codes)
        return (gap + _PENALTY * (slope - 1) ** 2).mean()

    def _generator_loss(self, scores: Tensor) -> Tensor:
        return -scores.mean()


class _Module(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.label, self.decoder = nn.Embedding(classes, EMBEDDING), noise_decoder()
        self.label_judged = nn.Embedding(classes, EMBEDDING)
        self.critic = nn.Sequential(backbone(CHANNELS + EMBEDDING), head(1))

    def forward(self, noise: Tensor, codes: Tensor) -> Tensor:
        return self.decoder(torch.cat([noise, self.label(codes)], dim=1))

    def forge(self, codes: Tensor) -> Tensor:
        return self(torch.randn(len(codes), LATENT, device=codes.device), codes)

    def judge(self, rows: Tensor, codes: Tensor) -> Tensor:
        return self.critic(as_channels(rows, self.label_judged(codes)))[:, 0]
