"""What ST-GCN and Hyperformer share: joints or Taylor input, and presets that follow a published recipe."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import require_known, require_whole, unknown
from kinehub.training.loop import Objective
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.taylor import Taylor
from kinehub.transforms.to_skeleton import with_joints
from kinehub.zoo.networks.skeleton_network import SkeletonNetwork

INPUTS = ("joints", "taylor")


@dataclass(frozen=True)
class Recipe:
    """The values of the settings that are left as None, and a preset's schedule for SGD."""

    width: int
    frames: int
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    drops: tuple[int, ...] = ()  # the epochs at which the rate falls to a tenth
    warm_up: int = 1
    mixed_precision: bool = False  # on a GPU

    def rate(self, done: float) -> float:
        return min(1, (int(done) + 1) / self.warm_up) * 0.1 ** sum(done >= drop for drop in self.drops)


@dataclass(eq=False, repr=False, kw_only=True)
class GraphNetwork(SkeletonNetwork):
    """A subclass writes `_build` and `_published_points`, and lists its `recipes`, under None for no preset."""

    input: str = "joints"
    preset: str | None = None
    width: int | None = None
    frames: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None

    recipes: ClassVar[dict[str | None, Recipe]]
    structure = ("preset", "input", "width", "frames")

    def _published_points(self, prepared: Batch, augment: bool) -> Tensor:
        """What the module takes under a preset. Nothing in it is NaN, so absent persons are computed too."""
        raise NotImplementedError

    def _published_batch(self, batch: Batch) -> Batch:
        """A preset's preparation before the Taylor transform."""
        return batch

    @property
    def _preset(self) -> str | None:
        return super()._setting("preset")

    @property
    def _recipe(self) -> Recipe:
        if self._preset not in self.recipes:
            raise unknown(f"preset of {self.architecture}", self._preset, filter(None, self.recipes))
        return self.recipes[self._preset]

    def _setting(self, name: str) -> Any:
        value = super()._setting(name)
        return getattr(self._recipe, name, None) if value is None else value

    def _check_settings(self) -> None:
        super()._check_settings()
        require_whole("width", self._setting("width"), 1)
        require_known("input", INPUTS, self._setting("input"))

    def _conform(self, batch: Batch) -> Batch:
        self._require_fit()
        return self.layout_.conform(batch, any_unit=self._preset is None, any_rate=self._preset is None)

    def _prepare(self, batch: Batch) -> Batch:
        if self._preset is None:
            batch = super()._prepare(batch)
        else:
            batch = self._published_batch(with_joints(batch.replace(confidence=None), self.graph.joints))
        return Taylor().apply(FillGaps().apply(batch)) if self._setting("input") == "taylor" else batch

    def _points(self, prepared: Batch, augment: bool) -> Tensor:
        if self._preset is None:
            return super()._points(prepared, augment)
        values = np.nan_to_num(prepared.values, posinf=0, neginf=0)
        return self._published_points(prepared.replace(values=values), augment)

    def _objective(self, module: nn.Module) -> Objective:
        if self._preset is None:
            return super()._objective(module)
        recipe = self._recipe

        def loss(points: Tensor, codes: Tensor) -> Tensor:
            with torch.autocast(points.device.type, torch.bfloat16, recipe.mixed_precision and points.is_cuda):
                return functional.cross_entropy(module(points), codes)

        options = {"momentum": 0.9, "nesterov": True, "weight_decay": recipe.weight_decay}
        return Objective(
            loss, torch.optim.SGD(module.parameters(), self._setting("learning_rate"), **options), recipe.rate
        )

    def _settle(self, module: nn.Module, prepared: Clips) -> None:
        if self._preset is None:
            super()._settle(module, prepared)

    @property
    def _half_precision(self) -> bool:
        return self._preset is None
