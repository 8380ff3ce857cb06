"""A classifier's answers, with doubt made plain."""

from typing import Any

import numpy as np
import polars as pl

from kinehub.core.clips import Clips, Data

UNFAMILIAR = "unfamiliar"


def label(model: Any, data: Data) -> pl.DataFrame:
    """A row per clip. One that is unlike all the training data is predicted `unfamiliar`, with no confidence."""
    clips = Clips(data)
    probabilities, novelty = model.predict_proba(clips), model.novelty(clips)
    nearest = model.classes_[probabilities.argmax(axis=1)].astype(str)
    return pl.DataFrame(
        {
            "id": list(clips.ids),
            "predicted": np.where(novelty > 1, UNFAMILIAR, nearest),
            "confidence": pl.Series(np.where(novelty > 1, np.nan, probabilities.max(axis=1))).fill_nan(None),
            "novelty": novelty,
        }
    )
