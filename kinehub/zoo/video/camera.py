"""Finds roughly where an upright camera stands, from its pictures and the markers alone.

Under the right camera, the colour beneath a marker travels with it from one frame to another, while the places that
it leaves and reaches change. A broad random search for such a camera is followed by differential evolution.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, differential_evolution

from kinehub.core.body.kinematics import rotations

LEAST_GAIN = 0.25
_FIRST_SAMPLES, _SAMPLES, _LAST_SAMPLES = 200, 1000, 8000  # that sift, search and refine
_CANDIDATES, _POPULATION = 8000, 60  # for each quarter of the compass and each third of the picture's height
_RESTARTS = 4
_TRAVEL = (0.04, 0.25)  # metres that a marker moves between the two frames of a sample
_LONGEST_STEP = 40  # frames
_CELLS = 12
_NOISE, _BUSY = 10, 20  # grey levels, summed over the colours
# Bearing within the quarter, elevation and roll in degrees; the log of the markers' height over the picture's; the
# place of their centre, right and down; and one over the distance in metres.
_LOW, _HIGH = np.array([(0, 90), (-15, 40), (-5, 5), (-1.0, 0.3), (-0.6, 0.6), (-0.6, 0.7), (0.1, 0.55)]).T
_DOWN = 5


class Camera(NamedTuple):
    places: np.ndarray  # frames × markers × (right, down), from -1 to 1 across the picture
    jacobian: np.ndarray  # 3 × 2: how a place changes with a metre's move, near the centre of the markers
    gain: float  # the log of how much less the colour changes under a marker than at a fixed place


def find_camera(pictures: np.ndarray, markers: np.ndarray, aspect: float, seed: int = 0) -> Camera:
    """From consecutive pictures whose true shape is `aspect`, and frames × markers × 3 in metres with z up."""
    random, (_, height, width, _) = np.random.default_rng(seed), pictures.shape
    centred = (markers - np.nanmean(markers, axis=(0, 1))).astype(np.float32)
    span = max(float(np.nanmax(centred[..., 2]) - np.nanmin(centred[..., 2])), _TRAVEL[1])
    frames, points = _samples(centred, random)
    if frames.shape[1] < _FIRST_SAMPLES:
        return Camera(np.zeros((*markers.shape[:2], 2)), np.zeros((3, 2)), 0.0)
    colours = np.ascontiguousarray(pictures.reshape(-1, 3).T)
    early, late = pictures[frames[:, :_FIRST_SAMPLES]].astype(np.int16)
    rows, columns = np.indices((height, width)).reshape(2, -1)
    cell_of, cells = rows * _CELLS // height * _CELLS + columns * _CELLS // width, _CELLS**2
    busy = np.bincount(cell_of, (np.abs(early - late).sum(axis=3).mean(axis=0) > _BUSY).ravel(), cells)
    busy = np.sqrt(busy / max(busy.sum(), 1))

    def project(points: np.ndarray, cameras: np.ndarray) -> np.ndarray:
        """(Right, down) × cameras × points."""
        size, right, down, nearness = cameras[3:, :, None].astype(np.float32)
        x, depth, z = np.moveaxis(rotations(cameras[2::-1].T.astype(np.float32), "yxz") @ points.T, 1, 0)
        scale = 2 * np.exp(size) / span / np.maximum(1 + nearness * depth, 0.2)
        return np.stack([right + x * scale / aspect, down - z * scale])

    def judge(cameras: np.ndarray, count: int = _LAST_SAMPLES) -> tuple[np.ndarray, np.ndarray]:
        """Each camera's gain, and the overlap of the markers' places with those where anything happens."""
        places = (np.clip(project(ends[:count], cameras) / 2 + 0.5, 0, 0.9999) for ends in points)
        start, end = ((y * height).astype(int) * width + (x * width).astype(int) for x, y in places)
        first, second = frames[:, :count] * height * width

        def change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
            step = colours.take(first + before, axis=1).astype(np.int16) - colours.take(second + after, axis=1)
            return np.log(np.abs(step).sum(axis=0, dtype=np.float32) + _NOISE).mean(axis=1)

        gain = (change(start, start) + change(end, end)) / 2 - change(start, end)
        visits = np.bincount(
            (cell_of[start] + cells * np.arange(len(start))[:, None]).ravel(), None, cells * len(start)
        )
        return gain, np.sqrt(visits.reshape(-1, cells) / start.shape[1]) @ busy

    def cost(cameras: np.ndarray, count: int, overlap_weight: float = 1.0) -> np.ndarray:
        gain, overlap = judge(cameras, count)
        return -gain - overlap_weight * overlap

    def evolve(population: np.ndarray, *arguments: float) -> OptimizeResult:
        return differential_evolution(
            cost,
            [(-90, 450), *zip(_LOW[1:], _HIGH[1:], strict=True)],
            arguments,
            init=population,
            maxiter=60,
            strategy="randtobest1bin",
            recombination=0.9,
            polish=False,
            vectorized=True,
            updating="deferred",
            seed=seed,
        )

    def refine(found: list[OptimizeResult], spread: float, count: int) -> OptimizeResult:
        """About the best so far, with little regard to overlap, which an unmarked head draws upwards."""
        scatter = random.normal(0, spread, (_POPULATION, len(_LOW))) * (_HIGH - _LOW)
        return evolve(min(found, key=lambda search: search.fun).x + scatter, count, 0.25)

    searches = []
    for quarter, third in product(range(4), range(3)):
        shares = random.random((_CANDIDATES, len(_LOW)))
        shares[:, 0] += quarter
        shares[:, _DOWN] = (shares[:, _DOWN] + third) / 3
        candidates = _LOW + shares * (_HIGH - _LOW)
        costs = np.concatenate([cost(part.T, _FIRST_SAMPLES) for part in np.split(candidates, 10)])
        searches.append(evolve(candidates[np.argsort(costs)[:_POPULATION]], _SAMPLES))
    best = refine([refine(searches, 0.12, _SAMPLES) for _ in range(_RESTARTS)], 0.05, _LAST_SAMPLES).x[:, None]
    steps = project(np.vstack([np.eye(3), np.zeros(3)]) / 100, best)[:, 0].T
    places = project(centred.reshape(-1, 3), best)[:, 0].T.reshape(*markers.shape[:2], 2)
    return Camera(places, (steps[:3] - steps[3]) * 100, float(judge(best)[0][0]))


def _samples(markers: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of nearby frames, 2 × samples, and where in each a marker is that has moved between them."""
    tries = 20 * _LAST_SAMPLES
    first, marker = random.integers(len(markers), size=tries), random.integers(markers.shape[1], size=tries)
    frames = np.stack([first, first + random.integers(-_LONGEST_STEP, _LONGEST_STEP, tries)]).clip(0, len(markers) - 1)
    points = markers[frames, marker]
    travel = np.linalg.norm(points[1] - points[0], axis=1)
    chosen = np.flatnonzero((travel > _TRAVEL[0]) & (travel < _TRAVEL[1]))[:_LAST_SAMPLES]
    return frames[:, chosen], points[:, chosen]
