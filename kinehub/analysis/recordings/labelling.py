"""A classifier's answers, with doubt made plain."""

import numpy as np
import polars as pl

from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import map_rows
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.model import UNFAMILIAR
from kinehub.zoo.base.stillness import motionless

STILL, UNSEEN = "still", "not seen"


def label(model: Classifier, data: Data, rests: bool = True) -> pl.DataFrame:
    """Label each clip, or say why not.

    Parameters
    ----------
    model
        A trained classifier.
    data
        The clips.
    rests
        Call a clip `still` if nothing in it moves, unless it shows a held posture that the model has learned.

    Returns
    -------
    DataFrame
        `id`, `predicted`, `confidence` (0 to 1) and `novelty`. A clip whose novelty is above 1 is predicted
        `unfamiliar`, with no confidence.

    Examples
    --------
    >>> from kinehub import load_dataset, zoo
    >>> label(zoo.load("quick.ui-prmd"), load_dataset("demo-exercises", split="test"))["predicted"][0]
    'deep squat'
    """
    clips = Clips(data)
    probabilities, novelty = model.assess(clips)
    is_still = map_rows(motionless, clips, "Finding rests") if rests else np.zeros(len(clips), bool)
    states = np.where(is_still & ~shows_a_posture(model, probabilities, novelty), STILL, "")
    columns = verdict_columns(model, probabilities, novelty, states)
    return pl.DataFrame({"id": list(clips.ids)} | columns, nan_to_null=True)


def shows_a_posture(model: Classifier, probabilities: np.ndarray, novelty: np.ndarray) -> np.ndarray:
    """Whether each clip is a familiar one of a class whose training clips were motionless."""
    return np.isin(probabilities.argmax(axis=1), model.postures_) & (novelty <= 1)


def verdict_columns(
    model: Classifier, probabilities: np.ndarray, novelty: np.ndarray, states: np.ndarray
) -> dict[str, np.ndarray]:
    """`states` says why a row was not judged, and is empty for those that were."""
    novelty = np.where(states == "", novelty, np.nan)
    nearest = model.classes_[probabilities.argmax(axis=1)].astype(str)
    return {
        "predicted": np.where(states == "", np.where(novelty > 1, UNFAMILIAR, nearest), states),
        "confidence": np.where(novelty <= 1, probabilities.max(axis=1), np.nan),
        "novelty": novelty,
    }
