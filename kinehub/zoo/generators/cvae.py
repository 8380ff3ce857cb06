"""A conditional variational autoencoder of speed profiles."""

import numpy as np
import torch
from torch import Tensor, nn

from kinehub.zoo.generators.profiles import (
    CHANNELS,
    EMBEDDING,
    LATENT,
    ProfileGenerator,
    as_channels,
    noise_decoder,
    squared_error,
)
from kinehub.zoo.networks.profile_network import backbone, head

_BETA = 0.01  # the weight of the divergence against the mean squared error


class CVAE(ProfileGenerator):
    """A conditional variational autoencoder of speed profiles and their durations. It samples by decoding Gaussian
    noise together with the label.
    """

    usual_steps, most_epochs = 1500, 300

    def _build(self) -> nn.Module:
        return _Module(len(self.classes_))

    def _draw(self, codes: Tensor, random: np.random.Generator) -> Tensor:
        return self.module(self._floats(random.normal(size=(len(codes), LATENT))), codes)


class _Module(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.label = nn.Embedding(classes, EMBEDDING)
        self.encoder = nn.Sequential(backbone(CHANNELS + EMBEDDING), head(2 * LATENT))
        self.decoder = noise_decoder()

    def forward(self, latents: Tensor, codes: Tensor) -> Tensor:
        return self.decoder(torch.cat([latents, self.label(codes)], dim=1))

    def loss(self, rows: Tensor, codes: Tensor) -> Tensor:
        mean, log_variance = self.encoder(as_channels(rows, self.label(codes))).chunk(2, dim=1)
        made = self(mean + torch.randn_like(mean) * (log_variance / 2).exp(), codes)
        divergence = (mean**2 + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2
        return squared_error(made, rows) + _BETA * divergence
