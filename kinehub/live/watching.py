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


class Watching:
    """It holds the last hour of poses in memory, and no picture."""

    def __init__(self, model: Classifier, layout: Clip) -> None:
        self._layout, self._longest_pause = layout, model.usual_seconds
        self._stream = Stream(
            model, joints=layout.joints, fps=layout.fps, unit=layout.unit, up=layout.up, anchor=layout.anchor
        )
        # A model that cannot read these joints is refused now, and not once somebody is in the picture.
        self._stream.push(np.full((1, *layout.values.shape[1:]), np.nan))
        self._stream.finish()
        self._kept: deque[np.ndarray] = deque(maxlen=round(KEPT_SECONDS * layout.fps))
        self._actions: deque[dict[str, Any]] = deque(maxlen=_MOST_LISTED)  # those that are final
        self._pending: list[dict[str, Any]] = []
        self._arrived, self._last_found = 0, 0
        self._is_found = self.has_ended = False

    def take(self, seen: Seen) -> None:
        self._is_found = bool(np.isfinite(seen.outline).any())
        if len(seen.frames):
            self._kept.extend(seen.frames)
            self._arrived += len(seen.frames)
            self._last_found = self._arrived if np.isfinite(seen.frames).any() else self._last_found
            self._note(self._stream.push(seen.frames))
        if seen.is_last:
            self.end()

    def end(self) -> None:
        if not self.has_ended:
            self._note(self._stream.finish())
        self.has_ended = True

    def summary(self) -> dict[str, Any]:
        """`state` is `watching`, `nobody`, `partly seen` or `ended`. The label and count are those of this moment."""
        seconds = self._arrived / self._layout.fps
        actions = [*self._actions, *(row for row in self._pending if row["repetitions"])]
        now = self._pending[-1] if self._pending else {}
        if self.has_ended:
            state, now = "ended", actions[-1] if actions else {}
        elif not self._is_found:
            state, now = "nobody", {}
        elif now.get("predicted") == UNSEEN:
            state, now = "partly seen", {}
        else:  # a repetition is recognised only once it is nearly over
            state, now = "watching", actions[-1] if actions and self._goes_on(actions[-1], seconds) else now
        return {
            "state": state,
            "seconds": seconds,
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

    def _goes_on(self, action: dict[str, Any], seconds: float) -> bool:
        return seconds - action["end"] < 1.5 * self._longest_pause

    def _note(self, table: pl.DataFrame) -> None:
        rows = table.drop("confidence", "novelty").to_dicts()
        self._actions.extend(row for row in rows if row["final"] and row["repetitions"])
        self._pending = [row for row in rows if not row["final"]]
