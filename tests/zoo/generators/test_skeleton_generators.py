import numpy as np
import pytest

from kinehub import Clips, zoo
from kinehub.core.body.joints import bones


def test_average_and_sampled_clips_are_recognised_and_rigid():
    generator, judge = zoo.load("tmp.ui-prmd"), zoo.load("quick.ui-prmd")
    averages, samples = Clips(generator.average()), Clips(generator.sample(50, random_state=0))
    assert list(judge.predict(averages)) == list(averages.labels) == list(generator.classes_)
    assert list(Clips(generator.average(["side lunge", "deep squat"])).labels) == ["side lunge", "deep squat"]
    assert judge.score(samples) > 0.9 and generator.spread == 0.8
    points, (parents, children) = samples[0].positions[:, 0], np.transpose(bones(samples.joints))
    assert np.ptp(np.linalg.norm(points[:, parents] - points[:, children], axis=2), axis=0).max() < 0.01


def test_the_generators_average_is_the_mean_movement(train):
    squats = train[train.labels == "deep squat"]
    average = Clips(zoo.create("tmp").fit(squats).average("deep squat"))[0]
    depths = [np.ptp(clip.positions[:, 0, 0, 2]) for clip in squats]
    assert np.ptp(average.positions[:, 0, 0, 2]) == pytest.approx(np.mean(depths), rel=0.15)
    assert len(average.values) == pytest.approx(squats.lengths.mean(), rel=0.1)
    with pytest.raises(ValueError, match="Expected a spread"):
        zoo.create("tmp", spread=np.nan).fit(squats)
