"""What every model shares: what it was trained on, its card, and saving."""

import inspect
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from kinehub.cards.contents import Contents
from kinehub.cards.model import Evaluation, model_card
from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed
from kinehub.hub.store import staged
from kinehub.transforms.to_skeleton import ToSkeleton
from kinehub.zoo.files import CARD, CONFIG, WEIGHTS, model_files, stored_settings
from kinehub.zoo.layout import Layout
from kinehub.zoo.registry import name_of, part

part(Contents)
part(Evaluation)


class Model(BaseEstimator):
    """Settings are the arguments of `__init__`; what is learned goes in attributes that end in `_`. Both are saved.

    The first paragraph of a subclass's docstring opens its card. A subclass with the setting `joints` is trained on
    that layout alone.
    """

    any_unit: ClassVar[bool] = False  # whether it normalises size itself
    any_rate: ClassVar[bool] = False  # whether it normalises time itself
    limits: ClassVar[tuple[str, ...]] = ()
    joints: str | Sequence[str] | None = None

    def _begin_fit(self, data: Data) -> Clips:
        """Record what the model is being trained on, and return it."""
        clips = Clips(data) if self.joints is None else ToSkeleton(self.joints).transform(data)
        self.layout_ = Layout.of(clips)
        self.training_ = Contents.of({"train": clips})
        self.evaluations_: list[Evaluation] = []
        self.command_ = ""  # the shell command that rebuilds it, if one made it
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

    def card(self, name: str | None = None) -> str:
        """The model's card in Markdown."""
        self._require_fit()
        summary = (inspect.getdoc(type(self)) or "").split("\n\n")[0].replace("`", "")
        return model_card(
            name or self.architecture, self.architecture, summary, stored_settings(self),
            () if self.layout_.is_profile else self.layout_.joints,
            self.training_, self.evaluations_, self.command_, self.limits,
        )  # fmt: skip

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the model into a folder that is new, is empty or holds an earlier save."""
        folder = Path(folder).expanduser().resolve()
        files = model_files(self, self.card(folder.name))
        if not (folder / WEIGHTS).exists() and (taken := [name for name in (CONFIG, CARD) if (folder / name).exists()]):
            raise FileExistsError(f"{folder} holds {listed(taken)} but no model. Choose another folder.")
        for name, content in files.items():
            with staged(folder / name) as path:
                path.write_bytes(content)
        return folder


def labels_of(clips: Clips, y: Any = None) -> np.ndarray:
    """`y` if it is given, else the clips' own labels."""
    labels = clips.labels if y is None else np.asarray(y)
    if labels.shape != clips.shape:
        raise ValueError(f"Expected {len(clips)} labels, one per clip, but got an array of shape {labels.shape}.")
    if (absent := np.array([label is None or label != label for label in labels], bool)).any():
        raise ValueError(f"These clips have no label: {listed(clips.ids[absent])}. Label or drop them, or pass y.")
    return labels.astype(object) if labels.dtype.kind == "U" else labels
