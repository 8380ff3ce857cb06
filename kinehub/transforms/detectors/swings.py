"""Finds when each foot leaves the ground and strikes it, from its speed alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy
from scipy.ndimage import gaussian_filter1d

from kinehub.core.body.kinematics import norm
from kinehub.transforms.detectors.feet import OTHER, Feet
from kinehub.transforms.detectors.track import between, valleys

# An event is where a point's speed passes this share of the swing's peak speed; the first point that shows it decides.
# benchmarks/gait_accuracy.py chooses the main ones, and scores them on laboratories that were left out.
SHARES = {"strike": {"ankle": 0.18, "heel": 0.11, "foot": 0.18}, "off": {"foot": 0.3, "ankle": 0.52, "heel": 0.55}}
_SMOOTHING = 0.05  # seconds, so that a swing has one peak
_SLOWEST = 0.5  # leg lengths per second at the peak of a swing
_PAUSE = 0.6  # between two swings the speed falls by this share
_SHORTEST = 0.15  # leg lengths that a foot must travel, and gain on the other foot
_LONGEST = 2.5  # seconds of a swing
_GLIMPSE = 0.35  # of the usual peak speed: what must be seen of a swing that is cut off
_HESITATION = 0.3  # seconds


class Swing(NamedTuple):
    """In fractional frames. An end that the clip does not show is NaN."""

    side: str
    off: float
    strike: float


def swings(feet: Feet) -> list[Swing]:
    """The swings that carry a foot past or up to the other, which a jump, a kick or a shuffle in a squat does not."""
    left, right = (next(iter(feet.points[side].values()), np.nan * feet.pelvis)[:, :2] for side in OTHER)
    apart = (left - right)[np.isfinite((left - right)[:, 0])]
    if 2 * len(apart) > len(left) and norm(np.ptp(apart, axis=0)) < _SHORTEST * feet.leg:
        return []  # most other movements end here, at little cost
    found = _joined([swing for side in feet.sides for swing in _candidates(feet, side)], feet.fps)
    paths = {side: feet.path(side, "ankle", "heel", "foot")[:, :2] for side in OTHER}
    whole = [swing for swing in found if np.isfinite(swing.strike - swing.off)]
    steps = [swing for swing in whole if _is_step(swing, paths, feet)]
    if not steps:
        return []
    # A swing that is cut off cannot be judged, and counts because others were steps.
    return steps + [swing for swing in found if np.isnan(swing.strike - swing.off)]


def _joined(found: list[Swing], fps: float) -> list[Swing]:
    """A foot that halts and moves on, while the other never leaves the ground, has made one swing."""
    offs = {side: np.array([swing.off for swing in found if swing.side == side]) for side in OTHER}
    joined = found[:1]
    for swing in found[1:]:
        last, others = joined[-1], offs[OTHER[swing.side]]
        is_brief = swing.side == last.side and swing.off - last.strike < _HESITATION * fps
        stands = len(others) > 0 and not ((others > last.off) & (others < swing.strike)).any()
        if is_brief and stands and np.isfinite(swing.strike - last.off):
            joined[-1] = last._replace(strike=swing.strike)
        else:
            joined.append(swing)
    return joined


def _candidates(feet: Feet, side: str) -> Iterator[Swing]:
    velocities = feet.velocities(side)
    speeds = {name: norm(velocity) for name, velocity in velocities.items()}
    level = np.full(len(feet.pelvis), np.nan)
    for velocity in velocities.values():
        level = np.where(np.isnan(level), norm(velocity[:, :2]), level)
    smooth = gaussian_filter1d(np.nan_to_num(level), _SMOOTHING * feet.fps, mode="nearest")
    peaks, shape = scipy.signal.find_peaks(np.pad(smooth, 1), height=_SLOWEST * feet.leg, prominence=0)
    peaks = peaks[shape["prominences"] >= _PAUSE * shape["peak_heights"]] - 1
    peaks = peaks[np.isfinite(level[peaks])]
    if not len(peaks):
        return
    spans = between([0, *valleys(smooth, peaks), len(level) - 1])
    fastest = [np.nanmax(level[start : end + 1]) for start, end in spans]

    def ends(index: int, top: float) -> Swing:
        peak, (start, end) = peaks[index], spans[index]
        off = _slowing({name: speed[start : peak + 1][::-1] for name, speed in speeds.items()}, "off", top)
        strike = _slowing({name: speed[peak : end + 1] for name, speed in speeds.items()}, "strike", top)
        return Swing(side, peak - off, peak + strike)

    found = [ends(index, top) for index, top in enumerate(fastest)]
    usual = [top for top, swing in zip(fastest, found, strict=True) if np.isfinite(swing.strike - swing.off)]
    usual_top = float(np.median(usual or fastest))
    for index, swing in enumerate(found):
        if np.isfinite(swing.strike - swing.off):
            yield swing
        elif fastest[index] > _GLIMPSE * usual_top:  # it is cut off, and its peak may be unseen too
            yield ends(index, max(fastest[index], usual_top))


def _slowing(speeds: dict[str, np.ndarray], event: str, top: float) -> float:
    """After how many frames the foot is slow enough for the event; NaN if it is hidden by then, or never is."""
    for name, share in SHARES[event].items():
        if name in speeds:
            excess = speeds[name] - share * top
            crossings = np.flatnonzero((excess[:-1] > 0) & (excess[1:] <= 0))
            if len(crossings):
                at = crossings[0]
                return at + excess[at] / (excess[at] - excess[at + 1])
    return np.nan


def _is_step(swing: Swing, paths: dict[str, np.ndarray], feet: Feet) -> bool:
    frames = slice(round(swing.off), round(swing.strike) + 1)
    own, other = paths[swing.side][frames], paths[OTHER[swing.side]][frames]
    moves = (_displacement(path) for path in (own, own - other))
    is_short = any(distance < _SHORTEST * feet.leg for distance in moves)
    return not is_short and swing.strike - swing.off < _LONGEST * feet.fps


def _displacement(path: np.ndarray) -> float:
    """From the first position that is seen to the last; NaN if most are hidden."""
    seen = path[np.isfinite(path[:, 0])]
    return float(norm(seen[-1] - seen[0])) if 2 * len(seen) > len(path) else np.nan
