from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinehub import Clip, Clips, parallel, save_dataset, zoo
from kinehub.transforms import Resample, SelectJoints, ToSkeleton
from kinehub.zoo.base.resemblance import Resemblance
from kinehub.zoo.storage.folders import SHIPPED

ARMS = [f"{side}_{joint}" for side in ("left", "right") for joint in ("shoulder", "elbow", "wrist")]


@pytest.fixture(scope="module")
def encoder():
    return zoo.load("encoder.everyday")


def changed(clips, change, **fields):
    return Clips([replace(clip, values=change(clip.values).astype(np.float32), **fields) for clip in clips])


def filmed(clips):
    return changed(clips, lambda values: values[..., [0, 2]] * [300, -300], unit="px", up="-y")


def share_nearest_their_class(encoder, clips, examples):
    nearest = (encoder.embed(clips) @ encoder.embed(examples).T).argmax(axis=1)
    return np.mean(examples.labels[nearest] == clips.labels)


def test_it_is_small_and_gives_unit_vectors(encoder, test):
    assert sum(path.stat().st_size for path in (SHIPPED / "encoder.everyday").iterdir()) < 8e6
    np.testing.assert_allclose(np.linalg.norm(encoder.embed(test), axis=1), 1, atol=1e-5)


def test_place_heading_size_rate_and_company_in_a_batch_do_not_matter(encoder, test):
    clips, turn = test[::10], Rotation.from_euler("z", 2).as_matrix()
    plain = encoder.embed(clips)
    np.testing.assert_allclose(encoder.embed(changed(clips, lambda v: 0.6 * v @ turn + 3)), plain, atol=1e-3)
    np.testing.assert_allclose(encoder.embed(clips[3]), plain[3:4], atol=1e-5)
    assert (encoder.embed(Resample(fps=120).transform(clips)) * plain).sum(axis=1).min() > 0.99


def test_other_skeletons_pictures_and_gaps_find_their_class(encoder, train, test):
    random = np.random.default_rng(0)
    gappy = changed(test, lambda values: np.where(random.random((*values.shape[:3], 1)) < 0.3, np.nan, values))
    for clips in (ToSkeleton("h36m").transform(test), ToSkeleton("limbs").transform(test), gappy):
        assert share_nearest_their_class(encoder, clips, train) > 0.9
    assert share_nearest_their_class(encoder, filmed(test), train) > 0.75
    shoulders = test[np.char.find(test.labels.astype(str), "shoulder") > 0]
    assert share_nearest_their_class(encoder, SelectJoints(ARMS).transform(shoulders), train) > 0.6


def test_repetitions_and_a_long_wait_keep_the_movement(encoder, train, test):
    clips = test[::5]
    assert share_nearest_their_class(encoder, changed(clips, lambda v: np.tile(v, (6, 1, 1, 1))), train) > 0.7
    waiting = changed(clips, lambda values: np.pad(values, [(300, 300), (0, 0), (0, 0), (0, 0)], "edge"))
    assert share_nearest_their_class(encoder, waiting, train) > 0.7


def test_two_people_count_in_either_order(encoder, test):
    one, other = (clip.values[:40] for clip in (test[0], test[20]))
    pairs = [replace(test[0], values=np.hstack(both)) for both in ((one, other), (other, one), (one, other * np.nan))]
    first, swapped, alone = encoder.embed(pairs)
    np.testing.assert_allclose(first, swapped, atol=1e-5)
    np.testing.assert_allclose(alone, encoder.embed(replace(test[0], values=one))[0], atol=1e-5)
    assert first @ alone < 0.999


def test_too_few_limbs_and_an_unknown_vertical_are_refused(encoder, test):
    with pytest.raises(ValueError, match=r"both arms, both legs or one side.*right_wrist"):
        encoder.embed(SelectJoints(ARMS[:5]).transform(test[:2]))
    with pytest.raises(ValueError, match="vertical"):
        encoder.embed(Clip.from_array(test[0].values, joints=test.joints, fps=30))


@pytest.mark.slow
def test_workers_give_the_same_vectors(encoder, train):
    clips = Clips([train] * 8)
    with parallel(2):
        shared = encoder.embed(clips)
    np.testing.assert_allclose(shared, encoder.embed(clips), atol=1e-5)


@pytest.mark.slow
def test_pretraining_without_labels_teaches_what_a_picture_shows(train, test):
    unlabelled = train.with_columns(label=None)
    before, after = (zoo.create("encoder", steps=steps, batch_size=48).fit(unlabelled) for steps in (1, 80))
    scores = [share_nearest_their_class(encoder, filmed(test), train) for encoder in (before, after)]
    assert scores[1] > scores[0]


@pytest.mark.slow
def test_one_command_continues_it_on_datasets_of_different_kinds(store, cli, encoder, train, test):
    save_dataset(filmed(train[:20]).with_columns(label=None), "videos")
    save_dataset(ToSkeleton("limbs").transform(train[20:50]), "markers")
    settings = "--set", "init=encoder.everyday", "--set", "steps=3", "--set", "batch_size=8"
    assert "on 50 clips" in cli("train", "encoder", "videos", "markers", *settings, "--name", "mine")
    likeness = (zoo.load("mine").embed(test) * encoder.embed(test)).sum(axis=1)
    assert 0.9 < likeness.min() < 0.999999
    assert "| markers@" in zoo.load("mine").card()
    cli("train", "transfer", "demo-exercises", "--set", "init=mine", "--set", "copies=100", "--name", "on-mine")
    assert zoo.load("on-mine").parent_.startswith("mine@")


def test_a_clip_without_limbs_resembles_nothing_and_leaves_the_others_alone(test):
    clips = test[:3]
    resemblance, codes = Resemblance.learn(clips, np.zeros(3, int)), np.zeros(3, int)
    mixed = Clips([clips[0], replace(clips[1], values=np.full_like(clips[1].values, np.nan)), clips[2]])
    novelty = resemblance.novelty(mixed.batch(), codes)
    assert novelty[1] > 1
    np.testing.assert_allclose(novelty[[0, 2]], resemblance.novelty(clips.batch(), codes)[[0, 2]], atol=1e-4)
