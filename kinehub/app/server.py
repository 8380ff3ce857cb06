"""Runs Streamlit so that it reaches nothing outside this machine."""

from importlib import import_module
from pathlib import Path
from typing import Any

from streamlit import net_util
from streamlit.web import bootstrap

from kinehub.analysis.library.inventory import dataset_names

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def options(host: str, port: int | None, browser: bool) -> dict[str, Any]:
    """Streamlit's settings. They take precedence over its configuration files."""
    return {
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": list(LOOPBACK) if host in LOOPBACK else None,  # against DNS rebinding
        "server.headless": not browser,
        "server.showEmailPrompt": False,
        "server.fileWatcherType": "none",
        "server.maxUploadSize": 1024,
        "browser.gatherUsageStats": False,
        "client.showErrorDetails": "none",
        "client.showErrorLinks": False,
        "client.toolbarMode": "viewer",
        "global.disableWidgetStateDuplicationWarning": True,
        "logger.enableRich": False,
        "runner.magicEnabled": False,
        "runner.postScriptGC": False,  # a full collection after every click takes longer than most pages
        "theme.light.primaryColor": "#0072B2",
        "theme.dark.primaryColor": "#3399D6",
        "theme.baseFontSize": 15,
    }


def serve(host: str = "127.0.0.1", port: int | None = None, browser: bool = True) -> None:
    """Serve the app until it is interrupted. Without a `port`, it takes the first free one from 8501."""
    # Streamlit has no setting against asking a public service for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None
    settings = options(host, port, browser)
    bootstrap.load_config_options(settings)
    # These imports happen now, and not while the browser shows an empty page.
    import_module("datasets")
    dataset_names()
    bootstrap.run(str(Path(__file__).with_name("main.py")), False, [], settings)
