import numpy as np
import pytest
from torch.utils.data import DataLoader

from kinehub import Clips, load_dataset, save_dataset
from kinehub.core.tensors import collate
from kinehub.transforms import Profile

ARRAYS = [np.full((frames, 2, 3), frames) for frames in (4, 6, 5)]


@pytest.mark.parametrize(
    "prepare",
    [
        lambda data: data,
        lambda data: data.with_format("torch"),
        lambda data: data.with_format("numpy"),
        lambda data: data.to_iterable_dataset(),
        Clips,
    ],
)
def test_stored_clips_with_nulls_and_unequal_lengths_make_a_batch(prepare, store):
    clips = Clips.from_arrays(ARRAYS, joints=["a", "b"], fps=30, labels=["sit", None, "walk"])
    save_dataset(clips.with_columns(age=[20, 30, 40]), "own")
    (batch,) = DataLoader(prepare(load_dataset("own", split="train")), batch_size=3, collate_fn=collate)
    np.testing.assert_array_equal(batch["positions"][0, :, 0, 1, 2], [4, 4, 4, 4, np.nan, np.nan])
    assert (batch["positions"].shape, batch["lengths"].tolist()) == ((3, 6, 1, 2, 3), [4, 6, 5])
    assert (batch["label"], batch["subject"]) == (["sit", None, "walk"], [None] * 3)
    assert batch["age"].tolist() == [20, 30, 40]


def test_profiles_make_a_batch(train):
    profiles = Profile().transform(train[:2])
    (batch,) = DataLoader(profiles, batch_size=2, collate_fn=collate)
    np.testing.assert_array_equal(batch["speed"][1, : profiles.lengths[1]], profiles[1].speed)
