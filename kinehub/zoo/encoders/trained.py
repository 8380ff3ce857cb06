"""The encoder's trained network, as the models that use it store it."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from kinehub.zoo.encoders.cutting import Cut
from kinehub.zoo.encoders.network import features_of, layer_shapes, linear, tokens_of
from kinehub.zoo.encoders.segments import FRAMES, Pieces
from kinehub.zoo.registry import storable
from kinehub.zoo.storage.files import read_model
from kinehub.zoo.storage.folders import SHIPPED

EVERYDAY = "encoder.everyday"  # stored classifiers compare with its embeddings, so its weights must never change
_PIECES_AT_ONCE = 64  # whose layers stay in the processor's cache


@storable
@dataclass(frozen=True)
class EncoderNetwork:
    weights: dict[str, np.ndarray]  # in half precision

    def __post_init__(self) -> None:
        expected = {name: (inputs + 1, outputs) for name, (inputs, outputs) in layer_shapes().items()}
        if {name: matrix.shape for name, matrix in self.weights.items()} != expected:
            raise ValueError("The encoder's weights disagree with the sizes of its layers. Fit or save it again.")

    def __getstate__(self) -> dict[str, object]:
        return {"weights": self.weights}

    @cached_property
    def _matrices(self) -> dict[str, np.ndarray]:
        return {name: matrix.astype(np.float32) for name, matrix in self.weights.items()}

    def features(self, pieces: Pieces) -> np.ndarray:
        """Pieces × features: all that the network pools over time."""
        rows = np.array_split(np.arange(len(pieces)), -(-len(pieces) // _PIECES_AT_ONCE))
        return np.concatenate([features_of(tokens_of(_averaged(pieces[some])), self._matrices) for some in rows])

    def embeddings(self, features: np.ndarray) -> np.ndarray:
        """Vectors of unit length, whose dot products say how alike two movements are."""
        return unit_length(linear(features, self._matrices["embed"]))

    def embed(self, cut: Cut, features: np.ndarray | None = None) -> np.ndarray:
        """An embedding for each clip, from its pieces' `features` if those are at hand."""
        features = self.features(cut.pieces) if features is None else features
        return unit_length(cut.per_clip(self.embeddings(features)))


@cache
def everyday_network() -> EncoderNetwork:
    return read_model(SHIPPED / EVERYDAY, False).network_


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _averaged(pieces: Pieces) -> Pieces:
    """The pieces at the network's number of frames."""
    if pieces.segments.shape[2] == FRAMES:
        return pieces
    segments = (pieces.segments[:, :, 0::2] + pieces.segments[:, :, 1::2]) / 2
    return Pieces(segments, pieces.seconds, pieces.is_flat, pieces.travels)
