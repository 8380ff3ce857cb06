"""Training examples from continuous recordings: their events, and the stretches that are none of them."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from kinehub.core.clip import FEWEST_FRAMES, Event
from kinehub.core.clips import Clips
from kinehub.transforms.pieces import cut, events_of
from kinehub.zoo.registry import storable

NONE = "none of these"
_LONGEST = 6.0  # seconds: a longer event is a lasting activity, which is learned through windows
_LEAST_SPREAD, _ANY_SPREAD = 0.2, 2.0  # of the logarithm of a label's durations
_SHIFT = 0.08  # of an event's length: how far the ends of its copy stray
_MISSES_PER_EVENT = 6
_MOST_OVERLAP = 0.45  # of a window with an event, for it to be none of them
_LEAST_SEEN = 0.5  # of a window's frames


def actions_of(clips: Clips) -> list[list[dict]]:
    """For each clip, its events that last."""
    return [[event for event in events or () if Event(**event).lasts] for events in events_of(clips.facts())]


def are_annotated(clips: Clips) -> bool:
    """Whether the clips are recordings that say what happens in them by events, and not by a label."""
    return not any(clips.labels) and any(actions_of(clips))


@storable
@dataclass(frozen=True)
class Durations:
    """How long the training events last, in seconds."""

    quantiles: list[float]  # a short, a usual and a long one
    by_label: dict[str, list[float]]  # the mean of the logarithm, and its spread

    def __post_init__(self) -> None:
        shortest, usual, longest = self.quantiles
        if not 1e-4 < shortest <= usual <= longest <= _LONGEST:
            raise ValueError("The durations of the model's events are damaged. Fit or save it again.")

    @classmethod
    def learn(cls, clips: Clips) -> "Durations":
        seconds = defaultdict(list)
        for events, fps in zip(actions_of(clips), clips.fps, strict=True):
            for event in events:
                seconds[event["label"]].append((event["end"] - event["start"]) / fps)
        by_label = {}
        for label, own in seconds.items():
            logs = np.log(np.minimum(own, _LONGEST))
            spread = _ANY_SPREAD if max(own) > _LONGEST else np.hypot(logs.std(), _LEAST_SPREAD)
            by_label[label] = [float(logs.mean()), float(spread)]
        quantiles = np.quantile(np.concatenate(list(seconds.values())), [0.03, 0.5, 0.97])
        return cls(np.minimum(quantiles, _LONGEST).tolist(), by_label)

    def plausibility(self, labels: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """From 0 to 1: how well each duration suits its label."""
        means, spreads = np.reshape([self.by_label.get(label, (0, _ANY_SPREAD)) for label in labels], (-1, 2)).T
        return np.exp(-(((np.log(seconds) - means) / spreads) ** 2) / 5)


def overlaps(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Spans × others: what two spans share, over their union."""
    spans, others = spans[:, None], others[None]
    shared = np.maximum(np.minimum(spans[..., 1], others[..., 1]) - np.maximum(spans[..., 0], others[..., 0]), 0)
    return shared / (np.ptp(spans, axis=2) + np.ptp(others, axis=2) - shared)


def examples_of(recordings: Clips, durations: Durations) -> Clips:
    """The events as labelled clips, and windows that miss them. A recording without events is taken as unlabelled."""
    random = np.random.default_rng(0)
    tables = []
    for part in recordings[[bool(events) for events in actions_of(recordings)]].parts():
        spans, labels = [], []
        for clip, events in zip(part, actions_of(part), strict=True):
            frames = np.array(durations.quantiles) * clip.fps
            hits, names = _hits(events, frames[-1], random)
            own = np.vstack([hits, _misses(events, frames, len(clip.values), random)]).round().astype(int)
            own = own.clip(0, len(clip.values))
            names += [NONE] * (len(own) - len(hits))
            kept = _are_seen(clip.values, own)
            spans.append(own[kept])
            labels += np.array(names)[kept].tolist()
        tables.append(cut(part, spans, "events", labels))
    return Clips.from_tables(tables)


def _hits(events: list[dict], longest: float, random: np.random.Generator) -> tuple[np.ndarray, list[str]]:
    """Each event, or the windows of a long one; and a copy of each with its ends a little off."""
    spans, labels = [], []
    for event in events:
        width = min(event["end"] - event["start"], longest)
        count = round(2 * (event["end"] - event["start"]) / width - 1)
        for start in np.linspace(event["start"], event["end"] - width, count):
            spans.append((start, start + width))
            labels.append(event["label"])
    exact = np.array(spans)
    strays = random.uniform(-_SHIFT, _SHIFT, exact.shape) * np.diff(exact)
    return np.vstack([exact, exact + strays]), labels * 2


def _misses(events: list[dict], frames: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """Windows between the events and astride their ends. Learning those is what makes boundaries sharp."""
    true = np.array([(event["start"], event["end"]) for event in events])
    wanted = _MISSES_PER_EVENT * len(events)
    widths = np.exp(random.uniform(np.log(frames[0]), np.log(frames[-1]), 4 * wanted)).clip(max=length)
    starts = random.random(len(widths)) * (length - widths)
    windows = np.column_stack([starts, starts + widths])
    shared = overlaps(windows, true)
    share_inside = shared * (widths[:, None] + np.diff(true).T) / (1 + shared) / widths[:, None]
    is_in_a_long_one = (share_inside[:, np.diff(true)[:, 0] > frames[-1]] > 0.5).any(axis=1)
    return windows[(shared.max(axis=1) < _MOST_OVERLAP) & ~is_in_a_long_one][:wanted]


def _are_seen(values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Whether each span is long enough, and mostly shows the first person."""
    seen = np.cumsum([0, *np.isfinite(values[:, 0]).reshape(len(values), -1).any(axis=1)])
    lengths = np.diff(spans)[:, 0]
    return (lengths >= FEWEST_FRAMES) & (np.diff(seen[spans])[:, 0] >= _LEAST_SEEN * lengths)
