"""Makes a user's own torch module a model of the zoo."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from torch import Tensor, nn

from kinehub.core.batch import Batch
from kinehub.hub.store import check_name
from kinehub.zoo.base.model import Model
from kinehub.zoo.networks.skeleton_network import SkeletonNetwork
from kinehub.zoo.registry import ARCHITECTURES

T = TypeVar("T", bound=type)

_SETTINGS = {
    "frames": 32, "epochs": 60, "batch_size": 32, "learning_rate": 0.003, "augment": True, "joints": None,
    "init": None, "random_state": 0, "device": None, "checkpoint": None,
}  # fmt: skip


def register(name: str) -> Callable[[T], T]:
    """A decorator after which `zoo.create(name)` makes, and `zoo.load` loads, a classifier of a torch module.

    The module is made as `Module(shape, classes, **settings)`, and maps clips × `shape` to clips × classes. `shape` is
    frames × persons × joints × coordinates: in the body's frame, with joints sorted by name and zero where missing.
    Further arguments need defaults, and become settings. A subclass of a zoo model is registered as it is.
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


class Custom(SkeletonNetwork):
    """A network of its author's own design, trained on skeletons in the body's frame."""

    module_class: ClassVar[Any]
    own_settings: ClassVar[tuple[str, ...]]
    defaults: ClassVar[dict[str, Any]]
    _half_precision = False

    def __init__(self, **settings: Any) -> None:
        if strangers := settings.keys() - self.defaults.keys():
            raise TypeError(f"Unknown setting {min(strangers)!r}.")
        self.__dict__.update(self.defaults | settings)

    def _build(self) -> nn.Module:
        settings = {name: getattr(self, name) for name in self.own_settings}
        return self.module_class((self.frames, *self.layout_.frame_shape), len(self.classes_), **settings)

    def _points(self, prepared: Batch, augment: bool) -> Tensor:
        return super()._points(prepared, augment).nan_to_num()


def _classifier_of(cls: Any) -> type:
    arguments = list(inspect.signature(cls).parameters.values())
    own = {argument.name: argument.default for argument in arguments[2:]}
    if len(arguments) < 2 or any(default is inspect.Parameter.empty for default in own.values()):
        raise ValueError(f"Expected {cls.__name__}(shape, classes, ...), with a default for each further argument.")
    defaults = _SETTINGS | own

    def initialise(self: Custom, **settings: Any) -> None:
        Custom.__init__(self, **settings)

    named = (inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=value) for key, value in defaults.items())
    first = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(initialise)["__signature__"] = inspect.Signature([first, *named])  # where scikit-learn finds the settings
    members = {"__init__": initialise, "__doc__": cls.__doc__ or Custom.__doc__, "__module__": cls.__module__}
    members |= {"__qualname__": f"{cls.__qualname__}.zoo_classifier"}  # where pickle finds the class
    members |= {"module_class": cls, "defaults": defaults, "own_settings": tuple(own), "structure": ("frames", *own)}
    cls.zoo_classifier = type(cls.__name__, (Custom,), members)
    return cls.zoo_classifier


def _origin(cls: type) -> tuple[str, str]:
    return cls.__module__, getattr(cls, "__name__", "")
