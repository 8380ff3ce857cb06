"""What the skeleton networks share: training a batch at a time, fine-tuning, prediction and features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import ClassVar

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
from kinehub.zoo.base.model import Model
from kinehub.zoo.features.channels import normalised
from kinehub.zoo.networks.augment import Augmentation
from kinehub.zoo.networks.graph import Graph

_LEAST_KEPT_FRAMES = 64  # from which training crops are read
_SMOOTHING = 0.1
_SETTLING_BATCHES = 30
_STEPS, _EPOCHS = 2000, (40, 400)  # with epochs=None: about so many steps, within so many epochs
_graph = lru_cache(64)(Graph)


@dataclass(eq=False, repr=False, kw_only=True)
class SkeletonNetwork(Network, Classifier):
    """The base of the networks that classify skeletons.

    A subclass writes `_build`. Its module maps clips × frames × persons × joints × coordinates, with NaN for what is
    missing, to clips × classes, and its last layer with weights is the head.

    Parameters
    ----------
    frames
        The number of frames that each clip is resampled to.
    epochs, batch_size, learning_rate
        For AdamW. With `epochs=None` it trains for about 2,000 steps, in 40 to 400 epochs.
    augment
        Whether training clips are cropped, warped, turned and stretched at random.
    joints
        A layout or a list of joints: use only those.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    frames: int | None = 32
    epochs: int | None = None
    batch_size: int | None = 32
    learning_rate: float | None = 0.005
    augment: bool = True
    joints: str | Sequence[str] | None = None
    init: PathLike | Model | None = None
    random_state: int = 0
    device: str | None = None
    checkpoint: PathLike | None = None

    any_unit = any_rate = True
    augmentation: ClassVar[Augmentation] = Augmentation()
    structure: ClassVar[tuple[str, ...]] = ("frames",)  # the settings that trained weights are tied to
    weight_decay: ClassVar[float] = 0.05
    points_at_once: ClassVar[int] = 20_000  # in prediction on a CPU: what keeps the features in its cache

    def embed(self, data: Data) -> np.ndarray:
        """The features that the network's last layer sees.

        Parameters
        ----------
        data
            Clips, which are converted to the model's joints.

        Returns
        -------
        ndarray
            Clips × features.
        """

        def features(points: Tensor) -> Tensor:
            seen: list[Tensor] = []
            with _head(self.module)[1].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
                self.module(points)
            return seen[-1].flatten(1)

        return self._map(lambda batch: self._infer(features, self._prepare(batch)), data, "Embedding")

    @property
    def _epochs(self) -> int:
        if self._setting("epochs") is not None:
            return self._setting("epochs")
        steps = ceil(self.training_.splits["train"]["clips"] / self._setting("batch_size"))
        return int(np.clip(_STEPS // steps, *_EPOCHS))

    def _check_settings(self) -> None:
        require_whole("frames", self._setting("frames"), 8)
        require_whole("batch_size", self._setting("batch_size"), 1)
        require_whole("epochs", self._epochs, 1)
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

        rate = self._setting("learning_rate")
        optimizer = torch.optim.AdamW(module.parameters(), rate, weight_decay=self.weight_decay, fused=True)
        return Objective(loss, optimizer, warm_cosine(self._epochs))

    def _begin_fit(self, data: Data) -> Clips:
        clips = Clips(data)
        if clips.is_profile:
            raise ValueError(f"{self.architecture} takes skeletons, but got profiles. Choose a model such as cnn.")
        clips = super()._begin_fit(clips)
        self._check_settings()
        return clips

    def _adapt(self, parent: Model, clips: Clips) -> Clips:
        persons, most = clips.frame_shape[0], parent.layout_.frame_shape[0]
        if persons > most:
            raise ValueError(f"The init weights take {most} person(s), but the clips have {persons}. Leave init out.")
        return map_clips(parent._conform, clips, f"ToSkeleton({parent.architecture}'s joints)")

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        module, parent = self._new_module(), self.parent()
        if isinstance(parent, SkeletonNetwork):
            same_labels = np.array_equal(parent.classes_, self.classes_)
            self._inherit_weights(module, parent, except_for=None if same_labels else f"{_head(module)[0]}.")
        prepared = map_clips(self._prepare, clips, "Preparing")

        def fetch(rows: np.ndarray) -> tuple[Tensor, np.ndarray]:
            return self._points(prepared[rows].batch(), self.augment), codes[rows]

        losses = train(
            module,
            [self._objective(module)],
            fetch,
            np.arange(len(clips)),
            epochs=self._epochs,
            batch_size=self._setting("batch_size"),
            seed=self.random_state,
            checkpoint=self.checkpoint,
            identity=repr([type(self).__name__, *map(self._setting, self.structure)]),
        )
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
            batches = torch.randperm(len(prepared)).tensor_split(ceil(len(prepared) / self._setting("batch_size")))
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
            parts = (_clips_between(prepared, start, start + size) for start in range(0, len(prepared), size))
            return torch.cat([function(self._points(part, False).to(device)) for part in parts]).cpu().numpy()


def _head(module: nn.Module) -> tuple[str, nn.Module]:
    return [(name, layer) for name, layer in module.named_modules() if list(layer.parameters(recurse=False))][-1]


def _clips_between(batch: Batch, start: int, stop: int) -> Batch:
    offsets = batch.offsets[start : stop + 1]
    values = batch.values[offsets[0] : offsets[-1]]
    return batch.replace(
        values=values, offsets=offsets - offsets[0], fps=batch.fps[start:stop], ids=batch.ids[start:stop]
    )
