import pickle

import numpy as np
import pytest
from datasets import ClassLabel, Dataset, concatenate_datasets
from hypothesis import given
from hypothesis import strategies as st

from kinehub import Clip, Clips
from kinehub.core.arrow import spool


def numbered(lengths, joints=("a", "b"), **facts):
    arrays = [np.random.default_rng(n).normal(size=(n, len(joints), 3)).astype("f") for n in lengths]
    return arrays, Clips.from_arrays(arrays, joints=joints, fps=30, **facts)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=8), st.data())
def test_any_selection_gives_back_its_arrays(lengths, data):
    arrays, clips = numbered(lengths)
    rows = data.draw(st.lists(st.integers(0, len(lengths) - 1), min_size=1, max_size=10))
    for chosen in (clips[rows], Clips(clips.to_dataset().select(rows)), pickle.loads(pickle.dumps(clips[rows]))):
        joined = np.concatenate([batch.values for batch in chosen.batches(max_bytes=100)])
        np.testing.assert_array_equal(joined[:, 0], np.concatenate([arrays[row] for row in rows]))
        np.testing.assert_array_equal(chosen[-1].positions[:, 0], arrays[rows[-1]])


def test_arrays_become_metres_with_z_up():
    clip = Clip.from_array([[[1000, 2000, 3000]]], joints=["a"], fps=1, unit="mm", up="y")
    assert (clip.positions.ravel().tolist(), clip.unit, clip.up) == ([1, -3, 2], "m", "z")


def test_columns_survive_filter_map_and_concatenation(train, test):
    data = concatenate_datasets([train.to_dataset(), test.to_dataset()]).filter(
        lambda label: label == "deep squat", input_columns="label"
    )
    clips = Clips(data.add_column("age", list(range(30))))
    assert (len(clips), clips.unit, clips.joints, clips[4].extra) == (30, "m", train.joints, {"age": 4})


def test_class_labels_are_read_as_their_names():
    data = numbered([2, 3])[1].to_dataset().remove_columns("label").add_column("label", [1, 0])
    assert list(Clips(data.cast_column("label", ClassLabel(names=["sit", "walk"]))).labels) == ["walk", "sit"]


def test_differing_joints_become_their_union():
    clips = Clips([numbered([2], ("a", "b"))[1], numbered([2], ("c", "a"))[1]])
    assert clips.joints == ("a", "b", "c")
    assert np.isnan(clips[1].positions[0, 0, :, 0]).tolist() == [False, True, False]


def test_large_data_moves_to_disk_and_pickles_small(monkeypatch):
    monkeypatch.setattr(spool, "SPILL_BYTES", 1000)
    arrays, clips = numbered([5000])
    stored = pickle.dumps(clips)
    assert len(stored) < 10_000
    np.testing.assert_array_equal(pickle.loads(stored)[0].positions[:, 0], arrays[0])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: numbered([3, 0]), "no frames: 1"),
        (lambda: numbered([]), "at least one clip"),
        (lambda: numbered([3], unit="metres"), "Unknown unit"),
        (lambda: numbered([3], ("a", "a")), "name of its own"),
        (lambda: numbered([3], labels=["x", "y"]), "one per array"),
        (lambda: Clips([numbered([3], unit="m")[1], numbered([3], unit="px")[1]]), "same unit"),
        (lambda: Clips({"train": None, "test": None}), "Choose one with split="),
        (
            lambda: Clips(Dataset.from_dict({"positions": [[[[[0, 0]]], [[[0]]]]], "joints": [["a"]], "fps": [1]})),
            "shape",
        ),
    ],
)
def test_bad_data_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
