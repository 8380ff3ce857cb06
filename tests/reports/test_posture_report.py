import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kinehub import Clips, save_dataset
from kinehub.reports.posture import TABLES

QUICK = ("--trees", 3, "--epochs", 1, "--folds", 2, "--jobs", 1)
HOSTILE = "=<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def few(train):
    return [clip for clip in train if clip.label in ("deep squat", "side lunge")][:18]


@pytest.mark.slow
def test_the_page_draws_every_figure_and_keeps_text_as_text(cli, store, tmp_path, browser, few):
    gapped = few[0].values.copy()
    gapped[5:8, 0, 4] = np.nan
    clips = [replace(few[0], values=gapped), replace(few[1], values=few[1].values[:1]), *few[2:]]
    save_dataset([replace(clip, label=clip.label.replace("side lunge", HOSTILE)) for clip in clips], "mine")
    printed = json.loads(cli("report", "posture", "mine", "--out", tmp_path / "mine.html", "--json", *QUICK))
    assert len(printed["scores"]) == 3 * 4 * 2
    assert {path.stem for path in tmp_path.glob("*.csv")} == {f"mine-{name}" for name in TABLES}
    table = pl.read_csv(tmp_path / "mine-reconstruction-by-clip.csv")
    assert set(table["id"]) == {clip.id for clip in few} and f"'{HOSTILE}" in table["label"]
    assert set(pl.read_csv(tmp_path / "mine-heads.csv")["protocol"]) == {"by subject", "random split"}

    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.endswith("mine.html") or problems.append(request.url))
    page.goto(f"file://{printed['page']}", timeout=120_000)
    page.wait_for_function("[...document.querySelectorAll('.plotly-graph-div')].every(d => d.querySelector('svg'))")
    words = page.inner_text("body")
    assert not problems and not page.query_selector("img") and "Gaps in 1 clips" in words
    assert "trust the figures by subject" in words
    assert all(name in words for name in [*(f"Figure {n}" for n in range(3, 11)), "11 and 12", "Figure 13", "Table 1"])


@pytest.mark.slow
def test_one_point_in_pixels_without_subjects(cli, store, tmp_path, few):
    arrays = [300 * clip.values[:, 0, :1, ::2] for clip in few]
    save_dataset(Clips.from_arrays(arrays, joints=["dot"], fps=30, unit="px", labels=[c.label for c in few]), "dots")
    printed = cli("report", "posture", "dots", "--out", tmp_path / "dots.html", "--noise", 0.01, *QUICK)
    assert "random split" in printed and "by subject" not in printed
    page = (tmp_path / "dots.html").read_text("utf-8")
    assert "No people are held out" in page and "these have none: 0, 1" in page


def test_unfit_data_is_refused_before_any_work(cli, store, tmp_path, few):
    save_dataset([replace(clip, label="same") for clip in few], "alike")
    assert "every clip is 'same'" in cli("report", "posture", "alike", *QUICK, fails=True)
    assert "Expected width" in cli("report", "posture", "alike", "--width", "wide", fails=True)
    assert "Expected a noise" in cli("report", "posture", "alike", "--noise", 0, fails=True)
    assert "is a folder" in cli("report", "posture", "alike", "--out", tmp_path, fails=True)
