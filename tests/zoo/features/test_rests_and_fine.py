import numpy as np
from graded import BODY, arm_raise

from kinehub import Clips, zoo
from kinehub.zoo.features.rests import with_short_rests


def clips_of(arrays, joints=tuple(BODY), **columns):
    return Clips.from_arrays(arrays, joints=joints, fps=20, unit="m", up="z", **columns)


def among_rests(action, before, after, random):
    points = np.pad(action, [(before, after), (0, 0), (0, 0)], "edge")
    return points + random.normal(0, 0.003, points.shape)


def test_only_long_rests_are_shortened_and_a_glitch_is_no_action():
    random, action = np.random.default_rng(0), arm_raise(90, 1)
    long, posture = among_rests(action, 400, 200, random), among_rests(action[:1], 100, 100, random)
    long[100] += 3
    batch = clips_of([arm_raise(90, 8), long, posture, among_rests(action, 15, 15, random)]).batch()
    short = with_short_rests(batch)
    assert short.lengths[[0, 2, 3]].tolist() == batch.lengths[[0, 2, 3]].tolist()
    assert 2 < short.durations[1] < 3.5
    kept = short.values[slice(*short.offsets[1:3])]
    assert np.isin(batch.values[batch.offsets[1] + 400 :][:21], kept).all()


def test_quick_tells_short_actions_anywhere_in_long_clips():
    def recordings(seed):
        random, degrees = np.random.default_rng(seed), np.resize([50, 90], 24)
        arrays = [among_rests(arm_raise(each, 0.6), *random.integers(20, 600, 2), random) for each in degrees]
        return clips_of(arrays, labels=degrees)

    assert zoo.create("quick", mixtures=50).fit(recordings(0)).score(recordings(1)) == 1


def test_quick_sees_the_fingers_open_beside_a_sweeping_arm(tmp_path):
    def grasps(seed):
        random, apertures, arrays = np.random.default_rng(seed), np.resize([0.03, 0.05], 30), []
        for aperture in apertures:
            body = arm_raise(random.uniform(40, 160), 1)
            half = np.outer(np.linspace(0, aperture / 2, len(body)), [1, 0, 0])[:, None]
            hand = body[:, -4:-3] + random.normal(0, 0.03, 3)
            arrays.append(np.hstack([body, hand + half, hand - half]))
        return clips_of(arrays, (*BODY, "digit1", "digit2"), labels=np.resize(["small", "large"], 30))

    model = zoo.create("quick", mixtures=50).fit(grasps(0))
    assert zoo.load(model.save(tmp_path / "model")).score(grasps(1)) == 1
