"""The shape of a feature space: maps in two dimensions, and how many dimensions it needs."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler

from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_known
from kinehub.core.folds import some_rows
from kinehub.core.tables import text_columns
from kinehub.zoo.base.labels import labels_of

MAPS = ("pca", "t-sne", "lda")
MOST_MAPPED = 3000


def feature_map(
    data: Data, features: np.ndarray, method: str = "pca", most: int = MOST_MAPPED, random_state: int = 0
) -> pl.DataFrame:
    """The clips' standardised features in two dimensions.

    LDA sees the labels, so it overstates how well they separate. With two labels it has one axis, and `y` is then the
    first principal component.

    Parameters
    ----------
    data
        The clips.
    features
        Clips × features, as a transform gives them.
    method
        `pca`, `t-sne` or `lda`.
    most
        Of more clips than this, a random sample is mapped.
    random_state
        The same seed gives the same result.

    Returns
    -------
    polars.DataFrame
        `row`, `id`, `label`, `subject`, `x` and `y`.
    """
    require_known("map", MAPS, method)
    clips = Clips(data)
    values = _standardised(clips, features)
    rows = some_rows(len(clips), most, random_state)
    clips, values = clips[rows], values[rows]
    points = PCA(min(2, values.shape[1]), random_state=random_state).fit_transform(values)
    points = np.pad(points, [(0, 0), (0, 2 - points.shape[1])])
    if method == "lda":
        points = np.column_stack([_lda(clips, values).transform(values), points])
    elif method == "t-sne":
        start = 1e-4 * points / points[:, 0].std()
        points = TSNE(perplexity=min(30, len(rows) - 1), init=start, random_state=random_state).fit_transform(values)
    columns = text_columns(id=clips.ids, label=clips.labels, subject=clips.subjects)
    return pl.DataFrame({"row": rows} | columns | {"x": points[:, 0], "y": points[:, 1]})


def explained_variance(data: Data, features: np.ndarray) -> pl.DataFrame:
    """The share of the total variance (`pca`) and of that between classes (`lda`) in the first so many components.

    Parameters
    ----------
    data
        Labelled clips.
    features
        Clips × features, as a transform gives them.

    Returns
    -------
    polars.DataFrame
        `method`, `components`, and the share `explained` from 0 to 1.
    """
    clips = Clips(data)
    values = _standardised(clips, features)
    shares = {"pca": PCA().fit(values).explained_variance_ratio_, "lda": _lda(clips, values).explained_variance_ratio_}
    return pl.concat(
        pl.DataFrame({"method": method, "components": np.arange(len(own)) + 1, "explained": own.cumsum()})
        for method, own in shares.items()
    )


def _standardised(clips: Clips, features: np.ndarray) -> np.ndarray:
    if np.ndim(features) != 2 or len(features) != len(clips) or len(clips) < 3:
        raise ValueError(
            f"Expected a row of features for each of 3 or more clips, but got {np.shape(features)} for {len(clips)}."
        )
    if not np.ptp(features, axis=0).any():
        raise ValueError("Expected features that differ between clips, but they are all equal.")
    return StandardScaler().fit_transform(np.asarray(features, float))


def _lda(clips: Clips, values: np.ndarray) -> Any:
    labels = labels_of(clips).astype(str)
    if not 1 < len(set(labels)) < len(labels):
        raise ValueError(f"LDA needs two or more labels and more clips than labels, but got {len(set(labels))}.")
    return LinearDiscriminantAnalysis().fit(values, labels)
