"""Hyperformer and its published recipe."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from kinehub.core.batch import Batch
from kinehub.core.body.joints import identify
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.zoo.networks.augment import mapped, rotations
from kinehub.zoo.networks.graph_network import GraphNetwork, Recipe
from kinehub.zoo.networks.hyperformer import WIDTH_STEP, HyperformerModule

_LEAST_WINDOW = 64
_TEST_SHARE = 0.95
_MOST_TURN = 0.3


class Hyperformer(GraphNetwork):
    """Attention among joints and groups of joints, and convolutions over time, after Zhou et al., "Hypergraph
    Transformer for Skeleton-based Action Recognition". Its full width is 216.

    Parameters
    ----------
    input
        `joints`, or `taylor` for their Taylor transform.
    preset
        `ntu` is their recipe. Without it, clips are put in the body's frame and resampled to `frames`.
    width, frames
        The channels, a multiple of 36, and the frames of each clip.
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for the preset's or the usual value, here and above.
    augment
        Whether training clips are changed at random.
    joints
        A layout or a list of joints: use only those.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    recipes: ClassVar = {
        None: Recipe(width=216, frames=64, epochs=60, batch_size=32, learning_rate=0.005),
        "ntu": Recipe(216, 64, 140, 64, 0.025, weight_decay=4e-4, drops=(110, 120), warm_up=5, mixed_precision=True),
    }
    points_at_once = 3200

    def _check_settings(self) -> None:
        super()._check_settings()
        width = self._setting("width")
        if width % WIDTH_STEP:
            raise ValueError(
                f"Expected a width that is a multiple of {WIDTH_STEP}, such as 72 or 216, but got {width}."
            )

    def _build(self) -> nn.Module:
        self._check_settings()
        persons, _, dims = self.layout_.frame_shape
        return HyperformerModule(self.graph, persons, dims, len(self.classes_), self._setting("width"))

    def _published_batch(self, batch: Batch) -> Batch:
        """The clips about the first person's spine, where it is first seen."""
        spine = identify(batch.joints).get("spine", self.graph.root)
        track = FillGaps().apply(batch.replace(values=batch.values[:, :1, spine : spine + 1])).values
        return batch.replace(values=batch.values - batch.per_frame(np.nan_to_num(track[batch.offsets[:-1]])))

    def _published_points(self, prepared: Batch, augment: bool) -> Tensor:
        lengths, frames, clips = prepared.lengths, self._setting("frames"), len(prepared)
        if augment:
            share, place = (torch.rand(clips).double().numpy() for _ in range(2))
            window = np.minimum(np.maximum((lengths * (0.5 + share / 2)).astype(int), _LEAST_WINDOW), lengths)
            start = (place * (lengths - window + 1)).astype(int)
        else:
            start = ((1 - _TEST_SHARE) * lengths / 2).astype(int)
            window = lengths - 2 * start
        within = np.clip((np.arange(frames) + 0.5) * window[:, None] / frames - 0.5, 0, window[:, None] - 1)
        resized = prepared.interpolate((start[:, None] + within).ravel(), np.full(clips, frames), prepared.fps)
        points = torch.from_numpy(resized.stacked())
        if augment and points.shape[-1] == 3:
            points = mapped(points, rotations(_MOST_TURN * (2 * torch.rand(clips, 3) - 1)))
        others = (torch.arange(len(self.graph)) != self.graph.centre)[:, None]
        return points - others * points[:, :, :, self.graph.centre, None]  # the neck keeps its trajectory
