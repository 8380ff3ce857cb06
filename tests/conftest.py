import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["HF_HUB_OFFLINE"] = "1"  # a mistyped folder such as "a/b" is a name on the Hub

from kinehub import Clips, load_dataset

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
os.environ.update(TQDM_DISABLE="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("KINEHUB_TESTS_FORBID_SKIPS") and "GPU" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skipped, which is forbidden here: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def shared_store(tmp_path_factory):
    """Keeps tests out of the user's store, and lets them share what loaders have built."""
    os.environ["KINEHUB_HOME"] = str(tmp_path_factory.mktemp("store"))


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An empty store."""
    monkeypatch.setenv("KINEHUB_HOME", str(tmp_path / "store"))
    return tmp_path / "store"


class Recordings(type(Path())):
    """A folder that skips the test which asks it for something that it lacks."""

    def __truediv__(self, name):
        if not Path(self, name).exists():
            pytest.skip(f"needs the real recordings {name} in {self}")
        return Path(self, name)


@pytest.fixture(scope="session")
def sources():
    """The folder of real recordings. Every test that loads a public dataset asks for it."""
    if not Path(os.environ.get("KINEHUB_SOURCES", ""), "utd-mhad").is_dir():
        pytest.skip("needs real recordings: run make recordings, and set KINEHUB_SOURCES")
    return Recordings(os.environ["KINEHUB_SOURCES"])


@pytest.fixture(scope="session")
def formats(sources):
    return sources.parent / "formats"


@pytest.fixture(scope="session")
def train():
    return Clips(load_dataset("demo-exercises", split="train"))


@pytest.fixture(scope="session")
def test():
    return Clips(load_dataset("demo-exercises", split="test"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs a browser: install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command in this process. Returns what it printed, or with fails=True its error."""
    from kinehub.cli.main import main

    def run(*words, fails=False):
        monkeypatch.setattr(sys, "argv", ["kinehub", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert bool(stop.value.code) == fails, (stop.value.code, printed)
        return f"{printed.err}{stop.value.code}" if fails else printed.out

    return run


@pytest.fixture
def python(tmp_path):
    """Runs code in a new process, in an empty folder, and returns what it printed."""

    def run(code, **environment):
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
