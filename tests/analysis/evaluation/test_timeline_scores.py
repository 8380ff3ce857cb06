from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clips, analysis, save_dataset, zoo
from kinehub.analysis.evaluation.protocols import AllSeenError
from kinehub.core.clip import Event

KNOWN = ("deep squat", "hurdle step", "standing shoulder abduction")


@pytest.fixture(scope="module")
def recordings(test):
    """Each person's exercises with rests between them. The side lunge is no event."""
    made = []
    for number, subject in enumerate(np.unique(test.subjects)[:4]):
        own, parts, events = test[test.subjects == subject], [], []
        for label in np.random.default_rng(number).permutation([*KNOWN, "side lunge"]):
            values, start = own[own.labels == label][0].values, sum(map(len, parts)) + 45
            parts += [np.repeat(values[:1], 45, axis=0), values]
            events += [Event(str(label), start, start + len(values))] * (label in KNOWN)
        made.append(replace(own[0], values=np.concatenate(parts), events=tuple(events), label=None, id=subject))
    return Clips(made)


def test_a_saved_model_finds_events_and_calls_the_rest_none(recordings, tmp_path):
    model = zoo.load(zoo.create("quick", mixtures=100).fit(recordings[:3]).save(tmp_path / "model"))
    assert set(model.classes_) == {*KNOWN, "none of these"}
    rows = analysis.timeline(model, recordings[3])
    found = rows.drop_nulls("repetitions")
    assert found["predicted"].to_list() == [event.label for event in recordings[3].events]
    spans = np.array([event[1:] for event in recordings[3].events]) / 30
    assert found.select("start", "end").to_numpy() == pytest.approx(spans, abs=0.7)
    assert "none of these" in rows["predicted"]

    result = analysis.evaluate_timelines(model, recordings)
    assert (result.segment_f1, result.by_person["subject"].to_list()) == (1, [recordings.subjects[3]])
    assert "left out 3 recordings" in result.protocol
    with pytest.raises(AllSeenError):
        analysis.evaluate_timelines(model, recordings[:3])

    first, *others = recordings[3].events
    misnamed = analysis.evaluate_timelines(model, replace(recordings[3], events=(first._replace(label="x"), *others)))
    assert misnamed.segment_f1 == pytest.approx(2 / 3)
    lost = (first.end - first.start) / recordings.lengths[3]
    assert misnamed.frame_accuracy == pytest.approx(result.frame_accuracy - lost, abs=0.05)


@pytest.mark.slow
def test_the_shell_cross_validates_timelines_by_person(cli, recordings, store):
    save_dataset(recordings, "days")
    assert "4 folds by subject" in cli("evaluate", "quick", "days", "--set", "mixtures=50")


def test_moments_are_no_actions(test):
    strikes = [replace(clip, label=None, events=(Event("strike", 5, 6),)) for clip in test[:4]]
    with pytest.raises(ValueError, match="have no label"):
        zoo.create("quick").fit(strikes)
    with pytest.raises(ValueError, match="they have none"):
        analysis.evaluate_timelines(zoo.create("quick"), strikes)
