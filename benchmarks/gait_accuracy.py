"""Gait events and parameters against those stored in real trials, and how steadily they are found with a Kinect.

Needs KINEHUB_SOURCES, with gait-lab, opencap-video, opencap-markers and pathological-gait. The shares of peak speed
that make an event are chosen without the laboratory that is scored; the shipped ones are those chosen on all.
"""

import json
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from kinehub import Clip
from kinehub.analysis import gait_events, strides
from kinehub.core.body.vocabulary import paired
from kinehub.loaders.datasets.kinect import FPS, at_even_rate
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files
from kinehub.transforms import Resample, SelectJoints, ToSkeleton
from kinehub.transforms.detectors import swings

SOURCES = Path(os.environ["KINEHUB_SOURCES"])
EXPECTED = json.loads((SOURCES / "gait-lab/expected.json").read_text())["files"]
DESIGNED_ON = ("biomechzoo", "nimble")  # the form of the rule was chosen on these
MISSED = 100  # ms
COMPUTED = re.compile(r"[LR](FE|FO|TI|TO)[OALP]$|PEL[OALP]$|JC")


def markers_alone(clip: Clip) -> Clip:
    return SelectJoints([name for name in clip.joints if not COMPUTED.search(name)]).transform(clip)[0]


def ankles_at_30(clip: Clip) -> Clip:
    return Resample(fps=30).transform(ToSkeleton(paired("hip", "ankle")).transform(clip))[0]


def side_view(clip: Clip) -> Clip:
    """A made-up picture without perspective, at 30 frames/s and 200 px to the metre."""
    clip = Resample(fps=30).transform(ToSkeleton(paired("hip", "ankle", "foot", "knee")).transform(clip))[0]
    along = int(np.nanstd(clip.values[:, 0, 2, :2], axis=0).argmax())
    pixels = clip.values[..., [along, 2]] * [200, -200] + np.random.default_rng(0).normal(
        0, 2, (*clip.values.shape[:3], 2)
    )
    return replace(clip, values=pixels.astype(np.float32), unit="px", up="-y")


def with_legs_swapped(picture: Clip) -> Clip:
    """The legs change places for a fifth of every second, as a pose estimator's may."""
    values, is_swapped = picture.values.copy(), np.arange(len(picture.values)) % 30 >= 24
    values[is_swapped] = values[is_swapped][:, :, [0, 1, 3, 2, 5, 4, 7, 6]]
    return replace(picture, values=values)


def kinect_walks() -> Iterator[Clip]:
    with np.load(SOURCES / "pathological-gait/pathological-gait.npz") as file:
        millimetres, times, offsets, joints = (file[name] for name in ("positions", "time", "offsets", "joints"))
    metres = np.where(millimetres == np.iinfo(np.int16).min, np.nan, millimetres / 1000)
    for start, end in pairwise(offsets):
        points = at_even_rate(times[start:end], metres[start:end])
        yield Clip.from_array(points, joints=joints.tolist(), fps=FPS, unit="m", up="z")


def errors(trials: dict[str, Clip], event: str, source: str = "markers") -> pl.DataFrame:
    """For each stored event, the ms to the nearest that is found."""
    rows = []
    for name, clip in trials.items():
        found = gait_events(clip, source).filter(event=event)
        for stored in (each for each in EXPECTED[name]["events"] if each["kind"] == event):
            times = found.filter(side=stored["side"])["time"].to_numpy()
            rows.append((name.split("/")[0], 1000 * min(times - stored["time_s"], key=abs, default=9.0)))
    return pl.DataFrame(rows, ["lab", "error"], orient="row")


def left_out(trials: dict[str, Clip], event: str, point: str, shares: np.ndarray) -> pl.DataFrame:
    """Each laboratory's errors with the share that suits the others best, each of which counts the same."""
    tables = []
    for share in shares.round(2):
        with patch.dict(swings.SHARES[event], {point: share}):
            tables.append(errors(trials, event).with_columns(share=share))
    table = pl.concat(tables)
    costs = table.group_by("share", "lab").agg(cost=pl.col("error").abs().clip(0, 60).mean())

    def best(without: str) -> float:
        return costs.filter(pl.col("lab") != without).group_by("share").agg(pl.mean("cost")).sort("cost")["share"][0]

    chosen = {lab: best(lab) for lab in table["lab"].unique()}
    print(f"  {event} by the {point}: shares {min(chosen.values())} to {max(chosen.values())}; on all {best('')}")
    return table.filter(pl.col("share") == pl.col("lab").replace_strict(chosen))


def summary(table: pl.DataFrame) -> str:
    size = table["error"].abs().to_numpy()
    found = size[size <= MISSED]
    figures = f"median {np.median(found):.1f} ms, 95th percentile {np.percentile(found, 95):.1f}"
    return f"{len(size)} events, {len(size) - len(found)} missed, {figures}"


def extras(trials: dict[str, Clip]) -> int:
    """Events that are found between a trial's first stored one and its last, and are not stored."""
    count = 0
    for name, clip in trials.items():
        stored = EXPECTED[name]["events"]
        times = [each["time_s"] for each in stored]
        for time, side, event, _ in gait_events(clip, "markers").iter_rows():
            alike = [each["time_s"] for each in stored if (each["side"], each["kind"]) == (side, event)]
            count += min(times) < time < max(times) and all(abs(time - other) > MISSED / 1000 for other in alike)
    return count


warnings.simplefilter("ignore")
with Files([SOURCES / "gait-lab"], r"[\w-]+/[\w-]+\.c3d") as files:
    whole = {name: parse(files[name], name) for name in files if EXPECTED[name]["events"]}
markers = {name: markers_alone(clip) for name, clip in whole.items()}
ankles = {name: ankles_at_30(clip) for name, clip in markers.items()}

for title, trials, rules in [
    ("Skin markers", markers, {"strike": ("ankle", 0.12, 0.26), "off": ("foot", 0.2, 0.42)}),
    ("Hips and ankles at 30 frames/s", ankles, {"strike": ("ankle", 0.12, 0.26), "off": ("ankle", 0.44, 0.68)}),
]:
    print(f"{title}; {extras(trials)} events found that are not stored")
    for event, (point, least, most) in rules.items():
        table = left_out(trials, event, point, np.arange(least, most + 0.01, 0.02))
        print("    each laboratory left out:", summary(table))
        print("    of those, not designed on:", summary(table.filter(~pl.col("lab").is_in(DESIGNED_ON))))
        print("    as shipped:", summary(errors(trials, event)))

pictures = {name: side_view(clip) for name, clip in markers.items() if "HC038" not in name}  # which turns
swapped = {name: with_legs_swapped(picture) for name, picture in pictures.items()}
for event in ("strike", "off"):
    print(f"Side view with swapped legs, {event}:", summary(errors(swapped, event)))
    print(f"Side view with 2 px of noise, {event}:", summary(errors(pictures, event)))
    print(f"Plates, {event}:", summary(errors(whole, event, "plates").filter(pl.col("error").abs() < MISSED)))

print("Against the stored ANALYSIS values, in %: speed, cadence, stride length")
for name in ("aged/ExampleFile.c3d", "c3d-org/gait-pig.c3d"):
    for side in ("left", "right"):
        stored = {each["name"]: each for each in EXPECTED[name]["analysis"] if each["side"] == side}
        factors = {"1/s": 120, "mm": 0.001, "mm/s": 0.001}
        wanted = [
            stored[n]["value"] * factors.get(stored[n]["unit"], 1)
            for n in ("Walking Speed", "Cadence", "Stride Length")
        ]
        start = strides(whole[name]).filter(side=side)["start"][0]  # the stored values are of the first marked stride
        for source in ("file", "markers"):
            table = strides(markers[name], source).filter(side=side).sort((pl.col("start") - start).abs())
            found = np.array(table["speed", "cadence", "stride_length"].row(0))
            print(f"  {name}, {side}, events from the {source}:", (100 * (found / wanted - 1)).round(1))

print("Straight trials, put on a belt that runs at their own speed: the change in speed, in %")
changes = []
for name, clip in markers.items():
    table = strides(clip, "markers")
    hips = ToSkeleton(["pelvis"]).transform(clip)[0].positions[:, 0, 0]
    seen, frames = np.isfinite(hips[:, 0]), np.arange(len(hips))
    if "treadmill" not in name and table["turn"].abs().max() < 20:
        travel = np.outer(frames, np.polyfit(frames[seen], hips[seen], 1)[0] * [1, 1, 0])
        on_belt = replace(clip, values=(clip.values - travel[:, None, None]).astype(np.float32))
        changes.append(100 * (strides(on_belt, "markers")["speed"].mean() / table["speed"].mean() - 1))
print(" ", np.sort(changes).round(1))

for folder, pattern in ("opencap-video", r"squats1\.trc"), ("opencap-markers", r"subject\d/(?:STS|DJ)\w+\.trc"):
    with Files([SOURCES / folder], pattern) as files:
        print("Events in", {name: len(gait_events(parse(files[name], name))) for name in files})

rows = []
for clip in kinect_walks():
    sides, table = gait_events(clip).filter(event="strike")["side"], strides(clip)
    rows.append((len(table) > 0, len(table), max(len(sides) - 1, 0), (sides == sides.shift()).sum()))
walks, found, steps, repeated = np.sum(rows, axis=0)
print(f"Kinect: {found} strides in {walks} of {len(rows)} walks; {1 - repeated / steps:.1%} of strikes alternate")
