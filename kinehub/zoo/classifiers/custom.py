"""Makes a user's own torch module a model of the zoo."""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, make_dataclass
from typing import Any, ClassVar, TypeVar

from torch import Tensor, nn

from kinehub.core.batch import Batch
from kinehub.hub.store import check_name
from kinehub.zoo.base.model import Model
from kinehub.zoo.networks.skeleton_network import SkeletonNetwork
from kinehub.zoo.registry import ARCHITECTURES

T = TypeVar("T", bound=type)


def register(name: str) -> Callable[[T], T]:
    """A decorator after which `zoo.create(name)` makes, and `zoo.load` loads, a classifier of a torch module.

    The module is made as `Module(shape, classes, **settings)`, and maps clips × `shape` to clips × classes. `shape` is
    frames × persons × joints × coordinates: in the body's frame, with joints sorted by name and zero where missing.
    Further arguments need defaults, and become settings. A subclass of a zoo model is registered as it is.

    Parameters
    ----------
    name
        The name of the new architecture.

    Returns
    -------
    Callable
        The decorator, which returns the class that it is given.
    """

    def decorate(cls: T) -> T:
        taken = ARCHITECTURES.get(check_name(name, "architecture"))
        if taken is not None and (isinstance(taken, str) or _origin(taken) != _origin(cls)):  # a notebook may rerun it
            raise ValueError(f"There already is an architecture {name!r}. Choose another name.")
        if not (isinstance(cls, type) and issubclass(cls, nn.Module | Model)):
            raise ValueError(f"Expected a subclass of torch.nn.Module or of a zoo model, but got {cls!r}.")
        ARCHITECTURES[name] = cls if issubclass(cls, Model) else _classifier_of(cls)
        return cls

    return decorate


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


def _classifier_of(module: Any) -> type:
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
    module.zoo_classifier = classifier
    return classifier


def _field(default: Any) -> Any:
    return field(default=default) if isinstance(default, Hashable) else field(default_factory=lambda: default)


def _origin(cls: type) -> tuple[str, str]:
    return cls.__module__, getattr(cls, "__name__", "")
