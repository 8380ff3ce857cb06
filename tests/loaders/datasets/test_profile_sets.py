"""Expected values come from the makers' files."""

from collections import Counter

import numpy as np
import pytest

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.loaders.datasets.laban_effort import tours
from kinehub.loaders.datasets.unistroke import strokes
from kinehub.loaders.sources import Files

pytestmark = pytest.mark.slow


def whole(name):
    return Clips(list(load_dataset(name).values()))


def test_the_flange_is_where_the_makers_have_it(sources):
    with Files([sources / "laban-effort"], r"P10_A1\.csv") as files:
        (clip,) = tours(files)
    path = clip.positions[:, 0, 0]
    np.testing.assert_allclose(path[[0, -1]], [[0.46179, 0.00669, 0.41904], [0.81531, 0.06393, 0.11863]], atol=3e-4)
    np.testing.assert_allclose(np.ptp(path, axis=0), [0.35352, 0.05884, 0.34664], atol=3e-4)


def test_laban_trials_and_their_strokes(sources):
    trials, cut = whole("laban-effort"), whole("laban-effort.strokes")
    assert Counter(trials.column("effort")) == {"strong": 26, "light": 25, "sustained": 28, "sudden": 27}
    assert (Counter(trials.labels), len(set(trials.subjects))) == ({"gentle": 53, "abrupt": 53}, 29)
    first = trials[list(trials.ids).index("P10_A1")]
    assert (first.label, first.unit) == ("abrupt", "m")
    assert (first.duration, first.speed.max()) == pytest.approx((4.114, 0.353), abs=0.01)
    label_of = dict(zip(trials.ids, trials.labels, strict=True))
    assert [label_of[name] for name in cut.column("recording")] == list(cut.labels)
    assert set(cut.column("recording")) == set(trials.ids)
    assert len(cut) > len(trials)
    assert analysis.cross_validate(zoo.create("quick"), trials).accuracy > 0.85


def test_unistroke_paces_differ_in_duration(sources):
    with Files([sources / "unistroke"], r"s02/fast/arrow01\.xml") as files:
        (clip,) = strokes(files, "fast")
    assert (clip.positions[0].ravel().tolist(), clip.duration) == ([66, 252], 1.03)
    clips = whole("unistroke")
    durations = clips.batch().durations
    medians = {label: np.median(durations[clips.labels == label]) for label in ("fast", "medium", "slow")}
    assert medians == pytest.approx({"fast": 0.61, "medium": 1.01, "slow": 1.58}, abs=0.011)
    assert (len(clips), len(set(clips.subjects)), len(set(clips.column("shape"))), clips.unit) == (4800, 10, 16, "px")
    assert Counter(whole("unistroke.slow-fast").labels) == {"slow": 1600, "fast": 1600}


def test_ui_prmd_follows_the_wrist_that_moves(sources):
    clips = whole("ui-prmd.wrist")
    assert Counter(clips.labels) == {"correct": 400, "incorrect": 400}
    peaks = np.array([clip.speed.max() for clip in clips])
    assert min(np.median(peaks[clips.subjects == name]) for name in ("s01", "s07", "s10")) > 1  # two are left-handed
