"""Shared wording of errors."""

from collections.abc import Iterable
from difflib import get_close_matches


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
