"""What every model from video to markers shares."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np

from kinehub.core.clip import Clip, Event
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_whole
from kinehub.core.files import PathLike
from kinehub.core.videos import times_of, videos_of
from kinehub.loaders.paired.views import View, unmarked
from kinehub.loaders.tidying.timing import interpolated
from kinehub.transforms.detectors.track import runs
from kinehub.transforms.smooth import Smooth
from kinehub.transforms.to_skeleton import with_joints
from kinehub.zoo.base.model import UNFAMILIAR, Model
from kinehub.zoo.video.footage import Footage, survey
from kinehub.zoo.video.scene import GRID
from kinehub.zoo.video.subspace import UsualPictures

MOST_FRAMES = 20_000  # that are trained on; of more, an even share is taken
_FEWEST_FRAMES = 20
_LARGEST_SIDE = 256


def _spans_by_video(clips: Clips) -> dict[str, list[list[float]]]:
    spans: dict[str, list[list[float]]] = {}
    for clip in clips:
        for video in videos_of(clip).values():
            spans.setdefault(video.sha256, []).append(video.frame_at(times_of(clip)[[0, -1]]).tolist())
    return spans


class VideoModel(Model):
    """A model that gives the markers of one set-up from its videos. A subclass writes `_fit` and `_markers`.

    Parameters
    ----------
    side
        Pictures are scaled to about `side` × `side` pixels.
    cutoff
        The markers are smoothed at this frequency in Hz; None for no smoothing.
    """

    limits = (
        "It holds only for the cameras, place, person and task that it was trained on. It flags frames that are "
        "unlike its training data; a frame without a flag can still be wrong.",
        "Its weights hold small averages of the training pictures, in which a person may be recognisable.",
        "It is no medical device.",
    )
    side: int
    cutoff: float | None
    learned_spans_: Mapping[str, list[list[float]]] = {}  # by a video's digest, the first and last frame of each clip

    def _fit(self, pictures: list[np.ndarray], markers: np.ndarray) -> None:
        """Learn from each view's pictures, and frames × points × coordinates with NaN for gaps."""
        raise NotImplementedError

    def _markers(self, pictures: list[np.ndarray]) -> np.ndarray:
        """Frames × all coordinates, less `pose_`. A frame's values do not depend on the others."""
        raise NotImplementedError

    def _check_settings(self) -> None:
        require_whole("side", self.side, GRID)
        if self.side > _LARGEST_SIDE or not (self.cutoff is None or self.cutoff > 0):
            raise ValueError(
                f"Expected a side of at most {_LARGEST_SIDE} pixels and a cutoff above 0 Hz or None, "
                f"but got {self.side} and {self.cutoff}."
            )

    def fit(self, data: Data, y: Any = None) -> Self:
        """Train on the markers of filmed clips.

        Parameters
        ----------
        data
            Clips that are paired with a video of each view.
        y
            Not used: the markers are the targets.

        Returns
        -------
        Self
            The trained model.
        """
        self._check_settings()
        clips = Clips(data)
        if clips.is_profile:
            raise ValueError("Expected markers that are paired with videos, but got profiles. Use the source clips.")
        views = list(dict.fromkeys(view for clip in clips for view in videos_of(clip)))
        footage = [Footage.of(clip, views) for clip in clips]
        count = sum(len(shot.times) for shot in footage)
        if count < _FEWEST_FRAMES:
            raise ValueError(f"Expected at least {_FEWEST_FRAMES} filmed frames, but got {count}. Add recordings.")
        footage = [shot.every(ceil(count / MOST_FRAMES)) for shot in footage if len(shot.times)]
        scenes, pictures = zip(*(survey(footage, *view, self.side) for view in enumerate(views)), strict=True)
        markers = np.concatenate([shot.markers() for shot in footage])
        markers = markers.reshape(len(markers), -1, markers.shape[-1])
        seen = np.isfinite(markers).all(axis=2, keepdims=True)
        if not seen.any():
            raise ValueError("The markers are missing in every filmed frame. Check the offsets of the videos.")
        with self._all_or_nothing():
            self._begin_fit(clips)
            self.learned_spans_ = _spans_by_video(clips)
            self.scenes_, self.usual_ = list(scenes), list(map(UsualPictures.learn, pictures))
            with np.errstate(invalid="ignore"):  # the mean pose, which is NaN for a point that is never seen
                mean = np.where(seen, markers, 0).sum(axis=0, dtype=float) / seen.sum(axis=0)
            self.pose_ = mean.astype(np.float32)
            self._fit(list(pictures), np.where(seen, markers, np.nan))
        return self

    @property
    def views_(self) -> list[str]:
        """The names of the views, in the order in which `predict_videos` takes their files."""
        return [scene.view for scene in self.scenes_]

    def predict(self, data: Data) -> Clips:
        """The markers at the frames of each clip, from its videos alone.

        Parameters
        ----------
        data
            Clips that are paired with a video of each view.

        Returns
        -------
        Clips
            NaN where nothing was filmed. Stretches that are unlike the training data are the events `unfamiliar`, and
            are named in a warning.
        """
        predicted = [self._clip(clip, *self._watch(clip)) for clip in Clips(data)]
        shares = {clip.id: sum(e.end - e.start for e in clip.events) / len(clip.values) for clip in predicted}
        flagged = [f"{share:.0%} of {name}" for name, share in shares.items() if share]
        if flagged:
            warnings.warn(
                f"Some frames are unlike the training data, so do not trust their markers: {listed(flagged)}.",
                stacklevel=2,
            )
        return Clips(predicted) if self.cutoff is None else Smooth(self.cutoff).transform(predicted)

    def predict_videos(
        self, paths: PathLike | Sequence[PathLike] | Mapping[str, PathLike], offsets: Sequence[float] | None = None
    ) -> Clip:
        """The markers in video files.

        Parameters
        ----------
        paths
            A file for each of `views_`, in that order or by name.
        offsets
            A frame of each file, all showing one moment. Without it they are found from the movement.

        Returns
        -------
        Clip
            The markers, on the clock of the first video.
        """
        self._require_fit()
        paths = [paths] if isinstance(paths, str | os.PathLike) else paths
        ordered = [paths[view] for view in self.views_ if view in paths] if isinstance(paths, Mapping) else paths
        shifts = [None] * len(self.views_) if offsets is None else offsets
        if not len(self.views_) == len(ordered) == len(paths) == len(shifts):
            raise ValueError(
                f"Expected a video (and an offset, if any) for each of the views {listed(self.views_)}, but got "
                f"{listed(paths) or 'none'}."
            )
        views = {name: View(Path(path), shift) for name, path, shift in zip(self.views_, ordered, shifts, strict=True)}
        return self.predict(unmarked(views))[0]

    def predict_background(self) -> np.ndarray:
        """The markers for the stored backgrounds, which needs no video and so tries out a loaded model.

        Returns
        -------
        ndarray
            Persons × joints × coordinates.
        """
        self._require_fit()
        self._check_settings()
        return self._frames([scene.background[None] for scene in self.scenes_])[0].reshape(self.layout_.frame_shape)

    def novelty(self, data: Data) -> list[np.ndarray]:
        """How unlike the training data each frame is.

        Parameters
        ----------
        data
            Clips that are paired with a video of each view.

        Returns
        -------
        list of ndarray
            For each clip, a number per frame, which is above 1 where some view is unfamiliar.
        """
        return [self._watch(clip)[1] for clip in Clips(data)]

    def score(self, data: Data, y: Any = None) -> float:
        """Minus the error on exactly the given clips, so that higher is better, as scikit-learn expects.

        Parameters
        ----------
        data
            Clips that are paired with a video of each view.
        y
            Not used.

        Returns
        -------
        float
            Minus the mean absolute error per coordinate, in the markers' unit.
        """
        clips = Clips(data)
        predicted = self.predict(clips).batch().values
        return -float(np.nanmean(np.abs(predicted - with_joints(clips.batch(), self.layout_.joints).values)))

    def learned_frames(self, clip: Clip) -> np.ndarray:
        """Which frames lie in a stretch of a video that the model was trained on.

        Parameters
        ----------
        clip
            One that is paired with videos. They are recognised by their content, whatever their names.

        Returns
        -------
        ndarray
            True or False for each frame of the clip. A model saved by kinehub's first release knows of none.
        """
        learned = np.zeros(len(clip.values), bool)
        for video in videos_of(clip).values():
            frames = video.frame_at(times_of(clip))
            for first, last in self.learned_spans_.get(video.sha256, ()):
                learned |= (frames > first - 1e-3) & (frames < last + 1e-3)
        return learned

    def _frames(self, pictures: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        novelty = np.max([usual.novelty(view) for usual, view in zip(self.usual_, pictures, strict=True)], axis=0)
        return self._markers(pictures) + self.pose_.ravel(), novelty

    def _watch(self, clip: Clip) -> tuple[np.ndarray, np.ndarray]:
        """The markers and the novelty at each frame of the clip."""
        self._require_fit()
        footage, times = Footage.of(clip, self.views_, 1), times_of(clip)
        filmed = np.vstack([np.column_stack(self._frames(chunk)) for chunk in footage.chunks(self.scenes_)])
        values = interpolated(times, footage.times, filmed)
        slack = 0.5 / videos_of(clip)[self.views_[0]].fps
        values[(times < footage.span[0] - slack) | (times > footage.span[1] + slack)] = np.nan
        return values[:, :-1].reshape(-1, *self.layout_.frame_shape).astype(np.float32), values[:, -1]

    def _clip(self, clip: Clip, markers: np.ndarray, novelty: np.ndarray) -> Clip:
        layout = self.layout_
        return replace(
            clip,
            values=markers,
            joints=layout.joints,
            unit=layout.unit,
            up=layout.up,
            anchor=layout.anchor,
            bones=layout.bones,
            confidence=None,
            history=(*clip.history, f"predicted by {self.architecture}"),
            events=tuple(Event(UNFAMILIAR, start, end) for start, end in runs(novelty > 1).tolist()),
        )
