"""What scikit-learn expects of a transformer, for every transform."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from kinehub import Clips, transforms

SETTINGS = {
    "Autoencoder": {"latent": 2, "hidden": 4, "epochs": 2},
    "Resample": {"frames": 9},
    "Retime": {"profile": (0, 1, 3, 1, 0)},
    "Segment": {"method": "speed-minima"},
    "SelectJoints": {"joints": ["pelvis", "left_wrist"]},
    "TMP": {"primitives": 2, "points": 8},
}


@pytest.fixture(params=transforms.__all__)
def transform(request):
    return getattr(transforms, request.param)(**SETTINGS.get(request.param, {}))


@pytest.fixture
def few(train):
    return train[::20]


def numbers(result):
    return result.batch().values if isinstance(result, Clips) else result


def test_a_new_transform_holds_its_settings_and_nothing_else(transform):
    assert vars(transform) == transform.get_params()
    marks = {name: object() for name in transform.get_params()}
    assert type(transform)(**marks).get_params() == marks == transform.set_params(**marks).get_params()


def test_fitting_leaves_the_settings_and_a_clone_is_unfitted(transform, few):
    before = clone(transform).get_params()
    assert transform.fit(few, few.labels) is transform
    check_is_fitted(transform)
    assert transform.get_params() == before == vars(clone(transform))


def test_only_a_transform_that_learns_needs_fitting(transform, few):
    if hasattr(transform, "get_feature_names_out"):
        with pytest.raises(NotFittedError):
            transform.get_feature_names_out()
    if transform.learns:
        for call in (transform.transform, transform.reconstruct, lambda _: check_is_fitted(transform)):
            with pytest.raises(NotFittedError):
                call(few)
    else:
        np.testing.assert_array_equal(numbers(transform.transform(few)), numbers(clone(transform).fit_transform(few)))


def test_a_clone_a_pickle_and_a_second_fit_repeat_the_result(transform, few, test):
    expected = numbers(transform.fit(few).transform(few))
    for again in (clone(transform).fit(few), pickle.loads(pickle.dumps(transform)), transform.fit(test[:4]).fit(few)):
        np.testing.assert_array_equal(numbers(again.transform(few)), expected)


def test_another_seed_gives_another_code(few):
    first, second = (transforms.Autoencoder(**SETTINGS["Autoencoder"], random_state=seed) for seed in (0, 1))
    assert not np.allclose(first.fit_transform(few), second.fit_transform(few))


def test_fitting_keeps_neither_the_clips_nor_their_labels(transform, few):
    clips, labels = Clips(list(few)), few.labels
    kept = [weakref.ref(each) for each in (clips, clips._table, labels)]
    transform.fit(clips, labels)
    del clips, labels
    if any(each() is not None for each in kept):
        gc.collect()
    assert [each() for each in kept] == [None] * 3
