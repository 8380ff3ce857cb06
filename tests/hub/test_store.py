import datasets
import numpy as np
import pytest
from huggingface_hub import DatasetCard

from kinehub import Clips, list_datasets, load_dataset, save_dataset
from kinehub.hub import dataset_files
from kinehub.hub.store import DATASETS
from kinehub.transforms import Smooth


def test_versions_are_named_by_content_and_stay(store, train):
    first = save_dataset(train[:4], "lab")
    second = save_dataset(Smooth().transform(train[:4]), "lab")
    assert first == save_dataset(list(train[:4]), "copy") != second
    np.testing.assert_array_equal(Clips(load_dataset("lab", revision=first)["train"])[3].values, train[3].values)
    latest = Clips(load_dataset("lab", split="train"))[0]
    assert (latest.history[-1], latest.sources) == ("Smooth(cutoff=6.0, order=4)", train[0].sources)
    assert list_datasets()[-2:] == ["copy", "lab"]


def test_plain_datasets_opens_a_version(store, train, tmp_path):
    save_dataset(train[:2], "lab")
    data = datasets.Dataset.from_parquet(str(DATASETS.folder("lab") / "data/train.parquet"), cache_dir=str(tmp_path))
    np.testing.assert_array_equal(data[1]["positions"], train[1].positions)


def test_a_failed_save_leaves_the_last_version(store, train, monkeypatch):
    revision = save_dataset(train[:2], "lab")
    monkeypatch.setattr(dataset_files.Manifest, "card", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        save_dataset(train[:3], "lab")
    assert {path.name for path in (DATASETS.root / "lab").iterdir()} - {".lock"} == {revision, "versions.json"}
    assert len(load_dataset("lab", split="train")) == 2


def test_labels_stay_text_in_the_card(store, train):
    save_dataset(train[:1].with_columns(label="<script>[a](b)"), "lab")
    assert r"\<script\>\[a\](b)" in DatasetCard.load(DATASETS.folder("lab") / "README.md").text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "utd-mad"}, "Did you mean 'utd-mhad'"),
        ({"name": "nw-ucla", "config": "crossview"}, "Did you mean 'cross-view'"),
        ({"name": "demo-exercises", "split": "tests"}, "Did you mean 'test'"),
        ({"name": "demo-exercises", "revision": "xyz"}, "Unknown revision"),
    ],
)
def test_unknown_names_suggest_the_nearest(store, arguments, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(**arguments)


@pytest.mark.parametrize("name", ["../up", "a/b", "", "utd-mhad"])
def test_unsafe_and_taken_names_are_refused(store, train, name):
    with pytest.raises(ValueError, match="name"):
        save_dataset(train[:1], name)
    assert not DATASETS.root.exists()
