"""The entry point."""

import atexit
import gc
import io
import os
import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules

import typer

from kinehub.cli import commands
from kinehub.cli.app import app
from kinehub.core.progress import is_watched

_COLLECT_AFTER = 10_000  # new objects; at Python's 700, a small job spends a tenth of its time seeking garbage


def full_app(wanted: str | None = None) -> typer.Typer:
    """The app with every command; or, as that is quicker, with the `wanted` one alone if a module has its name."""
    names = [module.name for module in iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        import_module(f"{commands.__name__}.{name}")
    return app


def _print_any_text() -> None:
    """Files and pipes get UTF-8, where Windows would choose a code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def main() -> None:
    gc.set_threshold(_COLLECT_AFTER)
    atexit.register(gc.freeze)  # or Python would search every imported module for garbage as it exits
    _print_any_text()
    if not is_watched():
        for library in ("HF_HUB", "HF_DATASETS"):
            os.environ.setdefault(f"{library}_DISABLE_PROGRESS_BARS", "1")
    warnings.formatwarning = lambda message, *_: f"Warning: {message}\n"
    try:
        full_app(*sys.argv[1:2])()
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
