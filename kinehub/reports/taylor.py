"""The experiment of "Evolving Skeletons: Motion Dynamics in Action Recognition", on any labelled skeletons."""

import os
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kinehub import zoo
from kinehub.analysis.comparison import compare
from kinehub.analysis.postures import typical_clips
from kinehub.analysis.result import Result
from kinehub.analysis.saliency_by_joint import joint_saliency
from kinehub.analysis.validation import evaluate, split_protocol
from kinehub.core.clips import Clips, Data
from kinehub.core.progress import progress
from kinehub.plots.accuracy import confusion
from kinehub.plots.comparison import gains
from kinehub.plots.saliency_by_joint import joint_saliency as saliency_map
from kinehub.plots.saliency_by_joint import motion_overlay
from kinehub.reports.page import Page
from kinehub.transforms.body_frame import BodyFrame
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.taylor import Taylor

Cells = Mapping[tuple[str, str], Any]  # a model for each architecture and input

NETWORKS = {"st-gcn": "ST-GCN", "hyperformer": "Hyperformer"}
INPUTS = {"joints": "joints", "taylor": "Taylor"}
SIZES: dict[str, dict[str, dict[str, Any]]] = {
    "small": {
        "st-gcn": {"width": 16, "frames": 32},
        "hyperformer": {"width": 36, "frames": 16, "epochs": 40, "batch_size": 16},
    },
    "full": {"st-gcn": {}, "hyperformer": {}},
    "paper": {"st-gcn": {"preset": "nine-block"}, "hyperformer": {"preset": "ntu"}},
}
_MOST_POSTURES = 27


def untrained_cells(size: str = "small", **settings: Any) -> Cells:
    """The four models at one of the `SIZES`. The settings go to all, but `checkpoint` is a folder for their files."""
    if size not in SIZES or "input" in settings:
        raise ValueError(f"Expected a size of {', '.join(SIZES)}, and no setting for input, which the report varies.")
    cells, folder = {}, settings.pop("checkpoint", None)
    for network, kind in product(NETWORKS, INPUTS):
        file = None if folder is None else Path(str(folder), f"{network}-{kind}.safetensors")
        cells[network, kind] = zoo.create(network, input=kind, checkpoint=file, **SIZES[size][network] | settings)
        cells[network, kind]._check_settings()  # before any of them has spent minutes on training
    return cells


def shipped_cells(dataset: str) -> Cells:
    """The four small models that kinehub ships for a dataset."""
    variants = {"joints": "small", "taylor": "small-taylor"}
    return {
        (network, kind): zoo.load(f"{network}.{dataset}.{variants[kind]}") for network in NETWORKS for kind in INPUTS
    }


def taylor_report(
    cells: Cells, train: Data, test: Data, name: str, path: str | os.PathLike[str]
) -> tuple[pl.DataFrame, Path]:
    """Fit those of the models that are untrained, score all four, and write the page. Returns its first table too."""
    train, test = Clips(train), Clips(test)
    protocol, results = split_protocol(train, test), {}
    for (network, kind), model in progress(cells.items(), "Networks"):
        if not hasattr(model, "weights_"):
            model.fit(train)
        result = evaluate(model, test, protocol=protocol)
        results[network, kind] = replace(result, model=f"{NETWORKS[network]} on {INPUTS[kind]}")
    table = pl.DataFrame([_row(cell, cells[cell], result) for cell, result in results.items()])

    page = Page(
        f"Joints or Taylor skeletons: {name}",
        f"ST-GCN and Hyperformer, each on joint positions and on their Taylor transform, which here is the difference "
        f"between frames. They learned from {len(train)} clips and were tested on {len(test)} ({protocol}). Each was "
        "trained once: the tests below allow for the choice of clips and people, but not for the luck of the seed.",
    )
    page.headlines({result.model: f"{result.accuracy:.1%}" for result in results.values()})
    page.table(table, "accuracy")
    _gains(page, results)
    page.section("Confusion matrices")
    for result in results.values():
        page.figures(confusion(result, result.model))
    if len(long_enough := test[test.lengths >= Taylor().block]):
        _motion(page, cells, typical_clips(long_enough), results)
    return table, page.write(path)


def _row(cell: tuple[str, str], model: Any, result: Result) -> dict[str, Any]:
    facts = {name: model._setting(name) for name in ("width", "frames", "epochs")}
    weights = sum(weight.numel() for weight in model.module.parameters())
    figures = {"top_1": result.accuracy, "top_5": result.top(5)}
    return {"network": cell[0], "input": cell[1]} | figures | facts | {"preset": model.preset, "parameters": weights}


def _gains(page: Page, results: dict[tuple[str, str], Result]) -> None:
    for network, title in NETWORKS.items():
        comparison = compare(results[network, "joints"], results[network, "taylor"])
        page.section(f"What Taylor input changes for {title}", comparison.verdict())
        page.figures(gains(comparison))
        changed = comparison.by_class.filter(pl.col("gain") != 0).drop("only_first", "only_second")
        page.table(changed.rename({"first": "joints", "second": "taylor"}), f"gains-{network}")
    page.section("Graph or hypergraph")
    for kind in INPUTS:
        page.text(compare(results["st-gcn", kind], results["hyperformer", kind]).verdict())


def _motion(page: Page, cells: Cells, typical: Clips, results: dict[tuple[str, str], Result]) -> None:
    upright = BodyFrame(heading=typical.up is not None).transform(FillGaps().transform(typical[:_MOST_POSTURES]))
    page.section(
        "Motion intensity", "A typical clip of each class at its fastest. A circle's area is the joint's motion."
    )
    page.figures(motion_overlay(list(upright)))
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
        page.figures(*(saliency_map(table, f"{model}: {table['label'][0]}") for table, model in maps))
