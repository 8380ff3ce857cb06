import numpy as np
import pytest
from filmed import write_video

from kinehub.loaders.video import frames, probe


def counting(count):
    """Pictures whose brightness tells their number."""
    return np.broadcast_to((20 + 3 * np.arange(count, dtype=np.uint8))[:, None, None, None], (count, 32, 48, 3))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_chosen_frames_come_with_their_true_times(tmp_path, suffix):
    times = np.cumsum([0, *[0.02] * 30, *[0.05] * 39])
    path = write_video(tmp_path / f"uneven.{suffix}", counting(70), times)
    assert (probe(path).times, probe(path).fps) == (pytest.approx(times, abs=1e-3), pytest.approx(69 / 2.55))
    for numbers in ([0, 1], [19, 20, 20, 69], [41], [69]):
        found, pictures = zip(*frames(path, numbers=numbers), strict=True)
        assert found == pytest.approx(times[numbers], abs=1e-3)
        assert [round((picture.mean() - 20) / 3) for picture in pictures] == numbers


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_rotation_tags_are_honoured_before_cropping(tmp_path, turns):
    upright = np.zeros((3, 64, 32, 3), np.uint8)
    upright[:, :16, :16] = 255
    path = write_video(tmp_path / "turned.mp4", np.rot90(upright, -turns, (1, 2)), [0, 0.1, 0.2], 90 * turns)
    assert (probe(path).width, probe(path).height) == (32, 64)
    assert np.abs(next(frames(path))[1] - upright[0].astype(int)).mean() < 3
    corner = next(frames(path, (4, 6), (0, 0, 0.5, 0.25)))[1]
    assert (corner.shape, corner.min() > 240) == ((6, 4, 3), True)


def test_unreadable_videos_are_refused_by_name(tmp_path):
    whole = write_video(tmp_path / "whole.mp4", counting(70), np.arange(70) / 30).read_bytes()
    for name, content in {"empty.mp4": b"", "text.mp4": b"no video\n" * 50, "cut.mp4": whole[:-1500]}.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ValueError, match=f"{name} is not a readable video"):
            list(frames(tmp_path / name))
    with pytest.raises(FileNotFoundError, match=r"absent\.mp4"):
        probe(tmp_path / "absent.mp4")
