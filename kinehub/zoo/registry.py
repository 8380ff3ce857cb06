"""The names under which classes are created and stored. A saved model can name nothing else."""

from pkgutil import resolve_name
from typing import Any, TypeVar

from kinehub import transforms
from kinehub.core.errors import require_known
from kinehub.core.plugins import Extensible, origin_of

T = TypeVar("T", bound=type)

# Each architecture's module in this package and its class there, imported on first use.
OWN_ARCHITECTURES: dict[str, str] = {
    "quick": "classifiers.quick:Quick",
    "transfer": "classifiers.transfer:Transfer",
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
    "quick-regressor": "regressors.quick:QuickRegressor",
    "transfer-regressor": "regressors.transfer:TransferRegressor",
    "pipeline-regressor": "regressors.pipeline:PipelineRegressor",
    "encoder": "encoders.encoder:Encoder",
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

ARCHITECTURES = Extensible[str | type]("an architecture", OWN_ARCHITECTURES)
ADDED_TRANSFORMS = Extensible[type]("a transform", {})

# Each task's folder in this package, and the base class of its models.
_TASKS = {
    "classifier": ("classifiers", "Classifier"),
    "generator": ("generators", "Generator"),
    "regressor": ("regressors", "Regressor"),
    "video": ("video", "VideoModel"),
    "encoder": ("encoders", "Encoder"),
}

# Estimators whose settings can be stored. What they have learned is stored as `frozen` makes it.
SKLEARN = {
    name: f"sklearn.{module}:{name}"
    for module, names in {
        "pipeline": "Pipeline",
        "preprocessing": "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler",
        "decomposition": "PCA TruncatedSVD",
        "discriminant_analysis": "LinearDiscriminantAnalysis",
        "ensemble": "RandomForestClassifier ExtraTreesClassifier RandomForestRegressor ExtraTreesRegressor",
        "tree": "DecisionTreeClassifier DecisionTreeRegressor",
        "linear_model": "LogisticRegression RidgeClassifier RidgeClassifierCV LinearRegression Ridge RidgeCV "
        "Lasso LassoCV ElasticNet ElasticNetCV HuberRegressor BayesianRidge",
        "cross_decomposition": "PLSRegression",
        "svm": "LinearSVC LinearSVR",
        "neural_network": "MLPClassifier MLPRegressor",
    }.items()
    for name in names.split()
}

_DATACLASSES: dict[str, type] = {}
_ADDED = "transform "  # before the stored name of an added transform, so that it never clashes with kinehub's classes


def storable(cls: T) -> T:
    """Let a dataclass be stored inside a model."""
    _DATACLASSES[cls.__name__] = cls
    return cls


def register_transform(cls: T) -> T:
    """A decorator after which a transform of your own is saved and loaded with a pipeline, and shown in the app.

    Parameters
    ----------
    cls
        A subclass of `ClipTransform` or `FeatureTransform` of `kinehub.transforms.base`. It goes by its class's name.

    Returns
    -------
    type
        The class that it is given.
    """
    from kinehub.transforms.base import ClipTransform, FeatureTransform

    if not (isinstance(cls, type) and issubclass(cls, ClipTransform | FeatureTransform)):
        raise ValueError(f"Expected a subclass of ClipTransform or FeatureTransform, but got {cls!r}.")
    if cls.__name__ in dir(transforms):
        raise ValueError(f"There already is a transform {cls.__name__!r}, from kinehub. Choose another name.")
    ADDED_TRANSFORMS.add(cls.__name__, cls, origin_of(cls))
    return cls


def task_of(name: str) -> str | None:
    """What an architecture's models do, found without importing it. None if it is not registered."""
    entry = ARCHITECTURES.get(name)
    if isinstance(entry, str):
        return next(task for task, (folder, _) in _TASKS.items() if entry.startswith(f"{folder}."))
    bases = [base.__name__ for base in entry.__mro__ if base.__module__.startswith("kinehub.")] if entry else []
    return next((task for task, (_, base) in _TASKS.items() if base in bases), None)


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
    if name.startswith(_ADDED):
        require_known("transform", ADDED_TRANSFORMS, name.removeprefix(_ADDED))
        return ADDED_TRANSFORMS[name.removeprefix(_ADDED)]
    return resolve_name(SKLEARN[name]) if name in SKLEARN else architecture(name)


def require_storable(estimator: object) -> None:
    name_of(type(estimator))


def name_of(cls: type) -> str:
    """The name under which a class is stored. One that is not allowed is refused."""
    location = f"{cls.__module__}:{cls.__name__}".removeprefix("kinehub.zoo.")
    for name, own in OWN_ARCHITECTURES.items():
        if own == location:
            return name
    if cls.__name__ in (*_DATACLASSES, *dir(transforms), *SKLEARN) and class_named(cls.__name__) is cls:
        return cls.__name__
    for name, entry in ARCHITECTURES.items():
        if entry is cls:
            return name
    if ADDED_TRANSFORMS.get(cls.__name__) is cls:
        return _ADDED + cls.__name__
    raise ValueError(
        f"A model that holds a {cls.__name__} cannot be stored without pickle. "
        f"Use kinehub's transforms, registered ones, and these estimators: {', '.join(SKLEARN)}."
    )
