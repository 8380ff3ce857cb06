import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kinehub import analysis, zoo
from kinehub.transforms import Resample
from kinehub.transforms.detectors.repetitions import repetitions
from kinehub.transforms.detectors.track import Track


@pytest.fixture(scope="module")
def session(test):
    """Three squats, an absence, and three hurdle steps."""
    own = test[test.subjects == test.subjects[0]]
    squats, steps = (own[own.labels == label].batch().values for label in ("deep squat", "hurdle step"))
    return replace(own[0], values=np.concatenate([squats, np.full_like(squats, np.nan), steps]))


def streamed(model, clip, at_once):
    stream = analysis.Stream(model, joints=clip.joints, fps=clip.fps, unit="m", up="z")
    replies = [stream.push(clip.values[start : start + at_once]) for start in range(0, len(clip.values), at_once)]
    return pl.concat([*replies, stream.finish()]).filter("final"), replies


@pytest.mark.parametrize("at_once", [7, 10_000])
@pytest.mark.parametrize("name", ["quick.ui-prmd", "transfer.everyday"])
def test_a_stream_gives_the_rows_of_the_timeline(session, name, at_once):
    model = zoo.load(name)
    rows, expected = streamed(model, session, at_once)[0], analysis.timeline(model, session)
    assert rows["start"].to_list() == [0, *rows["end"][:-1]]
    actions, wanted = (table.drop_nulls("repetitions") for table in (rows, expected))
    assert actions["predicted"].to_list() == wanted["predicted"].to_list()
    assert actions["repetitions"].to_list() == wanted["repetitions"].to_list() == [3, 3]
    assert actions["end"].to_list() == pytest.approx(wanted["end"].to_list(), abs=0.5)
    assert "not seen" in rows["predicted"]


def test_the_count_grows_while_the_memory_does_not(test):
    model, squat = zoo.load("quick.ui-prmd"), Resample(fps=10).transform(test[test.labels == "deep squat"])[0]
    stream, sizes = analysis.Stream(model, joints=squat.joints, fps=10, unit="m", up="z"), []
    for _ in range(60):
        rows = stream.push(squat.values)
        sizes.append(len(pickle.dumps(stream)))
    assert rows["repetitions"].to_list() == [60]
    assert max(sizes[30:]) < 1.01 * max(sizes[:30])


def test_nobody_is_a_state_and_wrong_joints_are_an_error(test):
    for model in map(zoo.load, ("quick.ui-prmd", "transfer.everyday")):
        nobody = replace(test[0], values=np.full((2000, *test.frame_shape), np.nan, np.float32))
        assert streamed(model, nobody, 500)[0].select("predicted", "end").rows() == [("not seen", 2000 / 30)]
        with pytest.raises(ValueError, match="left_knee"):
            analysis.Stream(model, joints=["a", "b"], fps=30, unit="m", up="z").push(np.zeros((2, 3)))


def test_a_few_frames_make_a_whole_stream(test):
    for model in map(zoo.load, ("quick.ui-prmd", "transfer.everyday")):
        rows = streamed(model, replace(test[0], values=test[0].values[:5]), 1)[0]
        assert rows.select("start", "end").rows() == [(0, 5 / 30)]


def test_a_series_that_breaks_off_at_a_peak_is_still_cut_at_its_rests():
    """A stream counts old repetitions for good in this way, and would lose one if it cut at the peaks."""
    height = np.append(0.5 - 0.5 * np.cos(np.arange(5, 330) * np.pi / 30), np.ones(4))
    spans = repetitions(Track(height[:, None, None] * np.ones((1, 3)), 30, "m", "z", 0), is_part=True)
    assert spans[:, 1].tolist()[:4] == pytest.approx([55, 115, 175, 235], abs=2)
