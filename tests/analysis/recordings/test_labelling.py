from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from reaches import reaches

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.analysis.recordings.spans import best_spans


def held(clips, jitter=0.002):
    """The middle frame of each clip, for two seconds."""
    random = np.random.default_rng(0)
    noise = random.normal(0, jitter, (len(clips), 60, *clips.frame_shape)).astype(np.float32)
    return Clips([replace(c, values=c.values[len(c.values) // 2] + n) for c, n in zip(clips, noise, strict=True)])


@pytest.mark.parametrize("name", ["quick.ui-prmd", "transfer.everyday"])
@pytest.mark.parametrize("jitter", [0, 0.005])
def test_motionless_clips_get_no_exercise(test, name, jitter):
    assert set(analysis.label(zoo.load(name), held(test[::2], jitter))["predicted"]) == {"still"}


def test_learned_postures_keep_their_labels(train, test):
    known, others = (held(c[np.isin(c.labels, ["deep squat", "standing shoulder abduction"])]) for c in (train, test))
    model = zoo.create("quick", mixtures=50).fit(known)
    assert np.mean(analysis.label(model, others)["predicted"].to_numpy() == others.labels) > 0.8
    assert analysis.timeline(model, known[0])["predicted"].to_list() == [known.labels[0]]


@pytest.mark.parametrize("architecture", ["quick", "transfer"])
def test_after_one_example_of_each_noise_is_unfamiliar_and_the_exercises_are_not(train, test, architecture):
    model = zoo.create(architecture).fit(train[np.unique(train.labels, return_index=True)[1]])
    random = np.random.default_rng(0)
    noise = [replace(clip, values=random.normal(0, 0.5, clip.values.shape).astype(np.float32)) for clip in test[:30]]
    assert not set(analysis.label(model, noise)["predicted"]) & set(model.classes_)
    assert model.unfamiliar(noise).all()
    assert model.unfamiliar(test).mean() < 0.15


def test_one_profile_of_each_class_still_has_a_scale():
    clips = reaches(people=1, each=1)
    model = zoo.create("quick").fit(clips)
    slow = replace(clips[0], values=np.repeat(clips[0].values, 50, axis=0) / 1000)
    assert model.unfamiliar([clips[0], slow]).tolist() == [False, True]


@pytest.mark.slow
def test_an_exercise_model_leaves_most_of_another_set_unlabelled(sources):
    model = zoo.load("quick.ui-prmd")
    assert model.unfamiliar(load_dataset("ui-prmd", split="test")).mean() < 0.1
    assert model.unfamiliar(list(load_dataset("utd-mhad").values())).mean() > 0.7


def test_best_spans_equal_an_exhaustive_search():
    random = np.random.default_rng(0)
    for _ in range(20):
        spans, gains = random.integers(1, 6, (7, 2)).cumsum(axis=1), random.normal(0.5, 1, 7)
        choices = (list(rows) for count in range(8) for rows in combinations(np.argsort(spans[:, 0]), count))
        most = max(gains[rows].sum() for rows in choices if (spans[rows][1:, 0] >= spans[rows][:-1, 1]).all())
        assert gains[best_spans(spans, gains)].sum() == pytest.approx(most)
