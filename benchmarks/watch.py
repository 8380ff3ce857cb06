"""Whether `kinehub watch` keeps up with a video in Chromium, and what it counts: python watch.py VIDEO."""

import os
import shutil
import sys
import time
from pathlib import Path
from queue import Queue
from threading import Thread

import numpy as np
from playwright.sync_api import sync_playwright

from kinehub import zoo
from kinehub.core.serving import listen
from kinehub.live.server import watch_app
from kinehub.live.sources import Video
from kinehub.loaders.video import probe


class Timed(Video):
    """Notes the clock and this process's CPU time after each look."""

    def start(self):
        super().start()
        self.stamps = []

    def look(self, jpeg, seconds):
        seen = super().look(jpeg, seconds)
        self.stamps.append((time.perf_counter(), time.process_time()))
        return seen


def children_cpu():
    return os.times().children_user + os.times().children_system


def main(path):
    video, addresses = Timed(path), Queue()
    app = watch_app(video, zoo.load("transfer.everyday"))
    Thread(target=listen, args=(app, "127.0.0.1", 0, addresses.put), daemon=True).start()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(addresses.get())
        page.locator("#status", has_text="Ended").wait_for(timeout=600_000)
        print(page.inner_text("#actions"))
        before = children_cpu()
        video.close()
        engine = children_cpu() - before
    (wall, cpu), looks = np.ptp(video.stamps, axis=0), len(video.stamps)
    print(f"{probe(path).times[-1]:.2f} s of video took {wall:.2f} s, at {looks / wall:.1f} pictures a second.")
    print(f"The longest time between two was {np.diff(video.stamps, axis=0)[:, 0].max():.2f} s.")
    print(
        f"CPU a picture: {1000 * cpu / looks:.0f} ms here, {1000 * engine / looks:.0f} ms in MediaPipe with its start."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
