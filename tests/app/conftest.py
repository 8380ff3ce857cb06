import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget

from kinehub.app.navigation import PAGES

PATIENCE = 60_000  # ms
_AT_REST = """() => document.querySelector('[data-test-script-state=notRunning]')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
    && [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(chart => chart.querySelector('.main-svg'))"""
_STILL = """const sheet = new CSSStyleSheet();
sheet.replaceSync('*, ::before, ::after { animation: none !important; transition: none !important }');
document.adoptedStyleSheets.push(sheet);"""  # without a GPU, spinners cost as much as the pages

expect.set_options(timeout=PATIENCE)


class Page:
    """A page run without a browser. A run fails on any error that the page does not put into words."""

    def __init__(self, title, query):
        self.test = AppTest.from_string(
            f"from kinehub.app.navigation import show\nshow({title!r})", default_timeout=600
        )
        self.test.query_params.update(query)
        self.test.session_state["begun"] = True  # a first page waits for the browser before it draws its chart
        self.run()

    def run(self):
        assert not self.test.run().exception
        return self

    def widget(self, label):
        return next(
            each
            for each in self.test
            if isinstance(each, Widget) and (getattr(each, "label", None) or "").startswith(label)
        )

    def set(self, label, value):
        self.widget(label).set_value(value)
        return self.run()

    def view(self, name):
        self.test.session_state["address"].holder("view")["view"] = [name]
        return self.run()

    def click(self, label):
        return self.set(label, True)

    def said(self, *kinds):
        """The text of the page's messages, as a reader sees it."""
        kinds = kinds or ("markdown", "caption", "info", "success", "warning", "error", "metric")
        return "\n".join(each.value for kind in kinds for each in self.test.get(kind)).replace("\\", "")

    def python(self):
        """Runs the code that the page shows, and returns its variables."""
        exec(self.test.code[-1].value, variables := {})
        return variables


@pytest.fixture
def visit(monkeypatch):
    """Opens a page with the choices of an address, as in `visit("Datasets", clip=3)`."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # which Streamlit replaces with its script

    def opened(title, **choices):
        texts = {key: list(map(str, value if isinstance(value, list) else [value])) for key, value in choices.items()}
        return Page(title, {key.replace("_", "-"): value for key, value in texts.items()})

    return opened


class Server:
    """`kinehub app` on an empty store, with temporary files and the working folder inside one folder."""

    def __init__(self, folder):
        self.folder, self.store, self.log = folder, folder / "store", folder / "log"
        (folder / "tmp").mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def start(self):
        command = [sys.executable, "-uc", "from kinehub.cli.main import main; main()", "app", "--no-browser"]
        command += ["--port", str(self.port)]
        environment = os.environ | {"KINEHUB_HOME": str(self.store), "TMPDIR": str(self.folder / "tmp")}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        while self.process.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
                break
            time.sleep(0.1)
        assert self.process.poll() is None, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    made = Server(tmp_path_factory.mktemp("app"))
    try:
        made.start()
        yield made
    finally:
        made.kill()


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

    def go_to(self, page, *texts):
        menu = next(menu for menu, titles in PAGES.items() if page in titles)
        if menu:
            self.page.get_by_test_id("stTopNavSection").filter(has_text=menu).first.click()
        self.page.get_by_role("menuitem" if menu else "link", name=page, exact=True).first.click()
        self.sees(*texts)

    def has_query(self, **wanted):
        self.page.wait_for_url(lambda url: parse_qs(urlsplit(url).query) == wanted, wait_until="commit")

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
