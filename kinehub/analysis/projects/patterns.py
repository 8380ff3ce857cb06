"""Patterns that might tell a project's people and labels from the paths of its files."""

from collections.abc import Sequence

from kinehub.analysis.projects.recording import Recording

_NAMES = (
    "{subject}_{label}_{trial}",
    "{subject}_{label}{trial}",
    "{subject}_{label}",
    "{label}_{subject}_{trial}",
    "{label}_{subject}",
    "{subject}_*",
)
_PATHS = (
    "{subject}/{label}_{trial}",
    "{subject}/{label}{trial}",
    "{subject}/{label}",
    "{subject}/*",
    "{label}/*",
    "{subject}/{label}/*",
    "{label}/{subject}/*",
)
_USUAL = (*_PATHS, *_NAMES, *(pattern.replace("_", "-") for pattern in _NAMES))
_SAMPLE = 60


def suggested_patterns(recordings: Sequence[Recording]) -> list[str]:
    """The usual patterns that fit some of the paths, the likeliest first."""
    sample = recordings[:: len(recordings) // _SAMPLE + 1]
    merits = {pattern: _merit(pattern, sample) for pattern in _USUAL}
    return sorted(filter(merits.__getitem__, merits), key=lambda pattern: -merits[pattern])


def _merit(pattern: str, recordings: Sequence[Recording]) -> float:
    """A good pattern fits many paths, and gives labels that recur. One that skips a part of them is a last resort."""
    found = [fields for each in recordings if (fields := each.fields_by(pattern))]
    labels = 0.8 * len(found) if "*" in pattern else len({fields["label"] for fields in found})
    return len(found) - labels / 2


def reading_by(pattern: str, recordings: Sequence[Recording]) -> str:
    """What the pattern makes of the paths, in a sentence."""
    found = [(each.file, fields) for each in recordings if (fields := each.fields_by(pattern))]
    if not found:
        return "It fits none of these names."
    file, fields = found[0]
    example = ", ".join(f"{name} {text}" for name, text in fields.items())
    return f"It fits {len(found)} of {len(recordings)} names. {file} gives {example}."
