"""Progress bars for long work."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int | None], object]
_LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """The items, with a bar on standard error once they have taken two seconds, if someone is watching."""
    if listener := _LISTENER.get():
        return _reported(items, description, len(items) if isinstance(items, Sized) else total, listener)
    if not is_watched():
        return items
    from tqdm.auto import tqdm

    return tqdm(items, description, total, leave=False, delay=2, mininterval=0.5)


def is_watched() -> bool:
    """True in a terminal or a notebook, and false where standard error is a log or a pipe."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    """Inside the block, `listener(description, done, total)` takes the place of the bars."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def _reported(items: Iterable[T], description: str, total: int | None, listener: Listener) -> Iterator[T]:
    for done, item in enumerate(items):
        listener(description, done, total)
        yield item
