import numpy as np
import pytest
from reaches import reaches
from scipy.signal import lfilter

from kinehub import Clip, Clips, zoo
from kinehub.zoo.classifiers.arima import fit_arma

TRAIN, TEST = reaches(), reaches(seed=1)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("quick", {}), ("arima", {}), ("cnn", {"epochs": 15, "signal": "jerk"})]
    + [(name, {"epochs": 20, "learning_rate": 0.01, "signal": "jerk"}) for name in ("lstm", "gru")],
)
def test_classifiers_learn_and_survive_saving(name, settings, tmp_path):
    model = zoo.create(name, **settings).fit(TRAIN)
    assert model.score(TEST) >= 0.9
    np.testing.assert_allclose(zoo.load(model.save(tmp_path)).predict_proba(TEST), model.predict_proba(TEST))


def test_quick_uses_duration_and_amplitude_and_shape():
    random, time = np.random.default_rng(0), np.linspace(0, 1, 60)
    bell, skewed = np.sin(np.pi * time) ** 2, np.sin(np.pi * time**1.5) ** 2
    kinds = {"plain": (bell, 60), "long": (bell, 30), "high": (2 * bell, 60)}
    kinds |= {"early": (skewed[::-1], 60), "skewed": (skewed, 60)}  # mirror images, with equal amplitudes
    clips = Clips(
        [
            Clip(np.outer(speed * random.lognormal(0, 0.05), [1, 1, 1]).astype("f"), ("a",), fps, "m", label=label)
            for _ in range(20)
            for label, (speed, fps) in kinds.items()
        ]
    )
    assert zoo.create("quick").fit(clips[:50]).score(clips[50:]) == 1


def test_arma_recovers_a_known_process():
    series = lfilter([1, 0.4], [1, -0.9, 0.3], 2 * np.random.default_rng(0).normal(size=(20, 3000)))
    coefficients, innovations = fit_arma(series, 2, 1)
    np.testing.assert_allclose([*coefficients.mean(axis=0), innovations.mean()], [0.9, -0.3, 0.4, 2], atol=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: zoo.create("cnn").fit(TRAIN[TRAIN.labels == "gentle"]), "two or more labels"),
        (lambda: zoo.create("cnn", signal="velocity").fit(TRAIN), "Unknown signal"),
        (lambda: zoo.create("cnn", learning_rate="0,001").fit(TRAIN), "learning_rate above 0"),
        (lambda: zoo.create("quick").fit(TRAIN).predict(TEST.with_columns(unit="px")), "in the unit 'm'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
