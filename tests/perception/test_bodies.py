"""Studies that give a body the timing of speed profiles, and stick figures."""

from dataclasses import replace

import av
import numpy as np
import polars as pl
import pytest

from kinehub import Clip, perception, save_dataset, write
from kinehub.perception import Lights, Screen

RAISE = "standing shoulder abduction"


def test_a_pair_shows_one_path_with_two_timings(reaches, train, design, tmp_path):
    design = replace(design, body_label=RAISE, duration=0.5, pairs=2)
    study = perception.make_study(tmp_path, reaches[:8], design, body=train)
    table = pl.read_csv(tmp_path / "coordinates.csv").filter(pl.col("dot").str.ends_with("wrist"))
    for number in range(3):
        assert len({shown.clip.partition(" timed as ")[0] for shown in study.pair(number)}) == 1
        early, late = (table.filter(video=s.video)["x", "y"].to_numpy().reshape(31, -1) for s in study.pair(number))
        np.testing.assert_allclose(early[[0, -1]], late[[0, -1]], atol=0.002)
        peaks = [np.linalg.norm(np.diff(path, axis=0), axis=1).argmax() for path in (early, late)]
        assert peaks[0] < 15 < peaks[1]
    assert f"those of {RAISE!r}, retimed to give the wrist" in " ".join(study.describe())


@pytest.mark.slow
def test_a_continuum_on_one_recorded_body_is_made_again_from_its_manifest(reaches, train, store, cli, tmp_path):
    save_dataset(reaches, "reaches")
    write(train[train.labels == RAISE][0], tmp_path / "raise.trc")
    options = ["--from", "reaches", "--body", tmp_path / "raise.trc", "--sticks", "--continuum", 3, "--repeats", 1]
    assert "3 videos of stick figures" in cli("study", "make", tmp_path / "one", *options, "--size", 64, "--rate", 20)
    cli("study", "make", tmp_path / "two", "--like", tmp_path / "one")
    assert (tmp_path / "one/manifest.json").read_text() == (tmp_path / "two/manifest.json").read_text()


@pytest.mark.parametrize("sticks", [True, False])
def test_sticks_are_drawn_between_the_dots_only_when_asked_for(train, tmp_path, sticks):
    screen, body = Screen(320, 320, 10), replace(train[0], bones=(("left_hip", "left_knee"),))
    display = perception.point_lights(body, Lights(azimuth=0, sticks=sticks), 0.2, screen)[0]
    with av.open(str(perception.write_video(display, tmp_path / "figure.mp4", screen))) as video:
        picture = next(video.decode(video=0)).to_ndarray(format="gray")
    dots = dict(zip(display.joints, display.values[0, 0], strict=True))

    def is_lit_between(one, other):
        x, y = (dots[one] + dots[other]) / 2
        return picture[int(y), int(x)] > 128

    assert is_lit_between("left_hip", "left_knee") == is_lit_between("right_elbow", "right_wrist") == sticks
    assert not is_lit_between("left_knee", "right_knee")


def test_points_without_bones_make_no_stick_figure():
    points = Clip.from_array(np.random.default_rng(0).random((5, 3, 2)), joints=["p", "q", "r"], fps=10, up="-y")
    with pytest.raises(ValueError, match="needs bones"):
        perception.point_lights(points, Lights(sticks=True))


@pytest.mark.parametrize(
    ("changes", "has_body", "message"),
    [
        ({}, True, "Name one with --body-label"),
        ({"body_label": "reach"}, True, "Unknown label"),
        ({"body_label": RAISE, "curvature": 0.5}, True, "takes no curvature"),
        ({"body_label": RAISE}, False, "need a body"),
        ({"lights": Lights(sticks=True)}, False, "Name a --body"),
    ],
)
def test_what_does_not_suit_a_body_is_refused(reaches, train, design, tmp_path, changes, has_body, message):
    with pytest.raises(ValueError, match=message):
        perception.make_study(tmp_path, reaches, replace(design, **changes), body=train if has_body else None)
