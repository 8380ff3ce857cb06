"""The names under which classes are created and stored. A saved model can name nothing else."""

from pkgutil import resolve_name
from typing import Any, TypeVar

from kinehub import transforms
from kinehub.core.errors import unknown

T = TypeVar("T", bound=type)

# Each architecture's module in this package and its class there, imported on first use.
ARCHITECTURES: dict[str, str | type] = {
    "quick": "classifiers.quick:Quick",
    "posture-forest": "classifiers.posture_forest:PostureForest",
    "pipeline": "classifiers.pipeline:PipelineClassifier",
    "gaussian": "generators.gaussian:Gaussian",
}

# Estimators whose settings can be stored. What they have learned is stored as `frozen` makes it.
SKLEARN = {
    name: f"sklearn.{module}:{name}"
    for module, names in {
        "pipeline": "Pipeline",
        "preprocessing": "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler",
        "decomposition": "PCA TruncatedSVD",
        "discriminant_analysis": "LinearDiscriminantAnalysis",
        "ensemble": "RandomForestClassifier ExtraTreesClassifier",
        "tree": "DecisionTreeClassifier",
        "linear_model": "LogisticRegression RidgeClassifier RidgeClassifierCV",
        "svm": "LinearSVC",
        "neural_network": "MLPClassifier",
    }.items()
    for name in names.split()
}

_PARTS: dict[str, type] = {}


def part(cls: T) -> T:
    """Let a dataclass be stored inside a model."""
    _PARTS[cls.__name__] = cls
    return cls


def architecture(name: str) -> Any:
    if name not in ARCHITECTURES:
        raise unknown("architecture", name, ARCHITECTURES)
    entry = ARCHITECTURES[name]
    return resolve_name(f"kinehub.zoo.{entry}") if isinstance(entry, str) else entry


def class_named(name: str) -> Any:
    if name in _PARTS:
        return _PARTS[name]
    if name in dir(transforms):
        return getattr(transforms, name)
    return resolve_name(SKLEARN[name]) if name in SKLEARN else architecture(name)


def name_of(cls: type) -> str:
    location = f"{cls.__module__}:{cls.__name__}".removeprefix("kinehub.zoo.")
    for name, entry in ARCHITECTURES.items():
        if entry in (cls, location):
            return name
    if cls.__name__ in (*_PARTS, *dir(transforms), *SKLEARN) and class_named(cls.__name__) is cls:
        return cls.__name__
    raise ValueError(
        f"A model that holds a {cls.__name__} cannot be stored without pickle. "
        f"Use kinehub's transforms and these estimators: {', '.join(SKLEARN)}."
    )
