"""Progress bars for long work."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """The items, with a bar on standard error once they have taken two seconds. `TQDM_DISABLE=1` hides it."""
    return tqdm(items, description, total, leave=False, delay=2, mininterval=0.5)
