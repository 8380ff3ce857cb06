"""Which joints tell the classes apart, by L1 selection on the weights of movement primitives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.features.feature_folds import FeatureFolds
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import require_known
from kinehub.transforms.tmp import TMP
from kinehub.zoo.base.labels import labels_of
from kinehub.zoo.classifiers.feature_heads import make_head

_PAPER_JOINTS, _PAPER_SHARE = 9, 9 / 16


@dataclass(frozen=True)
class JointSelection:
    sweep: pl.DataFrame  # for each C: accuracy, and the number of features in use
    features: pl.DataFrame  # each feature's importance on all clips, highest first
    joints: pl.DataFrame  # each joint's summed importance on all clips, and the share of folds that chose it
    included: Result  # a forest on the first primitive of each fold's chosen joints
    excluded: Result  # a forest on every primitive of the other joints


def select_joints(
    data: Data,
    transform: Any = None,
    joints: int | None = None,
    by: str = "subject",
    folds: int = 5,
    *,
    c: float = 0.5,
    sweep: Sequence[float] = (0.01, 0.03, 0.1, 0.5, 2),
    trees: int = 200,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> JointSelection:
    """Rank features by the mean absolute coefficient of an L1 linear SVM, and test the best joints.

    Each fold chooses its joints from its own training clips, so the tests stay held out.

    Parameters
    ----------
    data
        Labelled skeletons.
    transform
        A `TMP`, which is the default, or a `Legendre`.
    joints
        How many to choose: by default the paper's nine, or a little over half of a smaller skeleton.
    by
        What the folds keep apart: `subject`, `recording` or `clip`.
    folds
        The number of folds.
    c
        The SVM's C, of which a smaller one keeps fewer features. The ranking uses this, never the best of the sweep.
    sweep
        Further values of C to score.
    trees
        The number of trees in a forest.
    random_state
        The same seed gives the same result.
    n_jobs
        How many processes work side by side; -1 for one per core.

    Returns
    -------
    JointSelection
        The `sweep`, the ranked `features` and `joints`, and the results with the chosen joints `included` and
        `excluded`.
    """
    folded, transform = FeatureFolds(data, by, folds, random_state, n_jobs), transform or TMP()
    clips, total = folded.clips, len(folded.clips.joints)
    count = min(_PAPER_JOINTS, round(_PAPER_SHARE * total)) if joints is None else joints
    if clips.is_profile or not 0 < count < total:
        raise ValueError(f"Expected to choose some of a skeleton's joints, but not all; got {count} of {total}.")
    whole = clone(transform).fit(clips, None)
    names = whole.get_feature_names_out()
    shape = (*clips.frame_shape, len(names) // int(np.prod(clips.frame_shape)))
    _, joint_of, _, curve_of = np.indices(shape).reshape(4, -1)

    def svm(strength: float) -> Any:
        sparse = LinearSVC(penalty="l1", C=strength, tol=1e-2, max_iter=10_000, random_state=random_state)
        return make_pipeline(StandardScaler(), sparse)

    def best(importance: np.ndarray) -> np.ndarray:
        return np.argsort(-np.bincount(joint_of, importance), kind="stable")[:count]

    matrices, _ = folded.features(transform)
    scores = {each: folded.score(svm(each), matrices, f"L1, C = {each}", _importance) for each in sorted({c, *sweep})}
    rows = []
    for each, score in scores.items():
        in_use = np.count_nonzero(score.kept) / len(score.kept)
        rows.append({"protocol": score.result.protocol, "c": float(each), **score.figures(), "features": in_use})
    chosen, forest = np.array([best(kept) for kept in scores[c].kept]), make_head("forest", trees, random_state)
    pairs = [(matrix, np.isin(joint_of, own)) for matrix, own in zip(matrices, chosen, strict=True)]
    included = folded.score(forest, [matrix[:, inside & (curve_of == 0)] for matrix, inside in pairs], "chosen joints")
    excluded = folded.score(forest, [matrix[:, ~inside] for matrix, inside in pairs], "other joints")

    importance = _importance(svm(c).fit(whole.transform(clips), folded.labels))
    features = {"feature": list(names), "joint": [clips.joints[joint] for joint in joint_of], "importance": importance}
    by_joint = {"joint": clips.joints, "importance": np.bincount(joint_of, importance)}
    by_joint["chosen_in_folds"] = np.bincount(chosen.ravel(), minlength=total) / len(chosen)
    ranked = (pl.DataFrame(table).sort("importance", descending=True) for table in (features, by_joint))
    return JointSelection(pl.DataFrame(rows), next(ranked), next(ranked), included.result, excluded.result)


def weight_deviations(data: Data, transform: Any, features: Sequence[str]) -> pl.DataFrame:
    """How far each class's mean of some features lies from the mean of the classes.

    Parameters
    ----------
    data
        Labelled skeletons.
    transform
        A fitted transform from clips to features.
    features
        Names from its `get_feature_names_out`.

    Returns
    -------
    polars.DataFrame
        `feature`, `label`, `deviation`, and the `sd` within the class.
    """
    clips, names = Clips(data), list(transform.get_feature_names_out())
    require_known("feature", names, *features)
    weights, labels = transform.transform(clips), labels_of(clips).astype(str)
    long = pl.concat(
        pl.DataFrame({"feature": name, "label": labels, "weight": weights[:, names.index(name)]}) for name in features
    )
    classes = long.sort("label", maintain_order=True).group_by("feature", "label", maintain_order=True)
    table = classes.agg(deviation=pl.mean("weight"), sd=pl.std("weight"))
    return table.with_columns(pl.col("deviation") - pl.mean("deviation").over("feature"))


def _importance(fitted: Pipeline) -> np.ndarray:
    return np.abs(fitted[-1].coef_).mean(axis=0)
