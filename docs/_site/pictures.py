"""Draws the README's moving picture and some of the guides' figures, from synthetic data. The figures need Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import sync_playwright

from kinehub import Clips, analysis, load_dataset, plots, zoo
from kinehub.plots.animation import sided_bones
from kinehub.plots.style import COLOURS, SIDE_COLOURS
from kinehub.transforms import TMP, BodyFrame, Segment, Smooth

DOCS = Path(__file__).parents[1]
EXERCISES = ("deep squat", "standing shoulder abduction", "hurdle step")
WIDTH, HEIGHT = 1520, 560  # drawn at twice the final size, for smooth lines
LEFT, RIGHT = 560, 1480  # of the time axis
EVERY = 3  # frames
INK, FAINT = "#222222", "#777777"


def session(clips):
    """One synthetic person who repeats each exercise."""
    own = clips[clips.subjects == clips.subjects[0]]
    chosen = Clips([own[own.labels == label] for label in EXERCISES])
    joined = replace(chosen[0], values=chosen.batch().values, label=None)
    return BodyFrame(size=False).transform(joined)[0]


def write(draw, place, words, size=26, colour=FAINT, anchor="ls"):
    draw.text(place, words, fill=colour, font=ImageFont.load_default(size), anchor=anchor)


def draw_body(draw, clip, frame):
    points = clip.positions[:, 0]
    across = points[frame] @ np.array([0.6, 0.8, 0])  # seen obliquely
    height = points[frame, :, 2] - points[..., 2].min()
    pixels = list(zip(270 + 250 * across, 510 - 250 * height, strict=True))
    for parent, child, side in sided_bones(clip):
        draw.line([pixels[parent], pixels[child]], fill=SIDE_COLOURS[side], width=9)
    for x, y in pixels:
        draw.ellipse([x - 6, y - 6, x + 6, y + 6], fill=INK)
    write(draw, (270, 550), "a synthetic recording", 24, anchor="ms")


def draw_findings(draw, clip, frame, rows, knee):
    def x_of(seconds):
        return LEFT + (RIGHT - LEFT) * seconds / clip.duration

    now = frame / clip.fps
    write(draw, (LEFT, 170), "What happens when, and how often")
    for row, colour in zip(rows, COLOURS[2:] + COLOURS, strict=False):
        start, end = x_of(row["start"]), x_of(row["end"])
        draw.rectangle([start, 190, end - 4, 250], fill=colour)
        write(draw, ((start + end) / 2, 220), f"{row['predicted']} ({row['repetitions']})", 24, "white", "mm")
        if row["start"] <= now < row["end"]:
            write(draw, (LEFT, 95), row["predicted"], 64, colour)
    write(draw, (LEFT, 315), f"Right knee flexion: {knee[frame]:.0f}°")
    curve = [(x_of(index / clip.fps), 520 - 180 * angle / knee.max()) for index, angle in enumerate(knee)]
    draw.line(curve, fill="#CCCCCC", width=4, joint="curve")
    draw.line(curve[: frame + 1], fill=COLOURS[0], width=5, joint="curve")
    for top, bottom in ((180, 260), (330, 530)):
        draw.line([x_of(now), top, x_of(now), bottom], fill=INK, width=3)


def moving_picture(clip, timeline):
    knee = analysis.joint_angles(clip)["right_knee_flexion"].to_numpy()
    pictures = []
    for frame in range(0, len(knee), EVERY):
        picture = Image.new("RGB", (WIDTH, HEIGHT), "white")
        draw_body(ImageDraw.Draw(picture), clip, frame)
        draw_findings(ImageDraw.Draw(picture), clip, frame, timeline.to_dicts(), knee)
        pictures.append(picture.reduce(2))
    palette = pictures[len(pictures) // 2].quantize(48, Image.Quantize.FASTOCTREE)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(DOCS / "overview.gif", save_all=True, append_images=rest, duration=1000 * EVERY / clip.fps, loop=0)


def figures(train, test, timeline):
    squats = train[train.labels == EXERCISES[0]]
    three = Smooth(3).transform(replace(squats[0], values=squats[:3].batch().values))[0]
    centred = BodyFrame("frame", size=False).transform(train)
    one_of_each = train[np.unique(train.labels, return_index=True)[1]]
    return {
        "timeline": plots.timeline(timeline),
        "repetitions": plots.segments(three, Segment("repetitions").spans(three)[0]),
        "confusion": plots.confusion(analysis.evaluate(zoo.create("posture-forest").fit(one_of_each), test)),
        "primitives": plots.primitive_curves(TMP(primitives=4).fit(centred)),
        "profiles": plots.profiles(load_dataset("demo-reaches", split="test"), most=16),
        "cyclogram": plots.cyclogram(analysis.angle_cycles(squats[:3])),
        "motion": plots.motion_overlay([one_of_each[one_of_each.labels == label][0] for label in EXERCISES], columns=3),
    }


def photograph(figures):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 780, "height": 800})
        for name, figure in figures.items():
            page.set_content(figure.to_html(config={"displayModeBar": False}))
            page.wait_for_selector(".main-svg")
            page.locator(".plotly-graph-div").screenshot(path=DOCS / f"{name}.png")
        browser.close()


if __name__ == "__main__":
    train, test = (Clips(split) for split in load_dataset("demo-exercises").values())
    clip = session(test)
    timeline = analysis.timeline(zoo.load("transfer.everyday"), clip)
    moving_picture(clip, timeline)
    photograph(figures(train, test, timeline))
