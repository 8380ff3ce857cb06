import pickle

import numpy as np
import pytest
from datasets import concatenate_datasets

from kinehub import Clips, load_dataset, save_dataset

SELECTIONS = {
    "whole": lambda data: data,
    "range": lambda data: data.select(range(5, 20)),
    "shuffled": lambda data: data.shuffle(seed=0),
    "repeated rows": lambda data: data.select([7, 7, 2]),
    "filtered and sorted": lambda data: data.filter(lambda name: name > "h", input_columns="label").sort("subject"),
    "formatted": lambda data: data.shuffle(seed=1).with_format("numpy", columns=["label"]),
}


@pytest.fixture
def stored(train, store, monkeypatch):
    """A memory-mapped dataset in several chunks, whose ids do not tell its rows apart."""
    monkeypatch.setattr("kinehub.core.parallel.shards._IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(Clips.parts, "__defaults__", (200_000,))
    save_dataset(train[::4].with_columns(id="same"), "stored")
    return load_dataset("stored", split="train")


@pytest.mark.parametrize("name", SELECTIONS)
def test_a_selection_shows_its_rows_in_the_memory_of_the_whole(stored, name):
    whole, selected = Clips(stored), SELECTIONS[name](stored)
    clips = Clips(selected)
    for clip, row in zip(clips, selected.with_format("numpy"), strict=True):
        np.testing.assert_array_equal(clip.values, row["positions"])
        assert any(np.shares_memory(clip.values, other.values) for other in whole)
    assert len(pickle.dumps(clips)) < 10_000


def test_rows_that_share_their_memory_are_told_apart(stored):
    few = stored.select(range(3))
    twice = concatenate_datasets([few.add_column("visit", [visit] * 3) for visit in (1, 2)])
    clips = Clips(twice.select([3, 4, 5, 0, 1, 2]))
    assert clips.column("visit").tolist() == [2, 2, 2, 1, 1, 1]
    np.testing.assert_array_equal(clips[1].values, Clips(few)[1].values)
