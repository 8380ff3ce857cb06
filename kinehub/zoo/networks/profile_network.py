"""What the networks of profiles share: the layers of "Analysis and generation of motion profiles from positive and
negative human actions", and how long they train."""

from collections.abc import Sequence
from math import ceil
from typing import Any, ClassVar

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
        nn.Conv1d(channels, 16, 5, padding=2), nn.ReLU(), nn.MaxPool1d(2),
        nn.Conv1d(16, 32, 5, padding=2), nn.ReLU(), nn.MaxPool1d(2),
        nn.Conv1d(32, WIDTH, 5, padding=2), nn.ReLU(), nn.AvgPool1d(2),
    )  # fmt: skip


def head(outputs: int, dropout: float = 0.0) -> nn.Sequential:
    """Two layers on the flattened output of the backbone."""
    return nn.Sequential(
        nn.Flatten(), nn.Dropout(dropout), nn.Linear(WIDTH * POSITIONS, 32), nn.ReLU(), nn.Linear(32, outputs)
    )


class ProfileNetwork(Network, Model):
    """Without a number of `epochs`, it trains for about `usual_steps` batches, but at most `most_epochs` epochs.

    `init` names weights of the same architecture to start from. Weights whose names start with `label` are those
    that depend on the labels.
    """

    any_rate = True
    usual_steps: ClassVar[int]
    most_epochs: ClassVar[int]
    average: ClassVar[float | None] = None  # the decay of a moving average of the weights, if that is what is kept

    def __init__(
        self, epochs: int | None = None, batch_size: int = 64, learning_rate: float = 2e-3, init: Any = None,
        random_state: int = 0, device: str | None = None, checkpoint: PathLike | None = None,
    ) -> None:  # fmt: skip
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.init = init
        self.random_state = random_state
        self.device = device
        self.checkpoint = checkpoint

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
        module = self._new_module()
        if self.init is not None:
            module.load_state_dict(self._inherited(), strict=False)
        epochs = self.epochs or min(ceil(self.usual_steps / ceil(len(rows) / self.batch_size)), self.most_epochs)
        train(
            module, self._objectives(module, epochs), lambda chosen: (rows[chosen], codes[chosen]),
            np.arange(len(rows)), epochs=epochs, batch_size=self.batch_size, seed=self.random_state,
            average=self.average, checkpoint=self.checkpoint,
        )  # fmt: skip
        self._keep(module)

    def _inherited(self) -> dict[str, Tensor]:
        """The weights of `init`, but those of its labels only if they are the same labels."""
        source = self.parent()
        if type(source) is not type(self) or not hasattr(source, "weights_"):
            raise ValueError(f"Expected init to be trained weights of {self.architecture}, but got {self.init!r}.")
        same = list(source.classes_) == list(self.classes_)
        return {name: w for name, w in source.module.state_dict().items() if same or not name.startswith("label")}

    def _floats(self, array: np.ndarray) -> Tensor:
        return self._tensor(array.astype(np.float32))
