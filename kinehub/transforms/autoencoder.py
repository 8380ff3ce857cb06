"""The minimal autoencoder of Farahmandi and Blohm."""

from typing import Any

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import listed, require_whole
from kinehub.core.files import PathLike
from kinehub.core.parallel.runner import map_rows
from kinehub.training.loop import Objective, train
from kinehub.training.network import Network, hold_out
from kinehub.transforms.base import FeatureTransform

_SLOPE, _DROPOUT = 0.2, 0.2


class _Layers(nn.Module):
    def __init__(self, channels: int, hidden: int, latent: int) -> None:
        super().__init__()

        def dense(inputs: int) -> list[nn.Module]:
            return [nn.Linear(inputs, hidden), nn.LeakyReLU(_SLOPE, inplace=True)]

        self.per_frame = nn.Sequential(*dense(channels))
        self.encoder = nn.Sequential(*dense(hidden), nn.Dropout(_DROPOUT), nn.Linear(hidden, latent))
        # The paper copies the hidden vector to every frame before the last layer. Once per clip gives the same.
        self.decoder = nn.Sequential(
            *dense(latent), *dense(hidden), nn.Dropout(_DROPOUT), nn.Linear(hidden, channels), nn.Tanh()
        )

    def encode(self, frames: Tensor, lengths: Tensor) -> Tensor:
        """Clips × latent, from the frames of the clips end to end."""
        hidden = self.per_frame(frames)
        sums = hidden.new_zeros(len(lengths), hidden.shape[1]).index_add_(0, torch.repeat_interleave(lengths), hidden)
        return self.encoder(sums / lengths[:, None])

    def loss(self, frames: Tensor, lengths: Tensor, means: Tensor, scatter: Tensor) -> Tensor:
        """Squared error per frame. For a constant output, that is the error of the mean plus the scatter about it."""
        errors = (self.decoder(self.encode(frames, lengths)) - means).square().sum(dim=1)
        return ((errors * lengths).sum() + scatter) / lengths.sum()


class Autoencoder(Network, FeatureTransform):
    """A clip as `latent` numbers: a layer per frame, the mean over frames, and two more layers.

    It ignores the order of frames, and rebuilds each clip as one still posture between -1 and 1, so give it centred
    data in metres or body heights. A clip of any length is encoded. A point that a clip never shows counts as zero,
    and other gaps are refused.

    Parameters
    ----------
    latent
        The number of features.
    hidden
        The width of the other layers.
    epochs
        The most passes over the training clips.
    batch_size
        Clips per training step.
    validation
        The share of the people, up to 0.5, that is held out to stop training early.
    patience
        The epochs without improvement after which training stops.
    random_state
        The seed of the weights and of the order of clips.
    device
        A torch device, such as `cpu` or `cuda`; by default the best at hand.
    checkpoint
        Where training keeps its state, so that it resumes after an interruption.
    """

    learns = True

    def __init__(
        self,
        latent: int = 32,
        hidden: int = 128,
        epochs: int = 100,
        batch_size: int = 32,
        validation: float = 0.125,
        patience: int = 15,
        random_state: int = 0,
        device: str | None = None,
        checkpoint: PathLike | None = None,
    ) -> None:
        self.latent = latent
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.validation = validation
        self.patience = patience
        self.random_state = random_state
        self.device = device
        self.checkpoint = checkpoint

    def _build(self) -> nn.Module:
        return _Layers(len(self.channels_), self.hidden, self.latent)

    def _fit(self, clips: Clips) -> None:
        for name in ("latent", "hidden", "epochs", "batch_size", "patience"):
            require_whole(name, getattr(self, name), 1)
        if not 0 <= self.validation <= 0.5:
            raise ValueError(f"Expected a validation share from 0 to 0.5, but got {self.validation!r}.")
        self.joints_ = clips.joints

        def fetch(rows: np.ndarray) -> list[Any]:
            batch = clips[rows].batch()
            return [self._frames(batch), batch.lengths, means[rows], scatters[rows].sum()]

        means, scatters = np.hsplit(map_rows(self._moments, clips, "Autoencoder"), [-1])
        module = self._new_module()
        optimizer = torch.optim.Adam(module.parameters(), 1e-3, weight_decay=1e-5, fused=True)
        rows, held_out = hold_out(clips, self.validation, self.random_state)
        self.losses_ = train(
            module,
            [Objective(module.loss, optimizer, clip=1.0)],
            fetch,
            rows,
            epochs=self.epochs,
            batch_size=self.batch_size,
            seed=self.random_state,
            held_out=held_out,
            patience=self.patience,
            halve_after=5,
            checkpoint=self.checkpoint,
            description="Autoencoder",
        )
        self._keep(module)

    def _moments(self, batch: Batch) -> np.ndarray:
        """Each clip's mean frame, then its summed squares about that."""
        frames = self._frames(batch)
        means = batch.mean(frames)
        return np.column_stack([means, batch.sum((frames - batch.per_frame(means)) ** 2).sum(axis=1)])

    def _frames(self, batch: Batch) -> np.ndarray:
        frames = batch.without_gaps("Autoencoder").reshape(len(batch.values), -1)
        if frames.shape[1] != len(self.channels_) or (batch.joints != self.joints_ and not batch.is_profile):
            raise ValueError(
                f"The autoencoder was fitted on {len(self.channels_)} channels of {listed(self.joints_)}, but got "
                f"{frames.shape[1]} of {listed(batch.joints)}. Convert the clips with ToSkeleton, or fit it again."
            )
        return np.require(frames, np.float32, "W")

    @torch.no_grad()
    def apply(self, batch: Batch) -> np.ndarray:
        check_is_fitted(self, "weights_")
        return self.module.encode(self._tensor(self._frames(batch)), self._tensor(batch.lengths)).cpu().numpy()

    @torch.no_grad()
    def invert(self, features: np.ndarray, batch: Batch) -> np.ndarray:
        postures = self.module.decoder(self._tensor(features)).cpu().numpy()
        return batch.per_frame(postures).reshape(batch.values.shape)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`latent1`, `latent2` and so on. `input_features` is ignored."""
        check_is_fitted(self, "weights_")
        return np.array([f"latent{number + 1}" for number in range(self.latent)], dtype=object)
