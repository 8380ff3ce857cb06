"""The time to make a study, the accuracy and speed of its videos, and the test's rate of false alarms."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import polars as pl
from PIL import Image, ImageDraw

from kinehub import Clips, load_dataset, perception, zoo
from kinehub.perception.answers import schedule
from kinehub.perception.design import DEFAULT_SOURCE

SCREEN = perception.Screen()


def command(*words):
    start = time.perf_counter()
    done = subprocess.run([Path(sys.executable).with_name("kinehub"), *map(str, words)], capture_output=True, text=True)
    done.check_returncode()
    return time.perf_counter() - start, done.stdout


def tracking_error(folder):
    """The largest distance between a decoded dot's centre of brightness and its place in coordinates.csv."""
    worst = 0
    for (video,), rows in pl.read_csv(folder / "coordinates.csv").group_by("video"):
        with av.open(str(folder / video)) as container:
            for frame, place in zip(container.decode(video=0), rows["x", "y"].to_numpy(), strict=True):
                sums = [frame.to_ndarray(format="gray").sum(axis) for axis in (0, 1)]
                centre = [line @ (np.arange(len(line)) + 0.5) / line.sum() for line in sums]
                worst = max(worst, np.linalg.norm(centre - place))
    return worst


def plain_video(clip, path, screen):
    """The usual script: Pillow's ellipses, without anti-aliasing, through the encoder's defaults on one thread."""
    radius = screen.dot_radius(len(clip.joints))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", round(screen.fps), {"threads": "1"})
        stream.codec_context.width, stream.codec_context.height = screen.size
        for dots in clip.values[:, 0]:
            pen = ImageDraw.Draw(picture := Image.new("RGB", screen.size))
            for dot in dots:
                pen.ellipse([*(dot - radius), *(dot + radius)], "white")
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())


def compare(name, clips, path, screen):
    seconds = []
    for write in (perception.write_video, plain_video):
        start = time.process_time()
        for clip in clips:
            write(clip, path, screen)
        seconds.append(time.process_time() - start)
    frames = clips.lengths.sum()
    print(f"{name}: {frames / seconds[0]:.0f} frames a second, {seconds[1] / seconds[0]:.1f} times the usual script")


def guessers(left, studies=20_000):
    random = np.random.default_rng(0)
    orders = np.array([[side == "left" for _, side in schedule(15, random)] for _ in range(100_000)])
    targets = orders[random.integers(len(orders), size=(studies, 45))]
    scores = (targets == (random.random(targets.shape) < left)).mean(axis=2)
    return np.mean([perception.t_test(study).p < 0.05 for study in scores])


with TemporaryDirectory() as scratch:
    folder = Path(scratch, "study")
    seconds, printed = command("study", "make", folder)
    print(f"{printed}kinehub study make: {seconds:.1f} s; tracking error at most {tracking_error(folder):.3f} px")

    dots = perception.moving_dots(zoo.load(DEFAULT_SOURCE).sample(6, random_state=0))
    compare("a dot, 480 × 480", dots, folder / "trial.mp4", SCREEN)
    wide, bodies = perception.Screen(1920, 1080), Clips(load_dataset("demo-exercises", split="test"))[:1]
    lights = perception.point_lights(bodies, perception.Lights(mask=200), 1, wide)
    compare("213 dots, 1920 × 1080", lights, folder / "trial.mp4", wide)

    for people in (45, 10_000):
        rows, random = np.arange(15 * people), np.random.default_rng(0)
        sides = {name: random.choice(["left", "right"], len(rows)) for name in ("response", "target_side")}
        pl.DataFrame({"participant": rows // 15, "pair": rows % 15} | sides).write_csv(folder / "collected.csv")
        print(
            f"kinehub study analyze, {people} people: {command('study', 'analyze', folder / 'collected.csv')[0]:.1f} s"
        )

for left in (0.5, 0.7, 0.9, 1.0):
    print(f"guessers who say left {left:.0%} of the time: significant in {guessers(left):.1%} of studies")
