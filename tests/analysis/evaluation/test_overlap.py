"""A trained model is scored on what it did not learn from, and the protocol says whether the people are new."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clips, analysis, load_dataset, save_dataset, zoo
from kinehub.transforms import Resample, Smooth
from kinehub.transforms.pieces import cut_clip
from kinehub.zoo.base.memory import digests_of
from kinehub.zoo.storage.folders import SHIPPED

pytestmark = pytest.mark.usefixtures("store")


def recorded(*people, seed=0):
    """Four clips of each person, with two labels."""
    arrays = np.random.default_rng(seed).normal(size=(4 * len(people), 24, 3, 3))
    ids = [f"{person}-{seed}-{take}" for person in people for take in range(4)]
    columns = {"labels": ["sit", "stand"] * 2 * len(people), "subjects": np.repeat(people, 4), "ids": ids}
    return Clips.from_arrays(arrays, joints=["a", "b", "c"], fps=30, unit="m", up="z", **columns)


OLD, NEW, AGAIN = recorded("anna", "bertil"), recorded("carla", seed=1), recorded("anna", seed=2)


def stored(clips, name="lab"):
    save_dataset(clips, name)
    return Clips(load_dataset(name, split="train"))


def reopened(model, digests=True):
    """The model as a later session finds it, or without `digests` as kinehub 0.1 stored it."""
    if not digests:
        del model.seen_, model.inherited_
    return zoo.load(f"mine@{zoo.save(model, 'mine')}")


def quick(clips):
    return zoo.create("quick", mixtures=2).fit(clips)


@pytest.mark.parametrize("digests", [True, False])
@pytest.mark.parametrize("name", ["lab", "renamed"])
def test_after_one_more_person_is_imported_only_that_person_is_scored(cli, digests, name):
    model = reopened(quick(stored(OLD)), digests)
    save_dataset([OLD, NEW], name)
    shown = json.loads(cli("evaluate", "mine", name, "--json"))
    assert (shown["clips"], shown["left_out"], shown["accuracy"]) == (4, 8, model.score(NEW))
    assert shown["protocol"] == "held-out people; left out 8 clips that it learned from"


@pytest.mark.parametrize("digests", [True, False])
def test_people_are_recognised_through_the_stored_dataset(digests):
    model = reopened(quick(stored(OLD)), digests)
    grown = stored([OLD, NEW, AGAIN])
    protocols = [analysis.evaluate(model, clips).protocol for clips in (grown[8:12], grown[12:], grown[8:])]
    assert protocols == ["held-out people", "same people", "1 of 2 people also in training"]


def test_namesakes_in_another_laboratory_are_not_taken_for_the_same_people():
    model = reopened(quick(stored(OLD)))
    assert analysis.evaluate(model, stored(NEW, "theirs")).protocol == "people of another dataset"
    protocol = analysis.evaluate(model, stored(AGAIN, "others")).protocol
    assert protocol == "people of another dataset, 1 named like someone in training"


def test_people_of_unsaved_clips_are_known_only_to_the_process_that_trained():
    model = quick(OLD)
    assert [analysis.evaluate(model, clips).protocol for clips in (NEW, AGAIN)] == ["held-out people", "same people"]
    assert analysis.evaluate(model, AGAIN, protocol="new people").protocol == "new people; same people"
    assert analysis.evaluate(reopened(model), AGAIN).protocol.startswith("not known")


def test_a_model_without_digests_whose_clips_cannot_be_found_claims_nothing():
    clips = stored([OLD, NEW])
    result = analysis.evaluate(reopened(quick(clips[:8]), digests=False), clips[8:])
    assert result.protocol == "not known whether the clips and people are new"


@pytest.mark.parametrize("change", [Smooth().transform, Resample(fps=60).transform])
def test_changed_copies_of_training_clips_are_left_out(change):
    save_dataset({"train": OLD, "test": NEW}, "lab")
    clips = Clips(list(load_dataset("lab").values()))
    for model in (quick(clips[:8]), reopened(quick(clips[:8]))):
        assert list(analysis.evaluate(model, change(clips)).ids) == list(NEW.ids)
    assert list(analysis.evaluate(reopened(quick(Smooth().transform(clips[:8]))), clips).ids) == list(NEW.ids)


def test_pieces_count_as_seen_only_where_they_overlap_training():
    clips = stored(OLD)

    def pieces(start, end):
        return Clips([cut_clip(clip, np.array([[start, end]]), "cut") for clip in clips])

    assert analysis.evaluate(quick(pieces(0, 12)), pieces(12, 24)).left_out == 0
    for trained in (clips, pieces(10, 22)):
        with pytest.raises(ValueError, match="learned from all"):
            analysis.evaluate(quick(trained), pieces(12, 24))


@pytest.mark.parametrize("name", ["lab", "renamed"])
def test_files_that_are_imported_again_with_other_cuts_and_axes_are_left_out(name):
    model = reopened(quick(stored(OLD)))
    turned = [replace(clip, values=clip.values[3:20, ..., [0, 2, 1]] * np.float32([1, -1, 1])) for clip in OLD]
    save_dataset([*turned, *NEW], name, replace=True)
    assert list(analysis.evaluate(model, load_dataset(name)).ids) == list(NEW.ids)


@pytest.mark.parametrize("generator", ["gaussian.ui-prmd", "tmp.ui-prmd"])
def test_samples_of_another_seed_or_generator_are_new_clips(generator):
    first = zoo.load("gaussian.ui-prmd").sample(20, random_state=0)
    second = zoo.load(generator).sample(20, random_state=1)
    assert analysis.evaluate(quick(first), second).left_out == 0


def test_standing_still_alike_makes_no_clip_a_copy():
    def resting(clips):
        return [
            replace(clip, values=np.concatenate([np.ones((90, 1, 3, 3), np.float32), clip.values])) for clip in clips
        ]

    assert analysis.evaluate(reopened(quick(stored(resting(OLD)))), resting(NEW)).left_out == 0


def test_clips_that_only_share_an_id_are_scored():
    save_dataset({"train": AGAIN, "test": OLD[:4].with_columns(id=AGAIN.ids)}, "lab")
    data = load_dataset("lab")
    assert len(analysis.evaluate(reopened(quick(data["train"])), data).ids) == 4


def test_digests_are_small_and_do_not_depend_on_names(tmp_path):
    renamed = OLD.with_columns(subject="x", id=range(8))
    assert quick(OLD).seen_.tobytes() == quick(renamed).seen_.tobytes()
    assert quick(OLD).seen_.nbytes == 8 * len(OLD)
    model = quick(stored(OLD))
    assert not any(b"anna" in file.read_bytes() for file in model.save(tmp_path / "model").iterdir())
    assert b"anna" not in pickle.dumps(model)


def test_a_digest_survives_a_wider_layout_but_not_a_reversal():
    clip = OLD[0]
    wider = np.concatenate([clip.values[:, :, ::-1], np.full_like(clip.values, np.nan)], axis=2)
    assert digests_of(Clips(replace(clip, values=wider, joints=tuple("cbaxyz")))) == digests_of(OLD[:1])
    assert digests_of(Clips(replace(clip, values=clip.values[::-1]))) != digests_of(OLD[:1])


@pytest.mark.slow
@pytest.mark.parametrize("digests", [True, False])
def test_fine_tuning_inherits_what_the_weights_learned_from(digests):
    small = {"width": 8, "members": 1, "epochs": 1, "partner": 0}
    reopened(zoo.create("hybrid", **small).fit(stored(OLD)), digests)
    clips = stored([OLD, NEW, recorded("dora", seed=3)])
    tuned = zoo.create("hybrid", init="mine", **small)
    assert list(analysis.cross_validate(tuned, clips).ids) == list(clips.ids[8:])
    result = analysis.evaluate(reopened(tuned.fit(stored(NEW, "more")), digests), clips)
    assert (list(result.ids), result.protocol.split(";")[0]) == (list(clips.ids[12:]), "held-out people")


@pytest.mark.parametrize("name", sorted(folder.name for folder in SHIPPED.iterdir()))
def test_shipped_weights_remember_their_clips(name):
    model = zoo.load(name)
    assert 0.9 * model.training_.clips < len(model.seen_) <= model.training_.clips


@pytest.mark.slow
def test_weights_split_by_subject_are_scored_on_new_people_of_a_split_by_view(cli, sources):
    shown = json.loads(cli("evaluate", "quick.nw-ucla", "nw-ucla.cross-view", "--json"))
    test = Clips(load_dataset("nw-ucla.cross-view", split="test"))
    even = test[np.array([int(subject[1:]) % 2 == 0 for subject in test.subjects])]
    assert (shown["left_out"], shown["accuracy"]) == (218, zoo.load("quick.nw-ucla").score(even))
    assert shown["protocol"] == "test split, held-out people; left out 218 clips that it learned from"
