import numpy as np
import pytest

from kinehub import zoo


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


@pytest.mark.slow
def test_primitives_need_no_torch(python):
    printed = python(
        "from kinehub import zoo\n"
        "clips = zoo.load('tmp.ui-prmd').sample(20)\n"
        "zoo.load(zoo.create('tmp-forest', trees=3).fit(clips).save('model')).predict(clips)\n"
        "import sys; print({'torch', 'polars', 'plotly'} & sys.modules.keys())"
    )
    assert printed == "set()\n"
