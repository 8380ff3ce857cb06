import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from kinehub import analysis, save_dataset, zoo
from kinehub.transforms import Legendre


@pytest.fixture(scope="module")
def result(train):
    return analysis.cross_validate(zoo.create("posture-forest", trees=3), train)


def test_folds_equal_scikit_learns(train):
    pipeline = make_pipeline(Legendre(0), RidgeClassifier())
    expected = cross_val_predict(pipeline, train, train.labels, groups=train.subjects, cv=LeaveOneGroupOut())
    np.testing.assert_array_equal(analysis.cross_validate(pipeline, train).predicted, expected)


def test_figures_of_a_worked_example():
    probabilities, blank = np.array([[6, 3, 1], [2, 5, 3], [4, 2, 4], [1, 8, 1]]) / 10, np.zeros(4)
    labels = np.array(list("aabb"), object)
    result = analysis.Result("", "", "", ["a", "b", "c"], blank, blank, labels, blank, probabilities, 0, 0)
    assert [result.top(k) for k in (1, 2, 3)] == [0.5, 0.5, 1]
    assert result.confusion.tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 0]]
    assert result.by_class.rows() == [("a", 2, 0.5, 0.5, 0.5), ("b", 2, 0.5, 0.5, 0.5)]


def test_calibration_error_of_a_worked_example():
    probabilities, blank = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.35, 0.65]]), np.zeros(4)
    result = analysis.Result("", "", "", ["a", "b"], blank, blank, np.array(list("aaab")), blank, probabilities, 0, 0)
    assert result.calibration_error == pytest.approx((0.05 + 0.15) / 2)


def test_a_result_saves_and_loads(result, store):
    result.save("first")
    assert analysis.list_results() == ["first"]
    assert analysis.load_result("first").summary() == result.summary()
    assert analysis.load_result("first").predictions.equals(result.predictions)


@pytest.mark.slow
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
    with pytest.raises(ValueError, match=r"cannot be measured.*from one person alone"):
        analysis.cross_validate(zoo.create("quick"), two.with_columns(subject=two.labels), folds=2)


def test_a_label_from_one_person_is_named_and_not_counted_as_wrong(train):
    clips = train[(train.labels != "side lunge") | (train.subjects == train.subjects[0])]
    pipeline = make_pipeline(Legendre(0), RidgeClassifier())
    result = analysis.cross_validate(pipeline, clips)
    assert "left out 3 clips of labels from one person alone: side lunge" in result.protocol
    expected = cross_val_predict(pipeline, clips, clips.labels, groups=clips.subjects, cv=LeaveOneGroupOut())
    np.testing.assert_array_equal(result.predicted, expected[clips.labels != "side lunge"])


@pytest.mark.parametrize("clips_per_file", [1, 3])
def test_one_person_with_one_file_per_exercise_cannot_be_measured(train, cli, store, clips_per_file):
    clips = train[: 10 * clips_per_file]
    save_dataset(clips.with_columns(recording=clips.labels), "alone")
    assert "Accuracy cannot be measured" in cli("evaluate", "quick", "alone", fails=True)
    with pytest.raises(ValueError, match="nothing to learn"):
        analysis.cross_validate_few(zoo.create("quick"), clips.with_columns(recording=clips.labels))


SCORES = np.random.default_rng(0).uniform(20, 90, 38)


@pytest.mark.parametrize("y", [SCORES, SCORES.round(1).astype(str), SCORES.astype(int), np.resize([0.5, 1.5], 38)])
def test_continuous_targets_are_refused(train, y):
    for architecture in ("quick", "gaussian"):
        with pytest.raises(ValueError, match="continuous"):
            zoo.create(architecture).fit(train[:38], y)
    with pytest.raises(ValueError, match="continuous"):
        analysis.cross_validate(make_pipeline(Legendre(0), RidgeClassifier()), train[:38], y=y)
    with pytest.raises(ValueError, match="continuous"):
        analysis.evaluate(zoo.load("quick.ui-prmd"), train[:38], y=y)


def test_the_shell_refuses_continuous_labels(train, cli, store):
    save_dataset(train[:38].with_columns(label=SCORES), "scored")
    assert "continuous" in cli("train", "quick", "scored", "--name", "mine", fails=True)
    assert "quick-regressor" in cli("evaluate", "quick", "scored", fails=True)


@pytest.mark.parametrize(("y", "classes"), [(np.arange(30), 30), (np.resize(["0.8", "1.2"], 30), 2)])
def test_codes_and_named_speeds_are_classes(train, y, classes):
    assert len(zoo.create("quick", mixtures=2).fit(train[:30], y).classes_) == classes
