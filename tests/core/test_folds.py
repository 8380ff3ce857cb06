import numpy as np
import pytest

from kinehub import Clips
from kinehub.core.folds import make_folds


def clips_of(subjects, values=None):
    arrays = [np.full((2, 1, 3), value) for value in values or range(len(subjects))]
    return Clips.from_arrays(arrays, joints=["a"], fps=1, subjects=subjects, labels=["x"] * len(arrays))


def test_each_clip_is_tested_once_and_no_person_is_on_both_sides(train):
    splits = make_folds(train).splits
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(train)))
    assert all(set(train.subjects[fit]).isdisjoint(train.subjects[test]) for fit, test in splits)


def test_a_copy_under_another_name_stays_out_of_training():
    splits = make_folds(clips_of(list("abc"), [1, 1, 2]), folds=3).splits
    assert {int(test[0]): fit.tolist() for fit, test in splits} == {0: [2], 1: [2], 2: [0, 1]}


def test_both_people_of_a_pair_are_held_out():
    splits = make_folds(clips_of(["a+b", "b+c", "c+d", "d+e"])).splits
    assert {int(test[0]): fit.tolist() for fit, test in splits} == {0: [2, 3], 1: [3], 2: [0], 3: [0, 1]}


def test_four_people_give_four_folds():
    made = make_folds(clips_of(list("abcdabcd")))
    assert (len(made.splits), made.protocol) == (4, "4 folds by subject")


@pytest.mark.parametrize("odd", ["ACL+", "a+b", "y+z"])
def test_a_plus_in_one_subject_leaves_the_number_of_folds_alone(odd):
    subjects = np.array([*"abcdefghij", odd])
    splits = make_folds(clips_of(subjects)).splits
    assert len(splits) == 5
    for fit, test in splits:
        assert set("+".join(subjects[fit]).split("+")).isdisjoint("+".join(subjects[test]).split("+"))


def test_pairs_that_share_nobody_fill_the_folds_asked_for():
    assert make_folds(clips_of([f"a{n}+b{n}" for n in range(8)])).protocol == "5 folds by subject"


def test_one_person_is_split_by_recording():
    assert make_folds(clips_of(["a"] * 6), folds=2).protocol == "2 folds by recording, within person"


@pytest.mark.parametrize(
    ("subjects", "message"), [(["a"], "cannot be measured on one recording"), (["a", None], "have none: 1")]
)
def test_impossible_folds_are_refused(subjects, message):
    with pytest.raises(ValueError, match=message):
        make_folds(clips_of(subjects))
