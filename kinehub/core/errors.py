"""Shared wording of errors, and warnings kept for later."""

import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from threading import RLock

import numpy as np

_COLLECTING = RLock()  # a process has one warning filter, which the threads of a Dask worker would share


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def unknown(kind: str, name: object, known: Iterable[object]) -> ValueError:
    """The error for a name that is not among the known ones, suggesting the nearest."""
    choices = {str(choice).lower(): str(choice) for choice in known}
    nearest = get_close_matches(str(name).lower()[:200], choices, n=1, cutoff=0.5)
    hint = f" Did you mean {choices[nearest[0]]!r}?" if nearest else ""
    return ValueError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed(choices.values(), 40) or 'none'}.")


def require_known(kind: str, known: Collection[object], *names: object) -> None:
    """Refuse the first of the names that is not among the known ones."""
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)


def require_whole(name: str, value: object, least: int) -> None:
    """Refuse a setting that is not a whole number of at least `least`."""
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"Expected {name} to be a whole number of at least {least}, but got {value!r}.")


def require_positive(name: str, value: object) -> None:
    """Refuse a setting that is not a finite number above 0."""
    if not (isinstance(value, int | float | np.integer | np.floating) and 0 < value < np.inf):
        raise ValueError(f"Expected a {name} above 0, but got {value!r}.")


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """A list that holds, once the block has ended, what was warned of in it."""
    notes: list[str] = []
    with _COLLECTING, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    notes += dict.fromkeys(str(warning.message) for warning in caught)
