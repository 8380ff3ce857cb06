"""Tells when a body's movement is unlike the label that a classifier gives it.

The clip and its mirror image are compared with examples of that label in the encoder's embedding, which sensors,
skeletons and people change little. Clips without limbs are judged by `familiarity` instead.
"""

from dataclasses import dataclass, replace

import numpy as np

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips
from kinehub.core.folds import groups_of
from kinehub.core.parallel.runner import map_rows
from kinehub.zoo.base.familiarity import FAMILIAR_SHARE
from kinehub.zoo.base.labels import some_of_each
from kinehub.zoo.encoders.cutting import Cut, cut, has_limbs
from kinehub.zoo.encoders.segments import mirror_images, upright
from kinehub.zoo.encoders.trained import EncoderNetwork, everyday_network
from kinehub.zoo.registry import storable

# Bounds on the threshold, as 1 - cosine. The least lets in another laboratory, however alike one's own people are.
_LEAST, _MOST = 0.35, 0.45
_MOST_EXAMPLES = 2000


@storable
@dataclass(frozen=True)
class Resemblance:
    examples: np.ndarray  # embeddings, in half precision
    codes: np.ndarray  # the class of each
    threshold: float

    def __post_init__(self) -> None:
        if len(self.examples) != len(self.codes):
            raise ValueError("The model's examples disagree with their labels. Fit or save it again.")

    @classmethod
    def learn(
        cls, clips: Clips, codes: np.ndarray, network: EncoderNetwork | None = None, per_class: int = 20
    ) -> "Resemblance":
        """The threshold lets in most clips of each person when only the other people's are examples."""
        rows = some_of_each(codes, max(1, min(per_class, _MOST_EXAMPLES // (codes.max() + 1))))
        encoder = network or everyday_network()
        examples = map_rows(lambda batch: encoder.embed(cut(batch, persons=1)), clips[rows], "Describing classes")
        codes, people = codes[rows], groups_of(clips[rows])[0]
        is_peer = (codes[:, None] == codes) & (people[:, None] != people)
        distances = 1 - np.where(is_peer, examples @ examples.T, -1).max(axis=1)[is_peer.any(axis=1)]
        threshold = np.quantile(distances, FAMILIAR_SHARE) if len(distances) else _MOST
        return cls(examples.astype(np.float16), codes, float(np.clip(threshold, _LEAST, _MOST)))

    def novelty(self, batch: Batch, predicted: np.ndarray, network: EncoderNetwork | None = None) -> np.ndarray:
        """`network` is the one that it learned with, if not the shipped one. Too few limbs resemble nothing."""
        novelty = np.full(len(batch), 2 / self.threshold, np.float32)
        rows = np.flatnonzero(has_limbs(batch))
        if len(rows):
            spans = np.column_stack([batch.offsets[rows], batch.offsets[rows + 1]])
            bodies = batch if len(rows) == len(batch) else batch.between(spans)
            views = embed_both_sides(network or everyday_network(), cut(bodies, persons=1))
            novelty[rows] = self.novelty_of(views, predicted[rows])
        return novelty

    def novelty_of(self, views: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """The same, from what `embed_both_sides` gives."""
        likeness = (views @ self.examples.astype(np.float32).T).max(axis=0)
        nearest = np.where(predicted[:, None] == self.codes, likeness, -1).max(axis=1)
        return np.maximum(1 - nearest, 0) / self.threshold


def embed_both_sides(network: EncoderNetwork, clips: Cut, features: np.ndarray | None = None) -> np.ndarray:
    """The embeddings of the clips, from their pieces' `features` if those are at hand, and of their mirror images."""
    pieces = upright(clips.pieces)
    images = replace(pieces, segments=mirror_images(pieces.segments, np.ones(len(pieces), bool)))
    return np.stack([network.embed(clips, features), network.embed(replace(clips, pieces=images))])
