"""Point-light displays of skeletons, and their controls."""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from kinehub import transforms
from kinehub.core.batch import Batch, counting
from kinehub.core.body.joints import bones, combine, recipe, skeleton
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known, require_whole
from kinehub.core.parallel.runner import map_clips, map_clips_with, map_rows
from kinehub.perception.stimuli.screen import MASK, Duration, Screen, seconds_of
from kinehub.transforms.to_skeleton import with_joints

CONTROLS = ("posture-only", "motion-only", "phase-scrambled", "scrambled", "inverted")  # applied in this order
MOST_MASK_DOTS = 1000
_BODY, _FILL = 0.65, 0.9  # the share of the screen that standing height takes, and that the movement may take
_TRAVEL = 1.0  # body heights
_LIGHTS = ("head", *skeleton("limbs"))
FIGURE = ("neck", "pelvis", *_LIGHTS)  # a stick figure also needs a spine


@dataclass(frozen=True)
class Lights:
    """How a skeleton is shown. The camera is orthographic, and 2D clips keep their own.

    Parameters
    ----------
    azimuth
        In degrees: 0 is in front of the person, and 90 at their right.
    elevation
        In degrees above the horizon.
    controls
        Any of `CONTROLS`.
    mask
        The number of noise dots.
    primitives
        Shows the reconstruction from so many movement primitives.
    joints
        A layout or a list. By default the head and twelve limb joints are lit, or all points if the names do not tell
        those.
    travel
        Keeps movement over the ground, which people who move together always do.
    sticks
        Joins the dots by their bones, which makes a stick figure.
    """

    azimuth: float = 30.0
    elevation: float = 0.0
    controls: tuple[str, ...] = ()
    mask: int = 0
    primitives: int | None = None
    joints: str | tuple[str, ...] | None = None
    travel: bool = False
    sticks: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "controls", (self.controls,) if isinstance(self.controls, str) else (*self.controls,))
        if not isinstance(self.joints, str | None):
            object.__setattr__(self, "joints", tuple(self.joints))
        require_known("control", CONTROLS, *self.controls)
        if {"posture-only", "motion-only"} <= set(self.controls):
            raise ValueError("posture-only and motion-only together leave nothing to see. Choose one.")
        if not (np.isfinite(self.azimuth) and abs(self.elevation) <= 90):
            raise ValueError(f"Expected an azimuth and an elevation from -90 to 90, but got {self}.")
        require_whole("mask", self.mask, 0)
        require_whole("primitives", 1 if self.primitives is None else self.primitives, 1)
        if self.mask and self.sticks:
            raise ValueError("Noise dots cannot hide a stick figure. Choose either a mask or sticks.")
        if self.mask > MOST_MASK_DOTS:
            raise ValueError(f"Expected at most {MOST_MASK_DOTS} mask dots, but got {self.mask}.")


def point_lights(
    data: Data,
    lights: Lights | None = None,
    duration: Duration = "natural",
    screen: Screen | None = None,
    random_state: int = 0,
) -> Clips:
    """Skeletons as clips of dots. All get one scale, and primitives are learned from all of them.

    Parameters
    ----------
    data
        Skeletons.
    lights
        The viewpoint, controls and mask.
    duration
        `natural` (each clip's own), `equal` (their median) or a number of seconds.
    screen
        The picture's size and rate; by default 480 × 480 pixels at 60 frames a second.
    random_state
        The same seed gives the same result.

    Returns
    -------
    Clips
        2D points in pixels, for `write_video`.
    """
    lights, screen = lights or Lights(), screen or Screen()
    return on_screen(figures(Clips(data), lights, duration, screen, random_state), lights.mask, screen, random_state)


def figures(
    clips: Clips, lights: Lights, duration: Duration, screen: Screen, seed: int, is_framed: bool = False
) -> Clips:
    """What the camera sees after the controls, in body heights and at the screen's rate."""
    if clips.is_profile:
        raise ValueError("Point lights need skeletons, but got speed profiles. Show those as a moving dot.")
    seconds = seconds_of(duration, clips.durations)
    clips = map_clips(lambda batch: _staged(lights, batch if is_framed else framed(batch)), clips, repr(lights))
    if lights.primitives:
        clips = transforms.TMP(primitives=lights.primitives).fit(clips).reconstruct(clips)

    def film(batch: Batch) -> Batch:
        batch = batch.interpolate(*screen.frames(batch, seconds), np.full(len(batch), float(screen.fps)))
        batch = batch.replace(values=_projected(batch.values, lights), up="-y", bones=_sticks(batch, lights))
        for name in CONTROLS:
            batch = batch.replace(values=_CONTROLS[name](batch, seed)) if name in lights.controls else batch
        return batch

    return map_clips(film, clips, "figures")


def on_screen(clips: Clips, mask: int, screen: Screen, seed: int, paths: np.ndarray | None = None) -> Clips:
    """Figures centred on the screen, at one scale at which all fit, among `mask` noise dots.

    Clips with the same number in `paths` share their place, which would otherwise tell their timings apart.
    """
    size = np.array(screen.size, np.float32)
    bounds = map_rows(lambda batch: _bounds(batch).swapaxes(0, 1), clips, "Measuring")
    for path in () if paths is None else np.unique(paths):
        bounds[paths == path] = bounds[paths == path, 0].min(axis=0), bounds[paths == path, 1].max(axis=0)
    extent = np.ptp(bounds, axis=1).max(axis=0)
    scale = min(_BODY * screen.height, *(_FILL * size / np.maximum(extent, 1e-6)))

    def place(centres: np.ndarray, batch: Batch) -> Batch:
        centre = batch.per_frame(centres)[:, None, None]
        batch = batch.replace(values=((batch.values - centre) * scale + size / 2).astype(np.float32), unit="px")
        return _masked(batch, mask, size, seed) if mask else batch

    return map_clips_with(place, clips, bounds.mean(axis=1), "on_screen")


def framed(batch: Batch, level: bool = True, keeps_gait: bool = True) -> Batch:
    """Bodies of unit height that face ahead, without gaps. `level` undoes a camera's tilt.

    A runner's lean passes for a tilt, and undoing it would send them uphill. So with `keeps_gait`, a body that travels
    is left as it is if its path is then more level.
    """
    batch = transforms.FillGaps().apply(batch.replace(confidence=None))
    upright = transforms.BodyFrame(level=level).apply(batch)
    if not (level and keeps_gait and batch.positions.shape[-1] == 3):
        return upright
    as_it_is = transforms.BodyFrame().apply(batch)
    way, tilted_way = _way(as_it_is), _way(upright)
    stays = (np.hypot(way[:, 0], way[:, 1]) > _TRAVEL) & (np.abs(way[:, 2]) < np.abs(tilted_way[:, 2]))
    return upright.replace(
        values=np.where(batch.per_frame(stays)[:, None, None, None], as_it_is.values, upright.values)
    )


def _way(batch: Batch) -> np.ndarray:
    """Clips × 3: from where the first person begins to where they end."""
    return np.nanmean(batch.values[batch.offsets[1:] - 1, 0] - batch.values[batch.offsets[:-1], 0], axis=1)


def _staged(lights: Lights, batch: Batch) -> Batch:
    """The lit joints, held in place."""
    if not lights.travel:
        pelvis = recipe(batch.joints, "pelvis")
        root = combine(batch.values, pelvis)[:, 0] if pelvis else np.nanmean(batch.values[:, 0], axis=1)
        root = np.nan_to_num(root)
        root[:, -1] = 0  # rising and falling stay
        has_company = batch.sum(np.isfinite(batch.values[:, 1:]).sum(axis=(1, 2, 3))) > 0
        root[batch.per_frame(has_company)] = 0  # following one person would make the other slide
        batch = batch.replace(values=batch.values - root[:, None, None])
    if lights.joints is not None:
        return with_joints(batch, skeleton(lights.joints))
    wanted = FIGURE if lights.sticks else _LIGHTS
    known = tuple(point for point in wanted if recipe(batch.joints, point))
    return with_joints(batch.replace(bones=()), known) if len(known) >= len(wanted) - 1 else batch


def _sticks(batch: Batch, lights: Lights) -> tuple[tuple[str, str], ...]:
    """The bones to draw."""
    if not lights.sticks:
        return ()
    found = bones(batch.joints, batch.bones)
    if not found:
        raise ValueError(f"A stick figure needs bones, but none is known between {listed(batch.joints)}. Show dots.")
    return tuple((batch.joints[parent], batch.joints[child]) for parent, child in found)


def _projected(points: np.ndarray, lights: Lights) -> np.ndarray:
    if points.shape[-1] == 2:
        return points
    around, above = np.radians([lights.azimuth, lights.elevation])
    toward = np.array([np.sin(around) * np.cos(above), np.cos(around) * np.cos(above), np.sin(above)])
    right = np.array([-np.cos(around), np.sin(around), 0])
    return points @ np.stack([right, np.cross(right, toward)], axis=1).astype(np.float32)


def _bounds(batch: Batch) -> np.ndarray:
    """Least and greatest × clips × (x, y)."""
    dots = batch.values.reshape(len(batch.values), -1, 2)
    return np.stack([pick.reduceat(pick.reduce(dots, axis=1), batch.offsets[:-1]) for pick in (np.fmin, np.fmax)])


def _uniform(batch: Batch, seed: int, purpose: str, *shape: int) -> np.ndarray:
    """Random numbers for each clip that depend on its id, and not on the other clips."""
    keys = (crc32(f"{purpose} {name}".encode()) for name in batch.ids)
    return np.stack([np.random.default_rng([seed, key]).random(shape, np.float32) for key in keys])


def _posture(batch: Batch, seed: int = 0) -> np.ndarray:
    return batch.per_frame(batch.mean(batch.values))


def _motion(batch: Batch, seed: int = 0) -> np.ndarray:
    return batch.values - _posture(batch)


def _scrambled(batch: Batch, seed: int) -> np.ndarray:
    """Each dot's own movement, about a random place within the figure's bounds."""
    low, high = _bounds(batch)[:, :, None, None]
    return _motion(batch) + batch.per_frame(
        low + (high - low) * _uniform(batch, seed, "place", *batch.values.shape[1:])
    )


def _phase_scrambled(batch: Batch, seed: int) -> np.ndarray:
    """Each dot takes its own steps from a random one on, about its own mean place.

    Shifting steps is the same as shifting positions for a cyclic movement, and spares any other a jump at the seam.
    """
    shown = ~np.isnan(batch.values)
    steps = np.diff(np.nan_to_num(batch.values), axis=0, append=np.zeros_like(batch.values[:1]))
    first, count = (batch.per_frame(column)[:, None, None, None] for column in (batch.offsets[:-1], batch.lengths - 1))
    shift = (batch.per_frame(_uniform(batch, seed, "phase", *batch.values.shape[1:3], 1)) * count).astype(int)
    order = first + (counting(batch.lengths)[:, None, None, None] - 1 + shift) % count
    walked = np.cumsum(np.take_along_axis(steps, order, axis=0), axis=0, dtype=float)
    return (_motion(batch.replace(values=np.where(shown, walked, np.nan))) + _posture(batch)).astype(np.float32)


def _masked(batch: Batch, count: int, size: np.ndarray, seed: int) -> Batch:
    """Adds dots that move like the first person's, each from a random step on and at a random place."""
    copied = np.argsort(np.isnan(batch.values[batch.offsets[:-1], 0, :, 0]), axis=1, kind="stable")
    shown = np.isfinite(batch.values[batch.offsets[:-1], 0, :, 0]).sum(axis=1, keepdims=True)
    copied = np.take_along_axis(copied, (_uniform(batch, seed, "joint", count) * shown).astype(int), axis=1)
    noise = np.take_along_axis(batch.values[:, :1], batch.per_frame(copied)[:, None, :, None], axis=2)
    noise = _motion(batch.replace(values=_phase_scrambled(batch.replace(values=noise), seed + 1)))
    noise += batch.per_frame(size * _uniform(batch, seed, "mask", 1, count, 2))
    noise = np.pad(noise, [(0, 0), (0, batch.values.shape[1] - 1), (0, 0), (0, 0)], constant_values=np.nan)
    names = (*batch.joints, *(f"{MASK}{dot + 1}" for dot in range(count)))
    return batch.replace(values=np.concatenate([batch.values, noise], axis=2), joints=names)


_CONTROLS: dict[str, Callable[[Batch, int], np.ndarray]] = {
    "posture-only": _posture,
    "motion-only": _motion,
    "phase-scrambled": _phase_scrambled,
    "scrambled": _scrambled,
    "inverted": lambda batch, seed: batch.values * np.array([1, -1], np.float32),
}
