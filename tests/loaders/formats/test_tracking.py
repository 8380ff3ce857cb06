"""Who is a person in a pose file, and who is a stray."""

import numpy as np
import pytest

from kinehub.loaders.tidying.tracking import follow

BODY = np.random.default_rng(0).uniform(0, 1, (10, 2))


def pose(x, size=100, score=0.9):
    return np.c_[BODY * size + (x, 0), np.full(len(BODY), score)]


def scene(visitor, count, length=100):
    """One person throughout, and a visitor in the last `count` frames."""
    return [np.array([visitor] * (frame >= length - count) + [pose(0)]) for frame in range(length)]


@pytest.mark.parametrize(
    ("count", "score", "persons"), [(1, 0.9, 1), (4, 0.9, 1), (5, 0.9, 2), (14, 0.3, 1), (15, 0.3, 2)]
)
def test_a_flicker_or_a_doubtful_glimpse_is_nobody(count, score, persons):
    people, notes = follow(scene(pose(900, score=score), count), "a")
    assert (people.shape[1], notes) == (persons, ["stray detections left out"] * (persons == 1))
    np.testing.assert_allclose(people[:, 0], [pose(0)] * 100, rtol=1e-6)


def test_a_few_frames_are_a_person_in_a_short_or_slow_recording():
    assert follow(scene(pose(900), 2, length=6), "a")[0].shape[1] == 2
    assert follow(scene(pose(900), 2), "a", fps=2)[0].shape[1] == 2


@pytest.mark.parametrize("visitor", [(pose(9000, size=4000), 3), (pose(9000, size=300, score=0.15), 100)])
def test_a_large_stray_or_doubtful_figure_does_not_come_first(visitor):
    np.testing.assert_allclose(follow(scene(*visitor), "a")[0][-1, 0], pose(0), rtol=1e-6)


def test_a_loose_limb_does_not_take_its_owners_place():
    limb, rest = pose(0), pose(3)
    limb[2:, :2] = rest[:2, :2] = np.nan
    frames = [pose(0)[None]] * 10 + [np.array([limb, rest])] + [pose(3)[None]] * 10
    people, _ = follow(frames, "a")
    assert people.shape[1] == 1
    np.testing.assert_allclose(people[10, 0], rest, rtol=1e-6)


def test_a_person_is_not_given_up_for_a_stray_beside_them():
    frames = [np.array([pose(0), pose(-50)])] * 20 + [np.array([pose(0), pose(50)])]
    people, _ = follow(frames, "a")
    assert np.nanmax(abs(np.diff(people, axis=0))) == 0
