import json
from dataclasses import replace

import numpy as np
import pytest

from kinehub import analysis, save_dataset, zoo
from kinehub.app import contests

pytestmark = pytest.mark.slow


@pytest.fixture
def small(store, train, test):
    """Three labels, with a sixth of the test clips labelled wrongly so that there are mistakes."""
    splits = {
        name: clips[np.isin(clips.labels, train.labels[:3])] for name, clips in [("train", train), ("test", test)]
    }
    labels = splits["test"].labels.copy()
    labels[::6] = np.roll(labels, 1)[::6]
    save_dataset(splits | {"test": splits["test"].with_columns(label=labels)}, "small")
    return "small"


def test_an_architecture_gets_the_figure_of_the_evaluate_command_unless_another_protocol_is_chosen(visit, small, cli):
    page, printed = visit("Models", dataset=small, score="quick"), json.loads(cli("evaluate", "quick", small, "--json"))
    assert printed["protocol"] in page.said("markdown")
    assert page.test.dataframe[-1].value["accuracy"][0] == round(100 * printed["accuracy"], 1)
    assert page.python()["board"]["accuracy"][0] == printed["accuracy"]
    assert "test split, held-out people" in page.set("Protocol", "train, then test").said("markdown")


def test_what_is_known_shows_before_anything_is_scored(visit, store, test, monkeypatch):
    analysis.evaluate(zoo.load("quick.ui-prmd"), test[:20], protocol="my own protocol").save("mine")
    monkeypatch.setattr(contests.Protocol, "score", lambda *_: contests.st.stop())
    assert "my own protocol" in visit("Models").said("markdown")


def test_a_percentage_is_rounded(app, test):
    model = zoo.load("quick.ui-prmd")
    labels = np.where(np.arange(67) < 12, np.roll(model.predict(test[:67]), 1), model.predict(test[:67]))
    result = analysis.evaluate(model, test[:67], y=labels, protocol="mine")
    assert result.accuracy == pytest.approx(0.8209, abs=1e-4)
    result.save("mine")
    app.open("models?score=", "demo-exercises: mine")
    app.sees("result mine82.167")  # the table's cells: the model, its accuracy and its clips


def test_mistakes_explain_only_a_model_that_was_wrong(visit, store, test):
    model, clips = zoo.load("quick.ui-prmd"), test[:20]
    result = analysis.evaluate(model, clips)
    for name, row in {"a": 0, "b": 1}.items():
        shares = np.array([np.equal(result.classes, label) for label in clips.labels], float)
        shares[row] = np.roll(shares[row], 1)
        replace(result, probabilities=shares).save(name)
    page = visit("Models", score="", view="Mistakes", first="result a", second="result b")
    explained = [page.set("Mistake", number).widget("Explain") for number in (1, 2)]
    assert sorted(widget.options for widget in explained) == [["result a"], ["result b"]]


def test_a_cross_validated_mistake_is_explained_by_the_model_of_its_fold(visit, small):
    page = visit("Models", dataset=small, score=["quick", "posture-forest"], view="Mistakes", folds=2)
    made, name = page.python(), page.widget("Explain").value
    assert made["model"].predict(made["clip"])[0] == made["wrong"]["first" if name == "quick" else "second"][0]
    assert made["figure"].data
    assert page.view("Compare").python()["comparison"].verdict() in page.said()
