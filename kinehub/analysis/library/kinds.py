"""Whether a name stands for a dataset or a model."""

from contextlib import suppress
from pathlib import Path

from kinehub.core.errors import require_known, unknown
from kinehub.hub.dataset_files import MANIFEST
from kinehub.hub.remote import NotOnHub, is_repo_id
from kinehub.hub.store import DATASETS, MODELS, name_and_revision
from kinehub.loaders.catalogue import is_reserved
from kinehub.loaders.load import dataset_manifest, list_datasets
from kinehub.zoo.storage.files import CONFIG
from kinehub.zoo.storage.folders import list_models

SHELVES = {"dataset": DATASETS, "model": MODELS}


def kind_of(name: str, kind: str | None = None) -> str:
    """`dataset` or `model`, whichever goes by the name. `kind` decides where both do."""
    if kind is not None:
        require_known("kind", SHELVES, kind)
        return kind
    base, revision = name_and_revision(name)
    if is_repo_id(base):
        with suppress(NotOnHub, ConnectionError):
            dataset_manifest(base, revision)
            return "dataset"
        return "model"
    named = {"dataset": is_reserved(base) or base in list_datasets(), "model": base in list_models()}
    stored = {key: Path(base, file).expanduser().is_file() for key, file in (("dataset", MANIFEST), ("model", CONFIG))}
    found = [key for key, is_so in (named if any(named.values()) else stored).items() if is_so]
    if not found:
        raise unknown("dataset or model", base, [*list_datasets(), *list_models()])
    if len(found) > 1:
        raise ValueError(f"Both a dataset and a model are called {base!r}. Say which, with --kind.")
    return found[0]
