import numpy as np
import pytest
from datasets import Dataset

from kinehub import Clip, Clips, load_dataset, save_dataset
from kinehub.transforms import FillGaps

POINTS = np.array([0, np.inf, 2, -np.inf, 4, 1e40, 6]).reshape(-1, 1, 1, 1).repeat(3, axis=3)
GAPPED = [0, np.nan, 2, np.nan, 4, np.nan, 6]


def foreign():
    return Dataset.from_dict({"positions": [POINTS.tolist()], "joints": [["a"]], "fps": [10.0]})


def saved():
    save_dataset(foreign(), "gapped")
    return Clips(load_dataset("gapped", split="train"))[0]


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    "door",
    [
        lambda: Clip.from_array(POINTS, joints=["a"], fps=10),
        lambda: Clips.from_arrays([POINTS], joints=["a"], fps=10)[0],
        lambda: Clips(Clip(POINTS, ("a",), 10))[0],
        lambda: Clips(Clip(POINTS[:, 0, 0], ("a",), 10))[0],
        lambda: Clips(Clips(foreign()).to_dataset())[0],
        saved,
    ],
)
def test_infinities_are_stored_as_gaps(door, store):
    np.testing.assert_array_equal(door().values.reshape(-1, 3)[:, 0], GAPPED)


def test_an_infinite_confidence_is_a_gap_and_the_callers_array_is_left():
    confidence = np.float32([[[np.inf]]])
    assert np.isnan(Clip.from_array(POINTS[:1], joints=["a"], fps=10, confidence=confidence).confidence).all()
    assert np.isinf(confidence).all()


def test_an_infinite_rate_is_refused():
    with pytest.raises(ValueError, match="frame rate above 0"):
        Clip.from_array(POINTS, joints=["a"], fps=np.inf)


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_dataset_that_already_holds_infinities_opens():
    assert FillGaps().transform(foreign())[0].positions[:, 0, 0, 0].tolist() == list(range(7))
