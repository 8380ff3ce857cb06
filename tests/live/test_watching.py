from dataclasses import replace

import numpy as np
import pytest

from kinehub.live.sources import Seen
from kinehub.live.watching import Watching


def shown(watching, frames):
    """The state, label and count after each third of a second."""
    summaries = []
    for start in range(0, len(frames), 10):
        some = frames[start : start + 10]
        watching.take(Seen(some, some[-1, 0, :, :2], (1, 1), {}))
        summaries.append(watching.summary())
    return [(summary["state"], summary["label"], summary["count"]) for summary in summaries]


def test_it_counts_and_says_when_the_person_leaves_or_is_cut_off(model, three_squats):
    watching, frames = Watching(model, three_squats), three_squats.values
    assert set(shown(watching, frames[:30] * np.nan)) == {("nobody", None, None)}
    with pytest.raises(ValueError, match="nothing to save"):
        watching.recording()
    assert ("watching", "deep squat", 2) in shown(watching, frames)
    assert set(shown(watching, frames[:90] * np.nan)) == {("nobody", None, None)}
    one_point = np.where(np.arange(frames.shape[2])[:, None] == 0, frames[:120], np.nan)
    assert shown(watching, one_point)[-1] == ("partly seen", None, None)
    watching.end()
    assert [(row["predicted"], row["repetitions"]) for row in watching.summary()["actions"]] == [("deep squat", 3)]
    np.testing.assert_array_equal(watching.recording().values[30 : 30 + len(frames)], frames)


def test_only_the_latest_frames_are_kept(model, three_squats, monkeypatch):
    monkeypatch.setattr("kinehub.live.watching.KEPT_SECONDS", 1)
    watching = Watching(model, three_squats)
    shown(watching, three_squats.values[:50])
    np.testing.assert_array_equal(watching.recording().values, three_squats.values[20:50])


def test_a_model_that_cannot_read_the_joints_is_refused_at_once(model, three_squats):
    with pytest.raises(ValueError, match="joint"):
        Watching(model, replace(three_squats, values=three_squats.values[:, :, :2], joints=("a", "b")))
