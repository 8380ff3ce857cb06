"""A save under a name that is in use, which must not lose the latest version's recordings by accident."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from kinehub.cards.text import counted
from kinehub.core.clip import Clip
from kinehub.core.clips import Clips
from kinehub.core.errors import listed
from kinehub.hub.store import origins
from kinehub.loaders.importing.latest import Latest, Trace, recordings_of
from kinehub.loaders.importing.union import joined
from kinehub.loaders.metadata import by_split


def refuse_to_lose(name: str, splits: Mapping[str, Clips]) -> None:
    """Refuse clips that lack recordings of the latest version, unless they were loaded and selected from those."""
    try:
        latest = Latest.load(name)
    except ValueError as error:
        raise ValueError(
            f"{error} To save other data in its place, give --replace (replace=True in Python)."
        ) from error
    new = [clip for clips in splits.values() for clip in clips]
    is_selection = all(clip.sources for clip in new) and not _without_kin(new, latest.clips)
    unmatched = [] if is_selection else _without_kin(latest.clips, new)
    lacking = unmatched and recordings_of(replace(latest, clips=unmatched).lacking_from(list(map(Trace.of, new))))
    if lacking:
        raise ValueError(
            f"Nothing was saved, as {name} holds {counted(len(lacking), 'recording')} that the new version would lack: "
            f"{listed(lacking, 5)}. Give add=True to keep them beside the new ones, or replace=True to drop them."
        )


def with_earlier(name: str, splits: dict[str, Clips]) -> dict[str, Clips]:
    """The splits, with the clips of the latest version whose frames they lack."""
    latest = Latest.load(name)
    new = [replace(clip, extra=clip.extra | {"split": split}) for split, clips in splits.items() for clip in clips]
    kept = latest.lacking_from(list(map(Trace.of, new)))
    return joined(by_split(latest.extended(kept, new, [])), []) if kept else splits


def _without_kin(clips: list[Clip], others: list[Clip]) -> list[Clip]:
    """The clips whose recording, going by its name and origin, none of the others comes from."""
    namesakes = defaultdict(list)
    for other in others:
        namesakes[other.recording or other.id].append(other)
    return [clip for clip in clips if not any(_are_kin(clip, other) for other in namesakes[clip.recording or clip.id])]


def _are_kin(clip: Clip, other: Clip) -> bool:
    """Arrays are numbered alike every week, so one name is one recording only after loading or transforming it."""
    if clip.sources and other.sources:
        return origins(clip.sources) == origins(other.sources)
    is_transformed = clip.history != other.history
    return is_transformed and (clip.subject, clip.label) == (other.subject, other.label)
