"""How far synthetic speed profiles resemble real ones, and whether they merely copy them."""

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import NearestNeighbors

from kinehub.core.batch import Batch
from kinehub.core.clips import Clips, Data
from kinehub.core.parallel.runner import map_rows
from kinehub.transforms.signals import amplitudes, curves, shapes
from kinehub.zoo.base.labels import labels_of

FRAMES = 100
FEWEST = 5  # profiles of each kind that a forest needs


def stretched_speeds(data: Data) -> np.ndarray:
    """Clips × 100: each speed from start to end."""
    return map_rows(lambda batch: curves(batch, "speed", FRAMES), Clips(data), "Reading profiles")


def envelopes(data: Data) -> pl.DataFrame:
    """The mean and spread of each label's speed.

    Parameters
    ----------
    data
        Labelled speed profiles.

    Returns
    -------
    polars.DataFrame
        For each `label` and `phase` of the movement, from 0 to 1: the `mean` and its standard deviation `sd`, in the
        clips' unit per second.

    Examples
    --------
    >>> from kinehub import Clips, analysis, load_dataset
    >>> clips = Clips(load_dataset("demo-reaches", split="test"))
    >>> analysis.envelopes(clips).columns
    ['label', 'phase', 'mean', 'sd']
    """
    clips = Clips(data)
    speeds, labels = stretched_speeds(clips), labels_of(clips)
    return pl.concat(
        pl.DataFrame({"label": label, "phase": np.linspace(0, 1, FRAMES), "mean": own.mean(0), "sd": own.std(0)})
        for label in np.unique(labels)
        for own in [speeds[labels == label]]
    )


def cosine_neighbours(real: Data, samples: Data) -> tuple[np.ndarray, np.ndarray]:
    """The sample whose speed has the highest cosine similarity to each real profile's.

    Parameters
    ----------
    real
        Real profiles.
    samples
        Synthetic profiles.

    Returns
    -------
    tuple[numpy.ndarray, numpy.ndarray]
        For each real profile, the row of that sample, and the similarity.
    """
    search = NearestNeighbors(n_neighbors=1, metric="cosine").fit(stretched_speeds(samples))
    distances, rows = search.kneighbors(stretched_speeds(real))
    return rows[:, 0], 1 - distances[:, 0]


def forest_test(real: Data, samples: Data, random_state: int = 0) -> float:
    """How often a forest of 200 trees tells samples from real profiles, out of bag: 0.5 is chance.

    It sees the speed at 100 points, the duration and the amplitudes. The larger set is cut to the size of the other.

    Parameters
    ----------
    real
        Real profiles.
    samples
        Synthetic profiles.
    random_state
        The same seed gives the same result.

    Returns
    -------
    float
        The accuracy, from 0 to 1.
    """
    sets, random = in_one_unit(real, samples), np.random.default_rng(random_state)
    count = min(map(len, sets))
    if count < FEWEST:
        raise ValueError(f"A forest needs {FEWEST} real and {FEWEST} synthetic profiles, but got {count} of one kind.")
    features = [
        map_rows(_features, clips, "Reading profiles")[random.permutation(len(clips))[:count]] for clips in sets
    ]
    forest = RandomForestClassifier(200, oob_score=True, random_state=random_state)
    return float(forest.fit(np.vstack(features), np.repeat([0, 1], count)).oob_score_)


def nearest_distances(train: Data, data: Data | None = None) -> np.ndarray:
    """From each profile to the nearest training profile; without `data`, from each of those to the nearest other.

    A distance joins the root-mean-square difference of shapes and the logarithms of the ratios of durations and of
    mean speeds, so 0.1 is about 10 % in any of them.
    """
    sets = [Clips(train)] if data is None else in_one_unit(train, data)
    known, *others = (map_rows(_places, clips, "Reading profiles") for clips in sets)
    return NearestNeighbors(n_neighbors=1).fit(known).kneighbors(*others)[0][:, 0]


def distance_ratio(train: Data, held_out: Data, samples: Data) -> float:
    """The samples' median distance to the training profiles over that of held-out real ones.

    Parameters
    ----------
    train
        The profiles that the generator learned from.
    held_out
        Real profiles that it did not see.
    samples
        Its samples.

    Returns
    -------
    float
        About 1 for samples as new as real profiles, and 0 for copies.
    """
    return float(np.median(nearest_distances(train, samples)) / np.median(nearest_distances(train, held_out)))


def in_one_unit(*sets: Data) -> list[Clips]:
    found = [Clips(data) for data in sets]
    units = {clips.unit for clips in found}
    if len(units) > 1:
        raise ValueError(f"Expected profiles in one unit, but got {sorted(map(str, units))}. Compare like with like.")
    return found


def _features(batch: Batch) -> np.ndarray:
    return np.hstack([curves(batch, "speed", FRAMES), amplitudes(batch)])


def _places(batch: Batch) -> np.ndarray:
    return np.hstack([shapes(batch, FRAMES) / np.sqrt(FRAMES), np.log(amplitudes(batch)[:, :2] + 1e-30)])
