import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kinehub import Clip, Clips, perception
from kinehub.perception.stimuli.continuum import blends


def take_part(study, threshold, trials=None):
    """Someone who says `early` above their threshold."""
    token = study.answers.join(study.pairs, "consent", one_side=True)
    for trial in range(trials or study.pairs + 1):
        now = study.answers.place(token)
        is_left = (study.stimuli[now["pair"]].level > threshold) == (now["target_side"] == "left")
        study.answers.record(now["participant"], trial, "left" if is_left else "right", 1, 1)


def test_each_series_steps_from_one_label_to_the_other_along_one_path(made_continuum):
    dots = pl.read_csv(made_continuum.folder / "coordinates.csv").filter(frame=6)
    halfway = dict(dots["video", "x"].rows())
    for first in range(1, 21, 5):
        series = made_continuum.stimuli[first : first + 5]
        assert [shown.level for shown in series] == [0, 0.25, 0.5, 0.75, 1] and len({s.curvature for s in series}) == 1
        places = [halfway[shown.video] for shown in series]
        assert places == sorted(places) and places[0] < 48 < places[-1]
    assert "one video" in (made_continuum.folder / "instructions.txt").read_text()


def test_a_blend_keeps_its_ends_and_is_no_smoother_than_they_are():
    speeds = 2 + 0.3 * np.random.default_rng(0).normal(size=(4, 200, 1)).repeat(3, axis=2).astype(np.float32)
    pairs = Clips([Clip(speed, ("wrist",), (50, 200)[row % 2], id=str(row)) for row, speed in enumerate(speeds)])
    _, other, middle, target = blends(pairs, pairs, perception.Design(("a", "b"), continuum=3, repeats=1))
    np.testing.assert_allclose([target.speed, other.speed], speeds[2:, :, 0], atol=1e-4)
    assert middle.speed.std() == pytest.approx(0.3, 0.1) and middle.fps == pytest.approx(100)


def test_thresholds_are_found_by_participant_and_read_back_from_the_tables(continuum, cli):
    assert perception.analyze(continuum.folder).threshold is None and "trials: 0" in cli(
        "study", "analyze", continuum.folder
    )
    for threshold in (0.375, 0.625, 0.375, 2):
        take_part(continuum, threshold)
    take_part(continuum, 0.5, trials=3)
    result = perception.analyze(continuum.folder)
    assert result.by_participant["threshold"].to_list() == pytest.approx([0.375, 0.625, 0.375, None], abs=0.02)
    assert result.by_level["chose_target"].to_list() == [0, 0, 0.5, 0.75, 0.75] and len(result.unfinished) == 1
    assert result.threshold["n"] == 3 and result.accuracy is None and result.by_pair.is_empty()
    printed = cli("study", "analyze", continuum.folder)
    assert "half the answers are 'early': 0.4" in printed and "through one half: 1." in printed
    assert "Psychometric curves" in (continuum.folder / "results.html").read_text("utf-8")
    assert "slope_high" in pl.read_csv(continuum.folder / "results-participants.csv").columns
    again = json.loads(cli("study", "analyze", *continuum.folder.glob("*.csv"), "--json"))
    assert again["curves"] == result.summary()["curves"] and again["unfinished"] == 1


@pytest.mark.parametrize("kind", ["keys", "words", "scores"])
def test_answers_collected_elsewhere(continuum, tmp_path, kind):
    rows = pl.read_csv(continuum.folder / "psychopy-conditions.csv").with_columns(participant=pl.lit("ann"))
    is_high = pl.when(pl.col("continuum_level") > 0.6)
    table = {
        "keys": rows.with_columns(is_high.then(pl.lit("left")).otherwise(pl.lit("right")).alias("key_resp.keys")),
        "words": rows.with_columns(response=is_high.then(pl.lit("Early")).otherwise(pl.lit("late"))),
        "scores": rows.select("participant", level="continuum_level", chose_target=is_high.then(1).otherwise(0)),
    }[kind]
    table.write_csv(tmp_path / "ann.csv", separator=";", decimal_comma=True)
    result = perception.analyze(tmp_path / "ann.csv", study=continuum.folder if kind == "words" else None)
    assert result.threshold["mean"] == pytest.approx(0.625, abs=0.02) and "one participant" in repr(result)


def test_choices_without_levels_are_not_taken_for_accuracy(tmp_path):
    (tmp_path / "answers.csv").write_text("participant,step,chose_target\nann,1,0\nann,2,0\nann,3,1")
    with pytest.raises(ValueError, match="--column continuum_level=NAME"):
        perception.analyze(tmp_path / "answers.csv")
    result = perception.analyze(tmp_path / "answers.csv", columns={"continuum_level": "step"})
    assert result.by_level["level"].to_list() == [1, 2, 3]


def test_a_datasets_own_levels_make_a_continuum_with_the_right_label_at_the_top(reaches, design, tmp_path):
    clips = reaches[:8].with_columns(kg=[1, 5, 2, 9] * 2)  # the late ones are the heavy ones
    study = perception.make_study(tmp_path / "one", clips, replace(design, level_column="kg", repeats=2))
    assert study.labels == ("late", "early") and "4 levels of the column 'kg', from 1 to 9" in study.describe()[0]
    kilograms = dict(zip(clips.ids, clips.column("kg"), strict=True))
    assert {shown.clip: shown.level for shown in study.stimuli[1:]} == kilograms
    assert perception.remake_study(tmp_path / "two", study.folder, clips).stimuli == study.stimuli


def test_replacing_pairs_by_a_continuum_changes_instructions_that_were_not_edited(study, reaches, design):
    perception.make_study(study.folder, reaches[:4], replace(design, continuum=3, repeats=1), replace=True)
    assert "one video" in (study.folder / "instructions.txt").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--continuum", 2], "3 to 101"),
        (["--continuum", "0,50,100"], "Divide percentages"),
        (["--continuum", "many"], "number of steps"),
        (["--continuum", 11, "--repeats", 50], "at most 500 videos"),
        (["--continuum", 5, "--pairs", 3], "either --pairs"),
        (["--continuum", 5, "--against", "inverted"], "one video at a time"),
        (["--from", "demo-exercises", "--level-column", "label", "--labels", "a", "b"], "a number for each clip"),
        (
            ["--from", "demo-exercises", "--continuum", 3, "--repeats", 1, "--labels", "deep squat", "side lunge"],
            "Train",
        ),
    ],
)
def test_bad_options_leave_nothing_behind(cli, tmp_path, options, message):
    assert message in cli("study", "make", tmp_path / "study", *options, fails=True)
    assert not (tmp_path / "study").exists()
