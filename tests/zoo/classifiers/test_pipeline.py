import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from kinehub import zoo
from kinehub.transforms import BodyFrame, FillGaps, Legendre


def test_the_best_pipeline_of_a_grid_search_saves_and_loads(train, test, tmp_path):
    pipeline = make_pipeline(FillGaps(), BodyFrame(), Legendre(), RandomForestClassifier(20, random_state=0))
    search = GridSearchCV(pipeline, {"legendre__degree": [0, 3]}, cv=GroupKFold(3), n_jobs=2, error_score="raise")
    best = search.fit(train, train.labels, groups=train.subjects).best_estimator_
    loaded = zoo.load(zoo.from_pipeline(best).save(tmp_path))
    np.testing.assert_allclose(loaded.predict_proba(test), best.predict_proba(test), atol=1e-6)
    assert loaded.score(test) > 0.8


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 10])
@pytest.mark.parametrize(
    "head", [LinearSVC(), LogisticRegression(), MLPClassifier(max_iter=30), ExtraTreesClassifier(9)]
)
def test_stored_heads_predict_as_scikit_learn(head, classes, train, test, tmp_path):
    pipeline = make_pipeline(Legendre(2), StandardScaler(), PCA(12), head).fit(train, np.arange(len(train)) % classes)
    loaded = zoo.load(zoo.from_pipeline(pipeline).save(tmp_path))
    np.testing.assert_array_equal(loaded.predict(test), pipeline.predict(test))


def test_a_head_that_needs_pickle_is_refused(train):
    with pytest.raises(ValueError, match="KNeighborsClassifier cannot be stored"):
        zoo.from_pipeline(make_pipeline(Legendre(), KNeighborsClassifier())).fit(train)
