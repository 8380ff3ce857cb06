"""What the networks of profiles share: the layers of "Analysis and generation of motion profiles from positive and
negative human actions", and how long they train."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_positive, require_whole
from kinehub.core.files import PathLike
from kinehub.training.loop import Objective, train, warm_cosine
from kinehub.training.network import Network
from kinehub.zoo.base.model import Model

FRAMES = 128  # that every profile is stretched to
WIDTH, POSITIONS = 64, FRAMES // 8  # of what the backbone makes of it


def backbone(channels: int) -> nn.Sequential:
    """From channels × FRAMES to WIDTH × POSITIONS."""
    return nn.Sequential(
        *_block(channels, 16, nn.MaxPool1d(2)), *_block(16, 32, nn.MaxPool1d(2)), *_block(32, WIDTH, nn.AvgPool1d(2))
    )


def _block(inputs: int, outputs: int, pooling: nn.Module) -> list[nn.Module]:
    return [nn.Conv1d(inputs, outputs, 5, padding=2), nn.ReLU(), pooling]


def head(outputs: int) -> nn.Sequential:
    """Two layers on the flattened output of the backbone. The identity keeps the numbers of stored layers."""
    return nn.Sequential(
        nn.Flatten(), nn.Identity(), nn.Linear(WIDTH * POSITIONS, 32), nn.ReLU(), nn.Linear(32, outputs)
    )


@dataclass(eq=False, repr=False, kw_only=True)
class ProfileNetwork(Network, Model):
    """The base of the networks of profiles. Weights whose names start with `label` are those that depend on the labels.

    Parameters
    ----------
    epochs, batch_size, learning_rate
        For AdamW. With `epochs=None` it trains for about `usual_steps` batches, but at most `most_epochs` epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    epochs: int | None = None
    batch_size: int = 64
    learning_rate: float = 2e-3
    init: PathLike | Model | None = None
    random_state: int = 0
    device: str | None = None
    checkpoint: PathLike | None = None

    any_rate = True
    usual_steps: ClassVar[int]
    most_epochs: ClassVar[int]
    average_decay: ClassVar[float | None] = None  # of a moving average of the weights, if that is what is kept

    def _begin_fit(self, data: Data) -> Clips:
        require_whole("epochs", 1 if self.epochs is None else self.epochs, 1)
        require_whole("batch_size", self.batch_size, 1)
        require_whole("random_state", self.random_state, 0)
        require_positive("learning_rate", self.learning_rate)
        return super()._begin_fit(data)

    def _objectives(self, module: nn.Module, epochs: int) -> Sequence[Objective]:
        """By default AdamW lowers the module's own `loss`."""
        optimizer = torch.optim.AdamW(module.parameters(), self.learning_rate, fused=True)
        return [Objective(module.loss, optimizer, warm_cosine(epochs), clip=1.0)]

    def _train(self, rows: np.ndarray, codes: np.ndarray) -> None:
        module, parent = self._new_module(), self.parent()
        if isinstance(parent, ProfileNetwork):
            same_labels = np.array_equal(parent.classes_, self.classes_)
            self._inherit_weights(module, parent, except_for=None if same_labels else "label")
        epochs = self.epochs or min(ceil(self.usual_steps / ceil(len(rows) / self.batch_size)), self.most_epochs)
        train(
            module,
            self._objectives(module, epochs),
            lambda chosen: (rows[chosen], codes[chosen]),
            np.arange(len(rows)),
            epochs=epochs,
            batch_size=self.batch_size,
            seed=self.random_state,
            average=self.average_decay,
            checkpoint=self.checkpoint,
            identity=type(self).__name__,
        )
        self._keep(module)

    def _floats(self, array: np.ndarray) -> Tensor:
        return self._tensor(array.astype(np.float32))
