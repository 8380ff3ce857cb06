import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kinehub import analysis, zoo
from kinehub.transforms import Resample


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


@pytest.mark.slow
@pytest.mark.parametrize("label", ["deep squat", "side lunge", "sit to stand"])
def test_no_repetition_is_lost_when_old_frames_are_dropped(test, label):
    own = Resample(fps=10).transform(test[(test.labels == label) & (test.subjects == test.subjects[0])])
    series = replace(own[0], values=np.concatenate([own.batch().values] * 15))
    assert streamed(zoo.load("quick.ui-prmd"), series, 25)[0]["repetitions"].sum() == 15 * len(own)
