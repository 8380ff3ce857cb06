"""What every generator shares."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from datasets import Dataset

from kinehub.cards.contents import SYNTHETIC
from kinehub.core.arrow import schema
from kinehub.core.batch import Batch, offsets_of
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_known, require_positive, require_whole
from kinehub.core.parallel.runner import rows_of
from kinehub.core.progress import progress
from kinehub.zoo.base.model import Model

_CLIPS_AT_ONCE = 1024
_MOST_SECONDS = 3600
_BLEND = {"walk": 0.3, "run": 0.7}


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

    @property
    def blends(self) -> bool:
        """Whether it can blend labels and make any duration."""
        return False

    def _blend(
        self,
        codes: np.ndarray,
        weights: np.ndarray,
        styles: np.ndarray,
        random: np.random.Generator,
        seconds: float | None,
    ) -> Samples:
        """In place of `_sample`, where it `blends`: `codes` has a column for each of the `weights`."""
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

    def sample(
        self,
        n: int,
        label: Any = None,
        random_state: int | None = None,
        people: int | None = None,
        seconds: float | None = None,
    ) -> Dataset:
        """Make synthetic clips.

        Parameters
        ----------
        n
            The number of clips.
        label
            One label for all, or one for each. By default all labels take turns. A `flow` of skeletons also takes
            weights, as in `{"walk": 0.3, "run": 0.7}`: the clips then bear the heavier label, and the column `blend`.
        random_state
            The same seed gives the same clips, and the same bodies at every weight of a blend.
        people
            The number of synthetic subjects to share the clips among.
        seconds
            For a `flow` of skeletons, the duration. A cyclic movement goes on at its own rate, and any other is slowed
            or hastened. By default durations vary as in the training clips.

        Returns
        -------
        Dataset
            Clips whose history says that they are synthetic.
        """
        self._require_fit()
        require_whole("n", n, 1)
        require_whole("people", n if people is None else people, 1)
        if seconds is not None:
            require_positive("number of seconds", seconds)
            if seconds > _MOST_SECONDS:
                raise ValueError(f"Expected samples of at most {_MOST_SECONDS:,} seconds, but got {seconds:g}.")
        is_blend = isinstance(label, Mapping)
        if (is_blend or seconds is not None) and not self.blends:
            raise ValueError(
                f"This {self.architecture} generator can neither blend labels nor choose a duration. "
                "Use a flow trained on skeletons, such as flow.everyday."
            )
        weights = _shares(label) if is_blend else np.ones(1)
        codes = np.column_stack([self._codes(n, each) for each in (label if is_blend else [label])])
        random, persons = np.random.default_rng(random_state), np.arange(n) * (people or n) // n
        styles = random.integers(2**63, size=people or n)[persons]
        metadata = self._metadata(codes[:, weights.argmax()], persons if people else None)
        if is_blend:
            blend = ", ".join(f"{name} {weight:.3g}" for name, weight in zip(label, weights, strict=True))
            metadata = metadata.append_column("blend", [[blend] * n])

        def table(rows: np.ndarray) -> pa.Table:
            if self.blends:
                return self._rows(self._blend(codes[rows], weights, styles[rows], random, seconds), metadata.take(rows))
            return self._rows(self._sample(codes[rows, 0], styles[rows], random), metadata.take(rows))

        parts = np.split(np.arange(n), range(_CLIPS_AT_ONCE, n, _CLIPS_AT_ONCE))
        return Clips.from_tables(map(table, progress(parts, "Sampling"))).to_dataset()

    def continuum(
        self, n: int, first: Any, second: Any, steps: int = 7, random_state: int = 0, seconds: float | None = None
    ) -> Dataset:
        """Blend one label into another in even steps. It needs a `flow` of skeletons.

        Parameters
        ----------
        n
            The number of synthetic people. Each does every step.
        first, second
            The labels at the two ends.
        steps
            The number of weights from 0 to 1.
        random_state, seconds
            As for `sample`.

        Returns
        -------
        Dataset
            `n` clips for each step, with the share of the second label in the column `weight`.
        """
        require_whole("steps", steps, 2)
        require_whole("random_state", random_state, 0)
        if str(first) == str(second):
            raise ValueError(f"Expected two different labels to blend, but got {first!r} twice.")
        tables = []
        for step, weight in enumerate(np.linspace(0, 1, steps).round(6).tolist()):
            clips = Clips(self.sample(n, {first: 1 - weight, second: weight}, random_state, n, seconds))
            ids = [f"synthetic-{step * n + row}" for row in range(n)]
            tables.append(clips.with_columns(id=ids, weight=[weight] * n).to_table())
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


def _shares(blend: Mapping[Any, Any]) -> np.ndarray:
    weights = np.array([weight if isinstance(weight, Real) else np.nan for weight in blend.values()], float)
    if not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
        raise ValueError(f"Expected weights of 0 or more that are not all 0, as in {_BLEND}, but got {dict(blend)}.")
    return weights / weights.sum()


def require_generator(model: Model) -> Generator:
    """The model, if it is a generator."""
    if not isinstance(model, Generator):
        raise ValueError(f"Expected a generator, but {model.architecture} is not one. Choose one such as gaussian.")
    return model
