"""The pages Search, Discover and Scores."""

from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clips, load_dataset, save_dataset, zoo

pytestmark = pytest.mark.slow

ACTIONS = ("deep squat", "hurdle step")


@pytest.fixture
def session(store, test):
    """One recording: four squats, then four hurdle steps. Returns the second at which they change."""
    parts = [test[test.labels == label][:4].batch().values for label in ACTIONS]
    save_dataset(replace(test[0], id="session", label=None, values=np.concatenate(parts)), "session")
    return len(parts[0]) / test[0].fps


def test_a_span_of_a_recording_finds_its_like_in_another_dataset(visit, session, train):
    save_dataset(train[:20], "few")
    page = (
        visit("Search", dataset="session", matches=2).set("Search in", ["few"]).set("Example from", round(session, 1))
    )
    assert page.test.dataframe[0].value["label"].tolist() == ["hurdle step"] * 2
    assert page.python()["found"]["id"].to_list() == page.test.dataframe[0].value["id"].tolist()
    assert "Begin it earlier" in page.set("To (s)", 1.0).said("error")


def test_named_groups_become_a_dataset_and_a_model(visit, session, train):
    page = visit("Discover", dataset="session", groups=2)
    first = page.python()["pieces"]["group"][0]
    page.set(f"Group {first}:", "squat").set(f"Group {3 - first}:", "step").click("Save it and train")
    assert not page.said("error")
    named = Clips(load_dataset("session-named", split="train"))
    assert list(named.labels) == ["squat", "step"]
    assert named[0].duration == pytest.approx(session, abs=1)
    assert list(zoo.load("transfer.session-named").predict(train[:2])) == ["squat", "step"]
    assert "Choose another name" in page.set("Name of the new", "session").click("Save it").said("error")
    assert page.set("Groups", 1).widget("Group 1:").value == ""  # other groups, which the names do not fit
    assert page.set("Groups", 2).widget(f"Group {first}:").value == "squat"


def test_a_score_is_learned_saved_and_given_to_other_clips(visit, store, train, test):
    def paced(clips):
        paces = np.linspace(0.6, 1.6, len(clips))[np.random.default_rng(0).permutation(len(clips))]
        fast = [replace(clip, fps=clip.fps * pace) for clip, pace in zip(clips, paces, strict=True)]
        return Clips(fast).with_columns(score=Clips(fast).durations)

    save_dataset(paced(train[::5]), "paced")
    save_dataset(new := paced(test[::5]), "new")
    assert "no column of numbers" in visit("Scores").said("info")
    page = visit("Scores", dataset="paced", folds=2)
    board = page.test.dataframe[-1].value
    assert board["mae"][0] < board["baseline_mae"][0]
    assert "Saved quick-regressor.paced@" in page.click("Train on all").said("success")
    scores = page.set("Dataset", "new").view("Score clips").test.dataframe[0].value
    assert np.corrcoef(scores["predicted"], new.durations)[0, 1] > 0.8
    assert not visit("Models", view="All models", model="quick-regressor.paced", score="").said("error", "warning")
