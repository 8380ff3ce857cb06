import csv
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from threading import Event
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest

from kinehub import perception
from kinehub.perception.server import participant_app


class Server:
    """`kinehub study run`, in a process of its own."""

    def __init__(self, folder):
        self.folder, self.port = folder, 0
        self.start()

    def start(self):
        command = [sys.executable, "-c", "from kinehub.cli.main import main; main()", "study", "run", self.folder]
        self.process = subprocess.Popen([*command, "--port", str(self.port)], stdout=subprocess.PIPE, text=True)
        self.address, self.port = re.search(r"http://127\.0\.0\.1:(\d+)/", self.process.stdout.readline()).group(0, 1)

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Participant:
    def __init__(self, server):
        self.address, self.client = server.address, build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def get(self, path):
        return self.client.open(self.address + path, timeout=60).read()

    def post(self, path, **fields):
        request = Request(self.address + path, json.dumps(fields).encode(), {"Content-Type": "application/json"})
        return json.load(self.client.open(request, timeout=60))

    def answer(self, trial, side="left"):
        return self.post("answer", trial=trial, side=side, seconds=0.5, plays=1)


@pytest.fixture
def server(study):
    (study.folder / "consent.txt").write_text("Agree to <b>this</b>.\n\nAnd:\n- café", "utf-8-sig")
    yield (running := Server(study.folder))
    running.kill()


@pytest.mark.slow
def test_a_participant_in_chromium_finishes_through_a_reload_and_a_restart(browser, server, study, cli):
    page, received, errors = browser.new_page(), [], []
    page.on("response", lambda r: r.url.startswith("http") and received.append(f"{r.url} {r.headers}"))
    page.on("pageerror", errors.append)
    page.goto(server.address)
    assert page.locator("#consent p").all_inner_texts() == ["Agree to <b>this</b>.", "And:\n- café"]
    page.click("#agree")
    page.click("#begin")
    assert page.is_disabled("#left") and page.inner_text("#trial h1") == "Which is <i>first</i>?"
    for trial in range(5):
        page.wait_for_selector(f"#count:text('{f'Round {trial} of 4' if trial else 'Practice'}')")
        if trial == 2:
            page.reload()
        page.wait_for_selector("#left:enabled")
        assert page.inner_text("#count") in (f"Round {trial} of 4", "Practice")
        played = "v => [v.ended, v.videoWidth, v.played.end(0) > 0.2, v.getVideoPlaybackQuality().totalVideoFrames > 5]"
        assert [video.evaluate(played) for video in page.locator("video").all()] == [[True, 96, True, True]] * 2
        received.append(page.content())
        if trial == 3:
            server.kill()
        page.dblclick("#left" if trial % 2 else "#right")
        if trial == 3:
            page.wait_for_selector("#problem:visible")
            server.start()
    page.fill("textarea", "=1+1 <b>bold</b>")
    page.click("#finish")
    page.wait_for_selector("#done:visible")
    result = perception.analyze(study.folder)
    assert result.answers["response"].to_list() == ["left", "right", "left", "right"]
    assert sorted(result.answers["pair"]) == ["1", "2", "3", "4"] and result.answers["answered_at"].is_sorted()
    assert result.by_participant["participant"].to_list() == [page.inner_text("#code")] and not errors
    secrets = [r"\bearly\b", r"\blate\b", "target", "etag", "last-modified", *(s.video[-16:-4] for s in study.stimuli)]
    assert not re.search("|".join(secrets), " ".join([*received, Participant(server).get("participant.js").decode()]))

    page.click("#next")
    page.wait_for_selector("#consent:visible")
    page.close()
    cli("study", "analyze", study.folder)
    assert "=1+1 &lt;b&gt;bold" in (study.folder / "results.html").read_text("utf-8")
    with (study.folder / "results-participants.csv").open() as file:
        assert next(csv.DictReader(file))["comment"] == "'=1+1 <b>bold</b>"


def test_nobody_is_asked_to_agree_to_an_empty_text(study):
    (study.folder / "consent.txt").write_text("\n")
    with pytest.raises(ValueError, match=r"consent\.txt, but it is empty"):
        participant_app(study)


@pytest.mark.slow
def test_twenty_at_once_lose_nothing_when_the_server_is_killed(server, study):
    people = [Participant(server) for _ in range(20)]
    targets = {(study.folder / study.pair(pair)[0].video).read_bytes() for pair in range(5)}
    confirmed, halfway = set(), Event()

    def take_part(person):
        with suppress(OSError, HTTPException):
            state = json.loads(person.get("state"))
            while (trial := state["trial"]) is not None:
                state = person.answer(trial, "left" if person.get(f"video/{trial}/left") in targets else "right")
                confirmed.add((state["participant"], trial))
                if len(confirmed) >= 40:
                    halfway.set()

    def stored():
        return {(row["participant"], row["trial"]) for row in study.answers.rows("trials") if row["response"]}

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda person: person.post("join", consent=True), people))
        working = pool.map(take_part, people)
        assert halfway.wait(60)
        server.kill()
        list(working)
        assert confirmed <= stored()
        server.start()
        list(pool.map(take_part, people))
    result = perception.analyze(study.folder)
    assert len(stored()) == 100 and result.by_participant["accuracy"].to_list() == [1] * 20
    assert result.by_participant["chose_left"].to_list() == [0.5] * 20


def test_the_server_takes_only_a_participants_own_next_answer(server, study, cli):
    one, other = Participant(server), Participant(server)

    def status(action, *arguments, **fields):
        with pytest.raises(HTTPError) as refusal:
            action(*arguments, **fields)
        return refusal.value.code

    assert [status(one.get, "video/0/left"), status(one.answer, 0), status(one.post, "join")] == [403, 403, 400]
    first = one.post("join", consent=True)
    assert one.post("join", consent=True) == first and first.keys() == {"participant", "trial", "trials", "commented"}
    assert [one.answer(*given)["trial"] for given in ((3,), (0,), (1, "right"), (1, "left"))] == [0, 1, 2, 2]
    assert json.loads(other.get("state"))["participant"] is None and other.post("join", consent=True)["trial"] == 0
    assert [status(one.answer, 2, "up"), status(one.get, "video/4/left")] == [400, 409]
    assert status(one.post, "comment", text="x" * 40_000) == 413
    assert {status(one.get, name) for name in ("manifest.json", "answers.sqlite", study.stimuli[2].video)} == {404}
    result = perception.analyze(study.folder)
    assert result.answers["response"].to_list() == ["right"] and len(result.unfinished) == 2 and not result.accuracy
    assert "being run" in cli("study", "run", study.folder, "--port", 0, fails=True)
