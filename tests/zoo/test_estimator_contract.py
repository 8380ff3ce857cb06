"""scikit-learn's contract, for every architecture in the registry."""

import numpy as np
import pytest
import torch
from filmed import figure, film, squats
from reaches import reaches
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from kinehub import zoo
from kinehub.loaders.paired.views import View, pair
from kinehub.transforms import Legendre
from kinehub.zoo.storage.files import model_files
from kinehub.zoo.video.base import VideoModel

# Whichever of these settings an architecture has, it is given, so that it fits in a moment.
CHEAP = {
    "epochs": 1,
    "steps": 4,
    "copies": 20,
    "frames": 8,
    "width": 36,
    "members": 1,
    "mixtures": 10,
    "trees": 3,
    "primitives": 2,
    "points": 8,
    "side": 16,
    "perceptual": 0,
    "warp": 0,
    "pipeline": make_pipeline(Legendre(0), LogisticRegression()),
}
NEED_A_FIT = ("predict", "predict_proba", "predict_interval", "score", "novelty", "unfamiliar", "embed")

pytestmark = pytest.mark.parametrize("architecture", zoo.list_architectures())


@pytest.fixture(scope="module")
def kinds_of_data(train, tmp_path_factory):
    rows = np.hstack([np.flatnonzero(train.labels == label)[::8] for label in ("deep squat", "side lunge")])
    video = film(tmp_path_factory.mktemp("contract") / "a.mp4", 1)
    return {
        "skeletons": train[rows],
        "scores": train[rows].with_columns(label=train[rows].durations),
        "profiles": reaches(people=2, each=2),
        "videos": pair(figure(squats(np.arange(100) / 100)), {"a": View(video, 0)}),
    }


def cheap(architecture):
    if architecture == "pipeline-regressor":
        return zoo.from_pipeline(make_pipeline(Legendre(0), Ridge()))
    own = zoo.create(architecture).get_params(deep=False)
    return zoo.create(architecture, **{name: value for name, value in CHEAP.items() if name in own})


def fit_on_its_kind(model, kinds_of_data):
    """Fit the model, and return the data that it took."""
    data = kinds_of_data[
        "videos" if isinstance(model, VideoModel) else "scores" if is_regressor(model) else "skeletons"
    ]
    try:
        assert model.fit(data) is model
    except ValueError as error:
        if "profile" not in str(error).lower():
            raise
        data = kinds_of_data["profiles"]
        assert model.fit(data) is model
    return data


def test_settings_are_stored_as_given(architecture):
    model = zoo.create(architecture)
    given = {name: object() for name in model.get_params(deep=False)}
    assert type(model)(**given).get_params(deep=False) == given
    assert vars(type(model)(**given)) == given


def test_an_untrained_model_says_so(architecture, kinds_of_data, tmp_path):
    model = cheap(architecture)
    arguments = {name: [kinds_of_data["skeletons"]] for name in NEED_A_FIT}
    arguments |= {"sample": [1], "average": [], "predict_background": [], "card": [], "save": [tmp_path]}
    for name in filter(lambda name: hasattr(model, name), arguments):
        with pytest.raises(NotFittedError):
            getattr(model, name)(*arguments[name])
    with pytest.raises(NotFittedError):
        check_is_fitted(model)


def test_fit_keeps_the_settings_and_a_clone_learns_the_same(architecture, kinds_of_data):
    model = cheap(architecture)
    settings, described = model.get_params(), repr(model.get_params())
    data = fit_on_its_kind(model, kinds_of_data)
    check_is_fitted(model)
    assert (model.get_params(), repr(model.get_params())) == (settings, described)

    copy = clone(model)
    assert repr(copy.get_params()) == described
    assert vars(copy).keys() == copy.get_params(deep=False).keys()
    torch.rand(1)  # the seed alone counts, not the global generator
    assert model_files(copy.fit(data)) == model_files(model)

    if "init" in settings:
        child = zoo.create(architecture, init=model, **{name: 1 for name in settings if name in ("epochs", "steps")})
        settings = child.get_params()
        assert child.fit(data).get_params() == settings
        assert clone(child).init is model
