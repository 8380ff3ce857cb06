from typing import Annotated

import typer

from kinehub.cli.app import app


@app.command("app")
def run_app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on. The app has no login.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
) -> None:
    """Browse datasets, transforms, models and your own recordings in a browser."""
    from kinehub.app.server import LOOPBACK, serve

    if host not in LOOPBACK:
        typer.echo(f"Warning: whoever reaches {host} can read and add to your store, and name files to open.", err=True)
    serve(host, port, browser)
