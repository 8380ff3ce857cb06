"""The page that `kinehub demo` writes."""

from pathlib import Path

from kinehub import analysis, plots, zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.core.clips import Clips
from kinehub.core.files import PathLike
from kinehub.loaders.load import load_dataset
from kinehub.reports.page import Page

DATASET, MODEL = "demo-exercises", "quick.ui-prmd"


def demo(path: PathLike, overwrite: bool = False) -> tuple[Result, Path]:
    """Classify the embedded clips with a shipped model, and write the page."""
    clips = Clips(load_dataset(DATASET, split="test"))
    result = analysis.evaluate(zoo.load(MODEL), clips, protocol="synthetic clips; no measure of accuracy on people")
    page = Page(
        "kinehub demo",
        f"The shipped model {MODEL} classifies synthetic exercises. They were sampled from a model of UI-PRMD, which "
        "the classifier also learned from, so the score shows that all is working, not how accurate it is on people.",
    )
    counts = {"synthetic clips": str(len(clips)), "exercises": str(len(result.classes))}
    page.headlines(counts | {"labelled correctly": f"{result.accuracy:.1%}"})
    page.section("Three of the clips", "Press play, and drag to look from another side. Captions are the predictions.")
    rows = [list(clips.labels).index(label) for label in ("deep squat", "side lunge", "standing shoulder abduction")]
    page.figures(plots.skeleton(list(clips[rows]), list(result.predicted[rows])))
    page.section("Confusion matrix")
    page.figures(plots.confusion(result))
    page.section("The same in Python")
    page.code(
        f'from kinehub import load_dataset, zoo\nclips = load_dataset("{DATASET}", split="test")\n'
        f'print(zoo.load("{MODEL}").predict(clips))'
    )
    return result, page.write(path, overwrite)
