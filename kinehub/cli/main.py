"""The entry point."""

import io
import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules

import typer

from kinehub.cli import commands
from kinehub.cli.app import app


def full_app() -> typer.Typer:
    for module in iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    return app


def _print_any_text() -> None:
    """Files and pipes get UTF-8, where Windows would choose a code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def main() -> None:
    _print_any_text()
    warnings.formatwarning = lambda message, *_: f"Warning: {message}\n"
    try:
        full_app()()
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
