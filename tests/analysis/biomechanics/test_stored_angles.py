import numpy as np
import pytest
from stored_angles import STORED, angle_errors

from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files

# The turning trial's stored tilt is about an axis of the laboratory. On the treadmill the stored model ignores the
# medial knee markers, and turns the thigh by 29°.
DIFFERENT = {"HC038A27": ["pelvis_tilt"], "treadmill_events": ["hip_flexion", "knee_flexion"]}


@pytest.mark.slow
def test_skin_markers_give_the_laboratories_angles(sources):
    with Files([sources / "gait-lab"], r"\w[\w-]*\.c3d") as files:
        trials = {name[:-4]: angle_errors(parse(content, name, up="z")) for name, content in files.items()}
    assert sum(map(bool, trials.values())) == 12
    for angle in STORED:
        limit = 5 if angle.startswith(("shoulder", "elbow")) else 3
        errors = {trial: each[angle] for trial, each in trials.items() if angle in each}
        assert np.mean([*errors.values()]) < limit
        assert {trial for trial, error in errors.items() if error > limit} == {
            trial for trial, angles in DIFFERENT.items() if angle in angles
        }
