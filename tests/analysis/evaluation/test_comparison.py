import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel

from kinehub import Clips, zoo
from kinehub.analysis.evaluation.comparison import compare, mistakes
from kinehub.analysis.evaluation.result import Result
from kinehub.analysis.features.saliency_by_joint import joint_saliency, motion_intensity
from kinehub.analysis.papers.taylor_study import untrained_cells
from kinehub.core.body.vocabulary import SKELETONS
from kinehub.plots.comparison import gains
from kinehub.plots.saliency_by_joint import motion_overlay

LABELS = np.array(["<b>a"] * 12 + ["b"] * 8, object)
SUBJECTS = np.array(list("pqrs" * 5), object)


def result(wrong, order=slice(None)):
    says_b = (LABELS == "b") ^ np.isin(np.arange(20), wrong)
    per_clip = np.arange(20).astype(str), SUBJECTS, LABELS, np.zeros(20, int), np.eye(2)[says_b.astype(int)]
    return Result("model", "", "", ["<b>a", "b"], *(column[order] for column in per_clip), None, 0)


def test_gains_and_tests_of_a_counted_case():
    first, second = result(range(9)), result([0, 12, 13], slice(None, None, -1))
    comparison = compare(first, second)
    assert comparison.gain == pytest.approx(6 / 20)
    assert comparison.p_value == pytest.approx(binomtest(2, 10).pvalue)
    assert comparison.p_value_by_subject == pytest.approx(ttest_rel([2, 3, 3, 3], [3, 4, 5, 5]).pvalue)
    rows = comparison.by_class.select("gain", "only_first", "only_second", "p_value", "p_holm").to_numpy()
    np.testing.assert_allclose(rows, [[8 / 12, 0, 8, 2 / 256, 4 / 256], [-2 / 8, 2, 0, 0.5, 0.5]])
    assert gains(comparison).data[0].y == ("&lt;b&gt;a", "b")


def test_a_model_does_not_differ_from_itself():
    comparison = compare(result([3]), result([3]))
    assert (comparison.gain, comparison.p_value, comparison.p_value_by_subject) == (0, 1, None)


def test_results_on_other_clips_are_refused():
    with pytest.raises(ValueError, match="20 and 19 clips, and differ in 19"):
        compare(result([]), result([], slice(19)))
    with pytest.raises(ValueError, match="differ in 0, 19"):
        mistakes(result([], slice(1, None)), result([], slice(19)))


def test_the_verdict_counts_only_the_people_that_it_tests():
    first, second = (
        replace(each, subjects=np.where(SUBJECTS == "s", None, SUBJECTS)) for each in (result([0, 4, 1]), result([]))
    )
    assert "over 3 people" in compare(first, second).verdict()


def twitches(count=30):
    """Synthetic bodies whose left wrist rises late in the clip, or stays still."""
    random, joints = np.random.default_rng(0), SKELETONS["h36m"]
    arrays = random.normal(0, 0.3, (len(joints), 3)) + random.normal(0, 0.002, (count, 40, len(joints), 3))
    arrays[::2, 26:34, joints.index("left_wrist"), 2] += 0.5 * np.hanning(8)
    return Clips.from_arrays(arrays, joints=joints, fps=30, unit="m", up="z", labels=["up", "still"] * (count // 2))


def test_saliency_finds_the_joint_and_time_that_carry_the_label():
    clips = twitches()
    model = zoo.create("quick", mixtures=50).fit(clips)
    best = joint_saliency(model, clips[0], windows=6).sort("saliency").row(-1, named=True)
    assert (best["joint"], best["label"]) == ("left_wrist", "up")
    assert best["time"] == pytest.approx(1, abs=0.1)
    with pytest.raises(ValueError, match="Did you mean 'still'"):
        joint_saliency(model, clips[0], "stil")


def test_motion_intensity_is_the_distance_between_frames():
    clip = twitches(2)[0]
    steady = replace(
        clip, values=clip.values[:1] + np.arange(10, dtype="f")[:, None, None, None] * np.float32([3, 0, 4])
    )
    np.testing.assert_allclose(motion_intensity(steady), np.full((7, 1, 17), 5), rtol=1e-5)
    assert clip.joints[np.argmax(motion_overlay(clip).data[-1].marker.size)] == "left_wrist"


def test_compare_command(cli, store):
    shown = json.loads(cli("compare", "posture-forest", "quick.ui-prmd", "demo-exercises", "--json"))
    assert shown["gain"] == pytest.approx((shown["only_second"] - shown["only_first"]) / 150)
    assert len(shown["by_class"]) == 10
    result(range(9)).save("old")
    result([]).save("new")
    assert "new scores 100.0% and old 55.0%: +45.0 points" in cli("compare", "old", "new")
    assert "already trained" in cli(
        "compare", "quick", "quick.ui-prmd", "demo-exercises", "--set-second", "a=1", fails=True
    )


def test_compare_scores_both_on_clips_that_neither_learned_from(cli, store):
    cli("train", "quick", "demo-exercises", "--set", "mixtures=5", "--name", "mine")
    pair = "compare", "mine", "quick.ui-prmd", "demo-exercises"
    shown = json.loads(cli(*pair, "--split", "all", "--json"))
    on_test = json.loads(cli(*pair, "--json"))
    for side in ("first", "second"):
        assert (shown[side]["clips"], shown[side]["left_out"]) == (150, 150)
        assert shown[side]["accuracy"] == on_test[side]["accuracy"]
    assert "need two architectures" in cli(*pair, "--folds", "3", fails=True)
    assert "another to score" in cli("compare", "quick", "mine", "demo-exercises", "--split", "all", fails=True)


def test_taylor_report_checks_all_settings_before_it_trains():
    with pytest.raises(ValueError, match="multiple of 36"):
        untrained_cells(width=16)


@pytest.mark.slow
def test_taylor_report(cli, train, tmp_path, store):
    from kinehub import save_dataset
    from kinehub.transforms import SelectJoints

    few = train[np.isin(train.labels, ["deep squat", "side lunge"])][::3]
    few = [
        replace(clip, values=clip.values.copy()) for clip in SelectJoints(["waist", "neck", "left_foot"]).transform(few)
    ]
    for clip in few:
        clip.values[5:8, :, 2] = np.nan  # a gap, which the networks take
    save_dataset(Clips(few).to_dataset(), "few")
    options = "--set", "epochs=1", "--set", "frames=8", "--out", tmp_path / "page.html", "--json"
    scores = json.loads(cli("report", "taylor", "few", "--set", f"checkpoint={tmp_path / 'runs'}", *options))["scores"]
    assert len(list((tmp_path / "runs").iterdir())) == 4
    assert [(row["network"], row["input"]) for row in scores][::3] == [("st-gcn", "joints"), ("hyperformer", "taylor")]
    page = (tmp_path / "page.html").read_text()
    assert all(part in page for part in ("held-out people", "Motion intensity", "What the networks rely on"))
    assert (tmp_path / "page-accuracy.csv").read_text().count("\n") == 5
