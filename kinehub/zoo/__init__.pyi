from .catalogue import create as create
from .catalogue import list_architectures as list_architectures
from .catalogue import list_models as list_models
from .catalogue import load as load
from .catalogue import save as save
from .classifiers.custom import register as register
from .classifiers.pipeline import from_pipeline as from_pipeline
