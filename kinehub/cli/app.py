"""The app that commands join."""

import typer

app = typer.Typer(
    help="Datasets, transforms and models for human movement.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
report = typer.Typer(help="Run a paper's analysis on your data, and write it as a page.", no_args_is_help=True)
app.add_typer(report, name="report")
