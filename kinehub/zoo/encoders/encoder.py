"""The encoder as a model of the zoo."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_whole
from kinehub.core.files import PathLike
from kinehub.core.folds import groups_of, some_rows
from kinehub.core.parallel.runner import map_batches, map_rows
from kinehub.zoo.base.model import Model
from kinehub.zoo.encoders.cutting import LONGEST, cut
from kinehub.zoo.encoders.pairs import Pairs
from kinehub.zoo.encoders.segments import Pieces, upright
from kinehub.zoo.encoders.trained import EncoderNetwork

_FEWEST_PEOPLE = 3  # who must show a label for its clips to be paired with each other
_WINDOWS = (1.7, 3.5)  # seconds: the pieces of unlabelled clips
_MOST_SECONDS = 100_000  # of recordings, whose pieces then take about 2 GB
_RATE, _RATE_TO_CONTINUE = 3e-3, 5e-4


@dataclass(eq=False, repr=False)
class Encoder(Model):
    """A small network that turns a clip of any skeleton, in 3D or 2D, into a vector. It learns that two clips show
    one movement despite other people, limb lengths, cameras, jitter and missing joints.

    Parameters
    ----------
    steps, batch_size
        How many batches it learns from, and the pairs of clips in each.
    init
        A trained encoder to continue from, such as "encoder.everyday".
    random_state, device, checkpoint
        The seed, torch's device, and a file from which a broken run resumes.

    Examples
    --------
    >>> from kinehub import load_dataset, zoo
    >>> zoo.load("encoder.everyday").embed(load_dataset("demo-exercises", split="test")).shape
    (150, 256)
    """

    any_unit = any_rate = True
    limits = (
        "It reads shoulders, elbows, wrists, hips, knees, ankles and the head, and needs four bones of the limbs.",
        "It leaves out size, place and heading, and knows little of duration. It is not a medical device.",
    )

    steps: int = 500
    batch_size: int = 256
    init: PathLike | Model | None = None
    random_state: int = 0
    device: str | None = None
    checkpoint: PathLike | None = None

    def fit(self, data: Data, y: Any = None) -> Self:
        """Pretrain on clips, labelled or not. `zoo.pool` joins datasets of different skeletons.

        Parameters
        ----------
        data
            The clips. Those of up to 8 s whose label three people show are paired with each other.
        y
            A label or None for each clip; by default the clips' own.

        Returns
        -------
        Self
            The trained encoder.
        """
        from kinehub.zoo.encoders.training import first_weights, pretrain

        require_whole("steps", self.steps, 1)
        require_whole("batch_size", self.batch_size, 2)
        with self._all_or_nothing():
            clips, parent = self._begin_fit(data), self.parent()
            labels = clips.labels if y is None else clips.with_columns(label=y).labels
            random = np.random.default_rng(self.random_state)
            weights = pretrain(
                parent.network_.weights if isinstance(parent, Encoder) else first_weights(random),
                _pairs(clips, labels),
                _RATE if parent is None else _RATE_TO_CONTINUE,
                self.device,
                steps=self.steps,
                batch_size=self.batch_size,
                seed=self.random_state,
                checkpoint=self.checkpoint,
            )
            self.network_: EncoderNetwork = EncoderNetwork(weights)
        return self

    def embed(self, data: Data) -> np.ndarray:
        """A vector for each clip. The dot product of two is near 1 where they show the same movement.

        Parameters
        ----------
        data
            Clips of any skeleton and rate, in 3D or 2D. Of two people, and of the 4 s windows of a clip longer than
            8 s, those that move most count most.

        Returns
        -------
        ndarray
            Clips × 256, each row of unit length.
        """
        self._require_fit()
        return map_rows(partial(_embed, self.network_), Clips(data), "Embedding")


def _embed(network: EncoderNetwork, batch: Batch) -> np.ndarray:
    return network.embed(cut(batch))


def _pairs(clips: Clips, labels: np.ndarray) -> Pairs:
    rows = some_rows(len(clips), max(1, int(len(clips) * _MOST_SECONDS / max(clips.durations.sum(), 1))))
    clips, classes = clips[rows], _classes(clips[rows], labels[rows])
    several: list[Pieces] = []
    codes = []
    if (classes >= 0).any():
        several += map_batches(partial(_upright_pieces, LONGEST), clips[classes >= 0], "Cutting clips")
        codes.append(classes[classes >= 0])
    if (classes < 0).any():
        for seconds in _WINDOWS:
            several += map_batches(partial(_upright_pieces, seconds), clips[classes < 0], "Cutting recordings")
    pieces = Pieces.join(several)
    unlabelled = np.full(len(pieces) - (classes >= 0).sum(), -1)
    return Pairs(pieces, np.concatenate([*codes, unlabelled]))


def _upright_pieces(seconds: float, batch: Batch) -> Pieces:
    return upright(cut(batch, persons=1, window=seconds, longest=seconds).pieces)


def _classes(clips: Clips, labels: np.ndarray) -> np.ndarray:
    """A number for each clip's label, or -1 where the label cannot pair it with other people's clips."""
    is_usable = np.array([bool(label) for label in labels]) & (clips.durations <= LONGEST)
    classes = np.where(is_usable, np.unique(labels.astype(str), return_inverse=True)[1], -1)
    shown_by = np.unique(np.column_stack([classes, groups_of(clips)[0]]), axis=0)[:, 0]
    people = np.bincount(shown_by + 1)[classes + 1]
    return np.where(people >= _FEWEST_PEOPLE, classes, -1)
