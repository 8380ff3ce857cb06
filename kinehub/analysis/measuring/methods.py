"""A paragraph of methods, from what the tables record of how they were made."""

from importlib.metadata import version

import polars as pl

from kinehub.analysis.measuring.curve_comparison import CurveComparison
from kinehub.analysis.measuring.extremes import ENVELOPE
from kinehub.analysis.measuring.filtering import LONGEST_GAP, LONGEST_SPIKE
from kinehub.analysis.measuring.groups import CORRECTIONS
from kinehub.analysis.measuring.movement import THRESHOLD
from kinehub.analysis.measuring.smoothness import PROMINENCE
from kinehub.core.errors import listed


def methods_paragraph(
    table: pl.DataFrame,
    comparison: pl.DataFrame | None = None,
    curves: CurveComparison | None = None,
    retest: pl.DataFrame | None = None,
    correction: str = "holm",
) -> str:
    """How a table of measures was made, and the results of `compare_measures`, `compare_curves` and `reliability`."""
    people = table["subject"].drop_nulls().n_unique() if "subject" in table.columns else 0
    who = f" of {people} {'person' if people == 1 else 'people'}" if people else ""
    sentences = [f"We analysed {len(table)} movements{who} with kinehub {version('kinehub')}.", *_measuring(table)]
    if comparison is not None:
        sentences += _comparing(comparison, correction)
    if curves is not None:
        sentences += _permuting(curves)
    if retest is not None:
        sentences.append(
            f"Test–retest reliability of each person's session means ({max(retest['people'])} people, "
            f"{max(retest['sessions'])} sessions) is given as the two-way intraclass correlation for absolute "
            "agreement, ICC(2,1), with its 95 % confidence interval (McGraw and Wong 1996), and as the smallest "
            "detectable change, 1.96 × √2 × the standard error of measurement, which includes differences between "
            "sessions."
        )
    return " ".join(sentences)


def _measuring(table: pl.DataFrame) -> list[str]:
    sentences = []
    if "cutoff" in table.columns:
        cutoff = table["cutoff"][0]
        filtering = "were not filtered" if cutoff is None else f"were low-pass filtered at {float(cutoff):g} Hz"
        kind = "" if cutoff is None else " (fourth-order Butterworth, applied in both directions)"
        sentences.append(f"Gaps of up to {LONGEST_GAP} s were interpolated, and positions {filtering}{kind}.")
        if cutoff is not None:
            sentences.append(f"For its speed, a point's spikes of up to {LONGEST_SPIKE} frames were treated as gaps.")
    if {"point", "speed_threshold"} <= set(table.columns):
        points = " or ".join(name.replace("_", " ") for name in table["point"].drop_nulls().unique().sort())
        threshold = table["speed_threshold"][0]
        bounds = f"crossed {100 * float(threshold or THRESHOLD):g} % of its peak"
        if threshold is None:
            bounds += " (or twice its noise, if that was more), and were extrapolated from there to zero speed"
        sentences += [
            f"The onset and end of each movement were found where the speed of the {points} {bounds}.",
            "Between them, smoothness was measured as the spectral arc length of the speed (SPARC; up to 10 Hz, "
            "amplitude threshold 0.05) and the velocity-based log dimensionless jerk (Balasubramanian et al. 2015), "
            f"and submovements as peaks of speed with a prominence of {100 * PROMINENCE:g} % of the highest.",
        ]
    if "anchor" in table.columns and "body" in table["anchor"]:
        sentences.append("Paths and speeds are relative to the pelvis.")
    if any(name.endswith("_envelope_peak") for name in table.columns):
        sentences.append(f"Envelopes are the root mean square over {ENVELOPE} s, after the mean was removed.")
    return sentences


def _comparing(comparison: pl.DataFrame, correction: str) -> list[str]:
    tests = {
        True: "paired t tests, with Hedges' g in standard deviations of the differences as the effect size",
        False: "Welch's t tests, with Hedges' g as the effect size",
    }
    used = " or, between other people, ".join(text for kind, text in tests.items() if kind in comparison["paired"])
    levels = listed(dict.fromkeys([*comparison["a"], *comparison["b"]]), 12)
    return [
        f"Measures were averaged within each person and level ({levels}) and compared by two-sided {used}.",
        "The 95 % confidence intervals of effect sizes come from the noncentral t distribution and are not adjusted.",
        f"P values were adjusted for {comparison['p'].count()} tests by {CORRECTIONS[correction]}.",
    ]


def _permuting(curves: CurveComparison) -> list[str]:
    names, counts = curves.tests.drop_nulls("t")["curve"].n_unique(), curves.contrasts["permutations"].unique().sort()
    pairs = ", with Bonferroni's correction for the pairs of levels" * (len(curves.contrasts) > 1)
    return [
        f"Curves were normalised to {curves.curves['percent'].n_unique()} points and averaged within each person.",
        "They were compared by a two-sided permutation test on the maximum of Student's t (Nichols and Holmes 2002; "
        f"{' or '.join(f'{count:,}' for count in counts)} permutations), which held the family-wise error over all "
        f"points of {names} {'curve' if names == 1 else 'curves'} at {curves.alpha:g}{pairs}.",
    ]
