"""Rank-reduction autoencoders from video to markers, after Cesar, Mochida and Ghnatios."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kinehub.core.errors import require_positive, require_whole
from kinehub.core.files import PathLike
from kinehub.training.loop import Objective, choose_device, train, warm_cosine
from kinehub.training.network import Network
from kinehub.training.processes import launched
from kinehub.zoo.video.base import VideoModel
from kinehub.zoo.video.camera import LEAST_GAIN, find_camera
from kinehub.zoo.video.perceptual import WEIGHTS, PerceptualLoss, relative_error
from kinehub.zoo.video.rrae_network import VideoNetwork
from kinehub.zoo.video.warp import Warp

_BY_BATCH = 0.5  # the share of the steps before the basis is fixed
_DECODED, _PERCEIVED = 6, 2  # pictures of each batch that the image and the perceptual loss see
_STATISTICS_FRAMES = 1000


@dataclass(eq=False, repr=False, kw_only=True)
class RRAE(Network, VideoModel):
    """Markers from video. For each view, a convolutional autoencoder whose latents are cut to a low rank encodes the
    picture and the picture without its background; a perceptron maps all views' latents to the markers.

    Parameters
    ----------
    rank, latent
        The rank comes from the SVD of each batch in the first half of the steps, and from a fixed basis after that
        and in use. It must lie below `latent` and `batch_size`; None reduces nothing.
    widths
        The channels of one to three convolutions.
    background
        Whether the picture without its background is used too.
    image, perceptual
        The weights of those losses against the markers', which leaves out missing ones; 0 leaves one out.
    perceptual_net
        A repository on the Hugging Face Hub, or a folder, with the weights of timm's ResNet-18.
    warp
        How far parts of training pictures are bent, in metres; 0 for not at all.
    steps, batch_size, learning_rate
        How long and how fast it trains.
    side
        Pictures are scaled to about `side` × `side` pixels.
    cutoff
        The markers are smoothed at this frequency in Hz; None for no smoothing.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    rank: int | None = 24
    latent: int = 64
    widths: Sequence[int] = (16, 32, 32)
    side: int = 48
    background: bool = True
    image: float = 0.02
    perceptual: float = 0.02
    perceptual_net: str = WEIGHTS
    warp: float = 0.009
    steps: int = 4000
    batch_size: int = 32
    learning_rate: float = 5e-3
    cutoff: float | None = 6.0
    random_state: int = 0
    device: str | None = None
    checkpoint: PathLike | None = None

    def _check_settings(self) -> None:
        super()._check_settings()
        for name in ("latent", "steps", "batch_size", *["rank"] * (self.rank is not None)):
            require_whole(name, getattr(self, name), 1)
        if self.rank is not None and self.rank >= min(self.latent, self.batch_size):
            raise ValueError(
                f"Expected a rank below both latent ({self.latent}) and batch_size ({self.batch_size}), since a "
                f"higher one reduces nothing, but got {self.rank}."
            )
        if np.ndim(self.widths) != 1 or not 1 <= len(self.widths) <= 3 or min(self.widths) < 1:
            raise ValueError(f"Expected 1 to 3 positive widths, such as (16, 32, 32), but got {self.widths!r}.")
        require_positive("learning_rate", self.learning_rate)
        amounts = (self.image, self.perceptual, self.warp)
        if not min(amounts) >= 0:
            raise ValueError(f"Expected image, perceptual and warp to be 0 or more, but got {amounts}.")

    def _build(self) -> VideoNetwork:
        shapes = [(6 if self.background else 3, scene.size[1], scene.size[0]) for scene in self.scenes_]
        return VideoNetwork(shapes, self.widths, self.latent, self.rank, self.pose_.size)

    def _markers(self, pictures: list[np.ndarray]) -> np.ndarray:
        with torch.inference_mode():
            inputs = [_scaled(self._tensor(view)) for view in pictures]
            return self.module(inputs).cpu().numpy() * self.scale_

    def _fit(self, pictures: list[np.ndarray], markers: np.ndarray) -> None:
        device = choose_device(self.device)
        perceive = PerceptualLoss(device, self.perceptual_net) if self.perceptual else None
        warp, module = self._warp(pictures, markers, device), self._new_module()
        self.scale_ = float(np.nanstd(markers - self.pose_)) or 1.0
        targets = torch.as_tensor((markers - self.pose_) / self.scale_, dtype=torch.float32, device=device)
        inputs = [torch.as_tensor(view, device=device) for view in pictures]
        spaced = torch.linspace(0, len(targets) - 1, _STATISTICS_FRAMES, device=device).round().long()
        for view, own, scene in zip(module.views, inputs, self.scenes_, strict=True):
            view.learn_statistics(_scaled(own[spaced]), _scaled(torch.tensor(scene.background[None]))[0])

        def examples(rows: Tensor) -> tuple[list[Tensor], Tensor]:
            shown, moves = [_scaled(view[rows]) for view in inputs], 0.0
            if warp:
                shown, moves = warp(shown, rows)
            standard = [view.standardise(x) for view, x in zip(module.views, shown, strict=True)]
            return standard, (targets[rows] + moves / self.scale_).flatten(1)

        def loss(by_batch: bool, rows: Tensor) -> Tensor:
            shown, wanted = examples(rows)
            latents = [view.reduce(view.encoder(x), by_batch) for view, x in zip(module.views, shown, strict=True)]
            total = masked_error(module.regress(latents), wanted)
            for view, x, latent in zip(module.views, shown, latents, strict=True):
                total = total + self._picture_loss(view, x[:_DECODED], latent[:_DECODED], perceive) / len(shown)
            return total

        # The rank is cut within each process's part of a batch, so every part must be full to exceed it.
        batch_size = self.batch_size * launched().num_processes
        batches = ceil(len(targets) / batch_size)
        rows = np.resize(np.arange(len(targets)), batches * batch_size)
        epochs = max(2, round(self.steps / batches))
        first, rate = round(epochs * _BY_BATCH), warm_cosine(epochs, 0.05)
        optimizer = torch.optim.AdamW(module.parameters(), self.learning_rate, weight_decay=0.05, fused=True)

        def run(stage: int, start: int, end: int) -> None:
            objective = Objective(partial(loss, stage == 1), optimizer, lambda done: rate(start + done), clip=1.0)
            train(
                module,
                [objective],
                lambda chosen: [chosen],
                rows,
                epochs=end - start,
                batch_size=batch_size,
                seed=2 * self.random_state + stage,
                checkpoint=self.checkpoint and f"{self.checkpoint}.{stage}",
                identity=self._identity(pictures, markers),
                description=f"Training, stage {stage} of 2",
            )

        run(1, 0, first)
        with torch.no_grad(), torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(self.random_state)
            for view, x in zip(module.views, examples(spaced)[0], strict=True):
                view.fix_basis(view.encoder(x))
        run(2, first, epochs)
        self._keep(module)

    def _identity(self, pictures: list[np.ndarray], markers: np.ndarray) -> str:
        """The loop is handed only the numbers of frames, so a checkpoint needs this to tell other data and losses."""
        digest = sha256(repr((self.image, self.perceptual, self.warp)).encode())
        for array in (*pictures, markers):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def _picture_loss(self, view: Any, shown: Tensor, latents: Tensor, perceive: PerceptualLoss | None) -> Any:
        if not (self.image or perceive):
            return 0.0
        rebuilt = view.decoder(latents)
        total = self.image * relative_error(rebuilt, shown)
        if perceive:
            colours = (x[:_PERCEIVED, :3] * view.spread + view.mean[:3] for x in (rebuilt, shown))
            total = total + self.perceptual * perceive(*colours)
        return total

    def _warp(self, pictures: list[np.ndarray], markers: np.ndarray, device: torch.device) -> Warp | None:
        if not self.warp:
            return None
        if (self.layout_.unit, self.layout_.up) != ("m", "z"):
            raise ValueError("Warping needs 3D markers of known unit and vertical. State those, or set warp=0.")
        pairs = zip(self.scenes_, pictures, strict=True)
        cameras = [find_camera(view, markers, scene.crop_aspect, self.random_state) for scene, view in pairs]
        lost = [view for view, camera in zip(self.views_, cameras, strict=True) if camera.gain < LEAST_GAIN]
        if lost:
            warnings.warn(
                f"The markers could not be placed in the pictures of {', '.join(lost)}, so training goes on without "
                "warping. Check the offsets, and that the camera stands still and upright.",
                stacklevel=4,
            )
            return None
        return Warp(cameras, pictures, self.warp, device)


def masked_error(found: Tensor, wanted: Tensor) -> Tensor:
    """The mean absolute error over the values that are not NaN."""
    seen = wanted.isfinite()
    return ((found - wanted.nan_to_num()).abs() * seen).sum() / seen.sum().clamp(min=1)


def _scaled(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2) / 255
