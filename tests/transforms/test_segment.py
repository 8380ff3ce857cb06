import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kinehub import Clip, Clips, load_dataset
from kinehub.core.clip import Event
from kinehub.transforms import Segment

DETECTED = ("activity", "repetitions", "reaches")


def point(path, fps=100, **fields):
    return Clip.from_array(path[:, None], joints=["wrist"], fps=fps, **{"unit": "m", "up": "z", "id": "w"} | fields)


def out_and_back(count, hold=30, rest=80, noise=3e-4):
    """Minimum-jerk reaches of 0.4 m that take 100 frames each way, and the frame at which each begins."""
    t = np.linspace(0, 1, 100)
    out = 10 * t**3 - 15 * t**4 + 6 * t**5
    cycle = np.concatenate([np.zeros(rest), out, np.ones(hold), 1 - out])
    path = np.append(np.tile(cycle, count), np.zeros(rest))[:, None] * [0.32, 0.24, 0]
    return path + np.random.default_rng(0).normal(0, noise, path.shape), rest + len(cycle) * np.arange(count)


@pytest.fixture(scope="module")
def squats(train):
    """Five of one person's squats end to end, and where each ends."""
    clip = train[int(np.flatnonzero(train.labels == "deep squat")[0])]
    return replace(clip, values=np.concatenate([clip.values] * 5), id="set", start_time=2.0), len(clip.values)


@pytest.mark.parametrize("hold, rest", [(30, 80), (0, 0), (200, 300)])
def test_reaches_are_the_outward_strokes_alone(hold, rest):
    path, onsets = out_and_back(9, hold, rest)
    (spans,) = Segment("reaches").spans(point(path))
    np.testing.assert_allclose(spans, np.stack([onsets, onsets + 100], axis=1), atol=9)


def test_pieces_keep_their_facts_and_frames(squats):
    clip, length = squats
    pieces = Segment("repetitions").transform(clip)
    starts, ends = pieces.column("start"), pieces.column("end")
    np.testing.assert_allclose(starts, length * np.arange(5), atol=0.2 * length)
    assert list(pieces.ids) == [f"set_0{n}" for n in range(1, 6)]
    for piece, start, end in zip(pieces, starts, ends, strict=True):
        np.testing.assert_array_equal(piece.values, clip.values[start:end])
        assert (piece.recording, piece.label, piece.subject) == (clip.recording or "set", clip.label, clip.subject)
        assert piece.start_time == pytest.approx(2 + start / clip.fps)
        assert piece.history[-1].startswith("Segment(method='repetitions'")


def test_repetitions_in_gapped_markers_pixels_and_one_point(squats):
    clip, _ = squats
    gapped = clip.values.copy()
    gapped[np.random.default_rng(0).random(gapped.shape[:3]) < 0.1] = np.nan
    gapped[:, :, 3], gapped[20:, :, 5] = np.nan, np.nan
    markers = replace(clip, values=gapped, joints=tuple(f"m{n}" for n in range(len(clip.joints))), bones=())
    pixels = replace(clip, values=clip.values[..., [0, 2]] * -300, unit="px", up="-y")
    for data, name in [(markers, None), (pixels, None), (clip, "pelvis"), (point(out_and_back(5)[0]), None)]:
        assert len(Segment("repetitions", name).transform(data)) == 5
    assert np.isnan(Segment("repetitions").transform(markers)[0].values).any()


def test_activity_finds_actions_between_noisy_rests(squats):
    clip, length = squats
    rest = np.repeat(clip.values[:1], 150, axis=0)
    values = np.concatenate([rest, clip.values[:length], rest, clip.values[:length], rest])
    values += np.random.default_rng(0).normal(0, 0.01, values.shape).astype(np.float32)
    (spans,) = Segment().spans(replace(clip, values=values))
    np.testing.assert_allclose(spans.mean(axis=1), [150 + length / 2, 300 + 1.5 * length], atol=0.2 * length)


@pytest.mark.parametrize("method", DETECTED)
@pytest.mark.parametrize("noise", [0, 0.001, 0.03])
def test_a_still_body_gives_no_pieces(train, method, noise):
    random = np.random.default_rng(1)
    sway = 0.01 * np.sin(np.arange(1800) / 20)[:, None, None, None]
    values = train[0].values[:1] + sway + random.normal(0, noise, (1800, *train.frame_shape))
    body = replace(train[0], values=values.astype(np.float32), id="still")
    with pytest.warns(UserWarning, match="no pieces in: still"):
        assert len(Segment(method).transform(body)) == 0
    dot = point(random.normal(0, noise, (6000, 3)), unit=None)
    assert Segment(method).spans(dot)[0].shape == (0, 2)


def test_speed_minima_keeps_the_deeper_of_near_minima():
    speed = np.ones(119)
    speed[[30, 45, 80, 112]] = 0.5, 0.1, 0.3, 0.2
    path = np.append(0, speed.cumsum())[:, None] * [1, 0, 0]
    assert Segment("speed-minima").spans(point(path, fps=30))[0].tolist() == [[0, 45], [45, 80], [80, 112]]


def test_events_bring_their_labels_and_clips_without_are_named(train):
    marked = replace(train[0], id="marked", events=(Event("down", 0, 20), Event("up", 15, 40)))
    with pytest.warns(UserWarning, match=f"no pieces in: {train.ids[1]}"):
        pieces = Segment("events").transform([marked, train[1]])
    assert list(pieces.labels) == ["down", "up"] and list(pieces.lengths) == [20, 25]
    assert pieces[1].events == (Event("down", 0, 5), Event("up", 0, 25))
    assert list(Segment("events").transform(pieces[1:]).column("start")) == [15, 15]
    assert len(Segment("events", min_duration=22 / marked.fps).transform(marked)) == 1


@pytest.mark.parametrize("method", [*DETECTED, "speed-minima"])
def test_clips_that_are_tiny_or_empty_have_no_spans(train, method):
    clips = Clips([replace(train[0], values=v) for v in (train[0].values[:1], train[0].values * np.nan)])
    assert [len(spans) for spans in Segment(method).spans(clips)] == [0, 0]


def test_bad_settings_are_refused(train):
    with pytest.raises(ValueError, match="Did you mean 'repetitions'"):
        Segment("repetition").transform(train)
    with pytest.raises(ValueError, match="Expected the joints tail"):
        Segment("reaches", "tail").transform(train)
    with pytest.raises(ValueError, match="at least one point"):
        Segment(point=[]).transform(train)


@pytest.mark.parametrize("name", ["wrist", ["wrist"]])
def test_a_name_without_its_side_means_the_side_that_reaches(name):
    path, _ = out_and_back(3)
    both = Clip.from_array(np.stack([0 * path, path], 1), joints=["LWrist", "RWrist"], fps=100, unit="m", up="z")
    assert len(Segment("reaches", name).transform(both)) == 3


@pytest.mark.slow
def test_ui_prmd_series_and_utkinect_recordings(sources):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "segment_accuracy.py"))
    exact, overlapping = benchmark["repetition_figures"](*benchmark["joined_series"]())
    assert exact >= 98 and overlapping >= 0.9
    held_out = Clips(load_dataset("utkinect-action3d", "recordings", split="test"))
    assert benchmark["f1"](benchmark["counts"](Segment().spans(held_out), held_out)) >= 0.44
