"""Practice files of whole bodies, from the shipped generators."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from kinehub import zoo
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.transforms.resample import Resample
from kinehub.zoo.base.generator import Generator, require_generator
from kinehub.zoo.generators.bodies.feet import Leg, bend_knee

_EXERCISES = {
    "squat": "deep squat",
    "side-lunge": "side lunge",
    "hurdle-step": "hurdle step",
    "arm-raise": "standing shoulder abduction",
}
_BETWEEN = 8  # frames that lead from one movement into the next


def visit() -> Iterator[tuple[str, Clip]]:
    generator = _generator("flow.everyday")
    parts = [("walk", 5.0), *(("squat", seconds) for seconds in (2.2, 2.4, 2.2, 2.6)), ("jumping jack", 6), ("walk", 4)]
    yield "visit.c3d", _joined(Clips(generator.sample(1, label, 2, 1, seconds))[0] for label, seconds in parts)


def exercises() -> Iterator[tuple[str, Clip]]:
    """The last person also does a whole session, with an exercise whose example comes later."""
    labels = [label for label in (*_EXERCISES.values(), "sit to stand") for _ in range(3)]
    clips = Clips(_generator("gaussian.ui-prmd").sample(7 * len(labels), labels * 7, 0, 7))
    teacher, *others, last = (clips[clips.subjects == subject] for subject in np.unique(clips.subjects))
    for name, label in _EXERCISES.items():
        yield f"examples/{name}.c3d", teacher[teacher.labels == label][0]
        for number, own in enumerate(others, 1):
            yield f"others/p{number}/{name}.c3d", _joined(own[own.labels == label])
    yield "later/sit-to-stand.c3d", teacher[teacher.labels == "sit to stand"][0]
    yield "session.c3d", _joined(last)


def walking() -> Iterator[tuple[str, Clip]]:
    random, trials = np.random.default_rng(0), 4
    for row, clip in enumerate(Clips(_generator("flow.everyday").sample(10 * trials, "walk", 0, 10, 6))):
        person, trial = divmod(row, trials)
        if trial < 2:
            yield f"p{person + 1:02}/usual_{trial + 1}.c3d", clip
        else:
            slower = _stretched(clip, 1 / random.normal(0.85, 0.03))
            yield f"p{person + 1:02}/cautious_{trial - 1}.c3d", _crouched(slower, 0.03)


def clinic() -> Iterator[tuple[str, Clip | pl.DataFrame]]:
    """The higher a person's score, the slower they rise. The rater is sometimes a grade off."""
    random, rows = np.random.default_rng(0), []
    severities = [*random.permutation(np.linspace(0, 4, 30)), 0, 2, 4]
    clips = Clips(_generator("gaussian.ui-prmd").sample(3 * len(severities), "sit to stand", 0, len(severities)))
    for row, clip in enumerate(clips):
        person, trial = divmod(row, 3)
        seconds = (2 + 0.7 * severities[person]) * random.normal(1, 0.06)
        timed = _stretched(clip, seconds * clip.fps / len(clip.values))
        subject = f"p{person + 1:02}"
        if person < 30:
            score = int(np.clip(round(random.normal(severities[person], 0.3)), 0, 4))
            rows.append({"file": f"{subject}_{trial + 1}.c3d", "subject": subject, "score": score})
            yield f"rated/{rows[-1]['file']}", timed
        elif trial == 0:
            yield f"new/{subject}.c3d", timed
    yield "scores.csv", pl.DataFrame(rows)


def _generator(name: str) -> Generator:
    return require_generator(zoo.load(name))


def _joined(clips: Iterable[Clip]) -> Clip:
    """One after the other, each beginning where the one before it ended."""
    first, *others = clips
    parts = [first.values]
    for clip in others:
        last = parts[-1][-1]
        moved = clip.values + (last - clip.values[0]).mean(axis=(0, 1)) * [1, 1, 0]
        parts += [np.linspace(last, moved[0], _BETWEEN + 2)[1:-1], moved]
    return replace(first, values=np.concatenate(parts, dtype=np.float32))


def _stretched(clip: Clip, times: float) -> Clip:
    return Resample(fps=clip.fps).transform(replace(clip, fps=clip.fps / times))[0]


def _crouched(clip: Clip, metres: float) -> Clip:
    """The body is lower by so much, and the feet stay where they were."""
    points = clip.positions[:, 0] - [0, 0, metres]
    hips = points[:, clip.joints.index("right_hip")] - points[:, clip.joints.index("left_hip")]
    for side in ("left", "right"):
        hip, knee, ankle = (clip.joints.index(f"{side}_{name}") for name in ("hip", "knee", "ankle"))
        bend_knee(points, Leg(hip, knee, ankle, [knee], [ankle], []), clip.positions[:, 0, ankle], hips)
    return replace(clip, values=points[:, None].astype(np.float32))
