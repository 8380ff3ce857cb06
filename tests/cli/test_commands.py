import json

import polars as pl

from kinehub.reports.page import Page


def test_train_evaluate_and_predict(cli, tmp_path, store):
    model = tmp_path / "model"
    trained = json.loads(cli("train", "quick", "demo-exercises", "--out", model, "--set", "mixtures=50", "--json"))
    scored = json.loads(cli("evaluate", model, "demo-exercises", "--json"))
    assert scored["accuracy"] == trained["evaluations"][0]["value"] > 0.9
    rows = json.loads(cli("predict", model, "demo-exercises", "--split", "test", "--json"))
    assert (len(rows), rows[1]["predicted"]) == (150, "hurdle step")
    assert "kinehub train quick demo-exercises --set mixtures=50 --out model" in cli("info", model)


def test_evaluate_cross_validates_an_architecture(cli):
    assert "300 clips (2 folds by subject; synthetic clips)" in cli("evaluate", "quick", "demo-exercises", "--folds", 2)


def test_a_model_that_learned_from_the_test_split_is_not_scored_as_if_it_had_not(cli, store):
    for split in ("train", "all"):
        cli("train", "quick", "demo-exercises", "--set", "mixtures=5", "--split", split, "--name", split)
    assert "150 clips (test split, held-out people; synthetic clips)" in cli("evaluate", "train", "demo-exercises")
    assert "learned from all of these clips" in cli("evaluate", "all", "demo-exercises", fails=True)
    assert "same people; including 150 clips" in cli("evaluate", "all", "demo-exercises", "--keep-seen")


def test_a_file_below_the_home_folder_is_not_replaced_unasked(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "kept.csv").write_text("mine")
    assert "Would replace" in cli("predict", "quick.ui-prmd", "demo-exercises", "--out=~/kept.csv", fails=True)
    assert (tmp_path / "kept.csv").read_text() == "mine"


def test_generated_data_is_listed_and_called_synthetic(cli, store):
    cli("generate", "gaussian.ui-prmd", "-n", 4, "--name", "made")
    assert "made" in cli("list")
    assert "Synthetic data" in cli("info", "made")


def test_errors_are_plain(cli):
    assert "Did you mean 'quick.ui-prmd'" in cli("info", "quick.uiprmd", fails=True)
    assert "Expected a classifier" in cli("predict", "gaussian.ui-prmd", "demo-exercises", fails=True)


def test_the_demo_page_plays(cli, browser, tmp_path):
    assert "of 150 synthetic clips" in cli("demo", "--out", tmp_path / "demo.html")
    page = browser.new_page()
    page.goto((tmp_path / "demo.html").as_uri())
    assert page.locator(".heatmap-label").count() >= 10
    page.get_by_text("Play", exact=True).click()
    page.wait_for_function("document.querySelector('.kinehub-player input').value > 0.1")


def test_text_stays_text_in_pages_and_their_tables(tmp_path):
    page = Page("<b>title")
    page.table(pl.DataFrame({"label": ["=1+1", "<img src=x>"], "value": [-1, 2]}), "labels")
    written = page.write(tmp_path / "page.html").read_text("utf-8")
    assert "<td>&lt;img src=x&gt;" in written
    assert "<h1>&lt;b&gt;title" in written
    assert (tmp_path / "page-labels.csv").read_text() == "label,value\n'=1+1,-1\n<img src=x>,2\n"
