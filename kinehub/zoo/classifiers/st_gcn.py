"""ST-GCN and its published recipes."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from kinehub.core.batch import Batch, counting
from kinehub.zoo.networks.graph_network import GraphNetwork, Recipe
from kinehub.zoo.networks.st_gcn import STGCNModule


class STGCN(GraphNetwork):
    """Graph convolutions over the skeleton and convolutions over time, after Yan, Xiong and Lin, "Spatial Temporal
    Graph Convolutional Networks for Skeleton-Based Action Recognition". Its full width is 64.

    Parameters
    ----------
    input
        `joints`, or `taylor` for their Taylor transform.
    preset
        `ntu` is their recipe, and `nine-block` that of "Evolving Skeletons: Motion Dynamics in Action Recognition":
        both take raw coordinates, padded with zeros to `frames`. Without one, clips are put in the body's frame and
        resampled to `frames`.
    width, frames
        The channels of the first stage, and the frames of each clip.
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
        None: Recipe(width=64, frames=64, epochs=60, batch_size=32, learning_rate=0.005),
        "ntu": Recipe(64, 300, 80, 64, 0.1, weight_decay=1e-4, drops=(10, 50)),
        "nine-block": Recipe(64, 300, 80, 32, 0.01, weight_decay=1e-4, drops=tuple(range(10, 400, 10))),
    }
    points_at_once = 10_000

    def _build(self) -> nn.Module:
        blocks = 9 if self._preset == "nine-block" else 10
        dropout = 0.5 if self._preset else 0.0
        dims = self.layout_.frame_shape[2]
        return STGCNModule(self.graph, dims, len(self.classes_), self._setting("width"), blocks, dropout)

    def _published_batch(self, batch: Batch) -> Batch:
        frames = self._setting("frames")
        problem = f"The preset {self._preset} takes at most {frames} frames, but these clips are longer"
        batch.refuse(batch.lengths > frames, problem, "Cut or resample them, or raise frames")
        return batch

    def _published_points(self, prepared: Batch, augment: bool) -> Tensor:
        padded = np.zeros((len(prepared), self._setting("frames"), *prepared.values.shape[1:]), np.float32)
        padded[prepared.per_frame(np.arange(len(prepared))), counting(prepared.lengths)] = prepared.values
        return torch.from_numpy(padded)
