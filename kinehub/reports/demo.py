"""The page that `kinehub demo` writes."""

from pathlib import Path

import numpy as np
import polars as pl

from kinehub import analysis, plots, zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.core.clips import Clips
from kinehub.core.files import PathLike
from kinehub.loaders.load import load_dataset
from kinehub.reports.page import Page
from kinehub.zoo.base.classifier import require_classifier

DATASET, MODEL = "demo-exercises", "transfer.everyday"


def demo(path: PathLike, overwrite: bool = False) -> tuple[pl.DataFrame, Result, Path]:
    """Write the page. Returns what the general classifier calls each exercise, and the score from one example."""
    train, clips = (Clips(load_dataset(DATASET, split=split)) for split in ("train", "test"))
    given = analysis.label(require_classifier(zoo.load(MODEL)), clips)
    given = given.with_columns(exercise=pl.Series(list(clips.labels)))
    counts = given.group_by("exercise", called="predicted").len("clips").sort("exercise", "clips", "called")
    usual = counts.unique("exercise", keep="last", maintain_order=True)
    model = zoo.create("transfer").fit(train[np.unique(train.labels, return_index=True)[1]])
    result = analysis.evaluate(model, clips, protocol="synthetic clips; no measure of accuracy on people")

    page = Page(
        "kinehub demo",
        f"The general classifier {MODEL} names synthetic exercises, and a new classifier learns them from one example "
        "of each. The clips were sampled from a model of UI-PRMD, which the general classifier also learned from, so "
        "the page shows that all is working, not how accurate it is on people.",
    )
    sizes = {"synthetic clips": str(len(clips)), "exercises": str(len(result.classes))}
    page.headlines(sizes | {"right after one example of each": f"{result.accuracy:.1%}"})
    page.section("With no examples", "Press play, and drag to look from another side. Captions are the predictions.")
    rows = [list(clips.labels).index(label) for label in ("deep squat", "side lunge", "standing shoulder abduction")]
    page.figures(plots.skeleton(list(clips[rows]), given["predicted"].gather(rows).to_list()))
    page.table(usual)
    page.code(
        f'from kinehub import load_dataset, zoo\nclips = load_dataset("{DATASET}", split="test")\n'
        f'print(zoo.load("{MODEL}").predict(clips))'
    )
    page.section("From one example of each")
    page.figures(plots.confusion(result))
    page.code('model = zoo.create("transfer").fit(one_of_each)\nprint(model.score(clips))')
    return usual, result, page.write(path, overwrite)
