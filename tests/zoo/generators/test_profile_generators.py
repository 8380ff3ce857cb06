import numpy as np
import pytest
from reaches import reaches

from kinehub import Clip, Clips, load_dataset, zoo
from kinehub.zoo.generators.flow import _varied

GENERATORS = ["cvae", "cgan", "cwgan", "cvq-vae", "flow"]
SHIPPED = [f"{name}.unistroke" for name in GENERATORS] + ["cvq-vae.laban-effort", "flow.laban-effort"]
TRAIN = reaches()


def durations(samples):
    clips = Clips(samples)
    return {label: np.median(clips.batch().durations[clips.labels == label]) for label in set(clips.labels)}


@pytest.mark.parametrize(("name", "epochs", "batch"), [("cvae", 30, 16), ("cvq-vae", 50, 16), ("flow", 10, 256)])
@pytest.mark.slow
def test_generators_learn_each_labels_duration(name, epochs, batch):
    samples = zoo.create(name, epochs=epochs, batch_size=batch).fit(TRAIN).sample(100, random_state=0)
    assert durations(samples) == pytest.approx({"gentle": 1.2, "abrupt": 0.6}, rel=0.15)


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_generators_give_sound_and_repeatable_samples(name):
    model = zoo.load(name)
    first, again, other = (Clips(model.sample(200, random_state=seed)).batch().values for seed in (1, 1, 2))
    assert np.isfinite(first).all()
    assert first.min() >= 0
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    medians = durations(model.sample(200, random_state=0))
    assert medians.get("slow", medians.get("gentle")) > 1.2 * medians.get("fast", medians.get("abrupt"))


def test_demo_reaches_are_the_shipped_generators():
    clip = Clips(load_dataset("demo-reaches", split="train"))[0]
    sampled = Clips(zoo.load("flow.laban-effort").sample(100, random_state=0, people=10))[0]
    np.testing.assert_allclose(clip.speed, sampled.speed, atol=1e-3)


def test_variants_keep_their_ends_in_place_and_no_variety_changes_nothing():
    shapes = np.tile(np.sqrt(2) * np.sin(np.pi * np.arange(128) / 127), (50, 1)) * np.sqrt(128 / 127)
    np.testing.assert_allclose(_varied(shapes, 0, np.random.default_rng(0)), shapes, atol=1e-5)
    varied = _varied(shapes, 1, np.random.default_rng(0))
    assert np.abs(varied[:, [0, -1]]).max() < 1e-5 < 0.02 < varied[:, 30].std() < 0.2


def test_init_starts_from_other_weights_with_other_labels():
    parent = zoo.load("cvq-vae.unistroke")
    child = zoo.create("cvq-vae", init="cvq-vae.unistroke", epochs=1, learning_rate=1e-6).fit(TRAIN)
    np.testing.assert_allclose(child.weights_["words"], parent.weights_["words"], atol=1e-4)
    assert (list(child.classes_), child.parent_.partition("@")[0]) == (["abrupt", "gentle"], "cvq-vae.unistroke")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: zoo.load("flow.laban-effort").sample(1, "gentel"), "Did you mean 'gentle'"),
        (lambda _: zoo.create("flow", random_state=None).fit(TRAIN), "random_state to be a whole number"),
        (lambda _: zoo.create("flow", init="cvae.unistroke").fit(TRAIN), "trained weights of flow"),
        (lambda _: zoo.create("cvae").fit([Clip(np.zeros((9, 3), "f"), ("a",), 30, label="x")]), "never do"),
        (lambda _: zoo.create("cvae").fit([Clip(-np.ones((9, 3), "f"), ("a",), 30, label="x")]), "at least 0"),
        (lambda skeletons: zoo.create("cvae").fit(skeletons), r"Apply Profile\(point\)"),
    ],
)
def test_refusals(call, message, train):
    with pytest.raises(ValueError, match=message):
        call(train)
