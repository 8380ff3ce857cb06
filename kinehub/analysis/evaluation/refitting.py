"""Models to go with a cross-validation, which keeps none."""

from kinehub import zoo
from kinehub.analysis.evaluation.score_result import ScoreResult
from kinehub.analysis.evaluation.validation import LabelledFolds, choose_split
from kinehub.analysis.projects.training import require_free
from kinehub.loaders.load import load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.classifier import Classifier, require_classifier
from kinehub.zoo.base.regressor import Regressor
from kinehub.zoo.catalogue import check_model_name


def fold_model(architecture: str, dataset: str, fold: int, by: str = "subject", folds: int = 5) -> Classifier:
    """The architecture, trained as `score` trains it for one of its folds."""
    clips = choose_split(splits_of(load_dataset(dataset)), "all")
    folded = LabelledFolds(clips, by, folds, 0)
    return require_classifier(zoo.create(architecture)).fit(folded.clips[folded.splits[fold][0]])


def save_trained(architecture: str, dataset: str, name: str, target: str, result: ScoreResult) -> str:
    """Train a regressor on all clips of `name@revision`, and save it with the result in its card."""
    require_free(check_model_name(name), dataset.partition("@")[0])
    model = zoo.create(architecture)
    assert isinstance(model, Regressor)
    model.fit(choose_split(splits_of(load_dataset(dataset)), "all"), target=target)
    model.dataset_ = dataset
    model.add_evaluation(result)
    return f"{name}@{zoo.save(model, name)}"
