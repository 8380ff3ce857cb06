"""A regressor on the pretrained encoder."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.files import PathLike
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.zoo.base.model import Model, load
from kinehub.zoo.base.regressor import Regressor
from kinehub.zoo.encoders.cutting import cut, has_limbs, require_limbs, standard_points
from kinehub.zoo.encoders.encoder import Encoder
from kinehub.zoo.encoders.segments import mirror_images, upright
from kinehub.zoo.encoders.trained import EVERYDAY, EncoderNetwork
from kinehub.zoo.features.weighted_ridge import Kinds, fit_weighted_ridge
from kinehub.zoo.regressors.bodies import Bodies, by_symmetry
from kinehub.zoo.storage.folders import pinned_name

_USUAL = {"encoded": 0.6, "course": 0.3, "extents": 0.1, "scale": 0.01, "sides": 0.05}
_STAGES = 8  # of a movement, in each of which the points' places and speeds are averaged


@dataclass(eq=False, repr=False, kw_only=True)
class TransferRegressor(Regressor):
    """A ridge regression on a pretrained encoder's features and on the movement's true course, duration and size. It
    takes any skeleton with limbs, whatever it was trained on. Its intervals come from held-out training people.

    Parameters
    ----------
    target
        The column to learn; by default the labels.
    init
        The encoder; by default "encoder.everyday". A saved regressor holds its own copy.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset, zoo
    >>> clips = Clips(load_dataset("demo-exercises", split="train"))[:40]
    >>> zoo.create("transfer-regressor").fit(clips, clips.durations).predict(clips).shape
    (40,)
    """

    any_unit = any_rate = any_skeleton = True
    limits = (*Regressor.limits, "It reads the first person's limbs and head, not hands or feet.")

    target: str | None = None
    init: PathLike | Model | None = None

    def parent(self) -> Model:
        """The encoder that it starts from."""
        return super().parent() or load(EVERYDAY)

    def _settings_from(self, parent: Model) -> dict[str, Any]:
        if not isinstance(parent, Encoder | TransferRegressor):
            raise ValueError(f"Expected init to be an encoder, such as {EVERYDAY}, but got {parent.architecture}.")
        self.network_: EncoderNetwork = parent.network_
        return {}

    def _fit(self, clips: Clips, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.layout_ = replace(self.layout_, required=())
        self.parent_ = self.parent_ or pinned_name(EVERYDAY)
        self.head_, rows, held_out = fit_weighted_ridge(self._features, _USUAL, clips, scores)
        return rows, held_out

    def _conform(self, batch: Batch) -> Batch:
        self._require_fit()
        trained, given = self.layout_.frame_shape[-1], batch.positions.shape[-1]
        if trained != given or (self.layout_.unit == "m" and batch.unit != "m"):
            raise ValueError(
                f"The model learned the sizes of {trained}D clips in the unit {self.layout_.unit!r}, but got {given}D "
                f"clips in {batch.unit!r}. State the unit when loading the data, or train on clips of this kind."
            )
        return batch

    def _estimates(self, batch: Batch) -> np.ndarray:
        return self.head_.apply(self._features(batch))

    def _features(self, batch: Batch) -> Kinds:
        is_patchy = batch.per_frame(~has_limbs(batch))  # there, a limb counts if it is seen at all
        batch = batch.replace(
            values=np.where(is_patchy[:, None, None, None], FillGaps().apply(batch).values, batch.values)
        )
        points = standard_points(batch, persons=1)
        require_limbs(points)
        if batch.positions.shape[-1] == 2:  # a picture cannot be turned to face ahead
            points = points.replace(values=-points.values[..., ::2], up="-y")
        bodies, whole = Bodies.of(points, self.layout_.unit == "m"), cut(batch, persons=1)
        pieces = upright(whole.pieces)
        images = replace(pieces, segments=mirror_images(pieces.segments, np.ones(len(pieces), bool)))
        own, mirror = (
            {
                "encoded": whole.per_clip(self.network_.features(each)),
                "course": _course(side),
                "extents": side.extents(),
            }
            for each, side in ((pieces, bodies), (images, bodies.mirror_images()))
        )
        return by_symmetry(own, mirror) | {"scale": bodies.scale()}


def _course(bodies: Bodies) -> np.ndarray:
    """Clips × features: where each point is at each stage of the movement, and how fast."""
    series = np.concatenate([bodies.points, np.sqrt(bodies.speeds())[..., None]], axis=3)
    return series.reshape(len(series), _STAGES, -1, series[0, 0].size).mean(axis=2).reshape(len(series), -1)
