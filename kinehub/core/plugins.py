"""Lets installed packages add to kinehub's tables of models, transforms, readers and datasets."""

import warnings
from collections.abc import Iterator, Mapping
from importlib.metadata import entry_points
from multiprocessing import parent_process
from threading import RLock
from typing import TypeVar

GROUP = "kinehub.plugins"
T = TypeVar("T")

_LOADING = RLock()
_faults: list[str] = []
_has_started = False


def load_plugins() -> list[str]:
    """Import every installed plug-in, once. Returns what is wrong with those that failed."""
    global _has_started
    with _LOADING:
        if not _has_started:
            _has_started = True  # first, since a plug-in may itself look a name up
            for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
                try:
                    entry.load()
                except (Exception, SystemExit) as error:
                    package = entry.dist.name if entry.dist else entry.name
                    _faults.append(
                        f"The plug-in {entry.value} failed to load ({type(error).__name__}: {error}), so what it adds "
                        f"may be missing. Upgrade or uninstall the package {package}."
                    )
                    if parent_process() is None:  # a worker's warning would be blamed on the file that it reads
                        warnings.warn(_faults[-1], stacklevel=2)
    return _faults


class Extensible(Mapping[str, T]):
    """A table by name. Plug-ins are imported only when it is listed, or asked for a name that it lacks."""

    def __init__(self, kind: str, entries: Mapping[str, T]) -> None:
        self.kind, self.entries = kind, dict(entries)
        self.origins: dict[str, str] = {}  # of the entries that were added

    def __getitem__(self, name: str) -> T:
        if name not in self.entries:
            load_plugins()
        return self.entries[name]

    def __iter__(self) -> Iterator[str]:
        load_plugins()
        return iter(self.entries)

    def __len__(self) -> int:
        load_plugins()
        return len(self.entries)

    def added(self) -> dict[str, str]:
        """The origin of each entry that is not kinehub's own."""
        load_plugins()
        return self.origins

    def add(self, name: str, entry: T, origin: str) -> None:
        """Only the same `origin` may give a name again, as a notebook does that is rerun."""
        if name in self.entries and self.origins.get(name) != origin:
            owner = self.origins.get(name, "kinehub")
            raise ValueError(f"There already is {self.kind} {name!r}, from {owner}. Choose another name.")
        self.entries[name], self.origins[name] = entry, origin


def origin_of(definition: object) -> str:
    """Where a class or function was defined."""
    return f"{definition.__module__}.{getattr(definition, '__name__', type(definition).__name__)}"
