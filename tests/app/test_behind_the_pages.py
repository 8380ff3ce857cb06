from dataclasses import replace

import numpy as np
import pytest
from streamlit import net_util
from streamlit.web import bootstrap

from kinehub import analysis, plots, save_dataset, zoo
from kinehub.analysis.library.inventory import fitting_models
from kinehub.transforms import Profile


def test_the_app_listens_on_loopback_and_asks_nobody_for_its_address(cli, monkeypatch):
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: "looked up")
    settings = {}
    monkeypatch.setattr(bootstrap, "load_config_options", settings.update)
    monkeypatch.setattr(bootstrap, "run", lambda *_: None)
    cli("app")
    assert settings["server.address"] == "127.0.0.1"
    assert settings["browser.gatherUsageStats"] is settings["server.showEmailPrompt"] is False
    assert net_util.get_external_ip() is net_util.get_internal_ip() is None


def test_a_leaderboard_keeps_protocols_and_datasets_apart(store, train, test):
    model = zoo.load("quick.ui-prmd")
    analysis.evaluate(model, test[:50], protocol="fifty").save("ours")
    analysis.evaluate(model, test[:5].with_columns(id=list("abcde"))).save("theirs")
    (store / "results" / "damaged.parquet").write_bytes(b"?")
    results, faults = analysis.saved_results()
    assert len(faults) == 1
    entries = analysis.results_on("demo-exercises", results) | {"quick": analysis.score("quick", "demo-exercises")}
    board = analysis.leaderboard("demo-exercises", entries)
    assert board["model", "clips"].rows() == [("ours", 50), ("quick", 150)]
    assert board["protocol"][0].startswith("fifty")
    assert board["protocol"][1].startswith("test split, held-out people")
    assert board["accuracy"][0] == np.mean(model.predict(test[:50]) == test.labels[:50])
    assert "quick.ui-prmd" in fitting_models("demo-exercises")
    assert "quick.utd-mhad" not in fitting_models("demo-exercises")
    cards = analysis.leaderboard("ui-prmd", {}).filter(model="quick.ui-prmd")
    assert cards["accuracy", "origin"].row(0) == (model.evaluations_[0].value, "model card")
    save_dataset(train, "unsplit")
    zoo.save(zoo.create("quick", mixtures=5).fit(train[:90]), "first-three")
    assert list(analysis.score("first-three", "unsplit").result.ids) == list(train.ids[90:])


def test_weights_that_learned_from_synthetic_clips_are_not_credited_to_real_ones(store, train):
    zoo.save(zoo.create("quick", mixtures=5).fit(train), "mine")
    real = train[:3].with_columns(history=[[]] * 3, id=list("abc"), subject="s01")
    shifted = [replace(clip, values=clip.values + 1) for clip in real]
    assert analysis.evaluate(zoo.load("mine"), shifted).protocol == "not known whether the people are new"


def test_a_copy_is_its_own_nearest_clip_wherever_it_stands(train):
    moved = replace(train[17], values=train[17].values + np.float32([3, -2, 0]))
    found = analysis.nearest_clips([moved], train).row(0, named=True)
    assert (found["row"], found["distance"]) == (17, pytest.approx(0, abs=1e-5))


def test_profiles_in_different_units_have_no_nearest_clip(train):
    profiles = Profile("wrist").transform(train[:3])
    with pytest.raises(ValueError, match="in one unit"):
        analysis.nearest_clips(profiles.with_columns(unit="px"), profiles)


def test_the_lowest_envelope_of_each_column_names_its_axis(train):
    figure = plots.class_envelopes(analysis.envelopes(Profile("wrist").transform(train)))  # ten, in three columns
    assert [index for index, axis in enumerate(figure.select_xaxes()) if axis.title.text] == [7, 8, 9]
