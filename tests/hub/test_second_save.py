"""Saving under a name that is in use loses no recording unless that is asked for."""

import os

import numpy as np
import pytest

from kinehub import Clips, import_recordings, load_dataset, save_dataset, write
from kinehub.cards.dataset import About
from kinehub.hub.store import DATASETS
from kinehub.loaders.load import dataset_manifest
from kinehub.transforms import Smooth


def week(number, count):
    """Arrays, whose ids count from 0 every week."""
    arrays = np.random.default_rng(number).normal(size=(count, 24, 3, 3))
    return Clips.from_arrays(arrays, joints=["a", "b", "c"], fps=30, unit="m", up="z", labels=["sit"] * count)


def latest():
    return Clips(load_dataset("lab", split="train"))


@pytest.mark.parametrize("second", [week(2, 2), week(2, 5), week(2, 7), week(1, 2)])
def test_a_version_that_lacks_recordings_needs_replace(second):
    first = save_dataset(week(1, 5), "lab")
    with pytest.raises(ValueError, match=r"would lack.*add=True.*replace=True"):
        save_dataset(second, "lab")
    assert DATASETS.revisions("lab") == [first]
    save_dataset(second, "lab", replace=True)
    assert np.array_equal(latest().batch().values, second.batch().values)


def test_adding_keeps_the_earlier_clips_and_description_and_can_be_repeated():
    save_dataset(week(1, 3), "lab", About(summary="Sitting down."))
    revision = save_dataset(week(2, 2), "lab", add=True)
    assert list(latest().ids) == ["0", "1", "2", "0 (2)", "1 (2)"]
    assert np.array_equal(latest().batch().values, Clips([week(1, 3), week(2, 2)]).batch().values)
    assert dataset_manifest("lab").about.summary == "Sitting down."
    assert save_dataset(week(2, 2), "lab", add=True) == revision


def test_more_clips_a_transform_and_a_selection_of_loaded_clips_need_no_option():
    save_dataset(week(1, 3), "lab")
    save_dataset(week(1, 5), "lab")
    save_dataset(Smooth().transform(week(1, 5)), "lab")
    save_dataset(Smooth().transform(latest()[:2]), "lab")
    assert len(latest()) == 2
    assert len(DATASETS.revisions("lab")) == 4


def test_another_datasets_clips_are_no_selection():
    save_dataset(week(1, 5), "lab")
    save_dataset(week(2, 2), "other")
    with pytest.raises(ValueError, match="5 recordings"):
        save_dataset(load_dataset("other"), "lab")


def test_samples_replace_samples_but_no_recordings(cli):
    first = save_dataset(week(1, 2), "lab")
    assert "real recordings" in cli("generate", "gaussian.ui-prmd", "-n", 2, "--name", "lab", fails=True)
    assert DATASETS.revisions("lab") == [first]
    for count in (3, 2):
        cli("generate", "gaussian.ui-prmd", "-n", count, "--seed", count, "--name", "made")
    assert len(load_dataset("made", split="train")) == 2


@pytest.mark.parametrize("file", ["data/train.parquet", "kinehub.json"])
def test_importing_the_same_files_repairs_a_damaged_version_and_no_others_replace_it(few, tmp_path, file):
    write(few[0], tmp_path / "first" / "a.c3d")
    write(few[1], tmp_path / "second" / "b.c3d")
    revision = import_recordings(tmp_path / "first", "lab").revision
    os.truncate(DATASETS.folder("lab") / file, 100)
    with pytest.raises(ValueError, match=r"damaged.*--replace"):
        import_recordings(tmp_path / "second", "lab")
    assert import_recordings(tmp_path / "first", "lab").revision == revision
    assert list(latest().ids) == ["a"]
