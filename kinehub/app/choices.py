"""Widgets whose values are kept in the address under `key`, and outlast a visit to another page.

A value that is not on offer for a while, such as a class of another dataset, gives way to the default and comes back.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from kinehub.app.address import address, choose
from kinehub.app.messages import plainly

T = TypeVar("T")


def select(label: str, options: Iterable[T], key: str, usual: T | None = None, **more: Any) -> Any:
    """One of the options, by default the first; None if there are none."""
    by_text = {str(option): option for option in options}
    if usual not in by_text.values():
        usual = next(iter(by_text.values()), None)
    return st.selectbox(label, list(by_text.values()), **_one(key, usual, by_text.get), **more)


def several(label: str, options: Iterable[str], key: str, usual: Sequence[str] = (), **more: Any) -> list[str]:
    options, wanted = list(options), _wanted(key)
    value = [text for text in dict.fromkeys(wanted) if text in options][: more.get("max_selections")]
    address().refuse(key, [text for text in wanted if text and text not in value])
    if not value and wanted != [""]:
        value = list(usual)
    address().shown[key] = [] if value == list(usual) else value or [""]
    return st.multiselect(label, options, wrap=True, **_kept(key, value), **more)


def slider(label: str, low: Any, high: Any, usual: Any, key: str, **more: Any) -> Any:
    return st.slider(label, low, high, **_one(key, usual, _number_within(low, high)), **more)


def number(label: str, low: Any, high: Any, usual: Any, key: str, **more: Any) -> Any:
    """With None as the `usual` value, it may be left empty."""
    empty = {"value": None} if usual is None else {}
    return st.number_input(label, low, high, **empty, **_one(key, usual, _number_within(low, high)), **more)


def nth(label: str, count: int, key: str, usual: int = 1, **more: Any) -> int:
    """An index below `count`, chosen by its number from 1."""
    return number(f"{label} (1 to {count:,})", 1, count, min(usual, count), key, **more) - 1


def text(label: str, key: str, usual: str = "", **more: Any) -> str:
    return st.text_input(label, **_one(key, usual, str), **more).strip()


def toggle(label: str, key: str, usual: bool = False, **more: Any) -> bool:
    return st.toggle(label, **_one(key, usual, lambda text: {"true": True, "false": False}.get(text.lower())), **more)


def views(shown: Mapping[str, Any], *arguments: Any) -> None:
    """Tabs, of which only the open one is computed."""
    tabs = st.tabs(list(shown), **_one("view", next(iter(shown)), lambda text: text if text in shown else None))
    for tab, show in zip(tabs, shown.values(), strict=True):
        if tab.open:
            with tab, plainly():
                show(*arguments)


def _wanted(key: str) -> list[str]:
    return address().holder(key).get(key, [])


def _one(key: str, usual: Any, parse: Callable[[str], Any]) -> dict[str, Any]:
    """`parse` gives None for text that is not on offer."""
    wanted = _wanted(key)
    value = parse(wanted[-1]) if wanted else None
    if value is None:
        address().refuse(key, [text for text in wanted[-1:] if text])
        value = usual
    is_stated = value != usual or (key == "dataset" and value is not None)  # which tells Back from a bare link
    address().shown[key] = [str(value)] if is_stated else []
    return _kept(key, value)


def _kept(key: str, value: Any) -> dict[str, Any]:
    """The arguments of a widget that shows `value`."""
    state, name = st.session_state, f"{address().page}: {key}"
    if name not in state or state[name] != value:  # setting it needlessly would undo what is being typed
        state[name] = value
    return {"key": name, "on_change": lambda: choose(key, state[name])}


def _number_within(low: float, high: float) -> Callable[[str], float | None]:
    def parse(text: str) -> float | None:
        try:
            value = type(low)(text)
        except ValueError:
            return None
        return value if low <= value <= high else None

    return parse
