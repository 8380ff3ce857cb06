"""How much of their label the stimuli still carry."""

from dataclasses import dataclass

from scipy.stats import mannwhitneyu

from kinehub import zoo
from kinehub.analysis.evaluation.validation import LabelledFolds, cross_validate_few
from kinehub.core.clips import Clips
from kinehub.core.folds import duplicates, groups_of

_FEWEST = 20  # different clips


@dataclass(frozen=True)
class Separation:
    """How well the `quick` classifier tells the labels apart: clip by clip, and given one clip of each."""

    accuracy: float
    in_pairs: float
    clips: int
    protocol: str


def separation(clips: Clips, seed: int = 0) -> Separation | None:
    """Cross-validated on people held out, if there are several. None if there are too few clips or people to tell."""
    if len(set(duplicates(clips))) < _FEWEST:
        return None
    try:
        LabelledFolds(clips, groups_of(clips)[1], 5, seed)
    except ValueError:  # such as a label that one person shows alone, which is no reason against the study
        return None
    result = cross_validate_few(zoo.create("quick", mixtures=100), clips, random_state=seed)
    first, second = (result.probabilities[result.labels == label, 0] for label in result.classes)
    in_pairs = mannwhitneyu(first, second).statistic / (len(first) * len(second))
    is_nameless = None in clips.subjects and groups_of(clips)[1] == "clip"  # so nothing is known of shared people
    protocol = result.protocol.partition(";")[0] if is_nameless else result.protocol
    return Separation(result.accuracy, float(in_pairs), len(clips), protocol)
