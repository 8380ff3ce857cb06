import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from kinehub import analysis, zoo
from kinehub.transforms import Legendre


@pytest.fixture(scope="module")
def result(train):
    return analysis.cross_validate(zoo.create("posture-forest", trees=3), train)


def test_folds_equal_scikit_learns(train):
    pipeline = make_pipeline(Legendre(0), RidgeClassifier())
    expected = cross_val_predict(pipeline, train, train.labels, groups=train.subjects, cv=LeaveOneGroupOut())
    np.testing.assert_array_equal(analysis.cross_validate(pipeline, train).predicted, expected)


def test_figures_equal_scikit_learns(result):
    expected = metrics.precision_recall_fscore_support(result.labels, result.predicted, average="macro")[:3]
    assert 0.3 < result.accuracy < 1
    assert [result.summary()[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    np.testing.assert_array_equal(result.confusion, metrics.confusion_matrix(result.labels, result.predicted))


def test_calibration_error_of_a_worked_example():
    probabilities, blank = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.35, 0.65]]), np.zeros(4)
    result = analysis.Result("", "", "", ["a", "b"], blank, blank, np.array(list("aaab")), blank, probabilities, 0, 0)
    assert result.calibration_error == pytest.approx((0.05 + 0.15) / 2)


def test_a_result_saves_and_loads(result, store):
    result.save("first")
    assert analysis.list_results() == ["first"]
    assert analysis.load_result("first").summary() == result.summary()
    assert analysis.load_result("first").predictions.equals(result.predictions)


def test_folds_keep_the_weights_of_init_and_say_that_they_saw_the_data(train):
    tuned = zoo.create("hybrid", init=zoo.load("hybrid.ui-prmd"), epochs=1, partner=0)
    result = analysis.cross_validate(tuned, train[::3], folds=2)
    assert result.accuracy > 0.8
    assert "weights that saw this dataset" in result.protocol


def test_every_protocol_on_synthetic_clips_says_so_once(train, result):
    compared = analysis.compare_representations(train, {"posture": Legendre(0)}, ["logistic"], folds=2)
    degrees = analysis.accuracy_by_degree(train, [0], folds=2, trees=2)
    trained = analysis.evaluate(zoo.load("quick.ui-prmd"), train[:3])
    protocols = result.protocol, trained.protocol, compared.table["protocol"].item(), degrees["protocol"][0]
    assert [protocol.count("synthetic") for protocol in protocols] == [1] * 4


def test_folds_that_leave_one_label_to_train_on_are_refused(train):
    two = train[np.isin(train.labels, ["deep squat", "side lunge"])]
    with pytest.raises(ValueError, match="leaves one label to train on"):
        analysis.cross_validate(zoo.create("quick"), two.with_columns(subject=two.labels), folds=2)
