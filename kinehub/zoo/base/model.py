"""What every model shares: what it was trained on, its card, and saving."""

import inspect
import os
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from kinehub.cards.contents import Contents
from kinehub.cards.model import Evaluation, model_card
from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.hub.privacy import Scrubber, map_texts
from kinehub.transforms.to_skeleton import ToSkeleton
from kinehub.zoo.base.layout import Layout
from kinehub.zoo.registry import name_of, storable
from kinehub.zoo.storage.encoding import stored_settings
from kinehub.zoo.storage.files import CARD, CONFIG, decode_model, model_files, revision_of_model, write_model
from kinehub.zoo.storage.trust import trust

if TYPE_CHECKING:
    from kinehub.hub.remote import Push

UNFAMILIAR = "unfamiliar"  # what a model calls input that is unlike its training data
_PROVENANCE = ("command_", "dataset_", "parent_", "evaluations_")

storable(Contents)
storable(Evaluation)


class Model(BaseEstimator):
    """Settings are the arguments of `__init__`; what is learned goes in attributes that end in `_`. Both are saved.

    The first paragraph of a subclass's docstring opens its card. A subclass with the setting `joints` is trained on
    that layout alone.
    """

    any_unit: ClassVar[bool] = False  # whether it normalises size itself
    any_rate: ClassVar[bool] = False  # whether it normalises time itself
    limits: ClassVar[tuple[str, ...]] = ()
    joints: str | Sequence[str] | None = None
    dataset_ = ""  # name@revision of the dataset that it was trained on, if a command loaded that
    parent_ = ""  # name@revision of the weights that it started from

    def __sklearn_clone__(self) -> Self:
        """An untrained copy, in which a model given as `init` stays trained."""
        untrained = super().__sklearn_clone__()
        return untrained.set_params(init=self.init) if hasattr(self, "init") else untrained

    def parent(self) -> Any:
        """The trained model that the setting `init` stands for, or None."""
        from kinehub.zoo.catalogue import load

        init = getattr(self, "init", None)
        return init if init is None or isinstance(init, Model) else load(init)

    def _begin_fit(self, data: Data) -> Clips:
        """Record what the model is being trained on, and return it."""
        clips = Clips(data) if self.joints is None else ToSkeleton(self.joints).transform(data)
        self.layout_ = Layout.of(clips)
        self.training_ = Contents.of({"train": clips})
        self.evaluations_: list[Evaluation] = []
        self.command_ = ""  # the shell command that rebuilds it, if one made it
        self.dataset_, self.parent_ = "", _name_of_weights(getattr(self, "init", None))
        return clips

    def _learn_classes(self, clips: Clips, y: Any) -> np.ndarray:
        """Set `classes_`, and return each clip's index into it."""
        self.classes_, codes = np.unique(labels_of(clips, y), return_inverse=True)
        return codes

    def _conform(self, batch: Batch) -> Batch:
        self._require_fit()
        return self.layout_.conform(batch, self.any_unit, self.any_rate)

    def _require_fit(self) -> None:
        if not hasattr(self, "layout_"):
            raise NotFittedError("This model has not been trained. Call fit, or load weights with zoo.load.")

    @property
    def architecture(self) -> str:
        return name_of(type(self))

    def card(self, name: str | None = None, license: str | None = None) -> str:
        """The model's card in Markdown."""
        self._require_fit()
        summary = (inspect.getdoc(type(self)) or "").split("\n\n")[0].replace("`", "")
        return model_card(
            name or self.architecture, self.architecture, summary, stored_settings(self),
            () if self.layout_.is_profile else self.layout_.joints,
            self.training_, self.evaluations_, self.command_, self.limits, self.dataset_, self.parent_, license,
            getattr(self, "views_", ()),
        )  # fmt: skip

    def add_evaluation(self, result: Any) -> None:
        """Put the accuracy of a result of `analysis.evaluate` or `cross_validate` into the card, with its protocol."""
        self._require_fit()
        self.evaluations_.append(
            Evaluation(result.dataset, result.protocol, "accuracy", result.accuracy, len(result.ids))
        )

    def save(self, folder: PathLike) -> Path:
        """Write the model into a folder that is new, is empty or holds an earlier save."""
        folder = Path(folder).expanduser().resolve()
        write_model(folder, self._own_files(folder.name))
        return folder

    def _own_files(self, name: str) -> dict[str, bytes]:
        """The files to save, which will load here without the checks on a stranger's model."""
        card, files = self.card(name).encode(), model_files(self)
        trust(files[CONFIG])
        return files | {CARD: card}

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        tag: str | None = None,
        license: str | None = None,
        message: str | None = None,
        token: str | None = None,
        dry_run: bool = False,
    ) -> "Push":
        """Publish the model as one commit with its card. A new repository is private unless `private=False`.

        `license` is that of the weights; the card names the data's terms anyway. A `dry_run` sends nothing.
        """
        from kinehub.hub.remote import Repo

        self._require_fit()
        repo, scrubber = Repo("model", repo_id, CONFIG, token), Scrubber(map(str, getattr(self, "classes_", ())))
        shown = copy(self)
        for name in _PROVENANCE:
            setattr(shown, name, _scrubbed(getattr(self, name), scrubber))
        sources, steps = map_texts(scrubber.text, (self.training_.sources, self.training_.steps))
        shown.training_ = replace(self.training_, sources=sources, steps=steps)
        files = model_files(shown, lambda description: map_texts(scrubber.paths, description, keys=True))
        files[CARD] = decode_model(files).card(repo_id, license).encode()
        return repo.push(files, revision_of_model(files[CONFIG]), scrubber.replaced, private, tag, message, dry_run)


def self_contained(model: Any) -> Any:
    """An untrained copy that holds its `init` weights, since a worker may not find them by their name."""
    untrained = clone(model)
    has_init = isinstance(model, Model) and hasattr(model, "init")
    return untrained.set_params(init=model.parent()) if has_init else untrained


def _scrubbed(value: Any, scrubber: Scrubber) -> Any:
    if isinstance(value, list):
        return [Evaluation(**map_texts(scrubber.text, asdict(figure))) for figure in value]
    return scrubber.text(value)


def _name_of_weights(init: Any) -> str:
    from kinehub.zoo.catalogue import pinned_name

    if isinstance(init, Model):
        return f"{init.architecture}@{revision_of_model(model_files(init)[CONFIG])}"
    return pinned_name(init) if isinstance(init, str | os.PathLike) else ""


def labels_of(clips: Clips, y: Any = None) -> np.ndarray:
    """`y` if it is given, else the clips' own labels."""
    labels = clips.labels if y is None else np.asarray(y)
    if labels.shape != clips.shape:
        raise ValueError(f"Expected {len(clips)} labels, one per clip, but got an array of shape {labels.shape}.")
    if (absent := np.array([label is None or label != label for label in labels], bool)).any():
        raise ValueError(f"These clips have no label: {listed(clips.ids[absent])}. Label or drop them, or pass y.")
    return labels.astype(object) if labels.dtype.kind == "U" else labels
