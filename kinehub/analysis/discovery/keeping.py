"""Recordings whose groups have been named, as a dataset and a model in the store."""

from kinehub import zoo
from kinehub.analysis.projects.training import require_free
from kinehub.core.clips import Clips
from kinehub.loaders.save import save_dataset
from kinehub.transforms.segment import Segment


def save_named(marked: Clips, name: str) -> str:
    """Save a clip for each event of the recordings, and return `name@revision`."""
    return f"{name}@{save_dataset(Segment('events').transform(marked), name)}"


def train_named(marked: Clips, dataset: str) -> str:
    """Save a `transfer` model of the events that `dataset` was cut from, and return `name@revision`."""
    base = dataset.partition("@")[0]
    require_free(f"transfer.{base}", base)
    model = zoo.create("transfer").fit(marked)
    model.dataset_ = dataset
    return f"transfer.{base}@{zoo.save(model, f'transfer.{base}')}"
