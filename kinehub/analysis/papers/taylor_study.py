"""The experiment of "Evolving Skeletons: Motion Dynamics in Action Recognition", on any labelled skeletons."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, cast

import polars as pl

from kinehub import zoo
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.evaluation.validation import evaluate
from kinehub.core.clips import Clips
from kinehub.core.progress import progress
from kinehub.zoo.networks.graph_network import GraphNetwork

Cell = tuple[str, str]  # an architecture and its input
Cells = Mapping[Cell, GraphNetwork]  # the model of each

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


def untrained_cells(size: str = "small", **settings: Any) -> Cells:
    """The four models at one of the `SIZES`. The settings go to all, but `checkpoint` is a folder for their files."""
    if size not in SIZES or "input" in settings:
        raise ValueError(f"Expected a size of {', '.join(SIZES)}, and no setting for input, which the report varies.")
    cells, folder = {}, settings.pop("checkpoint", None)
    for network, kind in product(NETWORKS, INPUTS):
        file = None if folder is None else Path(str(folder), f"{network}-{kind}.safetensors")
        model = zoo.create(network, input=kind, checkpoint=file, **SIZES[size][network] | settings)
        cells[network, kind] = cast(GraphNetwork, model)
        cells[network, kind]._check_settings()  # before any of them has spent minutes on training
    return cells


def shipped_cells(dataset: str) -> Cells:
    """The four small models that kinehub ships for a dataset."""
    variants = {"joints": "small", "taylor": "small-taylor"}
    return {
        (network, kind): cast(GraphNetwork, zoo.load(f"{network}.{dataset}.{variants[kind]}"))
        for network in NETWORKS
        for kind in INPUTS
    }


def score_cells(cells: Cells, train: Clips, test: Clips) -> dict[Cell, Result]:
    """Fit those of the models that are untrained, and score all four."""
    results = {}
    for (network, kind), model in progress(cells.items(), "Networks"):
        if not model.is_trained:
            model.fit(train)
        result = evaluate(model, {"train": train, "test": test})
        results[network, kind] = replace(result, model=f"{NETWORKS[network]} on {INPUTS[kind]}")
    return results


def cell_table(cells: Cells, results: Mapping[Cell, Result]) -> pl.DataFrame:
    """A row per model, with its accuracy and its size."""
    return pl.DataFrame([_row(cell, cells[cell], result) for cell, result in results.items()])


def _row(cell: Cell, model: GraphNetwork, result: Result) -> dict[str, Any]:
    settings = {name: model._setting(name) for name in ("width", "frames", "epochs")}
    weights = sum(weight.numel() for weight in model.module.parameters())
    figures = {"top_1": result.accuracy, "top_5": result.top(5)}
    return {"network": cell[0], "input": cell[1]} | figures | settings | {"preset": model.preset, "parameters": weights}
