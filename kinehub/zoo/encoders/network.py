"""The encoder's input and its network. The network is written once, for NumPy's arrays and for torch's tensors."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinehub.zoo.encoders import segments as body
from kinehub.zoo.encoders.segments import Pieces, in_body_frame, lengths_of, zeroed

_INPUTS = 3 * 62 + 15
# Each stage halves the frames: its width, and the layers that then look at neighbouring frames.
_STAGES = ((160, 1), (224, 1), (320, 0))
FEATURES = 3 * sum(width for width, _ in _STAGES[1:])
EMBEDDING = 256


def tokens_of(pieces: Pieces) -> np.ndarray:
    """Pieces × pairs of frames × inputs: the posture, its departure from the piece's mean, and its change."""
    segments = in_body_frame(pieces)
    posture = zeroed(_posture(segments, pieces.is_flat))
    level = (posture[:, 0::2] + posture[:, 1::2]) / 2
    change = np.tanh(4 * (posture[:, 1::2] - posture[:, 0::2]))
    is_absent = np.isnan(segments[0, body.BONES, 0])
    duration = np.log(np.clip(pieces.seconds, 0.3, 10) / 2.5)
    constants = np.vstack([is_absent, pieces.is_flat, ~pieces.travels, duration], dtype=np.float32)
    constants = np.broadcast_to(constants[:, None], (len(constants), *level.shape[1:]))
    inputs = np.concatenate([level, 2 * (level - level.mean(axis=1, keepdims=True)), change, constants])
    return np.ascontiguousarray(inputs.T)


def _posture(segments: np.ndarray, is_flat: np.ndarray) -> np.ndarray:
    """Channels × frames × pieces. Bones get their usual lengths, so that no skeleton's proportions show."""
    usual = body.LENGTHS[:, None, None]
    lengths = lengths_of(segments[:, body.BONES]) + 1e-6
    directions = segments[:, body.BONES] / np.where(is_flat, np.maximum(usual, lengths / 1.3), lengths)
    bones = directions * usual
    sides = np.array([-0.5, 0.5], np.float32)[:, None, None]
    wrists = sides * zeroed(bones[:, [body.SHOULDERS]]) + bones[:, body.UPPER_ARMS] + bones[:, body.FOREARMS]
    ankles = sides * zeroed(bones[:, [body.HIPS]]) + bones[:, body.THIGHS] + bones[:, body.SHINS]
    face = zeroed(bones[:, [body.TRUNK]]) / 3
    root = segments[:, body.ROOT]
    feet = root[2] + ankles[2]
    between_ends = np.concatenate([np.diff(wrists, axis=1), np.diff(ankles, axis=1), wrists - face], axis=1)
    channels = [
        directions,
        4 * wrists,
        4 * ankles,
        5 * lengths_of(between_ends) - 1.5,
        (directions[:, body.UPPER_ARMS] * directions[:, body.FOREARMS]).sum(axis=0) - 0.5,
        (directions[:, body.THIGHS] * directions[:, body.SHINS]).sum(axis=0) - 0.5,
        2 * np.tanh(1.5 * root),
        np.tanh(8 * (root[2] - root[2].mean(axis=0))),
        np.tanh(8 * (feet - feet.mean(axis=1, keepdims=True))),
    ]
    return np.concatenate([channel.reshape(-1, *root.shape[1:]) for channel in channels])


def layer_shapes() -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each layer. Its matrix has one more row, which is the bias."""
    shapes, inputs = {}, _INPUTS
    for stage, (width, layers) in enumerate(_STAGES):
        shapes[f"enter{stage}"] = (inputs, width)
        for layer in range(layers):
            shapes[f"look{stage}_{layer}"] = (3 * width, width)
            shapes[f"mix{stage}_{layer}"] = (width, width)
        inputs = 2 * width
    return shapes | {"embed": (FEATURES, EMBEDDING)}


def features_of(tokens: Any, weights: Mapping[str, Any], library: Any = np) -> Any:
    """Pieces × `FEATURES`: what the later stages find on average, at most, and late rather than early."""
    hidden, pooled = tokens, []
    for stage, (_, layers) in enumerate(_STAGES):
        if stage:
            hidden = hidden.reshape(len(hidden), hidden.shape[1] // 2, -1)
        hidden = _normalised(linear(hidden, weights[f"enter{stage}"]).clip(min=0))
        for layer in range(layers):
            padded = library.concatenate([hidden[:, :1], hidden, hidden[:, -1:]], 1)
            around = library.concatenate([padded[:, :-2], hidden, padded[:, 2:]], 2)
            seen = linear(around, weights[f"look{stage}_{layer}"]).clip(min=0)
            hidden = hidden + linear(seen, weights[f"mix{stage}_{layer}"])
        if stage:
            early, late = hidden.reshape(len(hidden), 2, -1, hidden.shape[2]).mean(2).swapaxes(0, 1)
            pooled += [(early + late) / 2, library.amax(hidden, 1), late - early]
    return library.concatenate(pooled, 1)


def linear(values: Any, matrix: Any) -> Any:
    flat = values.reshape(-1, values.shape[-1]) @ matrix[:-1] + matrix[-1]
    return flat.reshape(*values.shape[:-1], -1)


def _normalised(values: Any) -> Any:
    return values * ((values * values).mean(-1)[..., None] + 1e-5) ** -0.5
