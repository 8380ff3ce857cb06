"""One watching of a source: what is being done now, what was done before, and the frames to save."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kinehub.analysis.recordings.labelling import UNSEEN
from kinehub.analysis.recordings.stream import Stream
from kinehub.core.clip import Clip
from kinehub.live.sources import Seen
from kinehub.zoo.base.classifier import Classifier

KEPT_SECONDS = 3600
_MOST_LISTED = 100  # actions
_PAUSE = 1.5  # in lengths of the model's usual clip
_MOMENT = 0.7  # seconds


class Watching:
    """It holds the last hour of poses in memory, and no picture."""

    def __init__(self, model: Classifier, layout: Clip) -> None:
        self._layout, self._usual_seconds = layout, model.usual_seconds
        self._stream = Stream(
            model, joints=layout.joints, fps=layout.fps, unit=layout.unit, up=layout.up, anchor=layout.anchor
        )
        # A model that cannot read these joints is refused now, and not once somebody is in the picture.
        self._stream.push(np.full((1, *layout.values.shape[1:]), np.nan))
        self._stream.finish()
        self._kept: deque[np.ndarray] = deque(maxlen=round(KEPT_SECONDS * layout.fps))
        self._actions: deque[dict[str, Any]] = deque(maxlen=_MOST_LISTED)  # those that are final
        self._pending: list[dict[str, Any]] = []
        self._shown: dict[str, Any] = {}
        self._candidate: str | None = None
        self._candidate_since, self._arrived, self._last_found = 0.0, 0, 0
        self._is_found = self.has_ended = False

    def take(self, seen: Seen) -> None:
        self._is_found = bool(np.isfinite(seen.outline).any())
        if len(seen.frames):
            self._kept.extend(seen.frames)
            self._arrived += len(seen.frames)
            self._last_found = self._arrived if np.isfinite(seen.frames).any() else self._last_found
            self._note(self._stream.push(seen.frames))
            self._choose_shown()
        if seen.is_last:
            self.end()

    def end(self) -> None:
        if not self.has_ended:
            self._note(self._stream.finish())
        self.has_ended = True

    def summary(self) -> dict[str, Any]:
        """`state` is `watching`, `nobody`, `partly seen` or `ended`. The label and count are those of this moment."""
        actions, now = self._all_actions(), {}
        if self.has_ended:
            state, now = "ended", actions[-1] if actions else {}
        elif not self._is_found:
            state = "nobody"
        elif self._pending and self._pending[-1]["predicted"] == UNSEEN:
            state = "partly seen"
        else:
            state, now = "watching", self._shown
        return {
            "state": state,
            "seconds": self._seconds,
            "label": now.get("predicted"),
            "count": now.get("repetitions"),
            "actions": actions,
            "can_save": self._can_save,
        }

    def recording(self) -> Clip:
        if not self._can_save:
            raise ValueError("Nobody has been seen, so there is nothing to save.")
        return replace(self._layout, values=np.array(self._kept), confidence=None, events=(), channels={}, plates=())

    @property
    def _can_save(self) -> bool:
        return self._last_found > self._arrived - len(self._kept)

    @property
    def _seconds(self) -> float:
        return self._arrived / self._layout.fps

    def _all_actions(self) -> list[dict[str, Any]]:
        return [*self._actions, *(row for row in self._pending if row["repetitions"])]

    def _note(self, table: pl.DataFrame) -> None:
        rows = table.drop("confidence", "novelty").to_dicts()
        self._actions.extend(row for row in rows if row["final"] and row["repetitions"])
        self._pending = [row for row in rows if not row["final"]]

    def _choose_shown(self) -> None:
        """An action stays through a pause. A new label must last a moment, since half a squat is like sitting down."""
        recent = [row for row in self._all_actions() if self._seconds - row["end"] < _PAUSE * self._usual_seconds]
        latest = (recent or self._pending or [{}])[-1]
        label = latest.get("predicted")
        if label != self._candidate:
            self._candidate, self._candidate_since = label, self._seconds
        if label == UNSEEN:
            self._shown = {}
        elif label == self._shown.get("predicted") or self._seconds - self._candidate_since >= _MOMENT:
            self._shown = latest
