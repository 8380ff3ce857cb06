"""What the skeleton networks share: training a batch at a time, fine-tuning, prediction and features."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_positive, require_whole
from kinehub.core.files import PathLike
from kinehub.core.parallel.runner import map_clips
from kinehub.training.loop import Objective, train, warm_cosine
from kinehub.training.network import Network
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.features.channels import normalised
from kinehub.zoo.networks.augment import Augmentation
from kinehub.zoo.networks.graph import Graph

Weights = PathLike | Classifier | None
JointChoice = str | Sequence[str] | None
CheckpointFile = PathLike | None

_LEAST_KEPT_FRAMES = 64  # from which training crops are read
_SMOOTHING = 0.1
_SETTLING_BATCHES = 30
_STEPS, _EPOCHS = 2000, (40, 400)  # with epochs=None: about so many steps, within so many epochs
_graph = lru_cache(64)(Graph)


class SkeletonNetwork(Network, Classifier):
    """A subclass writes `_build`. Its module maps clips × frames × persons × joints × coordinates, with NaN for what
    is missing, to clips × classes, and its last layer with weights is the head.
    """

    any_unit = any_rate = True
    augmentation: ClassVar[Augmentation] = Augmentation()
    structure: ClassVar[tuple[str, ...]] = ("frames",)  # the settings that trained weights are tied to
    weight_decay: ClassVar[float] = 0.05
    points_at_once: ClassVar[int] = 20_000  # in prediction on a CPU: what keeps the features in its cache
    frames: Any
    epochs: Any
    batch_size: Any
    learning_rate: Any
    augment: bool
    init: Weights
    checkpoint: CheckpointFile
    _parent: Any  # the init weights, while a fit begins

    def embed(self, data: Data) -> np.ndarray:
        """Clips × the features that the network's last layer sees."""

        def features(points: Tensor) -> Tensor:
            seen: list[Tensor] = []
            with _head(self.module)[1].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
                self.module(points)
            return seen[-1].flatten(1)

        return self._map(lambda batch: self._infer(features, self._prepare(batch)), data, "Embedding")

    def _setting(self, name: str) -> Any:
        """The value in force."""
        if name == "epochs" and self.epochs is None:
            require_whole("batch_size", self.batch_size, 1)
            steps = -(-self.training_.splits["train"]["clips"] // self.batch_size)
            return int(np.clip(_STEPS // steps, *_EPOCHS))
        return getattr(self, name)

    def _check_settings(self) -> None:
        for name, least in {"frames": 8, "epochs": 1, "batch_size": 1}.items():
            require_whole(name, self._setting(name), least)
        require_positive("learning_rate", self._setting("learning_rate"))
        if self.augment not in (True, False):
            raise ValueError(f"Expected augment to be True or False, but got {self.augment!r}.")

    @property
    def graph(self) -> Graph:
        """The skeleton, with its joints in the order in which the module sees them."""
        return _graph(tuple(sorted(self.layout_.joints)), self.layout_.bones)

    def _prepare(self, batch: Batch) -> Batch:
        """The work that is the same in every epoch."""
        return normalised(batch, max(self._setting("frames"), _LEAST_KEPT_FRAMES))

    def _points(self, prepared: Batch, augment: bool) -> Tensor:
        """What the module takes."""
        points, frames = torch.tensor(prepared.stacked()), self._setting("frames")
        if augment:
            return self.augmentation.random(points, frames, self.graph)
        return self.augmentation.steady(points, frames)

    def _objective(self, module: nn.Module) -> Objective:
        def loss(points: Tensor, codes: Tensor) -> Tensor:
            scores, wanted = module(points), (len(points), len(self.classes_))
            if scores.shape[:2] != wanted:
                raise ValueError(
                    f"Expected the module to give clips × classes, {wanted}, but got {tuple(scores.shape)}."
                )
            if scores.ndim == 3:  # the members of an ensemble
                codes = codes[:, None].expand(-1, scores.shape[2])
            return functional.cross_entropy(scores, codes, label_smoothing=_SMOOTHING)

        rate, epochs = self._setting("learning_rate"), self._setting("epochs")
        optimizer = torch.optim.AdamW(module.parameters(), rate, weight_decay=self.weight_decay, fused=True)
        return Objective(loss, optimizer, warm_cosine(epochs))

    def _begin_fit(self, data: Data) -> Clips:
        clips, self._parent = Clips(data), None
        if clips.is_profile:
            raise ValueError(f"{self.architecture} takes skeletons, but got profiles. Choose a model such as cnn.")
        if self.init is not None:
            self._parent = self.parent()
            clips = self._inherit(self._parent, clips)
        clips = super()._begin_fit(clips)
        self._check_settings()
        return clips

    def _inherit(self, parent: Any, clips: Clips) -> Clips:
        """Take over the parent's structure, and return the clips in its layout."""
        if type(parent) is not type(self):
            raise ValueError(f"Expected init to be {self.architecture} weights, but they are {parent.architecture}.")
        parent._require_fit()
        defaults = type(self)()
        for name in (*self.structure, "joints"):
            own, theirs = getattr(self, name), getattr(parent, name)
            if own not in (getattr(defaults, name), theirs):
                raise ValueError(f"The init weights have {name}={theirs!r}, but got {own!r}. Leave that setting out.")
            setattr(self, name, theirs)  # so that the card and the config describe the weights
        if (persons := clips.frame_shape[0]) > (most := parent.layout_.frame_shape[0]):
            raise ValueError(f"The init weights take {most} person(s), but the clips have {persons}. Leave init out.")
        return map_clips(parent._conform, clips, f"ToSkeleton({parent.architecture}'s joints)")

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        parent, self._parent = self._parent, None
        module, prepared = self._new_module(), map_clips(self._prepare, clips, "Preparing")
        if parent is not None:
            relabelled = not np.array_equal(parent.classes_, self.classes_)
            head = f"{_head(module)[0]}."
            kept = {name: w for name, w in parent.weights_.items() if not (relabelled and name.startswith(head))}
            module.load_state_dict({name: torch.tensor(weight) for name, weight in kept.items()}, strict=False)

        def fetch(rows: np.ndarray) -> tuple[Tensor, np.ndarray]:
            return self._points(prepared[rows].batch(), self.augment), codes[rows]

        losses = train(
            module, [self._objective(module)], fetch, np.arange(len(clips)), epochs=self._setting("epochs"),
            batch_size=self._setting("batch_size"), seed=self.random_state, checkpoint=self.checkpoint,
        )  # fmt: skip
        self.losses_ = np.array(losses, np.float32)
        self._settle(module, prepared)
        self._keep(module)

    def _keep(self, module: nn.Module) -> None:
        super()._keep(module)
        for name, weight in self.weights_.items():
            if self._half_precision and weight.ndim > 1 and np.abs(weight).max() <= np.finfo(np.float16).max:
                self.weights_[name] = weight.astype(np.float16)

    @property
    def _half_precision(self) -> bool:
        """Whether the trained matrices are kept in half precision."""
        return True

    def _settle(self, module: nn.Module, prepared: Clips) -> None:
        """Measure the statistics of batch normalisation afresh: running ones lag behind a short training."""
        with torch.random.fork_rng([]):
            torch.manual_seed(self.random_state)
            batches = torch.randperm(len(prepared)).tensor_split(-(-len(prepared) // self._setting("batch_size")))
            examples = (
                self._points(prepared[rows.numpy()].batch(), self.augment) for rows in batches[:_SETTLING_BATCHES]
            )
            torch.optim.swa_utils.update_bn(examples, module, next(module.parameters()).device)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        return self._infer(lambda points: self.module(points).softmax(dim=1), self._prepare(batch))

    def _infer(self, function: Callable[[Tensor], Tensor], prepared: Batch) -> np.ndarray:
        device = next(self.module.parameters()).device
        per_clip = self._setting("frames") * int(np.prod(self.layout_.frame_shape[:2]))
        size = max(1, self.points_at_once * (1 if device.type == "cpu" else 32) // per_clip)
        with torch.inference_mode():
            parts = (_some(prepared, start, start + size) for start in range(0, len(prepared), size))
            return torch.cat([function(self._points(part, False).to(device)) for part in parts]).cpu().numpy()


def _head(module: nn.Module) -> tuple[str, nn.Module]:
    return [(name, layer) for name, layer in module.named_modules() if list(layer.parameters(recurse=False))][-1]


def _some(batch: Batch, start: int, stop: int) -> Batch:
    offsets = batch.offsets[start : stop + 1]
    values = batch.values[offsets[0] : offsets[-1]]
    return batch.replace(
        values=values, offsets=offsets - offsets[0], fps=batch.fps[start:stop], ids=batch.ids[start:stop]
    )
