"""Draws the tutorials' figures from their practice files, in a temporary folder and store. It needs Chromium."""

import os
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from pictures import photograph

from kinehub import Clips, analysis, import_recordings, load_dataset, perception, plots, read, zoo
from kinehub.analysis.practice.folders import TOPICS, write_practice
from kinehub.plots.panels import panels, place
from kinehub.plots.style import COLOURS, styled
from kinehub.transforms import Profile, Smooth


def imported(folder, name, **options):
    import_recordings(folder, name, **options)
    return Clips(load_dataset(name, split="train"))


def still(clip, seconds, label):
    return replace(clip, values=clip.values[round(seconds * clip.fps) :], label=label)


def video():
    clip = read("visit/visit.c3d")
    rows = analysis.timeline(zoo.load("transfer.everyday"), clip)
    labels = {seconds: rows.filter(rows["start"] <= seconds)["predicted"][-1] for seconds in (2, 6.4, 18.2, 24)}
    yield "postures", plots.postures([still(clip, seconds, label) for seconds, label in labels.items()])
    yield "timeline", plots.timeline(rows)


def one_example():
    examples = imported("exercises/examples", "examples", pattern="{label}.c3d")
    yield "postures", plots.postures([still(clip, clip.duration / 2, clip.label) for clip in examples])
    model = zoo.create("transfer").fit(imported("exercises/later", "examples", pattern="{label}.c3d", add=True))
    yield "timeline", plots.timeline(analysis.timeline(model, read("exercises/session.c3d")))


def gait():
    walks, levels = imported("walking", "walks", pattern="{subject}/{label}_{trial}.c3d"), ["usual", "cautious"]
    own, angles = walks[(walks.subjects == "p01") & (walks.labels == "usual")], ["hip_flexion", "knee_flexion"]
    yield "cycle", plots.gait_curves(pl.concat(map(analysis.gait_cycles, own)), angles, analysis.strides(own))
    names = ["speed", "cadence", "step_length"]
    yield "conditions", plots.measure_groups(analysis.strides(walks), "label", names, levels)
    cycles = analysis.measure_cycles(walks, segment="strides")
    yield "curves", plots.curve_comparison(analysis.compare_curves(cycles, curves=angles[::-1], levels=levels))


def reaching():
    reaches = imported("reaching", "reaches", pattern="{group}/{subject}/day{day}_{trial}.c3d")
    two = [replace(reaches[reaches.column("group") == group][0], label=group) for group in ("control", "patient")]
    yield "speeds", plots.profiles(Profile("wrist").transform(Smooth().transform(two)))
    table = analysis.measures(reaches, distances={"aperture": ("thumb", "index")})
    yield "groups", plots.measure_groups(table, "group", ["movement_time", "sparc", "aperture_peak"])


def clinical_score():
    rises = imported("clinic/rated", "rises", manifest="clinic/scores.csv")
    result = analysis.cross_validate(zoo.create("quick-regressor"), rises, target="score")
    yield "predicted", plots.predicted_scores(result)


def perception_study():
    labels = ["abrupt", "gentle"]
    figure = panels(labels, 2)
    for index, profile in enumerate(Clips(zoo.load("flow.laban-effort").sample(2, labels, random_state=0))):
        path = perception.bezier_path(profile.speed)
        x, y = path[np.linspace(0, len(path) - 1, 21).round().astype(int)].T
        figure.add_scatter(x=x, y=y, mode="markers", marker={"size": 9, "color": COLOURS[index]}, **place(index, 2))
    figure.update_xaxes(visible=False).update_yaxes(visible=False)
    yield "pair", styled(figure, height=200).update_layout(showlegend=False)
    yield "accuracy", plots.viewer_accuracy(perception.analyze("answers/simulated.csv").by_participant)


def benchmark():
    clips = Clips(list(load_dataset("demo-exercises").values()))
    yield "confusion", plots.confusion(analysis.cross_validate(zoo.create("posture-forest"), clips))


PAGES = {
    "video": video,
    "one-example": one_example,
    "gait": gait,
    "reaching": reaching,
    "clinical-score": clinical_score,
    "perception": perception_study,
    "benchmark": benchmark,
}

if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        os.environ["KINEHUB_HOME"] = str(Path(folder, "store"))
        for topic in TOPICS:
            write_practice(topic, Path(topic))
        figures = {f"tutorials/{page}-{name}": figure for page, draw in PAGES.items() for name, figure in draw()}
    photograph(figures)
