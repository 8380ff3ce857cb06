"""A conditional variational autoencoder of speed profiles."""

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

    Parameters
    ----------
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 1,500 steps, in at most 300 epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    usual_steps, most_epochs = 1500, 300

    def _build(self) -> nn.Module:
        return _Module(len(self.classes_))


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
