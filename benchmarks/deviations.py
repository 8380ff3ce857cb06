"""How well `deviations` tells incorrect repetitions from a person's correct ones, and names a planted error.

    python benchmarks/deviations.py

Needs KINEHUB_SOURCES, with ui-prmd and intellirehab. Each person's correct repetitions of an exercise are dealt into
two halves. Each half is the reference for the other half and for half of the incorrect ones, so no clip is among its
own references. The settings were chosen on UI-PRMD's odd-numbered subjects, its train split.
"""

import warnings
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.spatial.transform import Rotation
from sklearn.metrics import roc_auc_score

from kinehub import Clip, Clips, load_dataset
from kinehub.analysis import deviations
from kinehub.analysis.clip_columns import clip_columns

FEWEST = 3  # references
# The joints about a hinge, and those that turn with its far segment.
HINGES = {"elbow": ("upper_arm", "forearm", "hand"), "knee": ("upper_leg", "lower_leg", "foot", "toes")}


def judged(clips: Clips, is_correct: np.ndarray, keys: list[str], changed: Clips | None = None) -> pl.DataFrame:
    table = clip_columns(clips).with_columns(good=is_correct)
    half = table.select(pl.int_range(pl.len()).over(*keys, "good") % 2).to_series().to_numpy()
    tested = (changed or clips).with_columns(good=is_correct.tolist())
    parts = [deviations(tested[half == n], clips[is_correct & (half != n)], by=keys) for n in (0, 1)]
    return pl.concat(parts).filter(pl.col("references") >= FEWEST)


def report(name: str, table: pl.DataFrame, keys: list[str]) -> None:
    groups = [rows for rows in table.partition_by(keys) if rows["good"].n_unique() == 2]
    within = np.mean([roc_auc_score(~rows["good"], rows["score"]) for rows in groups])
    good, bad = table.filter("good"), table.filter(~pl.col("good"))
    print(
        f"{name}: {len(good)} correct, {len(bad)} incorrect, median {table['references'].median():.0f} references. AUC "
        f"{roc_auc_score(~table['good'], table['score']):.3f} pooled, {within:.3f} within person and exercise. Said to "
        f"deviate: {good['deviates'].mean():.1%} of correct, {bad['deviates'].mean():.1%} of incorrect"
    )


def planted(clip: Clip, side: str, hinge: str, degrees: float) -> Clip:
    """With further flexion, which rises and falls from 40 to 80 % of the clip."""
    values, joints = clip.positions.copy(), [clip.joints.index(f"{side}_{name}") for name in HINGES[hinge]]
    near, centre, far = values[:, 0, joints[:3]].swapaxes(0, 1)
    across = np.diff(values[:, 0, [clip.joints.index(f"{each}_upper_leg") for each in ("right", "left")]], axis=1)[:, 0]
    axis = np.cross(centre - near, far - centre) if hinge == "elbow" else across
    bump = np.sin(np.pi * np.clip((np.linspace(0, 1, len(values)) - 0.4) / 0.4, 0, 1))
    turn = Rotation.from_rotvec(axis * (degrees * bump / np.linalg.norm(axis, axis=1))[:, None], degrees=True)
    for joint in joints[2:]:
        values[:, 0, joint] = centre + turn.apply(values[:, 0, joint] - centre)
    return replace(clip, values=values, extra={"planted": f"{side}_{hinge}_flexion"})


warnings.simplefilter("ignore")
KEYS = ["subject", "label"]
for split, name in {"train": "odd subjects", "test": "even subjects"}.items():
    prmd = Clips(load_dataset("ui-prmd", "movement", split=split))
    report(f"UI-PRMD, {name}", judged(prmd, prmd.column("correct"), KEYS), KEYS)

correct, random = prmd[prmd.column("correct")], np.random.default_rng(0)
for degrees in (10, 20, 30):
    errors = [planted(clip, random.choice(["left", "right"]), random.choice([*HINGES]), degrees) for clip in correct]
    found = judged(correct, np.ones(len(correct), bool), KEYS, Clips(errors))
    named = found.filter(pl.col("angle") == pl.col("planted"))
    print(
        f"{degrees}° planted in an elbow or knee of {len(found)} clips of the even subjects: the worst angle is that "
        f"one in {len(named) / len(found):.1%}, and also deviates in {named['deviates'].sum() / len(found):.1%}; "
        f"median {named['difference'].median():.1f}°, {named['start'].median():.0f} to {named['end'].median():.0f} %"
    )

rehab = Clips(list(load_dataset("intellirehab").values()))
rehab, keys = rehab[rehab.column("correctness") != "poorly executed"], [*KEYS, "position"]
is_correct = rehab.column("correctness") == "correct"
report("IntelliRehab, own references", judged(rehab, is_correct, keys), keys)
is_even = np.array([int(subject[1:]) % 2 == 0 for subject in rehab.subjects])
others = [deviations(rehab[side], rehab[~side & is_correct], by="label") for side in (is_even, ~is_even)]
table = pl.concat(others).drop_nulls("score").with_columns(good=pl.col("correctness") == "correct")
report("IntelliRehab, other people's references", table, keys)
