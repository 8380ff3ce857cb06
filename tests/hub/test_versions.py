import json
import os
import stat

import numpy as np
import pytest

from kinehub import analysis, load_dataset, save_dataset, zoo
from kinehub.core.home import home
from kinehub.hub.store import DATASETS, MODELS
from kinehub.transforms import Profile, Smooth


def test_models_are_saved_by_name_and_old_versions_stay(models, few, cli):
    first, second = (zoo.save(model, "mine") for model in models)
    assert zoo.save(zoo.load("mine"), "mine") == second != first
    np.testing.assert_array_equal(zoo.load("mine", first[:6]).predict_proba(few), models[0].predict_proba(few))
    assert zoo.load("mine").mixtures == 9
    assert [line.split()[1::2] for line in cli("list").splitlines() if "mine" in line] == [[second, "2"]]
    changes = json.loads(cli("info", "mine", "--diff", first, "--json"))
    assert changes["facts"] == {"setting mixtures": ["8", "9"]}
    assert changes["changed"]["head_.weights"] == ["shape", "values"]
    assert "familiarity_.centre" not in changes["changed"]


@pytest.mark.parametrize("name", ["quick", "quick.ui-prmd", "../up", "a/b"])
def test_a_bad_name_is_refused_before_training(cli, name):
    assert "name" in cli("train", "quick", "no-such-data", "--name", name, fails=True)
    assert not home().exists()


def test_a_figure_measured_in_python_reaches_the_card(few, test):
    model = zoo.create("quick", mixtures=8).fit(few)
    model.add_evaluation(analysis.evaluate(model, test[:3], protocol="new people"))
    zoo.save(model, "mine")
    card = zoo.load("mine").card()
    assert f"| new people; synthetic clips | 3 | accuracy | {model.score(test[:3]):.4g} |" in card
    assert "zoo.create('quick', joints=None, mixtures=8, random_state=0).fit(data)" in card


def test_the_difference_names_the_clips(few, cli):
    ids, first = few.ids, save_dataset(few[:4], "lab")
    second = [few[1], few[2:3].with_columns(label="other"), Smooth().transform(few[3:4]), few[4]]
    save_dataset(second, "lab", replace=True)
    changes = json.loads(cli("info", "lab", "--diff", first, "--json"))
    assert (changes["added"], changes["removed"]) == ([f"train/{ids[4]}"], [f"train/{ids[0]}"])
    assert changes["changed"] == {f"train/{ids[2]}": ["label"], f"train/{ids[3]}": ["history", "values"]}
    assert changes["facts"]["clips labelled other"] == [None, 1]
    assert "Clips changed: 2" in cli("info", "lab", "--diff", first)
    assert cli("info", f"lab@{first}", "--diff", first) == "No difference.\n"


def test_lineage_goes_back_to_the_recordings(few, cli):
    raw = save_dataset(few.with_columns(sources=[[]] * len(few), history=[[]] * len(few)), "raw")
    smooth = save_dataset(Smooth().transform(load_dataset("raw", split="train")), "smooth")
    model = json.loads(cli("train", "quick", "smooth", "--name", "mine", "--set", "mixtures=8", "--json"))["revision"]
    assert cli("info", "mine").split("## Lineage\n\n")[1].splitlines() == [
        f"- model mine@{model}: fitted as quick",
        f"  - dataset smooth@{smooth}: Smooth(cutoff=6.0, order=4)",
        f"    - dataset raw@{raw}",
    ]


@pytest.mark.slow
def test_fine_tuned_weights_name_their_parent_but_not_its_path(few, cli, tmp_path):
    save_dataset(Profile("right_wrist").transform(few), "wrists")
    cli("train", "cvae", "wrists", "--out", tmp_path / "base", "--set", "epochs=1")
    cli("train", "cvae", "wrists", "--name", "tuned", "--set", "epochs=1", "--set", f"init={tmp_path / 'base'}")
    parent = f"base@{zoo.save(zoo.load(tmp_path / 'base'), 'base')}"
    assert analysis.lineage("tuned")["parents"][0]["name"] == parent
    assert f"--set init={parent} --name tuned" in zoo.load("tuned").command_
    assert [file for file in MODELS.folder("tuned").iterdir() if tmp_path.name.encode() in file.read_bytes()] == []


def test_remove_deletes_what_is_named_and_nothing_else(few, models, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("kinehub.core.parallel.shards._IN_MEMORY_BYTES", 0)
    first, _, third = (save_dataset(few[:size], "lab") for size in (1, 2, 3))
    save_dataset(few[:1], "lab2"), zoo.save(models[0], "lab"), models[0].save(tmp_path / "folder")
    load_dataset("lab2")
    (DATASETS.root / "lab" / "notes.txt").write_text("mine")
    before = set(tmp_path.rglob("*"))
    for words, message in [
        (["lab"], "Both a dataset and a model"),
        (["lab", "--kind", "dataset"], "give --all"),
        (["lab@", "--kind", "dataset"], "Unknown revision"),
        ([f"lab@{first}", "--kind", "dataset", "--all"], "not both"),
        *(
            ([name], "Unknown saved")
            for name in ("la*", "..", "", "../models/lab", tmp_path / "folder", "quick.ui-prmd")
        ),
    ]:
        assert message in cli("remove", *words, fails=True)
    assert set(tmp_path.rglob("*")) == before

    load_dataset("lab")  # leaves an unpacked copy in the cache
    assert cli("remove", f"lab@{third[:8]}", "--kind", "dataset") == f"Removed lab@{third}\n"
    assert set(tmp_path.rglob("*")) == {path for path in before if third not in path.parts}
    assert len(load_dataset("lab", split="train")) == 2
    cli("remove", "lab", "--kind", "dataset", "--all")
    assert {path.name for path in (DATASETS.root / "lab").iterdir()} == {"notes.txt"}
    assert (DATASETS.names(), zoo.load("lab").mixtures) == (["lab2"], 8)
    cli("remove", "lab")
    assert "lab" not in zoo.list_models()


def test_a_group_can_write_everywhere_in_a_shared_store(few, models):
    before = os.umask(0o002)
    try:
        save_dataset(few[:1], "lab"), zoo.save(models[0], "lab")
    finally:
        os.umask(before)
    assert [path for path in home().rglob("*") if not path.stat().st_mode & stat.S_IWGRP] == []
