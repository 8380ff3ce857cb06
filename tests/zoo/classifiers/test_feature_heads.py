import numpy as np
import pytest

from kinehub import Clips, zoo
from kinehub.core.body.joints import bones


@pytest.mark.parametrize(
    "architecture, settings",
    [
        ("legendre-forest", {"trees": 30}),
        ("legendre-forest", {"head": "svm", "degree": 1}),
        ("tmp-forest", {"head": "logistic"}),
        ("tmp-forest", {"head": "mlp"}),
        ("autoencoder-forest", {"trees": 30, "epochs": 3}),
    ],
)
def test_heads_learn_and_survive_saving(train, test, tmp_path, architecture, settings):
    model = zoo.create(architecture, **settings).fit(train)
    assert model.score(test) > 0.6
    np.testing.assert_array_equal(zoo.load(model.save(tmp_path)).predict_proba(test), model.predict_proba(test))


def test_an_unknown_head_is_refused(train):
    with pytest.raises(ValueError, match="Did you mean 'logistic'"):
        zoo.create("tmp-forest", head="logistics").fit(train)


def test_primitives_need_no_torch(python):
    printed = python(
        "from kinehub import zoo\n"
        "clips = zoo.load('tmp.ui-prmd').sample(20)\n"
        "zoo.load(zoo.create('tmp-forest', trees=3).fit(clips).save('model')).predict(clips)\n"
        "import sys; print({'torch', 'polars', 'plotly'} & sys.modules.keys())"
    )
    assert printed == "set()\n"


def test_average_and_sampled_clips_are_recognised_and_rigid():
    generator, judge = zoo.load("tmp.ui-prmd"), zoo.load("quick.ui-prmd")
    averages, samples = Clips(generator.average()), Clips(generator.sample(50, random_state=0))
    assert list(judge.predict(averages)) == list(averages.labels) == list(generator.classes_)
    assert list(Clips(generator.average(["side lunge", "deep squat"])).labels) == ["side lunge", "deep squat"]
    assert judge.score(samples) > 0.9 and generator.spread == 0.8
    points, (parents, children) = samples[0].positions[:, 0], np.transpose(bones(samples.joints))
    assert np.ptp(np.linalg.norm(points[:, parents] - points[:, children], axis=2), axis=0).max() < 0.01


def test_the_generators_average_is_the_mean_movement(train):
    squats = train[train.labels == "deep squat"]
    average = Clips(zoo.create("tmp").fit(squats).average("deep squat"))[0]
    depths = [np.ptp(clip.positions[:, 0, 0, 2]) for clip in squats]
    assert np.ptp(average.positions[:, 0, 0, 2]) == pytest.approx(np.mean(depths), rel=0.15)
    assert len(average.values) == pytest.approx(squats.lengths.mean(), rel=0.1)
    with pytest.raises(ValueError, match="Expected a spread"):
        zoo.create("tmp", spread=np.nan).fit(squats)
