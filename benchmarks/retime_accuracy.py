"""Whether retimed clips keep their paths and take their profiles' manner, and Retime's speed beside a plain script."""

import time

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import interp1d

from kinehub import Clips, load_dataset, zoo
from kinehub.analysis.profiles.manner import without_duration
from kinehub.core.body.joints import locate
from kinehub.transforms import Profile, Retime, Segment

GESTURES = ["swipe left", "swipe right", "throw", "catch", "draw x", "knock"]


def bodies_of(name, labels):
    clips = Clips(load_dataset(name, split="test"))
    return clips[np.isin(clips.labels, labels)]


def farthest(points, path):
    """The largest distance of any of the points from the line through the path's frames, in mm."""
    steps, offsets = np.diff(path, axis=0), points[:, None] - path[:-1]
    shares = ((offsets * steps).sum(axis=2) / np.maximum((steps**2).sum(axis=1), 1e-18)).clip(0, 1)
    return 1000 * np.linalg.norm(offsets - shares[..., None] * steps, axis=2).min(axis=1).max()


def wrist(clip):
    """The path of the wrist that moves more."""
    paths = [locate(clip.positions, clip.joints, f"{side}_wrist")[:, 0].astype(float) for side in ("left", "right")]
    return max(paths, key=lambda path: path.var(axis=0).sum())


def correlation(found, wanted):
    times = [np.linspace(0, 1, len(clip.speed)) for clip in (wanted, found)]
    return np.corrcoef(np.interp(*times, found.speed), wanted.speed)[0, 1]


def plain_script(bodies, profiles):
    """Arc length and SciPy's interpolation, clip by clip, on arrays."""
    for body, profile in zip(bodies, profiles, strict=True):
        way = np.append(0, np.linalg.norm(np.diff(wrist(body), axis=0), axis=1).cumsum())
        covered = cumulative_trapezoid(profile.speed, initial=0)
        frames = np.interp(covered / covered[-1] * way[-1], way, np.arange(len(way)))
        interp1d(np.arange(len(way)), body.positions, axis=0)(frames)


strokes = load_dataset("laban-effort", "strokes")
shape_judge = zoo.create("quick").fit(without_duration(strokes["train"], amplitude=False))
judges = {
    "quick on shape": lambda clips: shape_judge.predict(without_duration(clips, amplitude=False)),
    "quick": zoo.create("quick").fit(strokes["train"]).predict,
    "cnn.laban-effort": zoo.load("cnn.laban-effort").predict,
}
sources = {
    "recorded": Clips(strokes["test"]),
    "generated": Clips(zoo.load("flow.laban-effort").sample(200, random_state=0)),
}
raises, gestures = bodies_of("ui-prmd", ["standing shoulder scaption"]), bodies_of("utd-mhad", GESTURES)
movements = {
    "single reaches of ui-prmd": Segment("reaches", point="wrist").transform(raises),
    "single reaches of utd-mhad": Segment("reaches", point="wrist").transform(gestures),
    "whole gestures of utd-mhad, out and back": gestures,
}


def recognised(clips, labels):
    return ", ".join(f"{name} {np.mean(judge(clips) == labels):.1%}" for name, judge in judges.items())


for kind, profiles in sources.items():
    print(f"{len(profiles)} {kind} profiles get their label from: {recognised(profiles, profiles.labels)}")
    for name, clips in movements.items():
        bodies = clips[np.resize(np.random.default_rng(0).permutation(len(clips)), len(profiles))]
        retimed = Retime(profiles).transform(bodies)
        paths = [(wrist(new), wrist(old)) for new, old in zip(retimed, bodies, strict=True)]
        off, missed = [farthest(new, old) for new, old in paths], [farthest(old, new) for new, old in paths]
        speeds = Profile("wrist").transform(retimed)
        found = np.array(list(map(correlation, speeds, profiles)))
        as_long = Profile("wrist").transform(Retime(profiles, duration="profile").transform(bodies))
        print(
            f"  on {name}: frames off the old path by at most {max(off):.4f} mm; old frames off the new path by "
            f"{np.median(missed):.1f} mm (median of each clip's worst), at most {max(missed):.1f} mm\n"
            f"    r = {found.mean():.3f} (least {found.min():.3f}, {np.mean(found >= 0.98):.0%} reach 0.98)\n"
            f"    at the profile's speed: {recognised(speeds, profiles.labels)}\n"
            f"    at its duration: {recognised(as_long, profiles.labels)}"
        )

start = time.process_time()
Retime(profiles, duration="profile").transform(bodies)
middle = time.process_time()
plain_script(bodies, profiles)
print(f"{len(bodies)} clips: {middle - start:.3f} s; the plain script {time.process_time() - middle:.3f} s")
