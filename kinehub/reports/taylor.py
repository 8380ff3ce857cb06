"""The page that `kinehub report taylor` writes: joints against their Taylor transform, in two networks."""

from pathlib import Path

import numpy as np
import polars as pl

from kinehub import plots
from kinehub.analysis.evaluation.comparison import compare
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.features.postures import typical_clips
from kinehub.analysis.features.saliency_by_joint import joint_saliency
from kinehub.analysis.papers.taylor_study import INPUTS, NETWORKS, Cell, Cells, cell_table, score_cells
from kinehub.core.clips import Clips, Data
from kinehub.core.files import PathLike
from kinehub.reports.page import Page
from kinehub.reports.page_files import replaced_files
from kinehub.transforms.body_frame import BodyFrame
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.taylor import Taylor

TABLES = ("accuracy", *(f"gains-{network}" for network in NETWORKS))
_MOST_POSTURES = 27


def taylor_report(
    cells: Cells, train: Data, test: Data, name: str, path: PathLike, overwrite: bool = False
) -> tuple[pl.DataFrame, Path]:
    """Fit those of the models that are untrained, score all four, and write the page. Returns its first table too."""
    replaced_files(path, TABLES, overwrite)  # refuses before the training
    train, test = Clips(train), Clips(test)
    results = score_cells(cells, train, test)
    table, first = cell_table(cells, results), next(iter(results.values()))

    page = Page(
        f"Joints or Taylor skeletons: {name}",
        f"ST-GCN and Hyperformer, each on joint positions and on their Taylor transform, which here is the difference "
        f"between frames. They learned from {len(train)} clips and were tested on {len(first.ids)} "
        f"({first.protocol}). Each was trained once: the tests below allow for the choice of clips and people, but not "
        "for the luck of the seed.",
    )
    page.headlines({result.model: f"{result.accuracy:.1%}" for result in results.values()})
    page.table(table, "accuracy")
    _gains(page, results)
    page.section("Confusion matrices")
    for result in results.values():
        page.figures(plots.confusion(result, result.model))
    long_enough = test[test.lengths >= Taylor().block]
    if len(long_enough):
        _motion(page, cells, typical_clips(long_enough), results)
    return table, page.write(path, overwrite)


def _gains(page: Page, results: dict[Cell, Result]) -> None:
    for network, title in NETWORKS.items():
        comparison = compare(results[network, "joints"], results[network, "taylor"])
        page.section(f"What Taylor input changes for {title}", comparison.verdict())
        page.figures(plots.gains(comparison))
        changed = comparison.by_class.filter(pl.col("gain") != 0).drop("only_first", "only_second")
        page.table(changed.rename({"first": "joints", "second": "taylor"}), f"gains-{network}")
    page.section("Graph or hypergraph")
    for kind in INPUTS:
        page.text(compare(results["st-gcn", kind], results["hyperformer", kind]).verdict())


def _motion(page: Page, cells: Cells, typical: Clips, results: dict[Cell, Result]) -> None:
    upright = BodyFrame(heading=typical.up is not None).transform(FillGaps().transform(typical[:_MOST_POSTURES]))
    page.section(
        "Motion intensity", "A typical clip of each class at its fastest. A circle's area is the joint's motion."
    )
    page.figures(plots.motion_overlay(list(upright)))
    changes = compare(results["st-gcn", "joints"], results["st-gcn", "taylor"]).by_class
    changes = changes.filter(pl.col("label").is_in(list(map(str, typical.labels))))
    label = changes["label"][int(np.abs(changes["gain"].to_numpy()).argmax())]
    clip = typical[list(map(str, typical.labels)).index(label)]
    page.section(
        "What the networks rely on",
        f"A clip of “{label}”, the class that the input changes most for ST-GCN. Each cell is how much less sure of "
        "its prediction the network is when that joint is held still around that time.",
    )
    for network in NETWORKS:
        maps = [(joint_saliency(cells[network, kind], clip), results[network, kind].model) for kind in INPUTS]
        page.figures(*(plots.joint_saliency(table, f"{model} predicts {table['label'][0]}") for table, model in maps))
