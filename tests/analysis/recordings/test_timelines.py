import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from kinehub import Channel, Clip, write, zoo
from kinehub.analysis.recordings.timelines import timeline
from kinehub.core.body.joints import locate
from kinehub.plots.timelines import timeline as figure
from kinehub.transforms import Legendre, Profile, SelectJoints, ToSkeleton


@pytest.fixture(scope="module")
def model():
    return zoo.load("quick.ui-prmd")


@pytest.fixture(scope="module")
def session(test):
    """Three squats, a long stand, an absence and three sit-to-stands, with the time at which each part ends."""
    own = test[test.subjects == test.subjects[0]]
    squats, sits = (own[own.labels == label].batch().values for label in ("deep squat", "sit to stand"))
    parts = [squats, np.repeat(squats[-1:], 200, axis=0), np.full_like(squats[:150], np.nan), sits]
    return replace(own[0], values=np.concatenate(parts)), np.cumsum([len(part) for part in parts]) / 30


def test_a_long_recording_gets_a_row_for_each_run(model, session):
    clip, ends = session
    rows = timeline(model, clip)
    assert rows["start"].to_list() == [0, *rows["end"][:-1]]
    long = rows.filter(pl.col("end") - pl.col("start") > 1)
    assert long["predicted"].to_list() == ["deep squat", "still", "not seen", "sit to stand"]
    assert long["end"].to_list() == pytest.approx(ends, abs=1)
    assert long["confidence"].is_null().to_list() == [False, True, True, False]
    assert "still" not in timeline(model, clip, rests=False)["predicted"]


def test_a_short_recording_is_judged_whole_as_a_dataset_is(model, test):
    rows = timeline(model, test[:5])
    assert rows["predicted"].to_list() == list(model.predict(test[:5]))
    assert rows["confidence"].to_list() == pytest.approx(model.predict_proba(test[:5]).max(axis=1), abs=1e-4)


def test_missing_joints_are_named(model, test):
    with pytest.raises(ValueError, match="left_knee"):
        timeline(model, replace(test[0], values=test[0].values[:, :, :14], joints=test.joints[:14], bones=()))


def test_predict_takes_files_and_folders_and_writes_tables_and_pages(cli, session, test, tmp_path):
    write(session[0], tmp_path / "day/session.c3d")
    write(test[1], tmp_path / "day/one.trc")
    rows = json.loads(cli("predict", "quick.ui-prmd", tmp_path / "day", "--json", "--out", tmp_path / "rows.csv"))
    assert [row["predicted"] for row in rows if row["id"].endswith("one.trc")] == [test[1].label]
    assert pl.read_csv(tmp_path / "rows.csv")["predicted"].to_list() == [row["predicted"] for row in rows]
    words = "predict", "quick.ui-prmd", tmp_path / "day/session.c3d", "--out", tmp_path / "page.html"
    assert "····" in cli(*words)
    assert "not seen" in (tmp_path / "page.html").read_text("utf-8")
    assert "Would replace" in cli(*words, fails=True)
    assert "no such file" in cli("predict", "quick.ui-prmd", "absent.trc", fails=True)
    assert "--fps does not apply" in cli("predict", "quick.ui-prmd", "demo-exercises", "--fps", 9, fails=True)


def test_labels_stay_text_in_the_figure():
    rows = pl.DataFrame({"start": [1.0], "end": [3.0], "predicted": ["<b>x"], "confidence": [0.5]})
    [bar] = figure(rows).data
    assert (bar.y, bar.base, bar.x) == (("&lt;b&gt;x",), (1,), (2,))


def test_a_model_of_profiles_follows_a_point(test):
    wrists = Profile("wrist").transform(test)
    model = zoo.from_pipeline(make_pipeline(Legendre(4), RandomForestClassifier(5)).fit(wrists, wrists.labels))
    found = timeline(model, test[:4], point="wrist", rests=False)
    assert found["novelty"].to_list() == pytest.approx(model.novelty(wrists[:4]), rel=1e-3)
    with pytest.raises(ValueError, match="--profile wrist"):
        timeline(model, test[0])


def test_hips_are_estimated_where_markers_show_only_the_pelvis(model, test):
    """Markers where Harrington's regression, for a pelvis 0.24 m wide and 0.16 m deep, gives the true hips back."""
    clip = ToSkeleton("limbs").transform(test[test.labels == "deep squat"])[0]
    left, right = (locate(clip.values, clip.joints, f"{side}_hip") for side in ("left", "right"))
    across = (right - left) / np.linalg.norm(right - left, axis=-1, keepdims=True)
    ahead = np.cross([0, 0, 1], across)
    front = (left + right) / 2 + 0.0483 * ahead + [0, 0, 0.0829]
    pelvis = np.stack([front - 0.12 * across, front + 0.12 * across, front - 0.16 * ahead], axis=2)
    kept = [index for index, name in enumerate(clip.joints) if "hip" not in name]
    values = np.concatenate([clip.values[:, :, kept], pelvis], axis=2).astype(np.float32)
    markers = replace(clip, values=values, joints=(*(clip.joints[i] for i in kept), "LASI", "RASI", "SACR"), bones=())
    found, expected = (timeline(model, own).row(0, named=True) for own in (markers, clip))
    assert found["predicted"] == "deep squat"
    assert found["novelty"] == pytest.approx(expected["novelty"], abs=0.1)


def test_of_several_files_the_unfit_one_is_named(test, cli, tmp_path):
    write(test[0], tmp_path / "whole.trc")
    write(SelectJoints(test.joints[:6]).transform(test[0])[0], tmp_path / "trunk.trc")
    error = cli("predict", "quick.ui-prmd", tmp_path, "--out", tmp_path / "labels.csv", fails=True)
    assert "Left out 1 of 2 files" in error
    assert "trunk.trc: Expected the joints" in error
    assert f"whole.trc,0.0,{test.lengths[0] / 30}" in (tmp_path / "labels.csv").read_text("utf-8")


def test_a_guessed_vertical_is_shown(test, cli, tmp_path):
    write(replace(test[0], up=None), tmp_path / "a.trc")
    (tmp_path / "b.trc").touch()  # so that the command fails, and gives what it told
    assert "a.trc: vertical z, inferred from the body" in cli("predict", "quick.ui-prmd", tmp_path, fails=True)


def test_a_page_keeps_the_hundredths_of_a_second(session, cli, tmp_path):
    clip, ends = session
    write(clip, tmp_path / "long.trc")
    cli("predict", "quick.ui-prmd", tmp_path / "long.trc", "--out", tmp_path / "long.html")
    assert f">{ends[-1]:.2f}<" in (tmp_path / "long.html").read_text("utf-8")


def test_a_model_of_channels_alone_gives_a_timeline():
    def swinging(hertz, seconds=2):
        return np.sin(2 * np.pi * hertz * np.arange(50 * seconds) / 50)

    def clip(values, **fields):
        return Clip.from_channels({"knee": Channel(30 * values, rate=50, unit="deg")}, **fields)

    rates = {"slow": 0.5, "fast": 1.5}
    clips = [
        clip(swinging(rates[name] * (0.8 + start / 250), 4)[start : start + 100], label=name)
        for name in rates
        for start in range(0, 100, 3)
    ]
    rows = timeline(zoo.create("quick", mixtures=50).fit(clips), clip(np.append(swinging(0.5, 8), swinging(1.5, 8))))
    assert (rows["predicted"][0], rows["predicted"][-1]) == ("slow", "fast")
