"""The encoder's vectors for spans of recordings."""

import numpy as np

from kinehub.analysis.recordings.windows import LEAST_SEEN, shares_seen
from kinehub.core.batch import Batch
from kinehub.core.files import PathLike
from kinehub.zoo.base.model import Model, load
from kinehub.zoo.encoders.cutting import FEWEST_BONES, bones_shown, cut, shows_limbs
from kinehub.zoo.encoders.encoder import Encoder
from kinehub.zoo.encoders.network import EMBEDDING
from kinehub.zoo.encoders.trained import EncoderNetwork, everyday_network

_FRAMES_AT_ONCE = 1 << 15


def network_of(encoder: PathLike | Model | None) -> EncoderNetwork:
    if encoder is None:
        return everyday_network()
    model = encoder if isinstance(encoder, Model) else load(encoder)
    if not isinstance(model, Encoder) or not model.is_trained:
        raise ValueError(f"Expected a trained encoder, such as encoder.everyday, but got {model.architecture}.")
    return model.network_


def embed_spans(network: EncoderNetwork, points: Batch, spans: np.ndarray) -> np.ndarray:
    """A vector for each span of frames of `standard_points`. It is zero where too little of the person is seen."""
    is_seen = np.isfinite(points.values[:, 0, :, 2])
    is_present = shares_seen(bones_shown(is_seen) >= FEWEST_BONES, spans) >= LEAST_SEEN
    rows = np.flatnonzero(is_present & shows_limbs(shares_seen(is_seen, spans)))
    vectors = np.zeros((len(spans), EMBEDDING), np.float32)
    parts = np.diff(spans[rows])[:, 0].cumsum() // _FRAMES_AT_ONCE
    for some in np.split(rows, np.flatnonzero(np.diff(parts)) + 1) if len(rows) else ():
        vectors[some] = network.embed(cut(points.between(spans[some])))
    return vectors
