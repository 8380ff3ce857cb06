"""Arrays that someone else wrote: a wrong shape is refused at load, and absurd lengths before memory is taken."""

import numpy as np
import pytest
from hub.forgery import forged

from kinehub import zoo
from kinehub.zoo.storage.folders import SHIPPED


@pytest.mark.parametrize(
    ("weights", "array"),
    [
        ("quick.ui-prmd", "kernels_.levels"),
        ("gaussian.ui-prmd", "spreads_.0.mean"),
        ("flow.laban-effort", "mixing_"),
    ],
)
def test_an_array_that_lacks_a_row_is_refused(tmp_path, weights, array):
    with pytest.raises(ValueError, match="disagrees with its other arrays"):
        zoo.load(forged(SHIPPED / weights, tmp_path / "forged", array, lambda values: values[1:]))


@pytest.mark.parametrize(("seconds", "message"), [(1e9, "at most 1,000,000 frames"), (1e4, "values at once")])
def test_forged_durations_give_no_samples(tmp_path, seconds, message):
    def lengthen(mean):
        return np.append(np.log(seconds), mean[1:]).astype(np.float32)

    model = zoo.load(forged(SHIPPED / "gaussian.ui-prmd", tmp_path / "forged", "spreads_.0.mean", lengthen))
    with pytest.raises(ValueError, match=message):
        model.set_params(spread=0).sample(100, model.classes_[0])
