from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinehub import Clips
from kinehub.transforms import Taylor


def clips_of(*series):
    arrays = [np.tile(np.array(values, float)[:, None, None], (1, 2, 3)) for values in series]
    return Clips.from_arrays(arrays, joints=["a", "b"], fps=30, ids=[f"clip{n}" for n in range(len(arrays))])


@pytest.mark.parametrize(("terms", "wanted"), [(1, [1, 2, 4]), (2, [3.75, 9.5, -5]), (3, [11.125, -46.125, -5])])
def test_worked_example(terms, wanted):
    clip = Taylor(terms).transform(clips_of([5, 5, 2, 9], [0, 1, 3, 7, 8, 6]))[1]
    np.testing.assert_array_equal(clip.positions[:, 0, 1, 2], wanted)


@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 2), st.integers(1, 4))
def test_follows_the_formula(terms, order, spare, step):
    block = terms + order + spare
    series = [np.random.default_rng(n).normal(size=block + n).astype("f").astype(float) for n in (3, 0, 8)]
    for x, clip in zip(series, Taylor(terms, block, order, step).transform(clips_of(*series)), strict=True):
        wanted = [
            sum(np.diff(x, k + order)[t] * np.mean((x[t : t + block] - x[t]) ** k) / factorial(k) for k in range(terms))
            for t in range(0, len(x) - block + 1, step)
        ]
        np.testing.assert_allclose(clip.positions[:, 0, 0, 0], wanted, rtol=1e-5)
        assert clip.fps == 30 / step


@pytest.mark.parametrize(("faulty", "message"), [([1, 2, 3], "shorter: clip1"), ([1, np.nan, 3, 4], "some: clip1")])
def test_short_clips_and_gaps_are_refused_by_id(faulty, message):
    with pytest.raises(ValueError, match=message):
        Taylor().transform(clips_of([1, 2, 3, 4], faulty))


def test_a_block_must_hold_the_differences():
    with pytest.raises(ValueError, match="block to be a whole number of at least 5"):
        Taylor(terms=3, order=2).transform(clips_of(range(9)))


def test_an_absent_person_stays_absent():
    pair = np.ones((6, 2, 1, 3))
    pair[:, 1] = np.nan
    positions = Taylor(2).transform(Clips.from_arrays([pair], joints=["a"], fps=30))[0].positions
    assert (positions[:, 0] == 0).all()
    assert np.isnan(positions[:, 1]).all()
