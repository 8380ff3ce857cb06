import json

import numpy as np
import polars as pl
import pytest
from filmed import figure
from walker import walker

from kinehub import write
from kinehub.analysis import gait_cycles


def test_each_side_is_drawn_from_its_own_strike():
    cycles = gait_cycles(walker())
    left, right = (cycles.filter(side=side, stride=2)["knee_flexion"].to_numpy() for side in ("left", "right"))
    assert left == pytest.approx(right, abs=0.5)
    assert np.ptp(left) > 20
    assert gait_cycles(figure([0] * 20)).is_empty()


@pytest.mark.slow
def test_a_folder_is_reported_without_its_static_and_damaged_trials(cli, tmp_path):
    folder, page = tmp_path / "trials", tmp_path / "gait.html"
    for name, clip in {"a/walk": walker(), "b/walk": walker(stride=1.0), "static": figure([0] * 50)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write(clip, folder / f"{name}.trc")
    (folder / "broken.c3d").write_bytes(b"no recording")
    with pytest.warns(UserWarning, match="is left out"):
        result = json.loads(cli("report", "gait", folder, "--out", page, "--json"))
    assert result["parameters"][0]["mean"] == pytest.approx(1.1, abs=0.01)
    assert pl.read_csv(tmp_path / "gait-trials.csv")["speed"].to_list() == pytest.approx([1.2, 1.0], abs=0.01)
    assert "static is left out" in page.read_text()
    assert "taken from" in page.read_text()
    assert "broken.c3d is left out" in page.read_text()
    assert "no whole stride" in cli("report", "gait", folder / "static.trc", "--out", page, fails=True)
    assert "mass in kg" in cli("report", "gait", folder, "--mass", "0", "--out", page, fails=True)


def test_the_cycles_of_many_people_say_who_walked():
    clips = [walker(3, id=f"w{n}", subject=f"s{n}", label="walk") for n in range(2)]
    cycles = gait_cycles(clips)
    assert cycles["id", "subject", "label"].unique().sort("id").rows() == [("w0", "s0", "walk"), ("w1", "s1", "walk")]
    assert cycles.filter(id="w1").equals(gait_cycles(clips[1]))
    with pytest.raises(ValueError, match="one person's"):
        gait_cycles(clips, mass=70)
