"""How well a representation gives its clips back."""

from functools import partial

import numpy as np
import polars as pl

from kinehub.core.batch import Batch, counting
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import map_rows
from kinehub.core.tables import text_columns
from kinehub.transforms.base import FeatureTransform

ERRORS = ("vaf", "mpjpe", "velocity_rmse")


def reconstruction_errors(data: Data, transform: FeatureTransform) -> pl.DataFrame:
    """How well each clip is rebuilt from its own features.

    Parameters
    ----------
    data
        Skeletons.
    transform
        A fitted `Legendre`, `TMP` or `Autoencoder`.

    Returns
    -------
    polars.DataFrame
        A row per clip. `vaf` is the share of the variance over time that is accounted for, and null for a clip that
        does not move. `mpjpe` is the mean distance per joint, in the clips' unit; `velocity_rmse` is per coordinate, in
        that unit per second.
    """
    clips = Clips(data)
    errors = map_rows(partial(_errors, transform), clips, "Reconstructing")
    texts = text_columns(id=clips.ids, label=clips.labels)
    return pl.DataFrame(texts | dict(zip(ERRORS, errors.T, strict=True))).fill_nan(None)


def errors_by_class(errors: pl.DataFrame) -> pl.DataFrame:
    """The errors summarised for each label and any `representation`.

    Parameters
    ----------
    errors
        The table of `reconstruction_errors`.

    Returns
    -------
    polars.DataFrame
        Each error's mean under its own name, and its standard deviation with `_sd` added.
    """
    keys = [name for name in ("representation", "label") if name in errors.columns]
    groups = errors.sort("label", maintain_order=True).group_by(keys, maintain_order=True)
    return groups.agg(pl.col(ERRORS).mean(), pl.col(ERRORS).std().name.suffix("_sd"))


def _errors(transform: FeatureTransform, batch: Batch) -> np.ndarray:
    def mean(values: np.ndarray) -> np.ndarray:
        """Over all that a clip shows."""
        flat = values.reshape(len(values), -1)
        seen = ~np.isnan(flat)
        return batch.sum(np.where(seen, flat, 0).sum(axis=1)) / batch.sum(seen.sum(axis=1))

    points = batch.positions.astype(float)
    error = points - transform.invert(transform.apply(batch), batch)
    variance = mean((points - batch.per_frame(batch.mean(points))) ** 2)
    frame, within = np.arange(len(points)), counting(batch.lengths)
    before, after = frame - (within > 0), frame + (within < batch.per_frame(batch.lengths) - 1)
    per_second = batch.per_frame(batch.fps) / np.maximum(after - before, 1)
    velocity = (error[after] - error[before]) * per_second[:, None, None, None]
    vaf = 1 - mean(error**2) / np.where(variance > 1e-14 * mean(points**2), variance, np.nan)
    return np.column_stack([vaf, mean(np.linalg.norm(error, axis=-1)), np.sqrt(mean(velocity**2))])
