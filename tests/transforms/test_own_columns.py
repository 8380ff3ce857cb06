import pickle
from dataclasses import replace

import numpy as np
import pytest
from datasets import Array2D

from kinehub import Clip, Clips, load_dataset, save_dataset
from kinehub.core.clip import Event
from kinehub.perception.stimuli.lights import point_lights
from kinehub.perception.stimuli.path import moving_dots
from kinehub.transforms import Profile, Resample, Segment, Smooth, Taylor


def ramp(frames, events=(), **extra):
    """A point whose x is the number of its frame."""
    points = np.arange(frames)[:, None, None] * np.array([1.0, 0, 0])
    return Clip.from_array(points, joints=["wrist"], fps=10, events=events, extra=extra)


def numbered(frames, **more):
    return ramp(frames, frame=np.arange(frames, dtype=float), **more)


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (Resample(frames=3), [[0, 2, 4], [0, 3.5, 7]]),
        (Resample(fps=4), [[0, 2.5], [0, 2.5, 5]]),
        (Profile(frames=3), [[0, 2, 4], [0, 3.5, 7]]),
        (Taylor(), [[0, 1], [0, 1, 2, 3, 4]]),
        (Taylor(step=2), [[0], [0, 2, 4]]),
        (Smooth(2), [list(range(5)), list(range(8))]),
    ],
)
def test_a_value_per_frame_follows_the_frames(transform, expected):
    assert [clip.extra["frame"] for clip in transform.transform([numbered(5), numbered(8)])] == expected


def test_only_floats_are_interpolated_and_gaps_stay():
    extra = {"phase": list("abcd"), "count": [0, 10, 20, 30], "pulse": [60.0, 64.0, 68.0, None]}
    clips = [ramp(4, force=np.arange(8.0).reshape(4, 2), **extra), ramp(6)]
    full, bare = Resample(frames=5).transform(clips)
    assert full.extra == {
        "force": [[0, 1], [1.5, 2.5], [3, 4], [4.5, 5.5], [6, 7]],
        "phase": list("abbcd"),
        "count": [0, 10, 10, 20, 30],
        "pulse": [60, 63, 66, None, None],
    }
    assert set(bare.extra.values()) == {None}


def test_an_array_feature_follows_and_keeps_its_type():
    feature = Array2D((None, 2), "float32")
    data = Clips([ramp(3, force=np.arange(6.0).reshape(3, 2))]).to_dataset().cast_column("force", feature)
    result = Resample(frames=2).transform(data).to_dataset()
    assert (result[0]["force"], result.features["force"]) == ([[0, 1], [4, 5]], feature)


def test_pieces_hold_their_own_values_also_when_stored(store):
    events = Event("up", 1, 3), Event("down", 3, 7)
    save_dataset([numbered(9, events=events), numbered(7, events=events[1:])], "pulse")
    pieces = Segment("events").transform(load_dataset("pulse", split="train"))
    assert [piece.extra["frame"] for piece in pieces] == [[1, 2], [3, 4, 5, 6], [3, 4, 5, 6]]


def test_a_piece_of_a_resampled_piece_counts_in_frames_of_the_recording():
    piece = Resample(frames=11).transform(Segment("events").transform(numbered(60, events=(Event("a", 10, 41),))))[0]
    inner = Segment("events").transform(replace(piece, events=(Event("b", 2, 5),)))[0]
    assert (inner.extra["start"], inner.extra["end"], inner.extra["frame"]) == (16, 23, [16, 19, 22])


def test_events_stay_inside_a_clip_that_gets_shorter():
    assert Taylor().transform(ramp(8, events=(Event("a", 2, 8),)))[0].events == (Event("a", 2, 5),)


def test_stimuli_of_another_duration_carry_columns_and_events(train):
    frames = len(train[0].values)
    clip = replace(train[0], extra={"share": np.linspace(0, 1, frames)}, events=(Event("all", 0, frames),))
    for (shown,) in (point_lights(clip, duration=5.0), moving_dots(Profile().transform(clip), duration=5.0)):
        np.testing.assert_allclose(shown.extra["share"], np.linspace(0, 1, len(shown.values)), atol=1e-4)
        assert shown.events == (Event("all", 0, len(shown.values)),)


@pytest.mark.parametrize(
    "select",
    [
        lambda clips: clips,
        lambda clips: clips[:1],
        lambda clips: clips[0],
        lambda clips: pickle.loads(pickle.dumps(clips[:1])),
    ],
)
def test_a_list_that_happens_to_be_as_long_as_one_clip_is_left(select):
    clips = Clips([ramp(frames, scores=[3.0, 1.0, 2.0]) for frames in (3, 5)])
    assert Resample(frames=7).transform(select(clips))[0].extra == {"scores": [3, 1, 2]}


def test_a_list_is_left_after_a_step_has_given_the_clips_its_length():
    clip = numbered(9, events=(Event("a", 2, 5),), scores=[3.0, 1.0, 2.0])
    for step in (Resample(frames=3), Segment("events")):
        extra = Resample(frames=5).transform(list(step.transform(clip)))[0].extra
        assert (extra["scores"], len(extra["frame"])) == ([3, 1, 2], 5)


def test_a_list_can_be_marked_where_lengths_cannot_tell():
    clips = Clips(ramp(3, scores=[3.0, 1.0, 2.0])).with_columns(not_per_frame=[["scores"]])
    assert Resample(frames=5).transform(clips)[0].extra == {"scores": [3, 1, 2]}


def test_dropping_the_clip_that_does_not_fit_lets_the_others_follow():
    data = Clips([numbered(4), ramp(5, frame=[0.0]), numbered(6)]).to_dataset()
    assert (Clips(data).series, Clips(data.select([0, 2])).series) == ((), ("frame",))
