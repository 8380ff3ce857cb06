"""The default regressor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.errors import require_whole
from kinehub.core.parallel.runner import map_batches, map_rows
from kinehub.transforms.signals import amplitudes
from kinehub.zoo.base.convolving import MOST_PROFILE_MIXTURES, Convolving, profile_outline
from kinehub.zoo.base.regressor import Regressor
from kinehub.zoo.features.channels import channels
from kinehub.zoo.features.fine import FineDistances
from kinehub.zoo.features.kernels import Kernels
from kinehub.zoo.features.weighted_ridge import Kinds, fit_weighted_ridge
from kinehub.zoo.regressors.bodies import Bodies, by_symmetry, has_true_size, timing

_VIEWS = {"posture": 0.5, "travel": 0.25, "speed": 0.25}  # the share of the mixtures that each gets
_USUAL = _VIEWS | {"fine": 0.5, "signals": 0.5, "extents": 0.1, "scale": 0.01, "sides": 0.05}


@dataclass(eq=False, repr=False, kw_only=True)
class QuickRegressor(Regressor, Convolving):
    """Random convolutions over the body's posture, travel and speed, with the movement's true duration and size, then
    a ridge regression whose settings and intervals come from held-out training people.

    It also takes profiles, and channels alone.

    Parameters
    ----------
    target
        The column to learn; by default the labels.
    mixtures
        The number of random mixtures of channels.
    joints
        A layout or a list of joints: use only those.
    random_state
        The seed.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset, zoo
    >>> clips = Clips(load_dataset("demo-exercises", split="train"))[:40]
    >>> model = zoo.create("quick-regressor", mixtures=20).fit(clips, clips.durations)
    >>> model.predict_interval(clips).shape
    (40, 2)
    """

    target: str | None = None
    mixtures: int = 800
    joints: str | Sequence[str] | None = None
    random_state: int = 0

    def _fit(self, clips: Clips, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        require_whole("mixtures", self.mixtures, 1)
        random = np.random.default_rng(self.random_state)
        examples = self._examples(clips, random)
        self.true_size_ = has_true_size(clips)
        self.fine_: FineDistances | None = None
        if clips.is_profile or clips.only_channels:
            mixtures = min(self.mixtures, MOST_PROFILE_MIXTURES * (1 if clips.is_profile else len(clips.joints)))
            series = map_rows(self._signals, examples, "Drawing kernels")
            self.kernels_ = {"signals": Kernels.draw(series, mixtures, random)}
        else:
            self._draw_for_bodies(examples, random)
        self.head_, rows, held_out = fit_weighted_ridge(self._features, _USUAL, clips, scores)
        return rows, held_out

    def _draw_for_bodies(self, examples: Clips, random: np.random.Generator) -> None:
        parts = list(map_batches(lambda batch: Bodies.of(batch, False), examples, "Drawing kernels"))
        views = [_views(bodies) for bodies in parts]
        self.kernels_ = {
            name: Kernels.draw(np.vstack([each[name] for each in views]), max(round(share * self.mixtures), 1), random)
            for name, share in _VIEWS.items()
        }
        self.fine_ = FineDistances.learn([bodies.batch for bodies in parts], max(self.mixtures // 2, 1), random)

    def _conform(self, batch: Batch) -> Batch:
        batch = super()._conform(batch)
        return self.layout_.conform(batch, any_rate=True, spare=self.spare_joints_) if self.true_size_ else batch

    def _estimates(self, batch: Batch) -> np.ndarray:
        return self.head_.apply(self._features(batch))

    def _features(self, batch: Batch) -> Kinds:
        if batch.is_profile or batch.only_channels:
            series = self._signals(batch)
            extents = np.hstack([amplitudes(batch), profile_outline(batch)]) if batch.is_profile else _levels(batch)
            return {
                "signals": self.kernels_["signals"].apply(series),
                "extents": extents,
                "scale": timing(batch.durations),
            }
        bodies = Bodies.of(batch, self.true_size_)
        kinds = by_symmetry(self._of_one_side(bodies), self._of_one_side(bodies.mirror_images()))
        if self.fine_:
            kinds["fine"] = self.fine_.apply(bodies.batch)
        return kinds | {"scale": bodies.scale()}

    def _of_one_side(self, bodies: Bodies) -> Kinds:
        kinds = {name: self.kernels_[name].apply(series) for name, series in _views(bodies).items()}
        return kinds | {"extents": bodies.extents()}


def _views(bodies: Bodies) -> dict[str, np.ndarray]:
    """Clips × frames × channels for each of `_VIEWS`. Travel is counted from where each point was at first."""
    points = bodies.points.reshape(*bodies.points.shape[:2], -1)
    travel = points - points[:, : points.shape[1] // 4].mean(axis=1, keepdims=True)
    speed = np.sqrt(bodies.speeds())
    return {"posture": channels(bodies.batch), "travel": np.nan_to_num(travel), "speed": np.nan_to_num(speed)}


def _levels(batch: Batch) -> np.ndarray:
    """Clips × features: the mean, extremes and range of each channel, from all of its frames."""
    values = batch.values[:, 0, :, 0]
    low, high = (extreme.reduceat(values, batch.offsets[:-1]) for extreme in (np.fmin, np.fmax))
    return np.hstack([batch.mean(values), low, high, high - low])
