"""The names under which classes are created and stored. A saved model can name nothing else."""

from pkgutil import resolve_name
from typing import Any, TypeVar

from kinehub import transforms
from kinehub.core.errors import require_known

T = TypeVar("T", bound=type)

# Each architecture's module in this package and its class there, imported on first use.
ARCHITECTURES: dict[str, str | type] = {
    "quick": "classifiers.quick:Quick",
    "posture-forest": "classifiers.feature_heads:PostureForest",
    "legendre-forest": "classifiers.feature_heads:LegendreForest",
    "tmp-forest": "classifiers.feature_heads:TMPForest",
    "autoencoder-forest": "classifiers.feature_heads:AutoencoderForest",
    "hybrid": "classifiers.hybrid:Hybrid",
    "st-gcn": "classifiers.st_gcn:STGCN",
    "hyperformer": "classifiers.hyperformer:Hyperformer",
    "arima": "classifiers.arima:Arima",
    "lstm": "classifiers.profile_networks:LSTM",
    "gru": "classifiers.profile_networks:GRU",
    "cnn": "classifiers.profile_networks:CNN",
    "pipeline": "classifiers.pipeline:PipelineClassifier",
    "gaussian": "generators.gaussian:Gaussian",
    "tmp": "generators.tmp:TMPGenerator",
    "cvae": "generators.cvae:CVAE",
    "cgan": "generators.gan:CGAN",
    "cwgan": "generators.gan:CWGAN",
    "cvq-vae": "generators.cvq_vae:CVQVAE",
    "flow": "generators.flow:Flow",
    "pca-ridge": "video.pca_ridge:PCARidge",
    "rrae": "video.rrae:RRAE",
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

_DATACLASSES: dict[str, type] = {}


def storable(cls: T) -> T:
    """Let a dataclass be stored inside a model."""
    _DATACLASSES[cls.__name__] = cls
    return cls


def architecture(name: str) -> Any:
    """The class of an architecture."""
    require_known("architecture", ARCHITECTURES, name)
    entry = ARCHITECTURES[name]
    return resolve_name(f"kinehub.zoo.{entry}") if isinstance(entry, str) else entry


def class_named(name: str) -> Any:
    """The allowed class that a config names."""
    if name in _DATACLASSES:
        return _DATACLASSES[name]
    if name in dir(transforms):
        return getattr(transforms, name)
    return resolve_name(SKLEARN[name]) if name in SKLEARN else architecture(name)


def require_storable(estimator: object) -> None:
    name_of(type(estimator))


def name_of(cls: type) -> str:
    """The name under which a class is stored. One that is not allowed is refused."""
    location = f"{cls.__module__}:{cls.__name__}".removeprefix("kinehub.zoo.")
    for name, entry in ARCHITECTURES.items():
        if entry in (cls, location):
            return name
    if cls.__name__ in (*_DATACLASSES, *dir(transforms), *SKLEARN) and class_named(cls.__name__) is cls:
        return cls.__name__
    raise ValueError(
        f"A model that holds a {cls.__name__} cannot be stored without pickle. "
        f"Use kinehub's transforms and these estimators: {', '.join(SKLEARN)}."
    )
