"""Times a project in the app: opening it after a restart, and showing an edit.

    python benchmarks/project.py [RECORDINGS]

The RECORDINGS (500) are synthetic C3D files of three repetitions each. Beside each time on the clock stands the CPU
time of the server and of the browser, which other work on the machine changes less. The baseline is reading and cutting
every file.
"""

import os
import shutil
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from app import start
from playwright.sync_api import sync_playwright

from kinehub import Clips, load_dataset, write
from kinehub.analysis.projects.project import Project
from kinehub.analysis.projects.review import Review

ASKS_ANOTHER = "asked => (document.querySelector('[class*=st-key-act-Ask-me-later]')?.className ?? asked) != asked"
AT_REST = "() => document.querySelector('[data-test-script-state=notRunning]')"


def make_project(count, folder):
    clips, random, uploads = Clips(load_dataset("demo-exercises", split="train")), np.random.default_rng(0), []
    for number in range(count):
        clip = clips[number % len(clips)]
        values = np.concatenate([clip.values] * 3) + random.normal(0, 0.001, clip.values.shape[1:]).astype("f")
        write(replace(clip, values=values), folder / "made.c3d", overwrite=True)
        uploads.append((f"{clip.subject}/trial{number}.c3d", (folder / "made.c3d").read_bytes()))
    project, files = Project.named("large"), [name for name, _ in uploads]
    project.add(uploads)
    project.name_by(files, "{subject}/*")
    project.cut_by(files, "repetitions")
    began = time.process_time()
    review = Review.of(project)
    print(f"{count} recordings, {len(review.listed)} pieces: read in {time.process_time() - began:.1f} s of CPU")
    examples = {clips[number % len(clips)].label: file for number, file in enumerate(files)}
    for label, file in examples.items():
        project.state([file], "label", label)


def measure(page, server, address):
    times = {}

    def used():
        browser = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
        return np.array([sum(server.cpu_times()[:2]), sum(sum(each.cpu_times()[:2]) for each in browser)])

    @contextmanager
    def timed(name):
        cpu, began = used(), time.perf_counter()
        yield
        shown = time.perf_counter() - began
        page.wait_for_function(AT_REST, polling=20)
        times.setdefault(name, []).append((shown, *(used() - cpu)))

    def click(name):
        page.get_by_role("button", name=name).first.dispatch_event("click")

    def shows(text):
        page.wait_for_function("text => document.body.textContent.includes(text)", arg=text, polling=20)

    for name in ("open after a restart", "open again"):
        with timed(name):
            page.goto(f"{address}your-data?project=large", wait_until="commit")
            shows("files shown")
    page.get_by_role("tab", name="Check").click()
    shows("natural speed")
    for number in range(4):
        box = page.get_by_role("textbox", name="Subject")
        box.fill(f"new {number}")
        with timed("give a subject"):
            box.press("Enter")
            shows("Last edit: set the subject")
        with timed("undo"):
            click("Undo")
            shows("Last edit: set the label")
    page.get_by_role("tab", name="Cut").click()
    shows("Piece (1 to")
    pieces = int(page.get_by_text("Piece (1 to").inner_text().strip(")").split()[-1])
    for number in range(1, 4):
        with timed("split a piece"):
            click("Split in two")
            shows(f"Piece (1 to {pieces + number})")
    with timed("first proposals"):
        page.get_by_role("tab", name="Teach").click()
        shows("Proposals from")
    for _ in range(3):
        asked = page.locator('[class*="st-key-act-Ask-me-later"]').get_attribute("class")
        with timed("answer a proposal"):
            page.locator('[class*="st-key-act-"][class*="label"] button').first.dispatch_event("click")
            page.wait_for_function(ASKS_ANOTHER, arg=asked, polling=20)
    for name, found in times.items():
        clock, own, browser = map(median, zip(*found, strict=True))
        print(f"  {name}: {clock:.2f} s (CPU: server {own:.2f} s, browser {browser:.2f} s; median of {len(found)})")


if __name__ == "__main__":
    with TemporaryDirectory() as store, sync_playwright() as playwright:
        os.environ["KINEHUB_HOME"] = store
        make_project(int(sys.argv[1]) if sys.argv[1:] else 500, Path(store))
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        tab = chromium.new_page(viewport={"width": 1366, "height": 900}, reduced_motion="reduce")
        tab.set_default_timeout(120_000)
        process, url = start()
        try:
            measure(tab, psutil.Process(process.pid), url)
        finally:
            process.kill()
        print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
