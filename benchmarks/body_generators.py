"""`flow` on skeletons, beside `gaussian`. Each is fitted on the split train and held against the people of test.

gait      step rate, step length, bones and sliding in CMU's walks and runs, and in normal walks seen by a Kinect
realism   classifiers, a forest and the distance ratio on HumanAct12 and UI-PRMD, or on the datasets named after it
bvh       how exactly written files read back, here and in pybvh
speed     100 samples of `flow.everyday`, beside `gaussian.ui-prmd`
everyday  what the general classifier makes of `flow.everyday`

Needs KINEHUB_SOURCES.
"""

import sys
import time
from collections import defaultdict
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from kinehub import Clips, analysis, load_dataset, read, write, zoo
from kinehub.core.body.joints import bones, locate
from kinehub.transforms import BodyFrame, FillGaps, Resample

GENERATORS = ("flow", "gaussian")
GAITS = {"cmu": {"walk": "walk", "run": "run", "run/jog": "run", "Run": "run"}, "pathological-gait": {"normal": "walk"}}


def splits(name, labels=None):
    for split in ("train", "test"):
        clips = Clips(load_dataset(name, split=split))
        if labels:
            clips = clips[[label in labels for label in clips.labels] & (clips.fps >= 12)]
            clips = clips.with_columns(label=[labels[label] for label in clips.labels])
        yield FillGaps().transform(clips)


def gait_of(clip):
    """Steps a second, their length, the bones' variation, and the speed of a foot in the fifth of its frames in which
    it is slowest, which a run's stance fills. A step is counted whenever one ankle passes the other."""
    left, right, pelvis = (
        locate(clip.positions, clip.joints, name)[:, 0, :2] for name in ("left_ankle", "right_ankle", "pelvis")
    )
    half = round(0.25 * clip.fps)
    padded = np.pad(pelvis, [(half, half), (0, 0)], "reflect", reflect_type="odd")
    velocity = (padded[2 * half :] - padded[: -2 * half]) * clip.fps / (2 * half)
    speed = np.linalg.norm(velocity, axis=1)
    apart = ((left - right) * velocity).sum(axis=1) / (speed + 1e-9)
    clear = np.flatnonzero(abs(apart) > 0.08)
    turns = np.flatnonzero(np.diff(np.sign(apart[clear])))
    before, after = clear[turns], clear[turns + 1]
    passes = before + (after - before) * apart[before] / (apart[before] - apart[after])
    rate = (len(passes) - 1) * clip.fps / np.ptp(passes) if len(passes) > 1 else np.nan
    parents, children = np.transpose(bones(clip.joints, clip.bones))
    lengths = np.linalg.norm(clip.positions[:, 0, parents] - clip.positions[:, 0, children], axis=2)
    lengths = lengths[:, lengths.mean(axis=0) > 0.05]
    feet = [locate(clip.positions, clip.joints, f"{side}_foot")[:, 0, :2] for side in ("left", "right")]
    slides = np.sort(np.linalg.norm(np.diff(feet, axis=1), axis=2), axis=1)[:, : len(pelvis) // 5] * clip.fps
    return rate, speed.mean() / rate, 100 * (lengths.std(axis=0) / lengths.mean(axis=0)).max(), 100 * slides.mean()


def gait():
    """Each split is held out in turn, and gets four samples for each of its clips."""
    print(f"{'medians':48} clips  steps/s  step, m bones, % slide, cm/s")
    for name, labels in GAITS.items():
        halves, figures = dict(zip(("train", "test"), splits(name, labels), strict=True)), defaultdict(list)
        for fitted, held in (("train", "test"), ("test", "train")):
            real = halves[held]
            models = {each: zoo.create(each).fit(halves[fitted]) for each in GENERATORS}
            sets = {each: model.sample(4 * len(real), np.tile(real.labels, 4), 0) for each, model in models.items()}
            sets["flow, 20 s"] = models["flow"].sample(len(real), real.labels, 0, seconds=20)
            for title, clips in ({"real": real} | sets).items():
                for clip in Clips(clips):
                    measured = gait_of(clip)
                    figures[clip.label, held, title].append(measured)
                    figures[clip.label, "both", title].append(measured)
        for (label, held, title), rows in sorted(figures.items()):
            medians = (f"{figure:8.2f}" for figure in np.nanmedian(rows, axis=0))
            print(f"{name:18} {label:5} {held:6} {title:16} {len(rows):5}", *medians)


def seen_by_forest(clips):
    """The levelled body at 16 moments, the duration, and each joint's mean speed."""
    upright = BodyFrame(level=True).transform(clips)
    poses = Resample(16).transform(upright).batch().values.reshape(len(clips), -1)
    speeds = [np.linalg.norm(np.diff(clip.positions[:, 0], axis=0), axis=2).mean(axis=0) * clip.fps for clip in upright]
    return np.column_stack([poses, clips.durations, speeds])


def forest_accuracy(real, others):
    """`others` has the labels of `real`, row by row. The forest is tested on one held-out person at a time."""
    features, kinds = np.vstack([seen_by_forest(real), seen_by_forest(others)]), np.repeat([0, 1], len(real))
    forest, people = RandomForestClassifier(60, random_state=0), np.tile(real.subjects, 2)
    return np.mean(cross_val_predict(forest, features, kinds, groups=people, cv=LeaveOneGroupOut()) == kinds)


def like(clips, labels):
    """Some of the clips, with these labels in this order."""
    random = np.random.default_rng(0)
    waiting = {label: list(random.permutation(np.flatnonzero(clips.labels == label))) * 9 for label in set(labels)}
    return clips[[waiting[label].pop() for label in labels]]


def distance(clips, train):
    level = BodyFrame(level=True).transform
    return analysis.nearest_clips(level(clips), level(train))["distance"].median()


def realism(*names):
    """In the row `real`, training clips stand in for samples; its distance is from one half of them to the other."""
    print(f"{'':25} real→samples  samples→real  forest  distance ratio")
    for name in names or ("humanact12", "ui-prmd.correct"):
        train, test = splits(name)
        judge, usual = zoo.create("quick").fit(train), distance(test, train)
        forest, ratio = forest_accuracy(test, like(train, test.labels)), distance(train[::2], train[1::2]) / usual
        print(f"{name:16} {'real':21} {judge.score(test):13.3f} {forest:7.3f} {ratio:15.2f}", flush=True)
        for each in GENERATORS:
            samples = Clips(zoo.create(each).fit(train).sample(len(train), train.labels, 0))
            carried = zoo.create("quick").fit(samples).score(test)
            forest, ratio = forest_accuracy(test, like(samples, test.labels)), distance(samples, train) / usual
            print(f"{name:16} {each:8} {judge.score(samples):12.3f} {carried:13.3f} {forest:7.3f} {ratio:15.2f}")


def bvh():
    import pybvh

    ours, theirs = [], []
    with TemporaryDirectory() as folder:
        for clip in Clips(zoo.load("flow.everyday").sample(48, random_state=0)):
            write(clip, path := f"{folder}/{clip.id}.bvh")
            back, peer = read(path, unit="m"), pybvh.read_bvh_file(path)
            upright = peer.joint_positions()[..., [0, 2, 1]] * [1, -1, 1]
            for errors, points, names in (
                (ours, back.positions[:, 0], back.joints),
                (theirs, upright, peer.joint_names),
            ):
                found = points[:, [names.index(joint) for joint in clip.joints]]
                errors.append(1000 * np.linalg.norm(found - clip.positions[:, 0], axis=2).max())
    print(f"largest error of a written BVH: {max(ours):.3f} mm in kinehub, {max(theirs):.3f} mm in pybvh")


def speed():
    for name in ("flow.everyday", "gaussian.ui-prmd"):
        model = zoo.load(name)
        model.sample(1)
        start = time.perf_counter()
        model.sample(100, random_state=0)
        print(f"100 samples of {name}: {time.perf_counter() - start:.2f} s")


def everyday():
    samples = Clips(zoo.load("flow.everyday").sample(480, random_state=0))
    right = zoo.load("transfer.everyday").predict(samples) == samples.labels
    print(
        f"recognised: {right.mean():.1%};",
        *(f"{label} {right[samples.labels == label].mean():.0%}," for label in np.unique(samples.labels)),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gait, realism, bvh, speed, everyday)}
    for chosen in sys.argv[1:2] or parts:
        parts[chosen](*sys.argv[2:])
