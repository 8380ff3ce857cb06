"""The card of a model."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kinehub.cards import terms
from kinehub.cards.contents import Contents
from kinehub.cards.text import REPO_ID, render, slug

_DATASET_TYPE = re.compile(r"([\w-]+/)?[\w.-]+", re.A)  # what the Hub demands


@dataclass(frozen=True)
class Evaluation:
    """One measured figure and how it was measured."""

    dataset: str  # name@revision
    protocol: str
    metric: str
    value: float
    clips: int


def model_card(
    name: str,
    architecture: str,
    summary: str,
    settings: dict[str, Any],
    joints: Sequence[str],
    training: Contents,
    evaluations: Sequence[Evaluation],
    command: str,
    limits: Sequence[str],
    dataset: str = "",
    parent: str = "",
    license: str | None = None,
    views: Sequence[str] = (),
    pooled: Sequence[Mapping[str, Any]] = (),
    target: str = "",
    output: str = "",
) -> str:
    """The card in Markdown. `dataset` and `parent` are what it was trained on and started from, as name@revision.

    A model with `views` takes a video of each, and the joints are its output.
    """
    origins = dict.fromkeys(origin.partition("@")[0] for origin in (dataset, *training.sources))
    base = parent.partition("@")[0]
    results = [_result(figure) for figure in evaluations if math.isfinite(figure.value)]
    metadata = {
        "library_name": "kinehub",
        **terms.hub_license([license] if license else training.licenses),
        "tags": ["kinehub", "human-movement", architecture],
        "datasets": [name for name in origins if REPO_ID.fullmatch(name if "/" in name else f"_/{name}")],
        "base_model": base if REPO_ID.fullmatch(base) and base != name else None,
        "model-index": [{"name": name, "results": results}] if results else None,
    }
    return render(
        "model.md",
        metadata,
        name=name,
        architecture=architecture,
        summary=summary,
        settings=settings,
        joints=joints,
        data=training,
        evaluations=evaluations,
        command=command,
        limits=limits,
        terms=terms,
        dataset=dataset,
        parent=parent,
        license=license,
        views=views,
        pooled=pooled,
        output=output,
        fitting=f", target={target!r}" if target and target != settings.get("target") else "",
        arguments="".join(f", {key}={value!r}" for key, value in settings.items()),
    )


def _result(figure: Evaluation) -> dict[str, Any]:
    is_one = figure.dataset.count("@") == 1  # not clips of several sources, or of none
    name, revision = figure.dataset.split("@") if is_one else (figure.dataset, "")
    dataset = {"name": name or "unnamed", "type": name if _DATASET_TYPE.fullmatch(name) else slug(name)}
    if revision:
        dataset["revision"] = revision
    metric = {"type": figure.metric, "name": f"{figure.metric} ({figure.protocol})", "value": float(figure.value)}
    return {"task": {"type": "other"}, "dataset": dataset, "metrics": [metric]}
