"""Lets an estimator keep a torch module as plain arrays, which save, load and pickle like any learned state."""

from typing import Any

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from torch import nn

from kinehub.core.clips import Clips
from kinehub.core.errors import require_whole
from kinehub.core.folds import assign_folds, groups_of
from kinehub.training.loop import choose_device


class Network:
    """A mixin for estimators that train a torch module. It is listed before their other bases.

    A subclass writes `_build`, and in its fit calls `_new_module`, `train` and `_keep`.

    Attributes
    ----------
    random_state, device
        Settings that the estimator must have.
    weights_
        The trained module's state, as arrays.
    """

    random_state: int
    device: str | None
    weights_: dict[str, np.ndarray]

    def _build(self) -> nn.Module:
        """An untrained module, from the settings and from what has been learned about the data."""
        raise NotImplementedError

    def _new_module(self) -> Any:
        require_whole("random_state", self.random_state, 0)
        with torch.random.fork_rng([]):
            torch.manual_seed(self.random_state)
            return self._build().to(choose_device(self.device))

    def _inherit_weights(self, module: nn.Module, parent: "Network", except_for: str | None) -> None:
        """Load the parent's weights into the module, less those whose names start with `except_for`."""
        kept = {name: w for name, w in parent.weights_.items() if not (except_for and name.startswith(except_for))}
        module.load_state_dict({name: torch.tensor(weight) for name, weight in kept.items()}, strict=False)

    def _keep(self, module: nn.Module) -> None:
        self.weights_ = {name: weight.cpu().numpy().copy() for name, weight in module.state_dict().items()}

    @property
    def module(self) -> Any:
        """The trained module, in evaluation mode."""
        check_is_fitted(self, "weights_")
        weights, device, module = getattr(self, "_built", (None, None, None))
        if weights is not self.weights_ or device != self.device:
            self._check_weights()
            module = self._new_module().eval()
            module.load_state_dict({name: torch.tensor(weight) for name, weight in self.weights_.items()})
            self._built = self.weights_, self.device, module
        return module

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, device=next(self.module.parameters()).device)

    def _check_weights(self) -> None:
        """Refuse settings that disagree with the weights, before they allocate anything."""
        with torch.device("meta"):
            expected = {name: tuple(weight.shape) for name, weight in self._build().state_dict().items()}
        if expected != {name: weight.shape for name, weight in self.weights_.items()}:
            raise ValueError("The model's settings disagree with the sizes of its weights. Fit or save it again.")

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_built"}


def hold_out(clips: Clips, share: float, random_state: int = 0) -> tuple[np.ndarray, np.ndarray | None]:
    """Rows to train on, and about a `share` of the people, else recordings or clips, to stop early on."""
    groups = groups_of(clips)[0]
    if not share or groups.max() < 1:
        return np.arange(len(clips)), None
    held = assign_folds(groups, max(2, round(1 / share)), random_state) == 0
    return np.flatnonzero(~held), np.flatnonzero(held)
