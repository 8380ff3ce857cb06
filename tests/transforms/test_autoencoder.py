from dataclasses import replace

import numpy as np
import pytest

from kinehub.transforms import Autoencoder, BodyFrame, SelectJoints


@pytest.fixture(scope="module")
def clips(train):
    return SelectJoints(train.joints[:16]).transform(BodyFrame("frame").transform(train[::2]))


@pytest.fixture(scope="module")
def fitted(clips):
    return Autoencoder(epochs=30, batch_size=16).fit(clips)


def test_it_has_the_papers_size_and_learns_the_postures(clips, fitted):
    assert sum(weight.size for weight in fitted.weights_.values()) == 53_840
    batch, rebuilt = clips.batch(), fitted.reconstruct(clips).batch()
    means = batch.mean(batch.values)
    assert np.ptp(rebuilt.values[: batch.lengths[0]], axis=0).max() == 0
    assert ((rebuilt.mean(rebuilt.values) - means) ** 2).mean() < 0.5 * means.var(axis=0).mean()


def test_its_loss_is_the_squared_error_per_frame(clips):
    model = Autoencoder(epochs=1, validation=0.5).fit(pair := clips[[0, -1]])
    errors = [
        ((a.values - b.values) ** 2).sum() / len(a.values) for a, b in zip(pair, model.reconstruct(pair), strict=True)
    ]
    assert model.losses_[0] in map(pytest.approx, errors)  # that of the held-out clip


def test_codes_ignore_order_and_neighbours_and_need_one_frame(clips, fitted):
    backwards, single = (replace(clips[0], values=values) for values in (clips[0].values[::-1], clips[0].values[:1]))
    codes = fitted.transform([single, backwards])
    np.testing.assert_allclose(codes[1], fitted.transform(clips)[0], atol=1e-5)
    assert np.isfinite(codes).all() and codes.shape[1] == len(fitted.get_feature_names_out()) == 32


def test_gaps_and_other_joints_are_refused(clips, fitted, train):
    values = clips[0].values.copy()
    values[3, 0, 2] = np.nan
    for call in (fitted.transform, Autoencoder().fit):
        with pytest.raises(ValueError, match="have some: holed"):
            call([clips[1], replace(clips[0], values=values, id="holed")])
    with pytest.raises(ValueError, match="fitted on 48 channels"):
        fitted.transform(train)
