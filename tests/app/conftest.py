import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

PATIENCE = 60_000  # ms
_AT_REST = """() => document.querySelector('[data-test-script-state=notRunning]')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
    && [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(chart => chart.querySelector('.main-svg'))"""
_STILL = """const sheet = new CSSStyleSheet();
sheet.replaceSync('*, ::before, ::after { animation: none !important; transition: none !important }');
document.adoptedStyleSheets.push(sheet);"""  # without a GPU, spinners cost as much as the pages

expect.set_options(timeout=PATIENCE)


@dataclass
class Server:
    port: int
    store: Path
    log: Path


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`kinehub app` on an empty store, with temporary files and the working folder inside one folder."""
    folder = tmp_path_factory.mktemp("app")
    (folder / "tmp").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        made = Server(probe.getsockname()[1], folder / "store", folder / "log")
    command = [sys.executable, "-uc", "from kinehub.cli.main import main; main()", "app", "--no-browser", "--port"]
    environment = os.environ | {"KINEHUB_HOME": str(made.store), "TMPDIR": str(folder / "tmp")}
    with made.log.open("w") as log:
        process = subprocess.Popen([*command, str(made.port)], cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        while process.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", made.port)):
                break
            time.sleep(0.1)
        assert process.poll() is None, made.log.read_text()
        yield made
    finally:
        process.kill()
        process.wait()


class Visitor:
    """Uses the app as a person would."""

    def __init__(self, page, address):
        self.page, self.address = page, address
        self.main, self.player = page.get_by_test_id("stMain"), page.locator(".kinehub-player:visible")

    def open(self, path, *texts):
        self.page.goto(self.address + path)
        self.sees(*texts or ["The same in Python"])

    def sees(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text)
        self.page.wait_for_function(_AT_REST, polling=100)

    def sees_two_videos(self):
        videos = "[...document.querySelectorAll('video')]"
        self.page.wait_for_function(f"{videos}.filter(video => video.videoWidth == 480).length == 2", polling=100)
        self.page.evaluate(f"{videos}.forEach(video => video.pause())")

    def view(self, name, *texts):
        self.page.get_by_role("tab", name=name, exact=True).click()
        self.sees(*texts)

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=re.compile(rf"(^|\. ){label}$"))
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Escape")

    def type(self, label, text):
        field = self.page.locator(f'input[aria-label^="{label}"]')
        field.fill(str(text))
        field.press("Enter")

    def click(self, name):
        self.page.get_by_role("button", name=name).click()

    def upload(self, files):
        given = [{"name": name, "mimeType": "application/octet-stream", "buffer": body} for name, body in files.items()]
        self.page.locator("input[type=file]").set_input_files(given)

    def python(self):
        """Runs the code that the page shows, and returns its variables."""
        exec(self.page.get_by_test_id("stExpander").locator("code").inner_text(), variables := {})
        return variables

    @property
    def query(self):
        return parse_qs(urlsplit(self.page.url).query)


@pytest.fixture(scope="module")
def tab(browser):
    """It keeps compiled scripts from test to test, and has no way out: its proxy is our port that accepts nothing."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = {"server": f"http://127.0.0.1:{closed.getsockname()[1]}", "bypass": "127.0.0.1"}
        with browser.new_context(viewport={"width": 1366, "height": 900}, reduced_motion="reduce", proxy=proxy) as made:
            made.set_default_timeout(PATIENCE)
            made.add_init_script(_STILL)
            yield made.new_page()


@pytest.fixture
def app(server, tab, monkeypatch):
    """A new session. The test fails if the page asks for anything elsewhere, or if either side raises an error."""
    monkeypatch.setenv("KINEHUB_HOME", str(server.store))
    address, faults, logged = f"http://127.0.0.1:{server.port}/", [], len(server.log.read_text())
    watchers = {
        "request": lambda asked: asked.url.startswith((address, "blob:", "data:")) or faults.append(asked.url),
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
    }
    for watcher in watchers.items():
        tab.on(*watcher)
    yield Visitor(tab, address)
    tab.goto("about:blank")
    for watcher in watchers.items():
        tab.remove_listener(*watcher)
    assert not faults
    assert "Traceback" not in server.log.read_text()[logged:], server.log.read_text()[logged:]
