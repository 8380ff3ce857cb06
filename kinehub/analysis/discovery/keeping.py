"""Recordings whose groups have been named, as a dataset and a model in the store."""

from kinehub import zoo
from kinehub.analysis.projects.training import require_free
from kinehub.cards.dataset import About
from kinehub.core.clips import Clips
from kinehub.hub.store import DATASETS
from kinehub.loaders.load import dataset_manifest
from kinehub.loaders.save import save_dataset
from kinehub.transforms.segment import Segment

_ABOUT = About(summary="Pieces of recordings that a model cut and grouped, under the names given to their groups.")


def save_named(marked: Clips, name: str) -> str:
    """Save a clip for each event of the recordings, and return `name@revision`."""
    if name in DATASETS.names() and dataset_manifest(name).about != _ABOUT:
        raise ValueError(f"There is a dataset {name} of other clips. Choose another name.")
    return f"{name}@{save_dataset(Segment('events').transform(marked), name, _ABOUT)}"


def train_named(marked: Clips, dataset: str) -> str:
    """Save a `transfer` model of the events that `dataset` was cut from, and return `name@revision`."""
    base = dataset.partition("@")[0]
    require_free(f"transfer.{base}", base)
    model = zoo.create("transfer").fit(marked)
    model.dataset_ = dataset
    return f"transfer.{base}@{zoo.save(model, f'transfer.{base}')}"
