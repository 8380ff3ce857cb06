"""A synthetic figure, and synthetic videos of it."""

from fractions import Fraction

import av
import numpy as np

from kinehub import Clip

JOINTS = [f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "hip", "knee", "ankle", "foot")]


def figure(knee, fps=100, lift=0.0):
    """A person who faces +x with knees bent by `knee` degrees, half by the thigh and half by the shank."""
    half = np.radians(np.asarray(knee, float)) / 2
    points = []
    for y in (0.12, -0.12):
        ankle = np.zeros((len(half), 3)) + np.array([0, y, 0.08])
        bend = ankle + 0.42 * np.column_stack([np.sin(half), 0 * half, np.cos(half)])
        hip = bend + 0.42 * np.column_stack([-np.sin(half), 0 * half, np.cos(half)])
        points += [hip + np.array([0, y / 2, 0.5]), hip, bend, ankle, ankle + np.array([0.15, 0, -0.05])]
    values = np.stack(points, axis=1)
    values[..., 2] += np.reshape(lift, (-1, 1))
    return Clip.from_array(values, joints=JOINTS, fps=fps, unit="m", up="z", id="figure")


def squats(times):
    """Knee angles of squats that differ in depth and pace."""
    return 45 * (1 - np.cos(4 * times + np.sin(1.3 * times))) * (0.8 + 0.2 * np.sin(0.9 * times))


def drawn(clip, bearing=50, shift=0.0):
    """Pictures of 64 × 96 with a coloured disc at each point."""
    x, y, z = clip.positions[:, 0].transpose(2, 1, 0)
    across = 32 + 55 * (x * np.cos(np.radians(bearing)) + y * np.sin(np.radians(bearing)) + shift)
    rows, columns = np.indices((96, 64), np.float32)
    pictures = np.full((len(clip.values), 96, 64, 3), 40, np.float32)
    colours = np.random.default_rng(0).uniform(60, 255, (len(x), 3))
    for left, top, colour in zip(across, 90 - 55 * z, colours, strict=True):
        cover = np.clip(4.5 - np.hypot(columns - left[:, None, None], rows - top[:, None, None]), 0, 1)
        pictures[cover > 0] += cover[cover > 0, None] * (colour - pictures[cover > 0])
    return pictures.astype(np.uint8)


def write_video(path, pictures, times, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "10", "preset": "veryfast", "g": "20"})
        stream.codec_context.height, stream.codec_context.width = pictures.shape[1:3]
        stream.codec_context.time_base = Fraction(1, 3000)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))
            frame.pts, frame.time_base = round(time * 3000), Fraction(1, 3000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def film(path, seconds, offset=0, **options):
    """The squats at 30 fps. Frame `offset` shows their time zero."""
    times = np.arange(round(30 * seconds)) / 30
    return write_video(path, drawn(figure(squats(times - offset / 30)), **options), times)
