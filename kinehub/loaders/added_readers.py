"""Readers of formats that kinehub does not know."""

import re
from collections.abc import Callable

from kinehub.core.plugins import origin_of
from kinehub.loaders.parsing.recording import Recording
from kinehub.loaders.recordings import READERS

Reader = Callable[[bytes, str], Recording]


def register_reader(suffix: str) -> Callable[[Reader], Reader]:
    """A decorator after which `read`, every command and the app take files of another format.

    The function takes a file's bytes and its name, and returns a `kinehub.loaders.parsing.recording.Recording` in the
    file's own unit and axes, which kinehub then converts.

    Parameters
    ----------
    suffix
        How the files' names end, such as `".mvnx"`. It must be one that kinehub does not read itself.

    Returns
    -------
    Callable
        The decorator, which returns the function that it is given.
    """
    if not (isinstance(suffix, str) and re.fullmatch(r"\.[^./\\]+", suffix)):
        raise ValueError(f"Expected one suffix with its dot, such as '.mvnx', but got {suffix!r}.")

    def decorate(reader: Reader) -> Reader:
        origin = origin_of(reader)

        def guarded(content: bytes, name: str) -> Recording:
            try:
                recording = reader(content, name)
            except Exception as error:  # as a ValueError it names the file, and an import can skip it
                raise ValueError(f"{origin} cannot read {name} ({type(error).__name__}: {error}).") from error
            if not isinstance(recording, Recording) or recording.points.ndim != 4:
                raise ValueError(f"Expected {origin} to return a Recording of frames × persons × joints × 2 or 3.")
            return recording

        READERS.add(suffix.lower(), guarded, origin)
        return reader

    return decorate
