"""Takes local paths and the user's name out of what is pushed."""

import getpass
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

_ROOT = r"(?:file://[^/\s]*/|[A-Za-z]:[\\/]|\\\\|~[\w.-]*[\\/]|\.\.?[\\/]|/(?=[^/\s][^/\n]*/[^/\s]))"
# A path may hold spaces where it is clear how far it goes: as the whole text, or in quotes.
_PATH = re.compile(
    rf"\A{_ROOT}.+|(?<='){_ROOT}[^'\n]+(?=')|(?<=\"){_ROOT}[^\"\n]+(?=\")|(?<![^\s=(\[,;]){_ROOT}[^\s'\",;)\]]+"
)
# Accounts that name nobody, and whose names are ordinary words in movement data.
_ANONYMOUS = {"root", "user", "admin", "administrator", "runner", "test", "guest", "app", "lab", "data", "home"}


def _last_part(path: str) -> str:
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1]


class Scrubber:
    """Keeps only the last part of a path, and writes `user` for the account's name. Different texts stay different."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.replaced: dict[str, str] = {}
        self._repeats: Counter[str] = Counter()
        self._taken, self._home = set(taken), str(Path.home())
        names = {Path.home().name}
        with suppress(KeyError, OSError):  # an account without a name, as in some containers
            names.add(getpass.getuser())
        names = {re.escape(name) for name in names if len(name) > 2 and name.lower() not in _ANONYMOUS}
        word = rf"(?<![^\W\d_])(?:{'|'.join(sorted(names, key=len, reverse=True)) or '(?!)'})(?![^\W\d_])"
        self._user = re.compile(rf"(?P<hub>[\w.-]+/[\w.-]+@[0-9a-f]{{12}})|{word}", re.I)

    def paths(self, text: str) -> str:
        """For labels, joints and settings, where a word that equals the user's name means something else."""
        return self._distinct(text, self._without_paths(text))

    def text(self, text: str) -> str:
        """The owner in `owner/name@revision` is on the Hub already, and stays."""
        return self._distinct(text, self._without_user(self._without_paths(text)))

    def _without_user(self, text: str) -> str:
        return self._user.sub(lambda found: found["hub"] or "user", text)

    def _without_paths(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        if " " in self._home:
            text = text.replace(self._home, "~")
        return _PATH.sub(lambda found: self._without_user(_last_part(found[0])), text)

    def _distinct(self, text: str, clean: str) -> str:
        if clean != text and text not in self.replaced:
            free = clean
            while free in self._taken:
                self._repeats[clean] += 1
                free = f"{clean} ({self._repeats[clean] + 1})"
            self._taken.add(free)
            self.replaced[text] = free
        return text if clean == text else self.replaced[text]


def map_texts(function: Callable[[str], str], value: Any, keys: bool = False) -> Any:
    """Nested lists, tuples and dictionaries, with the function applied to every text in them."""
    match value:
        case str():
            return function(value)
        case list() | tuple():
            return type(value)(map_texts(function, entry, keys) for entry in value)
        case dict():
            return {function(key) if keys else key: map_texts(function, entry, keys) for key, entry in value.items()}
    return value
