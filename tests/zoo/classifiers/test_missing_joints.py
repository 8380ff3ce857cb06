from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clip, Clips, zoo
from kinehub.core.body.vocabulary import SKELETONS
from kinehub.transforms import ToSkeleton
from kinehub.zoo.features.missing_joints import with_estimated_joints


@pytest.fixture(scope="module")
def hybrid():
    return zoo.load("hybrid.ui-prmd")


def hidden(clip, *joints):
    return replace(clip, values=np.where(np.isin(clip.joints, joints)[:, None], np.float32("nan"), clip.values))


def test_a_hand_continues_the_forearm():
    arm = Clips(Clip.from_array([[[0, 0, 1], [1, 0, 1]]] * 2, joints=["LeftElbow", "LeftWrist"], fps=30)).batch()
    joints = ("left_hand", "left_wrist", "left_elbow")
    np.testing.assert_allclose(with_estimated_joints(arm, joints, joints).values[0, 0, :, 0], [1.3, 1, 0], atol=1e-6)
    assert np.isnan(with_estimated_joints(arm, joints, joints[1:]).values[:, 0, 0]).all()  # as it was in training


def test_hybrid_labels_clips_that_have_only_the_limbs(hybrid, test):
    assert hybrid.score(ToSkeleton("limbs").transform(test[::5])) > 0.9


def test_hidden_joints_count_as_absent_ones_and_leave_other_clips_alone(hybrid, test):
    gone = ["left_toes", "right_toes", "head_tip"]
    absent = ToSkeleton([joint for joint in test.joints if joint not in gone]).transform(test[0])
    together = hybrid.predict_proba([hidden(test[0], *gone), test[1]])
    np.testing.assert_allclose(together, [*hybrid.predict_proba(absent), *hybrid.predict_proba(test[1])], atol=1e-5)


def test_a_missing_limb_is_refused_by_name(hybrid, test):
    with pytest.raises(ValueError, match="needs left_lower_leg"):
        hybrid.predict(hidden(test[0], "left_lower_leg"))
    with pytest.raises(ValueError, match="Expected the joints right_ankle, but"):
        hybrid.predict(ToSkeleton(SKELETONS["limbs"][:-1]).transform(test[0]))
