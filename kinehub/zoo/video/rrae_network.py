"""The network of `rrae`: a rank-reduction autoencoder per view, and a perceptron on their latents."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from kinehub.zoo.video.truncation import truncate

_HIDDEN = 128
_QUIET, _FOREGROUND = 0.03, 0.13  # between these differences from the background, a pixel fades in


class Autoencoder(nn.Module):
    """Its pictures are differences from `mean`, in units of `spread`. Without a `rank` it is a plain autoencoder."""

    def __init__(self, shape: tuple[int, int, int], widths: Sequence[int], latent: int, rank: int | None) -> None:
        super().__init__()
        channels, height, width = shape
        steps = list(pairwise([channels, *widths]))
        smallest = (widths[-1], height >> len(steps), width >> len(steps))
        count = smallest[0] * smallest[1] * smallest[2]
        down = [layer for a, b in steps for layer in (nn.Conv2d(a, b, 3, 2, 1), nn.GELU())]
        up = [layer for a, b in reversed(steps) for layer in (nn.GELU(), nn.ConvTranspose2d(b, a, 2, 2))]
        self.encoder = nn.Sequential(*down, nn.Flatten(), nn.Linear(count, latent))
        self.decoder = nn.Sequential(nn.Linear(latent, count), nn.Unflatten(1, smallest), *up)
        self.rank = rank
        self.register_buffer("background", torch.zeros(3, height, width))
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("spread", torch.ones(()))
        self.register_buffer("basis", torch.zeros(latent, rank or 0))

    def channels(self, pictures: Tensor) -> Tensor:
        """RGB from 0 to 1, and for six channels also RGB with the background black."""
        if len(self.mean) == 3:
            return pictures
        difference = (pictures - self.background).abs().amax(dim=1, keepdim=True)
        return torch.cat([pictures, pictures * ((difference - _QUIET) / (_FOREGROUND - _QUIET)).clamp(0, 1)], dim=1)

    def learn_statistics(self, pictures: Tensor, background: Tensor) -> None:
        self.background.copy_(background)
        channels = self.channels(pictures)
        self.mean.copy_(channels.mean(dim=0))
        self.spread.copy_((channels - self.mean).std().clamp(min=1e-3))

    def standardise(self, pictures: Tensor) -> Tensor:
        return ((self.channels(pictures) - self.mean) / self.spread).contiguous(memory_format=torch.channels_last)

    def reduce(self, latents: Tensor, by_batch: bool = False) -> Tensor:
        """The latents at their rank: by the SVD of this batch, or else on the fixed basis."""
        if self.rank is None:
            return latents
        return truncate(latents, self.rank) if by_batch else latents @ self.basis @ self.basis.T

    def fix_basis(self, latents: Tensor) -> None:
        """One SVD of the training latents, which gives the best basis in least squares."""
        self.basis.copy_(torch.linalg.svd(latents, full_matrices=False).Vh[: self.basis.shape[1]].T)


class VideoNetwork(nn.Module):
    def __init__(
        self, shapes: Sequence[tuple[int, int, int]], widths: Sequence[int], latent: int, rank: int | None, outputs: int
    ) -> None:
        super().__init__()
        self.views = nn.ModuleList(Autoencoder(shape, widths, latent, rank) for shape in shapes)
        joined = latent * len(shapes)
        self.perceptron = nn.Sequential(nn.Linear(joined, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, outputs))
        self.shortcut = nn.Linear(joined, outputs)

    def regress(self, latents: Sequence[Tensor]) -> Tensor:
        joined = torch.cat(list(latents), dim=1)
        return self.perceptron(joined) + self.shortcut(joined)

    def forward(self, pictures: Sequence[Tensor]) -> Tensor:
        pairs = zip(self.views, pictures, strict=True)
        return self.regress([view.reduce(view.encoder(view.standardise(x))) for view, x in pairs])
