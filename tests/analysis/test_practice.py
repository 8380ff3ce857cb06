import json

import numpy as np
import polars as pl
import pytest

from kinehub import read
from kinehub.analysis.practice.folders import TOPICS


def test_a_folder_is_never_replaced_and_a_wrong_topic_lists_the_right_ones(cli, tmp_path):
    assert "1 synthetic file " in cli("practice", "answers", "--out", tmp_path / "a")
    (tmp_path / "a" / "simulated.csv").write_text("mine")
    assert "exists already" in cli("practice", "answers", "--out", tmp_path / "a", fails=True)
    assert (tmp_path / "a" / "simulated.csv").read_text() == "mine"
    for said in (cli("practice", "dancing", "--out", tmp_path / "b", fails=True), cli("practice", "--help")):
        assert [topic for topic in TOPICS if topic not in said] == []
    assert not (tmp_path / "b").exists()


@pytest.mark.slow
def test_cautious_walks_are_slower_and_lower_with_the_same_steps(cli, tmp_path):
    cli("practice", "walking", "--out", tmp_path / "w")
    strides = pl.DataFrame(json.loads(cli("measure", tmp_path / "w", "--gait", "--json")))
    cautious, usual = (strides.filter(pl.col("id").str.contains(f"/{name}_\\d.c3d")) for name in ("cautious", "usual"))
    assert cautious["cadence"].mean() / usual["cadence"].mean() == pytest.approx(0.85, abs=0.04)
    assert cautious["step_length"].mean() / usual["step_length"].mean() == pytest.approx(1, abs=0.06)
    heights = [
        np.mean([read(path).positions[:, 0, 0, 2].mean() for path in tmp_path.glob(f"w/*/{name}_*")])
        for name in ("usual", "cautious")
    ]
    assert heights[0] - heights[1] == pytest.approx(0.03, abs=0.01)
