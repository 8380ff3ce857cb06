"""Metadata from file names, by a pattern such as `{subject}/{label}_{trial}.c3d`."""

import re
from difflib import get_close_matches

from kinehub.loaders.metadata import readable

_PIECE = re.compile(r"(\{[^{}]*\}|\*\*/|\*)")
_EXAMPLE = "{subject}/{label}_{trial}.c3d"
_MOST_PIECES = 10


class Pattern:
    """Matches the end of a path, whole names at a time and in any letter case. The suffix may be left out.

    A field stays within one name. `{label}` takes as much as it can and the others as little, so a label may hold the
    separator. Of two fields that touch, the second is a number. `*` is any text in a name, and `**/` any folders.
    """

    def __init__(self, text: str) -> None:
        self.text, self.fields = text, list[str]()
        pieces = _PIECE.split(readable(text).strip().replace("\\", "/").removeprefix("./"))
        if len(pieces) > 2 * _MOST_PIECES + 1 or any(set(literal) & set("{}") for literal in pieces[::2]):
            raise ValueError(
                f"Expected a pattern with up to {_MOST_PIECES} fields in braces, such as {_EXAMPLE}, but got {text!r}."
            )
        parts = []
        for index, piece in enumerate(pieces):
            touches = index > 2 and not pieces[index - 1] and pieces[index - 2].startswith("{")
            wild = {"*": "[^/]*?", "**/": "(?:[^/]+/)*"}
            parts.append(re.escape(piece) if index % 2 == 0 else wild.get(piece) or self._field(piece, touches))
        self._expression = re.compile(f"(?:.*?/)??{''.join(parts)}", re.IGNORECASE)

    def match(self, path: str) -> dict[str, str] | None:
        """The fields of a path with `/` between its names, or None if it does not fit."""
        path = readable(path)
        stem = re.sub(r"\.[^./]+$", "", path)
        found = self._expression.fullmatch(stem) or self._expression.fullmatch(path)
        return found and {name: value.strip() for name, value in found.groupdict().items()}

    def _field(self, piece: str, is_number: bool) -> str:
        name = piece[1:-1].strip().lower()
        if not name.isidentifier():
            raise ValueError(f"Expected a field with a plain name, such as {{label}}, but the pattern has {piece}.")
        meant = get_close_matches(name, ("label", "subject"), n=1, cutoff=0.8)
        if meant and meant != [name]:
            raise ValueError(f"The pattern has the field {piece}. Did you mean {{{meant[0]}}}?")
        if name in self.fields:
            return f"(?P={name})"
        self.fields.append(name)
        value = r"(?<!\d)\d+" if is_number else "[^/]+" if name == "label" else "[^/]+?"
        return f"(?P<{name}>{value})"
