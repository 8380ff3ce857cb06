"""The participants' page in Chromium, on a laptop's screen and on a phone's."""

import shutil
import socket
from dataclasses import replace
from threading import Thread

import pytest
import uvicorn

from kinehub import perception
from kinehub.perception.answers import Answers
from kinehub.perception.server import participant_app

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
LONG_TEXT = "\n\n".join(["A paragraph that the ethics committee asked for."] * 60)


@pytest.fixture(params=[{"viewport": {"width": 1280, "height": 720}}, PHONE], ids=["laptop", "phone"])
def context(browser, request):
    with browser.new_context(**request.param) as context:
        context.set_default_timeout(60_000)
        yield context


@pytest.fixture
def visit(context):
    """Opens a study in a new tab, and serves it from a thread if that has not begun."""
    servers, addresses, errors = [], {}, []

    def open_tab(study):
        if study.folder not in addresses:
            listener = socket.create_server(("127.0.0.1", 0))
            server = uvicorn.Server(uvicorn.Config(participant_app(study), log_level="error", ws="none"))
            servers.append((server, Thread(target=server.run, args=([listener],), daemon=True)))
            servers[-1][1].start()
            addresses[study.folder] = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.goto(addresses[study.folder])
        return page

    yield open_tab
    for server, thread in servers:
        server.should_exit = True
        thread.join()
    assert not errors


def started(page):
    page.click("#agree")
    page.click("#begin")
    return ready(page, 0)


def ready(page, trial):
    page.wait_for_selector(f"#count:text('{f'Round {trial} of' if trial else 'Practice'}')")
    page.wait_for_selector("#left:enabled")
    return page


def answered(study):
    return [row for row in study.answers.rows("trials") if row["response"]]


def answer_the_rest(study):
    participant = study.answers.rows("participants")[-1]["participant"]
    for trial in range(study.pairs + 1):
        study.answers.record(participant, trial, "left", 1, 1)


def is_in_view(page, selector):
    box, size = page.locator(selector).first.bounding_box(), page.viewport_size
    return 0 <= box["x"] <= size["width"] - box["width"] and 0 <= box["y"] <= size["height"] - box["height"]


def test_choosing_what_the_question_asks_for_is_scored_correct(visit, reaches, design, tmp_path):
    design = replace(design, pairs=1, labels=("early", "late"), question="Which peaks later?")
    with pytest.raises(ValueError, match="asks for 'late'"):
        perception.make_study(tmp_path, reaches[:8], design)
    study = perception.make_study(tmp_path, reaches[:8], replace(design, labels=("late", "early")))
    page = started(visit(study))
    page.click("#left")
    assert ready(page, 1).inner_text("#trial h1") == "Which peaks later?"
    late = next(stimulus for stimulus in study.pair(1) if stimulus.label == "late")
    is_left = page.request.get(f"{page.url}video/1/left").body() == (study.folder / late.video).read_bytes()
    page.click("#left" if is_left else "#right")
    page.wait_for_selector("#comment:visible")
    assert perception.analyze(study.folder).accuracy.mean == 1


def test_every_screen_opens_at_its_top_and_outlasts_a_double_click(visit, study):
    for name in ("consent.txt", "instructions.txt"):
        (study.folder / name).write_text(LONG_TEXT)
    page = visit(study)
    page.evaluate("""() => {
        window.opensReady = [];
        const note = ({ target }) => target.hidden || opensReady.push(!target.querySelector("button").disabled);
        const watcher = new MutationObserver((changes) => changes.forEach(note));
        for (const screen of document.querySelectorAll("section")) watcher.observe(screen, { attributes: true });
    }""")
    page.dblclick("#agree", delay=100)
    page.wait_for_selector("#begin:enabled")
    assert page.is_visible("#instructions") and is_in_view(page, "#instructions h1") and not is_in_view(page, "#begin")
    page.click("#begin")
    assert is_in_view(ready(page, 0), "#trial h1")
    answer_the_rest(study)
    for button, screen in (("left", "comment"), ("finish", "done"), ("next", "consent")):
        page.dblclick(f"#{button}", delay=100)
        page.wait_for_selector(f"#{screen}:visible button:enabled")
        assert is_in_view(page, f"#{screen} h1")
    assert set(page.evaluate("opensReady")) == {False} and len(study.answers.rows("participants")) == 1


def test_arrows_answer_and_focus_does_not_follow_the_last_answer(visit, study):
    page, reached = started(visit(study)), []
    for trial, button in enumerate(("#left", "#right"), 1):
        page.press(button, "Enter")
        ready(page, trial).keyboard.press("Enter")  # which has no button to press
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.id"))
    assert reached == ["left", "left"]
    page.keyboard.down("ArrowRight")
    ready(page, 3).keyboard.down("ArrowRight")  # still held
    page.keyboard.up("ArrowRight")
    page.evaluate("""() => {
        document.querySelector("#replay").click();
        document.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));  // too early
    }""")
    ready(page, 3).keyboard.press("ArrowLeft")
    ready(page, 4)
    assert [row["response"] for row in answered(study)] == ["left", "right", "right", "left"]


def test_the_report_names_the_control_and_keeps_intervals_within_bounds(context, train, design, tmp_path, cli):
    lights = perception.Lights(controls=("inverted",), mask=7)
    design = replace(design, lights=lights, against=("scrambled",), question="")
    study = perception.make_study(tmp_path / "study", train[:5], design)
    for wrong in (0, 0, 2):
        token = study.answers.join(4, "consent")
        for trial in range(5):
            now = study.answers.place(token)
            side = {"left": "right", "right": "left"}[now["target_side"]] if trial <= wrong else now["target_side"]
            study.answers.record(now["participant"], trial, side, 1, 1)
    printed, page = cli("study", "analyze", study.folder), context.new_page()
    page.goto((study.folder / "results.html").as_uri())
    for text in (printed, page.inner_text("body"), " ".join(study.describe())):
        assert "Control: inverted, in every video; scrambled, in the" in text and "Mask: 7 noise dots" in text
    assert "interval 11.62% to 100.00%" in page.inner_text("body")  # Student's t would reach 155 %
    mean = page.locator(".js-plotly-plot").first.evaluate("plot => plot.data[1]")
    assert mean["x"][0] + mean["error_x"]["array"][0] == pytest.approx(1)


def test_a_stale_tab_does_nothing_for_the_next_participant(visit, study):
    consenting = visit(study)
    answering = started(visit(study))
    answer_the_rest(study)
    commenting, tab = visit(study), visit(study)
    commenting.fill("textarea", "the first person's")
    tab.click("#finish")
    tab.wait_for_selector("#done:visible")
    leaving = visit(study)
    leaving.wait_for_selector("#done:visible")
    tab.click("#next")
    started(tab)

    def is_refused(page, button):
        page.click(button)
        page.wait_for_selector("#problem:visible")
        return "out of date" in page.inner_text("#problem") and page.is_hidden("#retry")

    assert is_refused(answering, "#right") and is_refused(leaving, "#next") and len(answered(study)) == 5
    tab.click("#left")
    ready(tab, 1)
    assert is_refused(consenting, "#agree")
    answer_the_rest(study)
    assert is_refused(commenting, "#finish")
    assert [row["comment"] for row in study.answers.rows("participants")] == ["", None]


def test_a_reload_keeps_the_viewings_and_their_time(visit, study):
    page = started(visit(study))
    page.click("#left")
    ready(page, 1).click("#replay")
    ready(page, 1).clock.set_system_time(page.evaluate("Date.now()") / 1000 + 3600)
    page.reload()
    ready(page, 1).click("#left")
    ready(page, 2).click("#left")
    ready(page, 3)
    _, reloaded, following = answered(study)
    assert (reloaded["plays"], following["plays"]) == (3, 1) and following["seconds"] < 3600 < reloaded["seconds"]


def test_two_copies_of_a_study_keep_their_own_participants(visit, study, tmp_path):
    copy = perception.load_study(shutil.copytree(study.folder, tmp_path / "copy"))
    for page in [started(visit(each)) for each in (study, copy)]:
        page.click("#left")
        ready(page, 1)
    assert len(answered(study)) == len(answered(copy)) == 1


def test_trouble_with_the_files_is_called_by_its_name_and_can_be_mended(visit, study, monkeypatch, caplog):
    page, video = visit(study), study.folder / study.pair()[0].video
    content = video.read_bytes()
    video.unlink()

    def is_told(words):
        page.wait_for_selector(f"#problem:visible:has-text('{words}')")
        return "connection" not in page.inner_text("#problem") and is_in_view(page, "#retry")

    page.click("#agree")
    page.click("#begin")
    assert is_told("is missing") and video.name in caplog.text and video.name not in page.content()
    for mended in (content[:40], content):
        video.write_bytes(mended)
        page.click("#retry")
        page.click("#begin")
        assert mended == content or is_told("is damaged")

    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(Answers, "record", fail)
    ready(page, 0).click("#left")
    assert is_told("could not read or save") and "the disk is full" in caplog.text


def test_a_continuum_is_answered_in_words_whose_sides_alternate_between_people(visit, continuum):
    page, words = visit(continuum), []
    for _ in range(2):
        started(page)
        words.append(page.locator("#left, #right").all_inner_texts())
        page.click("#left")
        ready(page, 1).click("button:text-is('early')")
        ready(page, 2).context.clear_cookies()
        page.reload()
    assert words == [["early", "late"], ["late", "early"]] and page.locator("video").count() == 1
    assert perception.analyze(continuum.folder).answers["chose_target"].to_list() == [True, True]


def test_a_round_needs_no_scrolling_either_way_up(visit, study):
    page = started(visit(replace(study, design=study.design | {"screen": {"width": 480, "height": 480}})))
    size = page.viewport_size
    for width, height in ((size["width"], size["height"]), (size["height"], size["width"])):
        page.set_viewport_size({"width": width, "height": height})
        assert all(is_in_view(page, part) for part in ("#trial h1", "video", "#left", "#right", "#replay"))
