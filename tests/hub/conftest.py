import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
import pytest
from hub.double import Hub, confine
from huggingface_hub import constants

from kinehub import zoo


@contextmanager
def connected(folder):
    """A new double, with this process pointed at it and barred from all else, whatever the machine has set."""
    with pytest.MonkeyPatch.context() as patch, Hub() as hub:
        for name in [
            name for name in os.environ if name.upper().startswith(("HF_", "HUGGING")) or "PROXY" in name.upper()
        ]:
            patch.delenv(name)
        for name, value in (hub.environment(folder / "hf") | {"KINEHUB_HOME": str(folder / "store")}).items():
            patch.setenv(name, value)
        # The client has read its variables already.
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(folder / "hf" / "hub"),
            "HF_TOKEN_PATH": str(folder / "hf" / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
        }.items():
            patch.setattr(constants, name, value)
        confine(hub.url, patch.setattr)
        huggingface_hub.close_session()
        try:
            yield hub
        finally:
            huggingface_hub.close_session()
            hub.shutdown()


@pytest.fixture(autouse=True)
def hub(tmp_path):
    with connected(tmp_path) as hub:
        yield hub


@pytest.fixture(scope="session")
def connect():
    return connected


@pytest.fixture(scope="session")
def stranger():
    """Runs code in a new process whose cache and store are in `folder`, and which can reach only the double."""

    def run(hub, folder, code, **environment):
        folder.mkdir(exist_ok=True)
        environment = (
            os.environ | hub.environment(folder / "hf") | {"KINEHUB_HOME": str(folder / "store")} | environment
        )
        start = (
            f"import runpy; runpy.run_path({str(Path(__file__).with_name('double.py'))!r})['confine']({hub.url!r})\n"
        )
        done = subprocess.run([sys.executable, "-c", start + code], cwd=folder, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return run


@pytest.fixture(scope="session")
def few(train):
    """Three exercises by five people, once each."""
    return train[[row for row in range(len(train)) if row % 30 < 3]]


@pytest.fixture(scope="session")
def models(few):
    return [zoo.create("quick", mixtures=mixtures).fit(few) for mixtures in (8, 9)]
