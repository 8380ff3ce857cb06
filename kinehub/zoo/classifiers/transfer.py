"""A classifier on the pretrained encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import require_known, require_whole
from kinehub.core.files import PathLike
from kinehub.core.folds import groups_of
from kinehub.core.parallel.runner import map_batches
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.labels import some_of_each
from kinehub.zoo.base.model import UNFAMILIAR, Model, load
from kinehub.zoo.base.resemblance import Resemblance, embed_both_sides
from kinehub.zoo.base.stillness import held_postures
from kinehub.zoo.encoders.cutting import Cut, cut
from kinehub.zoo.encoders.encoder import Encoder
from kinehub.zoo.encoders.examples import Examples
from kinehub.zoo.encoders.head import fit_head
from kinehub.zoo.encoders.segments import upright
from kinehub.zoo.encoders.trained import EVERYDAY, EncoderNetwork, unit_length
from kinehub.zoo.storage.folders import pinned_name
from kinehub.zoo.storage.frozen import Affine

_MOST_CLIPS = 30_000
_MIRRORED = 0.35  # of the copies
_BALANCE = 0.4  # a class's weight grows as this power of its size
_LEAST_PROBABILITY = 0.5  # of a label, among the others and the counterexamples


@dataclass(eq=False, repr=False)
class Transfer(Classifier):
    """A linear classifier on a pretrained encoder, fitted to varied copies of each example. It learns from one example
    of each class or from thousands, and takes any skeleton, in 3D or 2D, whatever it was trained on.

    Clips labelled "unfamiliar" are counterexamples: they are no class, and clips like them are called unfamiliar.

    Parameters
    ----------
    copies
        How many varied copies to learn from in all. No clip gets more than 30.
    steps
        Batches for which the encoder itself is tuned first. 1,000 take two minutes, and pay with hundreds of clips.
    free_arms
        Labels in which the arms do not matter, as a list or with commas between them.
    init
        The encoder; by default "encoder.everyday". A saved classifier holds its own copy.
    random_state
        The seed of the copies.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset, zoo
    >>> clips = Clips(load_dataset("demo-exercises", split="train"))
    >>> one_of_each = clips[np.unique(clips.labels, return_index=True)[1]]
    >>> zoo.create("transfer").fit(one_of_each).score(load_dataset("demo-exercises", split="test")) > 0.7
    True
    """

    any_unit = any_rate = any_skeleton = True
    limits = (
        "It knows only the labels above. unfamiliar() flags clips that are unlike the label that they would get.",
        "It reads the limbs and the head, not hands or feet, and needs four bones. It is not a medical device.",
    )

    copies: int = 8000
    steps: int = 0
    free_arms: str | Sequence[str] = ()
    init: PathLike | Model | None = None
    random_state: int = 0

    @property
    def usual_seconds(self) -> float:
        """How long a training clip lasts: the median, since pooled clips differ widely."""
        return self.median_seconds_

    def parent(self) -> Model:
        """The encoder that it starts from."""
        return super().parent() or load(EVERYDAY)

    def _settings_from(self, parent: Model) -> dict[str, Any]:
        if not isinstance(parent, Encoder | Transfer):
            raise ValueError(f"Expected init to be an encoder, such as {EVERYDAY}, but got {parent.architecture}.")
        self.network_: EncoderNetwork = parent.network_
        return {}

    def _learn_familiarity(self, clips: Clips, codes: np.ndarray) -> None:
        """It waits for the encoder to be tuned."""

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        require_whole("copies", self.copies, 1)
        require_whole("steps", self.steps, 0)
        self.layout_ = replace(self.layout_, required=())
        self.median_seconds_ = float(np.median(clips.lengths / clips.fps))
        codes = self._set_counterexamples_aside(codes)
        rows = some_of_each(codes, _MOST_CLIPS // (codes.max() + 1))
        clips, codes = clips[rows], codes[rows]

        examples, people = self._examples(clips, codes)
        tuned = None
        if self.steps:
            from kinehub.zoo.encoders.training import fine_tune

            weights, tuned = fine_tune(self.network_.weights, examples, steps=self.steps, seed=self.random_state)
            self.network_ = EncoderNetwork(weights)
        head = fit_head(self.network_, examples, people, self.copies, np.random.default_rng(self.random_state))
        if tuned is not None:
            head = Affine((head.weights + tuned[:-1]) / 2, (head.bias + tuned[-1]) / 2)
        self.head_ = head
        is_class = codes < len(self.classes_)
        self.familiarity_ = Resemblance.learn(clips[is_class], codes[is_class], self.network_, per_class=200)
        self.postures_ = held_postures(clips[is_class], codes[is_class])
        self.parent_ = self.parent_ or pinned_name(EVERYDAY)

    def _set_counterexamples_aside(self, codes: np.ndarray) -> np.ndarray:
        """Take "unfamiliar" out of `classes_`, and give its clips the code after the last."""
        is_class = np.char.lower(self.classes_.astype(str)) != UNFAMILIAR
        renumbered = np.where(is_class, is_class.cumsum() - 1, is_class.sum())
        self.classes_ = self.classes_[is_class]
        return renumbered[codes]

    def _examples(self, clips: Clips, codes: np.ndarray) -> tuple[Examples, np.ndarray]:
        """The pieces to learn from, and the person of each."""
        persons = self.layout_.frame_shape[0]
        whole = Cut.join(list(map_batches(lambda batch: cut(batch, min(persons, 2)), clips, "Cutting clips")))
        has_free_arms = np.isin(codes, self._codes_with_free_arms())
        weights = np.bincount(codes)[codes] ** (_BALANCE - 1)
        mirroring = np.where(_has_a_mirror_class(self.network_, whole, codes), 0, _MIRRORED)[codes]
        own = whole.clips
        examples = Examples(
            upright(whole.pieces), codes[own], weights[own] * whole.shares, mirroring[own], has_free_arms[own]
        )
        return examples, groups_of(clips)[0][own]

    def _codes_with_free_arms(self) -> list[int]:
        given = self.free_arms.split(",") if isinstance(self.free_arms, str) else np.ravel(self.free_arms)
        names = [str(name).strip() for name in given if str(name).strip()]
        labels = list(self.classes_.astype(str))
        require_known("label", labels, *names)
        return [labels.index(name) for name in names]

    def _conform(self, batch: Batch) -> Batch:
        self._require_fit()
        return batch

    def _read(self, batch: Batch) -> tuple[Cut, np.ndarray]:
        """The pieces of the clips, and the features of each."""
        pieces = cut(batch, min(self.layout_.frame_shape[0], 2))
        return pieces, self.network_.features(pieces.pieces)

    def _scores(self, pieces: Cut, features: np.ndarray) -> np.ndarray:
        """Log odds of each class, and last of the counterexamples if there were any."""
        return self.head_.apply(pieces.per_clip(features)).astype(float)

    def _probabilities(self, batch: Batch) -> np.ndarray:
        return softmax(self._scores(*self._read(batch))[:, : len(self.classes_)], axis=1)

    def _assess(self, batch: Batch) -> np.ndarray:
        pieces, features = self._read(batch)
        scores, count = self._scores(pieces, features), len(self.classes_)
        probabilities = softmax(scores[:, :count], axis=1)
        assert isinstance(self.familiarity_, Resemblance)
        predicted = probabilities.argmax(axis=1)
        if min(self.layout_.frame_shape[0], batch.values.shape[1]) == 1:
            novelty = self.familiarity_.novelty_of(embed_both_sides(self.network_, pieces, features), predicted)
        else:  # only the first person is compared
            novelty = self.familiarity_.novelty(batch, predicted, self.network_)
        if scores.shape[1] > count:
            best = softmax(scores, axis=1)[:, :count].max(axis=1)
            novelty = np.maximum(novelty, (1 - best) / (1 - _LEAST_PROBABILITY))
        return np.column_stack([probabilities, novelty])


def _has_a_mirror_class(network: EncoderNetwork, whole: Cut, codes: np.ndarray) -> np.ndarray:
    """Whether each class's mirror image is another class, as with "left kick" and "right kick"."""
    classes = np.eye(codes.max() + 1, dtype=np.float32)[codes].T
    plain, mirrored = unit_length(classes @ embed_both_sides(network, whole))
    is_self = np.eye(len(plain), dtype=bool)
    crossed = mirrored @ plain.T
    usual = np.where(is_self, crossed, plain @ plain.T).max(axis=1)
    return np.where(is_self, -1, crossed).max(axis=1) > usual
