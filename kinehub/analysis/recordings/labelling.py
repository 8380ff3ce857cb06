"""A classifier's answers, with doubt made plain."""

from typing import Any

import numpy as np
import polars as pl

from kinehub.core.clips import Clips, Data
from kinehub.zoo.base.model import UNFAMILIAR


def label(model: Any, data: Data) -> pl.DataFrame:
    """A row per clip. One that is unlike all the training data is predicted `unfamiliar`, with no confidence."""
    clips = Clips(data)
    return pl.DataFrame({"id": list(clips.ids)}).hstack(
        verdicts(model, model.predict_proba(clips), model.novelty(clips))
    )


def verdicts(model: Any, probabilities: np.ndarray, novelty: np.ndarray, states: Any = "") -> pl.DataFrame:
    """`states` says why a row was not judged, and is empty for those that were."""
    novelty = np.where(states == "", novelty, np.nan)
    nearest = model.classes_[probabilities.argmax(axis=1)].astype(str)
    columns = {
        "predicted": np.where(states == "", np.where(novelty > 1, UNFAMILIAR, nearest), states),
        "confidence": np.where(novelty <= 1, probabilities.max(axis=1), np.nan),
        "novelty": novelty,
    }
    return pl.DataFrame(columns, nan_to_null=True)
