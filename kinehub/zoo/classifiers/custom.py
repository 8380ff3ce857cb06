"""Makes a user's own torch module a model of the zoo."""

import inspect
from collections.abc import Hashable
from dataclasses import dataclass, field, make_dataclass
from typing import Any, ClassVar

from torch import Tensor, nn

from kinehub.core.batch import Batch
from kinehub.zoo.networks.skeleton_network import SkeletonNetwork


@dataclass(eq=False, repr=False, kw_only=True)
class Custom(SkeletonNetwork):
    """A network of its author's own design, trained on skeletons in the body's frame."""

    epochs: int | None = 60
    learning_rate: float | None = 0.003

    module_class: ClassVar[Any]
    own_settings: ClassVar[tuple[str, ...]]
    _half_precision = False

    def _build(self) -> nn.Module:
        settings = {name: self._setting(name) for name in self.own_settings}
        return self.module_class((self._setting("frames"), *self.layout_.frame_shape), len(self.classes_), **settings)

    def _points(self, prepared: Batch, augment: bool) -> Tensor:
        return super()._points(prepared, augment).nan_to_num()


def classifier_of(module: Any) -> type:
    """The classifier that trains a class of torch modules."""
    if not (isinstance(module, type) and issubclass(module, nn.Module)):
        raise ValueError(f"Expected a subclass of torch.nn.Module or of a zoo model, but got {module!r}.")
    arguments = list(inspect.signature(module).parameters.values())
    own = {argument.name: argument.default for argument in arguments[2:]}
    if len(arguments) < 2 or any(default is inspect.Parameter.empty for default in own.values()):
        raise ValueError(f"Expected {module.__name__}(shape, classes, ...), with a default for each further argument.")
    fields = [(name, Any, _field(default)) for name, default in own.items()]
    members = {"module_class": module, "own_settings": tuple(own), "structure": ("frames", *own)}
    classifier = make_dataclass(
        module.__name__, fields, bases=(Custom,), namespace=members, eq=False, repr=False, kw_only=True
    )
    classifier.__doc__ = module.__doc__ or Custom.__doc__
    classifier.__module__ = module.__module__
    classifier.__qualname__ = f"{module.__qualname__}.zoo_classifier"  # where pickle finds the class
    module.zoo_classifier = classifier  # type: ignore[attr-defined]
    return classifier


def _field(default: Any) -> Any:
    return field(default=default) if isinstance(default, Hashable) else field(default_factory=lambda: default)
