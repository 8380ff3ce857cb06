"""Remembers which models were saved here, so that no limit meant for a stranger's model keeps one from opening."""

from hashlib import sha256
from pathlib import Path

from kinehub.core.files import digest_of
from kinehub.core.home import home
from kinehub.zoo.storage.files import CONFIG


def trust(config: bytes) -> None:
    """The config holds the digest of the weights, so this covers both, wherever they are moved."""
    mark = _mark(sha256(config).hexdigest())
    if not mark.exists():  # in a shared store it may be someone else's
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def is_trusted(folder: Path) -> bool:
    """Whether the folder's config, and any that an interrupted save left there, was written with this store."""
    configs = [folder / CONFIG, *folder.glob(".config-*.json")]
    return all(config.is_file() and _mark(digest_of(config)).exists() for config in configs)


def _mark(digest: str) -> Path:
    return home() / "trusted" / digest
