"""What every generator shares."""

from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from datasets import Dataset

from kinehub.cards.contents import SYNTHETIC
from kinehub.core.arrow import schema
from kinehub.core.batch import Batch, offsets_of
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_known, require_whole
from kinehub.core.parallel.runner import rows_of
from kinehub.core.progress import progress
from kinehub.zoo.base.model import Model

_CLIPS_AT_ONCE = 1024


class Samples(NamedTuple):
    values: np.ndarray  # the frames of all clips, end to end
    lengths: np.ndarray
    fps: np.ndarray


class Generator(Model):
    """A model that makes synthetic clips of the labels `classes_`. A subclass writes `_fit` and `_sample`."""

    limits = ("Its samples are synthetic. They vary no more than its training data, and obey no physics.",)

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        """Learn from clips and their indices into `classes_`."""
        raise NotImplementedError

    def _sample(self, codes: np.ndarray, styles: np.ndarray, random: np.random.Generator) -> Samples:
        """A clip per code. `styles` holds a seed per clip, equal for the clips of one synthetic person."""
        raise NotImplementedError

    def fit(self, data: Data, y: Any = None) -> Self:
        """Train on labelled clips.

        Parameters
        ----------
        data
            The training clips.
        y
            A label for each clip; by default the clips' own.

        Returns
        -------
        Self
            The trained model.
        """
        with self._all_or_nothing():
            clips = self._begin_fit(data)
            self._fit(clips, self._learn_classes(clips, y))
        return self

    def sample(self, n: int, label: Any = None, random_state: int | None = None, people: int | None = None) -> Dataset:
        """Make synthetic clips.

        Parameters
        ----------
        n
            The number of clips.
        label
            One label for all, or one for each. By default all labels take turns.
        random_state
            The same seed gives the same clips.
        people
            The number of synthetic subjects to share the clips among.

        Returns
        -------
        Dataset
            Clips whose history says that they are synthetic.
        """
        self._require_fit()
        require_whole("n", n, 1)
        require_whole("people", n if people is None else people, 1)
        random, codes = np.random.default_rng(random_state), self._codes(n, label)
        persons = np.arange(n) * (people or n) // n
        styles = random.integers(2**63, size=people or n)[persons]
        metadata = self._metadata(codes, persons if people else None)
        tables = (
            self._rows(self._sample(codes[rows], styles[rows], random), metadata.take(rows))
            for rows in progress(np.split(np.arange(n), range(_CLIPS_AT_ONCE, n, _CLIPS_AT_ONCE)), "Sampling")
        )
        return Clips.from_tables(tables).to_dataset()

    def _codes(self, n: int, label: Any) -> np.ndarray:
        if label is None:
            return np.arange(n) % len(self.classes_)
        labels = [label] * n if np.ndim(label) == 0 else list(label)
        if len(labels) != n:
            raise ValueError(f"Expected one label or {n}, but got {len(labels)}.")
        known = {str(name): code for code, name in enumerate(self.classes_)}
        require_known("label", known, *map(str, labels))
        return np.array([known[str(name)] for name in labels])

    def _metadata(self, codes: np.ndarray, persons: np.ndarray | None) -> pa.Table:
        count, licenses = len(codes), self.training_.licenses
        terms = "; ".join(name or "unknown" for name in licenses) if len(licenses) > 1 else licenses[0]
        columns = {
            "id": [f"synthetic-{row}" for row in range(count)],
            "label": self.classes_[codes].astype(str),
            "subject": [None] * count if persons is None else [f"synthetic-{person + 1:02}" for person in persons],
            "fps": np.ones(count),
            "sources": [self.training_.sources] * count,
            "license": [terms] * count,
            "history": [[]] * count,
        }
        return pa.table({name: pa.array(column, schema.REQUIRED[name]) for name, column in columns.items()})

    def _rows(self, samples: Samples, metadata: pa.Table) -> pa.Table:
        layout = self.layout_
        batch = Batch(
            samples.values,
            offsets_of(samples.lengths),
            samples.fps,
            metadata["id"].to_numpy(),
            layout.joints,
            layout.unit,
            layout.up,
            layout.anchor,
            layout.bones,
        )
        return rows_of(batch, metadata, f"{SYNTHETIC}: sampled from {self.architecture}")


def require_generator(model: Model) -> Generator:
    """The model, if it is a generator."""
    if not isinstance(model, Generator):
        raise ValueError(f"Expected a generator, but {model.architecture} is not one. Choose one such as gaussian.")
    return model
