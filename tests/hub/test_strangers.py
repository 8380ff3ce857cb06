"""Folders that someone else wrote: each fault gets a refusal, and none runs or reads anything."""

import shutil

import numpy as np
import pytest
from hub.forgery import forged
from huggingface_hub import HfApi
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from kinehub import load_dataset, zoo
from kinehub.loaders.save import export_dataset
from kinehub.transforms import Legendre, Resample


@pytest.fixture(scope="module")
def originals(tmp_path_factory, few, models):
    folder = tmp_path_factory.mktemp("originals")
    models[0].save(folder / "quick")
    zoo.from_pipeline(make_pipeline(Legendre(0), RandomForestClassifier(3, random_state=0))).fit(few).save(
        folder / "forest"
    )
    zoo.create("gaussian", degree=2).fit(few).save(folder / "gaussian")
    return folder


@pytest.mark.parametrize(
    ("model", "where", "change", "message"),
    [
        ("quick", "format_version", 2, "format version 2.*Upgrade kinehub"),
        ("quick", "class", "os:system", "'os:system', which is not registered"),
        ("quick", "state/head_/class", "builtins.eval", "not registered"),
        ("quick", "state/head_/settings/weights", {"array": "../../other.safetensors"}, "no array of that name"),
        ("quick", "settings/checkpoint", "../elsewhere", "path out of its folder"),
        ("quick", "settings/init", "/elsewhere", "path out of its folder"),
        ("quick", "settings/surprise", 1, "damaged"),
        ("quick", "state", [], "damaged"),
        ("quick", "state/head_/settings/activation", "exec", "disagree"),
        ("quick", "state/kernels_/settings/frames", 2000, "the limit is 255"),
        ("quick", "state/layout_/settings/fps", 1e12, "the limit is 100000"),
        ("quick", "state/layout_/settings/frame_shape", {"tuple": [10**6, 10**6, 3]}, "too large"),
        ("quick", "state/layout_/settings/frame_shape", {"tuple": [1, 5, 3]}, "disagree"),
        ("quick", "settings/mixtures", 10**12, "out of proportion"),
        ("quick", "head_.weights", lambda array: array[:, 1:], "disagree"),
        ("forest", "steps_.1.left", lambda array: array + 1000, "tree indices out of range"),
        ("forest", "steps_.1.right", lambda array: array * 0, "tree indices out of range"),
        ("forest", "steps_.1.feature", lambda array: array * 1000, "tree indices out of range"),
        ("gaussian", "settings/degree", 10**5, "the limit is 1000"),
    ],
)
def test_a_forged_model_is_refused(originals, tmp_path, model, where, change, message):
    with pytest.raises(ValueError, match=message):
        zoo.load(forged(originals / model, tmp_path / "forged", where, change))


@pytest.mark.parametrize(
    ("model", "where", "change"),
    [
        ("quick", "state/classes_", {"objects": ["a", "b"]}),
        ("quick", "state/kernels_/settings/frames", 33),
        ("quick", "head_.weights", lambda array: array[1:]),
        ("quick", "head_.weights", lambda array: array * np.nan),
        ("quick", "kernels_.channels", lambda array: array + 10_000),
        ("forest", "state/steps_/0/settings/degree", 1),
        ("forest", "steps_.1.shares", lambda array: array[:, :2]),
    ],
)
def test_a_model_whose_arrays_disagree_gives_no_prediction(originals, few, tmp_path, model, where, change):
    with pytest.raises(ValueError):
        zoo.load(forged(originals / model, tmp_path / "forged", where, change)).predict(few[:1])


def test_an_edited_config_is_refused(originals, tmp_path):
    config = shutil.copytree(originals / "quick", tmp_path / "edited") / "config.json"
    config.write_text(config.read_text().replace('"mixtures": 8', '"mixtures": 80'))
    with pytest.raises(ValueError, match="has mixtures=80, but the weights were trained with 8"):
        zoo.load(config.parent)


def test_a_model_past_the_limits_opens_from_the_store_or_unchecked(few, tmp_path):
    pipeline = make_pipeline(Resample(frames=20), Legendre(0), RandomForestClassifier(2, random_state=0))
    model = zoo.from_pipeline(pipeline).fit(few[:2])
    model.steps_[0].frames = 200_000
    with pytest.raises(ValueError, match="the limit is 100000"):
        zoo.load(model.save(tmp_path / "long"))
    zoo.save(zoo.load(tmp_path / "long", check=False), "long")
    assert zoo.load("long").steps_[0].frames == 200_000


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_cut_missing_and_linked_files_are_refused(originals, tmp_path, name):
    file = shutil.copytree(originals / "quick", tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(ValueError, match="save the model again"):
        zoo.load(file.parent)
    file.unlink()
    with pytest.raises(ValueError, match=name):
        zoo.load(file.parent)
    file.symlink_to(originals / "quick" / name)
    with pytest.raises(ValueError, match="leads out of its folder"):
        zoo.load(file.parent)


def test_code_in_a_repository_is_not_even_fetched(hub, models):
    models[0].push_to_hub("lab/quick")
    for name in ("quick.py", "model.pkl"):
        HfApi().upload_file(path_or_fileobj=b"raise SystemExit", path_in_repo=name, repo_id="lab/quick")
    hub.log.clear()
    zoo.load("lab/quick")
    assert {line.rpartition("/")[2] for line, _ in hub.log if "/resolve/" in line} == {
        "config.json",
        "model.safetensors",
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"train"', '"../../other/data/train"', "splits named"),
        ('"format_version": 1', '"format_version": 2', "Upgrade"),
    ],
)
def test_a_forged_dataset_is_refused(few, tmp_path, old, new, message):
    export_dataset(few[:1], tmp_path / "data")
    manifest = tmp_path / "data" / "kinehub.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        load_dataset(tmp_path / "data")


def test_a_save_replaces_only_an_earlier_save(models, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "model.safetensors").write_text("weights")
    with pytest.raises(FileExistsError, match="Choose another folder"):
        models[0].save(tmp_path)
    assert (tmp_path / "model.safetensors").read_text() == "weights"
