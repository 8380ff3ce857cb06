"""The entry point."""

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


def main() -> None:
    warnings.formatwarning = lambda message, *_: f"Warning: {message}\n"
    try:
        full_app()()
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
