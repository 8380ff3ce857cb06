"""The model behind one answer of a cross-validation, which keeps none."""

from kinehub import zoo
from kinehub.analysis.evaluation.validation import LabelledFolds, choose_split
from kinehub.loaders.load import load_dataset
from kinehub.loaders.splits import splits_of
from kinehub.zoo.base.classifier import Classifier, require_classifier


def fold_model(architecture: str, dataset: str, fold: int, by: str = "subject", folds: int = 5) -> Classifier:
    """The architecture, trained as `score` trains it for one of its folds."""
    clips = choose_split(splits_of(load_dataset(dataset)), "all")
    folded = LabelledFolds(clips, by, folds, 0)
    return require_classifier(zoo.create(architecture)).fit(folded.clips[folded.splits[fold][0]])
