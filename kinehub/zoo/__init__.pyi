from .base.model import load as load
from .catalogue import create as create
from .catalogue import list_architectures as list_architectures
from .catalogue import register as register
from .catalogue import save as save
from .classifiers.pipeline import from_pipeline as from_pipeline
from .encoders.pooling import pool as pool
from .storage.folders import list_models as list_models
