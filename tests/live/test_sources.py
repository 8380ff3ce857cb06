import io
from contextlib import closing

import numpy as np
import pytest
from filmed import write_video
from PIL import Image

from kinehub.live.sources import Camera, Playhead, Replay, Video


def grey(level, size=(64, 48)):
    Image.new("RGB", size, (level,) * 3).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


@pytest.fixture
def camera(grey_engine):
    with closing(Camera()) as camera:
        camera.start()
        yield camera


def test_a_playhead_waits_when_early_skips_when_late_and_does_not_leap_over_a_pause(clock):
    playhead = Playhead(np.arange(100) / 10)
    assert [playhead.advance() for _ in range(3)] == [0, 1, 2]
    assert clock.now == pytest.approx(0.2)
    clock.sleep(0.21)
    assert playhead.advance() == 4
    clock.sleep(60)
    assert playhead.advance() == 6


def test_uneven_pictures_give_even_frames_with_gaps_where_nothing_is_known(camera):
    first, second = camera.look(grey(40), 100.0), camera.look(grey(120), 100.21)
    assert (len(first.frames), len(second.frames)) == (1, 6)
    assert (first.angles["left_knee_flexion"], second.angles["right_knee_flexion"]) == pytest.approx((20, 58), abs=1)
    steps = np.diff(np.concatenate([first.frames, second.frames]), axis=0)
    np.testing.assert_allclose(steps, steps[[0] * 6], atol=1e-5)
    assert first.frames[0, 0, 0, 2] > 0.5  # the nose is up

    gone = camera.look(grey(0), 100.3)
    assert np.isnan(gone.frames).all() and np.isnan(gone.outline).all() and not gone.angles
    camera.look(grey(40), 100.4)
    after_sleep = camera.look(grey(40), 5000)
    assert len(after_sleep.frames) == 150
    assert np.isnan(after_sleep.frames[:-1]).all()


def test_bad_pictures_are_refused_and_a_crashed_engine_says_why_and_starts_again(camera):
    with pytest.raises(ValueError, match="as JPEG"):
        camera.look(b"no picture", 0)
    with pytest.raises(ValueError, match="at most 640 pixels"):
        camera.look(grey(40, (2000, 8)), 0)
    with pytest.raises(OSError, match=r"(?s)mediapipe stopped.*dazzled"):
        camera.look(grey(255), 0)
    camera.start()
    assert np.isfinite(camera.look(grey(40), 0).frames).all()


def test_a_slow_computer_drops_pictures_of_a_video_but_keeps_its_time(grey_engine, clock, tmp_path):
    pictures = np.broadcast_to(np.arange(20, 200, 2, np.uint8)[:, None, None, None], (90, 48, 64, 3))
    with closing(Video(write_video(tmp_path / "a.mp4", pictures, np.arange(90) / 60), dims=2)) as video:
        video.start()
        looks = [video.look(b"", 0)]
        while not looks[-1].is_last:
            clock.sleep(0.101)
            looks.append(video.look(b"", 0))
    frames = np.concatenate([look.frames for look in looks])
    assert (len(looks), frames.shape, video.layout.unit) == (16, (45, 1, 33, 2), "px")
    assert np.isfinite(frames).all()
    assert looks[5].picture.mean() == pytest.approx(80, abs=3)  # half a second in


def test_a_replay_gives_every_frame_and_stays_on_its_stage(three_squats, clock):
    replay = Replay(three_squats, "squats")
    replay.start()
    looks = [replay.look(b"", 0)]
    while not looks[-1].is_last:
        clock.sleep(0.1)
        looks.append(replay.look(b"", 0))
    np.testing.assert_array_equal(np.concatenate([look.frames for look in looks]), three_squats.values)
    assert clock.now == pytest.approx(three_squats.duration, abs=0.11)
    assert all(((look.outline > 0) & (look.outline < look.size)).all() for look in looks)
