"""Times the app in Chromium: its first page, choosing another clip, and the speed at which a clip plays.

    python benchmarks/app.py [CLIPS]

The large dataset is synthetic: CLIPS (100,000) embedded clips, repeated and resampled to 10 frames.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from kinehub import Clips, load_dataset, save_dataset
from kinehub.transforms import Resample

# Seconds from a click on "+" until the player shows the next clip, and until its traces are redrawn too.
NEXT_CLIP = """async () => {
    const find = (selector) => [document, ...[...document.querySelectorAll('div')].map(each => each.shadowRoot)]
        .map(root => root?.querySelector(selector)).find(Boolean);
    const holder = find('.kinehub-player').parentNode;
    const looks = [() => holder.querySelector('canvas').ariaLabel, () => document.querySelector('.js-line')?.outerHTML];
    const before = looks.map(look => look()), began = performance.now(), seconds = [];
    document.querySelector('[data-testid=stNumberInputStepUp]').click();
    for (const [index, look] of looks.entries()) {
        while ([before[index], undefined].includes(look())) await new Promise(requestAnimationFrame);
        seconds.push((performance.now() - began) / 1000);
    }
    return seconds;
}"""
# Seconds of the clip per second of the clock, while something else holds up every frame by 100 ms.
SPEED = """async (player) => {
    const [slider, button] = ['input', 'button'].map(tag => player.querySelector(tag));
    slider.value = 0, slider.oninput(), button.click();
    const began = performance.now();
    while (performance.now() - began < 2000) {
        for (const end = performance.now() + 100; performance.now() < end; );
        await new Promise(requestAnimationFrame);
    }
    return slider.value / ((performance.now() - began) / 1000);
}"""


def make_large(count):
    short = Resample(10).transform(load_dataset("demo-exercises", split="train"))
    save_dataset(short[np.arange(count) % len(short)].with_columns(id=[f"clip-{n}" for n in range(count)]), "large")


def start():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-c", "from kinehub.cli.main import main; main()", "app", "--no-browser"]
    server = subprocess.Popen([*command, "--port", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while server.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            break
        time.sleep(0.02)
    return server, f"http://127.0.0.1:{port}/"


def measure(browser, dataset):
    page, began = browser.new_page(viewport={"width": 1366, "height": 900}), time.perf_counter()
    page.set_default_timeout(120_000)
    server, address = start()
    try:
        up = time.perf_counter()
        page.goto(f"{address}datasets?dataset={dataset}", wait_until="commit")
        page.locator(".kinehub-player canvas").wait_for()
        playing = time.perf_counter()
        page.locator(".js-line").first.wait_for(state="attached")
        whole = time.perf_counter()
        clips = len(Clips(load_dataset(dataset, split="train")))
        print(f"{dataset}, {clips:,} clips: server up in {up - began:.2f} s")
        print(f"  first page: clip playing {playing - up:.2f} s later, traces {whole - up:.2f} s")
        player, traces = zip(*(page.evaluate(NEXT_CLIP) for _ in range(15)), strict=True)
        for name, seconds in {"playing": player, "traces": traces}.items():
            print(f"  another clip: {name} in {median(seconds):.2f} s, at worst {max(seconds):.2f}")
        if dataset == "demo-exercises":
            page.goto(f"{address}datasets")
            print(f"  speed of play at 10 redraws a second: {page.locator('.kinehub-player').evaluate(SPEED):.3f}")
    finally:
        server.kill()
        page.close()


if __name__ == "__main__":
    with TemporaryDirectory() as store, sync_playwright() as playwright:
        os.environ["KINEHUB_HOME"] = store
        make_large(int(sys.argv[1]) if sys.argv[1:] else 100_000)
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for name in ("demo-exercises", "large"):
            measure(chromium, name)
        print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
