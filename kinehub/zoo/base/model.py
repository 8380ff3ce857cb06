"""What every model shares: what it was trained on, its card, and saving."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from kinehub.cards.contents import Contents
from kinehub.cards.model import Evaluation, model_card
from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.files import PathLike
from kinehub.core.parallel.runner import map_rows
from kinehub.hub.privacy import Scrubber, map_texts
from kinehub.hub.remote import Push, Repo, is_repo_id
from kinehub.hub.store import MODELS
from kinehub.transforms.to_skeleton import ToSkeleton
from kinehub.zoo.base.labels import labels_of
from kinehub.zoo.base.layout import Layout
from kinehub.zoo.base.memory import NO_DIGESTS, Lesson, digests_of, roster_of
from kinehub.zoo.registry import name_of, storable
from kinehub.zoo.storage.encoding import stored_settings
from kinehub.zoo.storage.files import (
    CARD,
    CONFIG,
    decode_model,
    model_files,
    read_model,
    revision_of_model,
    write_model,
)
from kinehub.zoo.storage.folders import SHIPPED, SHIPPED_DIGESTS, model_folder, pinned_name
from kinehub.zoo.storage.notes import with_notes

UNFAMILIAR = "unfamiliar"  # what a model calls input that is unlike its training data
_PROVENANCE = ("command_", "dataset_", "parent_", "evaluations_")

storable(Contents)
storable(Evaluation)


class Model(BaseEstimator):
    """The base of classifiers, regressors, generators and video models.

    Settings are the arguments of `__init__`, and `fit` never changes them. What is learned goes in attributes that
    end in `_`. Both are saved. The first paragraph of a subclass's docstring opens its card.

    A subclass with the setting `joints` is trained on that layout alone. One with the setting `init` starts from
    those weights: `parent()` gives them, and `_setting` gives their values of the settings named in `structure`.
    """

    any_unit: ClassVar[bool] = False  # whether it normalises size itself
    any_rate: ClassVar[bool] = False  # whether it normalises time itself
    any_skeleton: ClassVar[bool] = False  # whether it takes other joints and dimensions than it was trained on
    limits: ClassVar[tuple[str, ...]] = ()
    structure: ClassVar[tuple[str, ...]] = ()  # the settings that trained weights are tied to
    joints: str | Sequence[str] | None = None
    init: "PathLike | Model | None" = None
    dataset_ = ""  # name@revision of the dataset that it was trained on, if a command loaded that
    target_ = ""  # the column that it learned, if one was named
    parent_ = ""  # name@revision of the weights that it started from
    pooled_: Sequence[Mapping[str, Any]] = ()  # the name, terms and common labels of each dataset that a command pooled
    spare_joints_ = 0  # how many joints a clip may lack, since its training clips lacked as many
    seen_ = NO_DIGESTS  # of the clips that it was trained on
    inherited_: Sequence[Lesson] = ()  # what the weights that it started from were trained on
    _inherited_settings: Mapping[str, Any] = {}
    _roster: pa.Table | None = None  # of the training clips, for as long as the process that trained it lives

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_roster"}

    def __sklearn_clone__(self) -> Self:
        """An untrained copy, in which a model given as `init` stays trained."""
        untrained = super().__sklearn_clone__()
        return untrained if self.init is None else untrained.set_params(init=self.init)

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_trained

    @property
    def is_trained(self) -> bool:
        """Whether it has been fitted, or was loaded with its weights."""
        return "layout_" in vars(self)

    @property
    def architecture(self) -> str:
        """The name under which `zoo.create` makes it."""
        return name_of(type(self))

    def fit(self, data: Data, y: Any = None) -> Self:
        """Train on the data. A subclass does so within `_all_or_nothing`, and begins with `_begin_fit`."""
        raise NotImplementedError

    def parent(self) -> "Model | None":
        """The trained model that the setting `init` stands for, or None."""
        return self.init if self.init is None or isinstance(self.init, Model) else load(self.init)

    def _setting(self, name: str) -> Any:
        """The value in force: that of the `init` weights if they are tied to it, else the model's own."""
        return self._inherited_settings.get(name, getattr(self, name))

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Leave the model as it was if a fit fails, since old weights under new labels would predict wrongly."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _begin_fit(self, data: Data) -> Clips:
        """Record what the model is being trained on, and return it in the layout to train on."""
        clips, parent = Clips(data), self.parent()
        digests, roster = digests_of(clips), roster_of(clips)
        self._inherited_settings = {}
        if parent is not None:
            parent._require_fit()
            self._inherited_settings = self._settings_from(parent)
            clips = self._adapt(parent, clips)
        if self._setting("joints") is not None:
            clips = ToSkeleton(self._setting("joints")).transform(clips)
        self.layout_ = Layout.of(clips)
        self.training_ = Contents.of({"train": clips})
        self.evaluations_: list[Evaluation] = []
        self.command_ = ""  # the shell command that rebuilds it, if one made it
        self.dataset_, self.parent_ = "", _name_of_weights(self.init)
        self.__dict__.pop("pooled_", None)
        self.__dict__.pop("target_", None)
        self.seen_, self._roster = np.unique(digests), roster
        self.inherited_ = [] if parent is None else parent._lessons()
        return clips

    def _lessons(self) -> list[Lesson]:
        """Its own training, and then those of the weights that it descends from."""
        datasets = [name for name in dict.fromkeys([self.dataset_, *self.training_.sources]) if name]
        own = Lesson(self.seen_, datasets, **self.training_.splits["train"], synthetic=self.training_.synthetic)
        if self.inherited_ or not self.parent_:
            return [own, *self.inherited_]
        if not is_repo_id(self.parent_.rpartition("@")[0]):  # stored with no more than its parent's name
            with suppress(ValueError, OSError):
                return [own, *load(self.parent_)._lessons()]
        return [own, Lesson(NO_DIGESTS, [])]

    def _settings_from(self, parent: "Model") -> dict[str, Any]:
        """The settings that the `init` weights fix. Weights that this model cannot start from are refused."""
        if type(parent) is not type(self):
            raise ValueError(f"Expected init to be trained weights of {self.architecture}, not {parent.architecture}.")
        defaults, tied = type(self)(), (*self.structure, "joints")
        fixed = {name: value for name, value in stored_settings(parent).items() if name in tied}
        for name, theirs in fixed.items():
            own = getattr(self, name)
            if own not in (getattr(defaults, name), theirs):
                raise ValueError(f"The init weights have {name}={theirs!r}, but got {own!r}. Leave that setting out.")
        return fixed

    def _adapt(self, parent: "Model", clips: Clips) -> Clips:
        """The training clips in the layout that the `init` weights need."""
        return clips

    def _learn_classes(self, clips: Clips, y: Any) -> np.ndarray:
        """Set `classes_`, and return each clip's index into it."""
        self.classes_, codes = np.unique(labels_of(clips, y), return_inverse=True)
        return codes

    def _conform(self, batch: Batch) -> Batch:
        self._require_fit()
        return self.layout_.conform(batch, self.any_unit, self.any_rate, self.spare_joints_)

    def _map(self, function: Callable[[Batch], np.ndarray], data: Data, description: str) -> np.ndarray:
        return map_rows(lambda batch: function(self._conform(batch)), Clips(data), description)

    def _require_fit(self) -> None:
        if not self.is_trained:
            raise NotFittedError("This model has not been trained. Call fit, or load weights with zoo.load.")

    def card(self, name: str | None = None, license: str | None = None) -> str:
        """The model's card.

        Parameters
        ----------
        name
            Its title; by default the architecture.
        license
            The licence of the weights. The card names the data's terms anyway.

        Returns
        -------
        str
            Markdown, with the Hugging Face Hub's metadata on top.
        """
        self._require_fit()
        return model_card(
            name=name or self.architecture,
            architecture=self.architecture,
            summary=(inspect.getdoc(type(self)) or "").split("\n\n")[0].replace("`", ""),
            settings=stored_settings(self),
            joints=() if self.layout_.is_profile else self.layout_.joints,
            training=self.training_,
            evaluations=self.evaluations_,
            command=self.command_,
            limits=self.limits,
            dataset=self.dataset_,
            parent=self.parent_,
            license=license,
            pooled=self.pooled_,
            views=getattr(self, "views_", ()),
            target=self.target_,
            output=self._output(),
        )

    def _output(self) -> str:
        """For the card: what it predicts, where the labels do not say so."""
        return f"the class in the column {self.target_}" if self.target_ else ""

    def add_evaluation(self, result: Any) -> None:
        """Put an accuracy, or a regressor's errors, into the card, with the protocol.

        Parameters
        ----------
        result
            What `analysis.evaluate` or `analysis.cross_validate` returned.
        """
        self._require_fit()
        for metric, value in result.figures.items():
            self.evaluations_.append(Evaluation(result.dataset, result.protocol, metric, value, len(result.ids)))

    def save(self, folder: PathLike) -> Path:
        """Write the model as `config.json`, `model.safetensors` and its card, `README.md`.

        Parameters
        ----------
        folder
            One that is new, is empty or holds an earlier save. Notes that you added to its card are kept.

        Returns
        -------
        Path
            The folder, which `zoo.load` takes.
        """
        folder = Path(folder).expanduser().resolve()
        card = self.card(folder.name)
        if (folder / CARD).is_file():
            found = (folder / CARD).read_text("utf-8-sig", "surrogateescape")
            card = with_notes(card, found, _generated_card(folder, found) or card)
        write_model(folder, model_files(self) | {CARD: card.encode(errors="surrogateescape")})
        return folder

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
    ) -> Push:
        """Publish the model on the Hugging Face Hub, as one commit with its card.

        Parameters
        ----------
        repo_id
            `owner/name`.
        private
            A new repository is private unless this is False.
        tag
            A name for this version.
        license
            The licence of the weights. The card names the data's terms anyway.
        message
            The commit's message.
        token
            A token of the Hub; by default the one that you logged in with.
        dry_run
            Send nothing, and only say what would be sent.

        Returns
        -------
        Push
            What was sent, and where.
        """
        self._require_fit()
        repo, scrubber = Repo("model", repo_id, CONFIG, token), Scrubber(map(str, getattr(self, "classes_", ())))
        shown = copy(self)
        for name in _PROVENANCE:
            setattr(shown, name, _scrubbed(getattr(self, name), scrubber))
        sources, steps = map_texts(scrubber.text, (self.training_.sources, self.training_.steps))
        shown.training_ = replace(self.training_, sources=sources, steps=steps)
        if self.pooled_:
            shown.pooled_ = [{**each, "dataset": scrubber.text(each["dataset"])} for each in self.pooled_]
        shown.inherited_ = [replace(each, datasets=map_texts(scrubber.text, each.datasets)) for each in self.inherited_]
        files = model_files(shown, lambda description: map_texts(scrubber.paths, description, keys=True))
        files[CARD] = decode_model(files).card(repo_id, license).encode()
        return repo.push(files, revision_of_model(files[CONFIG]), scrubber.replaced, private, tag, message, dry_run)


def load(name: PathLike, revision: str | None = None, *, check: bool = True) -> Model:
    """A trained model.

    Parameters
    ----------
    name
        Shipped weights, a saved name, a folder, or `owner/name` on the Hugging Face Hub.
    revision
        A version other than the latest. `name@revision` says the same.
    check
        Refuse a model from a folder or the Hub that states absurd sizes or links out of its folder. Turn it off only
        for one that you trust.

    Returns
    -------
    Model
        A classifier, a regressor, a generator or a video model.

    Examples
    --------
    >>> load("quick.ui-prmd").classes_[0]
    'deep squat'
    """
    folder = model_folder(name, revision)
    is_own = folder.parent == SHIPPED or folder.parent.parent == MODELS.root
    model = read_model(folder, check and not is_own)
    if not isinstance(model, Model):
        raise ValueError(f"Expected a model in {name}, but found a {type(model).__name__}.")
    if folder.parent == SHIPPED and not len(model.seen_):
        model.seen_ = np.load(folder / SHIPPED_DIGESTS)
    return model


def self_contained(model: Any) -> Any:
    """An untrained copy of an estimator that holds its `init` weights, since a worker may not find them by name."""
    untrained = clone(model)
    has_init = isinstance(model, Model) and model.init is not None
    return untrained.set_params(init=model.parent()) if has_init else untrained


def _generated_card(folder: Path, found: str) -> str | None:
    """The card that kinehub writes for the model in a folder, under the name that the `found` card gives it."""
    name = re.search(r"zoo\.load\('(.+)'\)", found)
    with suppress(ValueError, OSError, AttributeError):
        return read_model(folder).card(name[1] if name else folder.name)
    return None


def _scrubbed(value: Any, scrubber: Scrubber) -> Any:
    if isinstance(value, list):
        return [Evaluation(**map_texts(scrubber.text, asdict(figure))) for figure in value]
    return scrubber.text(value)


def _name_of_weights(init: PathLike | Model | None) -> str:
    if isinstance(init, Model):
        return f"{init.architecture}@{revision_of_model(model_files(init)[CONFIG])}"
    return "" if init is None else pinned_name(init)
