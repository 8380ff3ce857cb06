"""Honest mistakes with names, versions and results: each is told, and nothing is lost."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import ModelCard

from kinehub import Clips, analysis, load_dataset, save_dataset, zoo
from kinehub.cards.dataset import About
from kinehub.loaders import load
from kinehub.loaders.builtin import Builtin, Config
from kinehub.loaders.save import export_dataset


def test_a_folder_that_a_name_hides_is_told(models, few, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    zoo.save(models[0], "mine")
    models[1].save("mine")
    with pytest.warns(UserWarning, match=r"Write \./mine"):
        assert (zoo.load("mine").mixtures, zoo.load("./mine").mixtures) == (8, 9)
    save_dataset(few[:1], "lab")
    export_dataset(few[:2], "lab")
    with pytest.warns(UserWarning, match=r"Write \./lab"):
        assert [len(load_dataset(name, split="train")) for name in ("lab", "./lab")] == [1, 2]


@pytest.mark.filterwarnings("error")
def test_a_description_that_is_not_kept_is_told(few):
    about = About(title="First", limits=("small",))
    assert save_dataset(few[:1], "lab", about) == save_dataset(few[:1], "lab", about)
    with pytest.warns(UserWarning, match="keeps its description"):
        save_dataset(few[:1], "lab", About(title="Second"))


def test_a_public_set_is_built_once_after_a_new_edition_or_a_deleted_folder(few, tmp_path, monkeypatch):
    builds = []
    monkeypatch.setattr(Builtin, "build", lambda spec, *_: builds.append(spec.edition) or {"train": few[:1]})
    first = Builtin(About(), "", {"all": Config("", list)})
    for spec in (first, first, replace(first, edition=2), replace(first, edition=2)):
        monkeypatch.setattr("kinehub.loaders.datasets.utd_mhad.UTD_MHAD", spec)
        folder = load.dataset_folder("utd-mhad")
    assert builds == [1, 2]
    shutil.rmtree(folder)
    assert len(load_dataset("utd-mhad", split="train")) == 1


def test_mixed_up_arguments_are_named():
    with pytest.raises(ValueError, match="one config of nw-ucla"):
        load_dataset("nw-ucla.cross-view", "cross-subject")
    with pytest.raises(ValueError, match="split='test'"):
        load_dataset("demo-exercises", "test")
    with pytest.raises(ValueError, match="Did you mean 'quick'"):
        zoo.load("quik")


def test_a_result_replaces_only_a_result(models, few, tmp_path):
    result, path = analysis.evaluate(models[0], few, keep_seen=True), tmp_path / "clips.parquet"
    assert result.save("twice") == result.save("twice")
    pd.DataFrame({"mine": [1]}).to_parquet(path)
    with pytest.raises(FileExistsError, match="not a result"):
        result.save(path)
    assert list(pd.read_parquet(path)) == ["mine"]


def test_an_evaluation_says_what_its_figure_is_worth(models, few, test):
    with pytest.warns(UserWarning, match="does not know these labels.*side lunge"):
        assert "synthetic" in analysis.evaluate(models[0], test[:4]).protocol
    with pytest.raises(ValueError, match="Fit it first"):
        analysis.evaluate(zoo.create("quick"), few)
    with pytest.raises(ValueError, match="Expected a classifier"):
        analysis.cross_validate(zoo.create("gaussian"), few)


def test_the_evaluate_command_ignores_no_option(cli, monkeypatch):
    cli("train", "quick", "demo-exercises", "--set", "mixtures=8", "--name", "mine")
    assert "that it learned from" in cli("evaluate", "mine", "demo-exercises", "--split", "all")
    assert "do not apply" in cli("evaluate", "mine", "demo-exercises", "--folds", 3, fails=True)
    monkeypatch.setattr(analysis, "cross_validate", None)
    assert "result name" in cli("evaluate", "quick", "demo-exercises", "--save", "My Result", fails=True)


@pytest.mark.parametrize(("sources", "name"), [("", "unnamed"), ("a@1, b@2", "a@1, b@2")])
def test_a_figure_on_no_source_or_several_has_no_revision(few, sources, name):
    model = zoo.create("quick", mixtures=8).fit(few)
    model.add_evaluation(replace(analysis.evaluate(model, few, keep_seen=True), dataset=sources))
    (figure,) = ModelCard(model.card()).data.eval_results
    assert (figure.dataset_name, figure.dataset_revision) == (name, None)


def test_labels_and_gaps_as_other_libraries_hold_them(few):
    masked = np.ma.masked_equal([[[1, 2, -999]]], -999)
    clips = Clips.from_arrays([masked] * 2, joints=["a"], fps=30, labels=pd.Series(["x", None], dtype="string"))
    np.testing.assert_array_equal(clips[0].values.ravel(), [1, 2, np.nan])
    assert list(clips.labels) == ["x", None]
    assert list(clips.with_columns(subject=np.array([7, 8])).subjects) == ["7", "8"]
    with pytest.raises(TypeError, match=r"clips\.column\('label'\)"):
        clips["label"]
    codes = np.unique(few.labels, return_inverse=True)[1]
    model = zoo.create("quick", mixtures=8).fit(few, codes.astype(float))
    assert model.score(few, codes) == model.score(few, codes.astype(float)) > 0.9
