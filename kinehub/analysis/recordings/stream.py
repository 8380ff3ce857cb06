"""A timeline that grows while frames arrive."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kinehub.analysis.recordings.labelling import UNSEEN
from kinehub.analysis.recordings.runs import Run, merged, reader_for, table_of
from kinehub.analysis.recordings.windows import Judged, Watched, as_seen_by
from kinehub.core.batch import Batch
from kinehub.core.body.point_orders import point_names
from kinehub.core.clip import Clip
from kinehub.core.errors import require_positive
from kinehub.zoo.base.classifier import require_classifier
from kinehub.zoo.base.model import Model
from kinehub.zoo.encoders.cutting import require_limbs

_OPEN = 3  # windows: later frames may still change which of these latest ones are the best
_REMEMBERED = 12  # windows: repetitions before those are counted for good, and their frames dropped


class Stream:
    """Labels and counts of repetitions for frames as they arrive, as `timeline` gives them for a whole recording.

    It keeps under a minute of frames, however long it runs, and stores nothing.

    Parameters
    ----------
    model
        A trained classifier of skeletons.
    joints, fps, unit, up
        What the frames hold, as in `Clip.from_array`.
    anchor
        `world`, or `body` for poses around the hips, as lifted from one video.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset, zoo
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))
    >>> stream = Stream(zoo.load("quick.ui-prmd"), joints=clips.joints, fps=30, unit="m", up="z")
    >>> for squat in clips[clips.labels == "deep squat"][:3]:
    ...     rows = stream.push(squat.positions)
    >>> stream.finish().select("predicted", "repetitions").row(-1)
    ('deep squat', 3)
    """

    def __init__(
        self,
        model: Model,
        *,
        joints: str | Sequence[str],
        fps: float,
        unit: str | None = None,
        up: str | None = None,
        anchor: str = "world",
    ) -> None:
        require_positive("frame rate", fps)
        self._model = require_classifier(model)
        self._joints, self._fps, self._unit, self._up, self._anchor = tuple(point_names(joints)), fps, unit, up, anchor
        self._reader = reader_for(self._model, fps)
        self._start_over()

    def _start_over(self) -> None:
        self._clips: list[Clip] = []  # the frames that are kept, from `_origin` on
        self._origin = self._arrived = self._judged_to = self._settled_to = 0
        self._judged: Judged | None = None
        self._open: list[Run] = []  # settled runs that a later one may still join
        self._banked = (0, 0, 0)  # a run's start, the frame up to which it is counted for good, and that count
        self._pending = self._table([], [])

    def push(self, frames: ArrayLike) -> pl.DataFrame:
        """Take one frame or more.

        Parameters
        ----------
        frames
            Frames × (persons ×) joints × 2 or 3, or one frame of joints × 2 or 3. Give NaN where nobody is seen.

        Returns
        -------
        DataFrame
            The columns of `timeline` but `id`, and `final`. A final row is given once. The others are the present
            reading of the latest frames, which the next call replaces.
        """
        array = np.asanyarray(frames)
        array = array[None] if array.ndim == 2 else array
        clip = Clip.from_array(array, joints=self._joints, fps=self._fps, unit=self._unit, up=self._up, id="stream")
        if not self._clips:
            self._require_joints(clip)
        elif clip.values.shape[1:] != self._clips[0].values.shape[1:]:
            raise ValueError(f"Expected frames of shape {self._clips[0].values.shape[1:]}, but got {array.shape[1:]}.")
        final: list[Run] = []
        step, most = self._reader.step, self._reader.longest_window
        for start in range(0, len(clip.values), most):
            self._clips.append(replace(clip, values=clip.values[start : start + most].copy()))
            self._arrived += len(self._clips[-1].values)
            if self._arrived >= self._judged_to + step:
                final += self._read(self._arrived // step * step, is_last=False)
        return pl.concat([self._table(final, []), self._pending]) if final else self._pending

    def finish(self) -> pl.DataFrame:
        """End the stream. The next frames begin a new one.

        Returns
        -------
        DataFrame
            The remaining rows, which are all final.
        """
        final = self._read(self._arrived, is_last=True) if self._arrived else []
        self._start_over()
        return self._table(final, [])

    def _require_joints(self, clip: Clip) -> None:
        """Refuse at once what would otherwise be `not seen` for ever."""
        somebody = np.random.default_rng(0).random((2, *clip.values.shape[1:]), np.float32)
        batch = as_seen_by(self._model, self._batch(replace(clip, values=somebody)))
        if self._model.any_skeleton:
            require_limbs(batch)

    def _batch(self, clip: Clip) -> Batch:
        each = np.array([0, len(clip.values)]), np.array([clip.fps]), np.array([clip.id])
        return Batch(clip.values, *each, clip.joints, clip.unit, clip.up, self._anchor)

    def _read(self, end: int, is_last: bool) -> list[Run]:
        """Judge the windows up to a frame, and give the runs that nothing can change any more."""
        reader = self._reader
        self._clips = [replace(self._clips[0], values=np.concatenate([clip.values for clip in self._clips]))]
        watched = self._watched()
        settled, unsettled = self._runs(watched, end, end if is_last else end - _OPEN * reader.longest_window)
        if settled:
            self._settled_to = settled[-1].end
        runs = merged(self._open + settled, reader.longest_pause)
        closed = len(runs) if is_last else sum(run.end + reader.longest_pause < self._settled_to for run in runs)
        self._open, self._judged_to = runs[closed:], end
        final = [self._counted(watched, run) for run in runs[:closed]]
        pending = [self._counted(watched, run) for run in merged(self._open + unsettled, reader.longest_pause)]
        self._pending = self._table([], pending)
        self._forget(watched)
        return final

    def _watched(self) -> Watched | None:
        """None while the frames that are kept never show a joint that the model needs."""
        try:
            batch = as_seen_by(self._model, self._batch(self._clips[0]))
        except ValueError:
            return None
        return Watched(self._model, batch, origin=self._origin)

    def _runs(self, watched: Watched | None, end: int, horizon: int) -> tuple[list[Run], list[Run]]:
        """The runs after the settled ones: those that end by the horizon, and the rest."""
        reader = self._reader
        if self._settled_to >= end:
            return [], []
        if watched is None:
            return [Run(self._settled_to, end, UNSEEN, np.nan, np.nan)], []
        windows = reader.windows(reader.edges(max(self._origin, self._judged_to - reader.longest_window), end))
        judged = watched.judge(windows[windows[:, 1] > self._judged_to])
        if self._judged is not None:
            judged = self._judged[self._judged.spans[:, 1] > self._settled_to] + judged
        self._judged = judged
        runs = reader.runs(watched, judged, reader.edges(self._settled_to, end))
        count = sum(run.end <= horizon for run in runs)
        return runs[:count], runs[count:]

    def _counted(self, watched: Watched | None, run: Run) -> Run:
        start, counted_to, count = self._banked
        if watched is None or not run.is_action:
            return replace(run, repetitions=max(1, count * (start == run.start)) if run.is_action else None)
        if start != run.start or not counted_to:
            return self._reader.count(watched, run)
        since = watched.repetitions(counted_to, run.end + self._reader.blur, is_part=True)
        return replace(run, repetitions=count + len(since))

    def _forget(self, watched: Watched | None) -> None:
        """Once too many frames are kept, drop the older half, and bank the repetitions in it."""
        step, window = self._reader.step, self._reader.longest_window
        if self._arrived - self._origin < _REMEMBERED * window:
            return
        kept = self._arrived - _REMEMBERED * window // 2
        action = next((run for run in self._open if run.is_action and run.start < kept), None)
        if action and watched:
            start, counted_to, count = self._banked if self._banked[0] == action.start else (action.start, 0, 0)
            spans = watched.repetitions(counted_to or start - self._reader.blur, action.end, is_part=True)
            done = spans[spans[:, 1] <= kept + window]
            kept = done[-1, 1] if len(done) else kept
            self._banked = (start, kept, count + len(done))
        kept = max(self._origin + step, kept // step * step)
        self._clips = [replace(self._clips[0], values=self._clips[0].values[kept - self._origin :])]
        self._origin = kept

    def _table(self, final: list[Run], pending: list[Run]) -> pl.DataFrame:
        return table_of(final + pending, self._fps).with_columns(final=pl.int_range(pl.len()) < len(final))
