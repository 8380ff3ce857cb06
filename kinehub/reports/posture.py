"""The page that `kinehub report posture` writes: a counterpart to each result of Farahmandi and Blohm."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from kinehub import analysis, plots
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.features.feature_space import MAPS, MOST_MAPPED
from kinehub.analysis.features.reconstruction import ERRORS
from kinehub.analysis.features.representations import METRICS
from kinehub.analysis.papers.posture_study import PostureFindings
from kinehub.cards.contents import Contents
from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.core.folds import people_of
from kinehub.reports.page import Page

TABLES = (
    "forests", "heads", "folds", "degrees", "primitives", "explained-variance", "maps", "l1-sweep", "deviations",
    "features", "joints", "reconstruction-by-class", "reconstruction-by-clip", "predictions-legendre",
    "predictions-tmp", "predictions-autoencoder", "predictions-chosen-joints", "predictions-other-joints",
)  # fmt: skip
_MOST_POSTURES = 120


def posture_report(findings: PostureFindings, name: str, path: PathLike, overwrite: bool = False) -> Path:
    """Write the page for the dataset `name`, with its tables as CSV files beside it."""
    clips = findings.clips
    synthetic, people = Contents.of({"": clips}).synthetic, len(people_of(clips))
    page = Page(
        f"Posture and motion in {name}",
        f'The analysis of Farahmandi and Blohm, "Classifying daily activities needs posture, reconstructing them needs '
        f'motion", on {len(clips)} {"synthetic " * synthetic}clips with {len(set(clips.labels))} labels'
        + f" from {people} {'person' if people == 1 else 'people'}" * bool(people)
        + f". Clips are centred on the body (unit: {clips.unit})."
        + f" Gaps in {findings.filled} clips were interpolated." * bool(findings.filled),
    )
    errors = pl.concat(
        analysis.reconstruction_errors(clips, transform).insert_column(0, pl.lit(each).alias("representation"))
        for each, transform in findings.fitted.items()
    )
    vaf: Any = errors.filter(representation="TMP")["vaf"].mean()
    accuracies = {
        f"{caption}, {scores.name}": f"{scores.compared.results[name, 'forest'].accuracy:.1%}"
        for name, caption in {"Legendre": "posture alone", "TMP": "primitives"}.items()
        for scores in findings.scores
    }
    page.headlines(accuracies | {"VAF of primitives": "–" if vaf is None else f"{vaf:.0%}"})
    page.text(f"Accuracy of a forest of {findings.trees} trees. {_protocols(findings)}")
    for section in (_postures, _classification, _degrees, _primitives, _spaces, _joints):
        section(page, findings)
    _reconstruction(page, findings, errors)
    return page.write(path, overwrite, TABLES)


def _protocols(findings: PostureFindings) -> str:
    """What each protocol is, and whether any of them tells of new people."""
    *strict, random = findings.scores
    sentences = [f"{s.name.capitalize()}: {s.protocol}, with everything fitted inside the fold." for s in strict]
    sentences.append(f"Random split, the paper's: {random.protocol}, and representations are fitted on all clips.")
    if findings.scores[0].name == "by subject":
        sentences.append("For new people, trust the figures by subject.")
    else:
        sentences.append("No people are held out, so every figure here may overstate accuracy on new people.")
    if nameless := [clip for clip, who in zip(findings.clips.ids, findings.clips.subjects, strict=True) if who is None]:
        sentences.append(f"A split by subject needs every clip's subject, and these have none: {listed(nameless)}.")
    return " ".join(sentences)


def _stacked(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """One table of a table for each protocol, which goes by its short name."""
    return pl.concat(table.with_columns(protocol=pl.lit(name)) for name, table in tables.items())


def _postures(page: Page, findings: PostureFindings) -> None:
    postures = analysis.class_postures(findings.clips)
    cut = f" Only the first {_MOST_POSTURES} labels are drawn." * (len(postures) > _MOST_POSTURES)
    page.section("Postures", f"One frame of each label's most typical clip. Left is blue (paper: Figure 4).{cut}")
    page.figures(plots.postures(postures[:_MOST_POSTURES]))


def _classification(page: Page, findings: PostureFindings) -> None:
    page.section(
        "Classification",
        "Legendre is the mean posture alone, TMP the weights of movement primitives, and Autoencoder a learned code "
        "that ignores the order of frames. Each dot is a fold (paper: Figure 5).",
    )
    table = _stacked({scores.name: scores.compared.table for scores in findings.scores})
    by_fold = _stacked({scores.name: scores.compared.by_fold for scores in findings.scores})
    page.figures(plots.fold_scores(by_fold.filter(head="forest")))
    page.text(
        "The paper's AIC is twice the number of features less twice the held-out log likelihood, so it favours few "
        "features; lower is better. Seconds are those of fitting the representation on all clips (paper: Table 1)."
    )
    forests = table.filter(head="forest").with_columns(
        fit_seconds=pl.col("representation").replace_strict(findings.seconds)
    )
    short = {"log_likelihood": "ln L", "aic": "AIC", "delta_aic": "ΔAIC", "fit_seconds": "seconds"}
    page.table(forests.select("representation", "protocol", "features", *METRICS, *short).rename(short), "forests")
    page.text("Accuracy under each of the four heads (paper: Figure S1).")
    page.figures(plots.fold_scores(by_fold, ["accuracy"]))
    page.tables |= {"heads": table, "folds": by_fold}
    for name in findings.fitted:
        _confusions(page, name, {scores.name: scores.compared.results[name, "forest"] for scores in findings.scores})


def _confusions(page: Page, name: str, results: Mapping[str, Result]) -> None:
    figures = [plots.confusion(result, f"{name}, {how}: {result.accuracy:.1%}") for how, result in results.items()]
    for figure, result in zip(figures, results.values(), strict=True):
        size = len(result.classes)
        figure.update_traces(showscale=False, texttemplate="%{text}" if size <= 16 else None)
        figure.update_layout(height=min(240 + 11 * size, 1000), font_size=10 if size > 12 else 12, title_font_size=15)
        figure.update_xaxes(tickangle=-60)
    page.figures(*figures)
    predictions = {how: result.predictions for how, result in results.items()}
    page.tables[f"predictions-{name.lower().replace(' ', '-')}"] = _stacked(predictions)


def _degrees(page: Page, findings: PostureFindings) -> None:
    strictest = findings.scores[0]
    full, motion = (strictest.degrees.filter(posture=kept) for kept in (True, False))
    best, alone = (
        table.sort("accuracy", descending=True, maintain_order=True).row(0, named=True) for table in (full, motion)
    )
    page.section(
        "Posture against motion",
        f"{strictest.name.capitalize()}, posture alone gives {full['accuracy'][0]:.1%}. Adding motion gives at best "
        f"{best['accuracy']:.1%} (degree {best['degree']}), and motion without posture {alone['accuracy']:.1%} (degree "
        f"{alone['degree']}). These forests, TMP's too, have {findings.sweep_trees} trees, so they tend to score lower "
        "than those above. Bars are standard deviations over folds (paper: Figure 6).",
    )
    commonest = np.unique(findings.clips.labels, return_counts=True)[1].max() / len(findings.clips)
    figures = [
        plots.accuracy_by_degree(scores.degrees, {"TMP": scores.reference, "chance": commonest}, scores.name)
        for scores in findings.scores
    ]
    page.figures(*figures)
    page.tables["degrees"] = _stacked({scores.name: scores.degrees for scores in findings.scores})


def _primitives(page: Page, findings: PostureFindings) -> None:
    used = findings.fitted["TMP"]
    search = analysis.search_primitives(findings.clips, width=used.width, noise=used.noise)
    best = search.row(0, named=True)
    other = clone(used).set_params(width="paper" if used.width == "evidence" else "evidence").fit(findings.clips)
    page.section(
        "Primitives",
        f"The evidence is highest at {best['primitives']} primitives on {best['points']} points, which is framed. This "
        f"page uses {used.primitives} on {used.points}. Blank cells have too few points (paper: Figure 3).",
    )
    page.figures(
        plots.primitive_search(search, title="Log evidence"), plots.primitive_search(search, "vaf", "Pooled VAF")
    )
    titles = [f"Width {fit.width_:.1f} ({fit.width}): pooled VAF {fit.vaf_:.3f}" for fit in (used, other)]
    page.figures(*map(plots.primitive_curves, (used, other), titles))
    page.tables["primitives"] = search


def _spaces(page: Page, findings: PostureFindings) -> None:
    clips = findings.clips
    features = {name: transform.transform(clips) for name, transform in findings.fitted.items()}
    explained = pl.concat(
        analysis.explained_variance(clips, matrix).with_columns(representation=pl.lit(name))
        for name, matrix in features.items()
    )
    page.section(
        "Feature spaces", "How many components hold 90% of the standardised features' variance (paper: Figure 7)."
    )
    page.figures(plots.explained_variance(explained))
    needed = explained.filter(pl.col("explained") >= 0.9).pivot(
        "method", index="representation", values="components", aggregate_function="min"
    )
    page.table(needed.rename(lambda name: name if name == "representation" else f"{name.upper()} components"))
    page.text(
        "Each dot is a clip; double-click a label to see it alone. LDA is fitted on the labels, so it flatters."
        + f" A random {MOST_MAPPED} clips are drawn." * (len(clips) > MOST_MAPPED)
        + " (paper: Figure 8)"
    )
    maps = {
        f"{name}: {method.upper().replace('T-', 't-')}": analysis.feature_map(clips, matrix, method)
        for method in MAPS
        for name, matrix in features.items()
    }
    page.figures(plots.feature_map(maps))
    points = [table.with_columns(pl.col("x", "y").cast(pl.Float32), map=pl.lit(name)) for name, table in maps.items()]
    page.tables |= {"explained-variance": explained, "maps": pl.concat(points)}


def _joints(page: Page, findings: PostureFindings) -> None:
    selection = findings.scores[0].joints
    if selection is None:
        return
    selections = {scores.name: scores.joints for scores in findings.scores if scores.joints}
    count = round(selection.joints["chosen_in_folds"].sum())
    page.section(
        "Joints",
        f"An L1 linear SVM on the TMP weights, at the paper's C of 0.5, ranks these {count} joints highest: "
        f"{', '.join(selection.joints['joint'][:count])} (paper: Figure 9).",
    )
    sweep = _stacked({how: own.sweep for how, own in selections.items()})
    page.figures(plots.l1_sweep(sweep), plots.feature_ranking(selection.features))
    page.text(
        f"Each fold chooses its own {count} joints from its training clips. A forest then gets only the first "
        "primitive of those joints, or every primitive of the others."
    )
    _confusions(page, "Chosen joints", {how: own.included for how, own in selections.items()})
    _confusions(page, "Other joints", {how: own.excluded for how, own in selections.items()})
    page.text(
        "The best weights of the first primitive: each label's deviation from the mean, ± s.d. (paper: Figure 10)."
    )
    firsts = selection.features.filter(pl.col("feature").str.ends_with(".TMP1"))["feature"][:7].to_list()
    deviations = analysis.weight_deviations(findings.clips, findings.fitted["TMP"], firsts)
    page.figures(plots.weight_deviations(deviations.with_columns(pl.col("feature").str.strip_suffix(".TMP1"))))
    page.tables |= {"l1-sweep": sweep, "deviations": deviations}
    page.tables |= {"features": selection.features, "joints": selection.joints}


def _reconstruction(page: Page, findings: PostureFindings, errors: pl.DataFrame) -> None:
    page.section(
        "Reconstruction",
        "Each clip is rebuilt from its own features. As in the paper, the representations are fitted on all clips, so "
        "these errors are not held out. A VAF of 0 is no better than the mean posture, and an arrow marks one off the "
        "scale. Lines are standard deviations over clips (paper: Figure 13).",
    )
    by_class = analysis.errors_by_class(errors)
    page.table(errors.group_by("representation", maintain_order=True).agg(pl.col(ERRORS).mean().round(4).replace(0, 0)))
    page.figures(plots.reconstruction_errors(by_class, findings.clips.unit))
    page.tables |= {"reconstruction-by-class": by_class, "reconstruction-by-clip": errors}
    page.text(
        "A typical clip of the label that primitives rebuild best, and of the worst (paper: Figures 11 and 12). Press "
        "play to watch each beside its reconstructions, and beside the clip that its label's mean TMP weights give."
    )
    ranked = by_class.filter(representation="TMP").sort("vaf", descending=True, nulls_last=True)["label"]
    for label in (ranked[0], ranked[-1]):
        members, primitives = findings.clips[findings.clips.labels == label], findings.fitted["TMP"]
        typical = analysis.typical_clips(members)
        clip = typical[0]
        average = primitives.invert(primitives.transform(members).mean(axis=0, keepdims=True), typical.batch())
        rebuilt = {name: transform.reconstruct(clip)[0] for name, transform in findings.fitted.items()}
        page.figures(plots.joint_traces(clip, rebuilt, title=f"{label} ({clip.id})"))
        average[np.isnan(clip.values)] = np.nan
        shown = {"original": clip, **rebuilt, "class mean": replace(clip, values=average)}
        page.figures(plots.skeleton(list(shown.values()), list(shown), height=460))
