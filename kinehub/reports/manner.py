"""The page that `kinehub report manner` writes: the tables and figures of "Analysis and generation of motion profiles
from positive and negative human actions"."""

from pathlib import Path

import polars as pl

from kinehub import plots
from kinehub.analysis.evaluation.protocols import SYNTHETIC_NOTE
from kinehub.analysis.papers.manner_study import MannerFindings
from kinehub.analysis.profiles.generator_scores import Assessment
from kinehub.cards.contents import Contents
from kinehub.core.clips import Clips
from kinehub.core.files import PathLike
from kinehub.reports.page import Page

TABLES = ("classifiers", "quick", "generators")


def manner_report(findings: MannerFindings, name: str, path: PathLike, overwrite: bool = False) -> Path:
    """Write the page for the dataset `name`, with its tables as CSV files beside it."""
    clips, contents, quick = findings.clips, Contents.of({"all": findings.clips}), findings.quick_table
    people, commonest = contents.splits["all"]["people"], max(contents.labels.values()) / len(clips)
    protocol = quick["protocol"][0].removesuffix(SYNTHETIC_NOTE)
    page = Page(
        f"The manner of movement in {name}",
        'The analysis of "Analysis and generation of motion profiles from positive and negative human actions", on '
        f"{len(clips)} {'synthetic ' * contents.synthetic}profiles labelled {', '.join(contents.labels)}"
        + f", from {people} {'person' if people == 1 else 'people'}" * bool(people)
        + f". Accuracies come from {protocol}. Everything is fitted inside the fold, with the seed "
        + f"{findings.random_state}."
        + f" Epochs were set to {findings.epochs} for every network, which may be too few." * bool(findings.epochs)
        + " Wherever this page says real, it means these synthetic profiles." * contents.synthetic,
    )
    headlines = {"quick": f"{quick['accuracy'][0]:.1%}"}
    if findings.grid:
        best = findings.grid_table.sort("accuracy").row(-1, named=True)
        headlines[f"best of the paper's: {best['classifier']}, {best['signal']}"] = f"{best['accuracy']:.1%}"
    page.headlines(headlines | {"always the commonest label": f"{commonest:.1%}"})
    page.figures(plots.profiles(clips))
    _classification(page, findings)
    page.section(
        "What the network attends to",
        "Grad-CAM of a cnn on acceleration, for the held-out profiles of the first fold that it is surest of. Shading "
        "marks the moments that speak for the predicted label; a panel without any was decided by what it lacks "
        "(paper: Figure 4).",
    )
    page.figures(plots.attention(findings.attention, clips.unit))
    if findings.assessment:
        _generation(page, findings.assessment, clips)
    return page.write(path, overwrite, TABLES)


def _classification(page: Page, findings: MannerFindings) -> None:
    if findings.grid:
        page.section(
            "Classifiers",
            "Accuracy in per cent ± its standard deviation over folds. Each sees one signal stretched to 128 frames, "
            "so its amplitude but not its duration (paper: Table 1).",
        )
        page.table(_with_spread(findings.grid_table).pivot("signal", index="classifier", values="accuracy"))
        page.tables["classifiers"] = findings.grid_table
    page.section(
        "What carries the manner",
        "The accuracy in per cent of quick, a logistic regression on the speed, with more and with less to go by. A "
        "person's own units come from all their trials, without labels, so that figure holds only where a like mix of "
        "manners has first been recorded from them.",
    )
    page.table(_with_spread(findings.quick_table).select("given", "accuracy"))
    page.tables["quick"] = findings.quick_table


def _with_spread(table: pl.DataFrame) -> pl.DataFrame:
    cells = [f"{100 * mean:.1f} ± {100 * sd:.1f}" for mean, sd in table.select("accuracy", "sd_of_folds").rows()]
    return table.with_columns(accuracy=pl.Series(cells))


def _generation(page: Page, assessment: Assessment, clips: Clips) -> None:
    page.section(
        "Generators",
        "Each is fitted inside every fold and samples from the label alone. TRTS trains a judge on real profiles and "
        "tests it on synthetic ones; TSTR does the reverse, on held-out people. The judge cnn is the paper's: it sees "
        "the acceleration derived from the speed, without the duration. In the row real, the training profiles take "
        "the place of samples, which gives the figures to aim for. All but the ratio are in per cent (paper: Table 2).",
    )
    shown = assessment.table.with_columns(pl.exclude("generator", "distance_ratio").cast(pl.Float64) * 100)
    page.table(shown.rename(lambda column: column.replace("trts", "TRTS").replace("tstr", "TSTR")))
    page.tables["generators"] = assessment.table
    page.text(
        "The column forest is how often a random forest tells samples from held-out real profiles, over all folds; 50 "
        "is chance. Within one fold it can also succeed by recognising the few held-out people, as far as the row real "
        "shows. The distance ratio is the samples' median distance to the nearest training profile over that of "
        "held-out real profiles; copies give 0."
    )
    page.section("Mean and spread", "The mean speed ± one standard deviation, real and synthetic (paper: Figure 5).")
    page.figures(plots.envelopes(clips, assessment.samples))
    page.section(
        "Nearest neighbours",
        "Held-out real profiles of the first fold, and each generator's sample with the highest cosine similarity "
        "(paper: Figure 6).",
    )
    page.figures(plots.neighbours(assessment.real[0], {name: own[0] for name, own in assessment.samples.items()}))
