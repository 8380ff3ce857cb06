"""Reads the points, channels and events of C3D files."""

import math

import numpy as np

from kinehub.core.channels import Channel, DeferredChannels
from kinehub.loaders.formats.c3d_channels import (
    analog_channels,
    analog_units,
    force_plates,
    output_units,
    stored_results,
)
from kinehub.loaders.formats.c3d_parameters import BLOCK, Parameters
from kinehub.loaders.formats.c3d_rotations import segment_poses
from kinehub.loaders.parsing.columns import LARGEST
from kinehub.loaders.parsing.dialect import number
from kinehub.loaders.parsing.outputs import joined_channels, vector_channels, without_points
from kinehub.loaders.parsing.recording import Recording, check_count, event_label, unit_of, warn

FULL = 0xFFFF  # the header's frame numbers stop here
_CHUNK_BYTES = 1 << 19  # small enough to stay in the processor's cache


def parse(content: bytes, name: str) -> Recording:
    parameters = Parameters(content, name)
    (rate,) = parameters.header_floats(10)
    if not rate > 0 or math.isclose(rate, parameters.number("POINT:RATE"), rel_tol=0.01):
        rate = parameters.number("POINT:RATE")
    recording = Recording(
        np.empty((0, 1, 0, 3), np.float32),
        [],
        float(str(np.float32(rate))),
        unit_of(parameters.text("POINT:UNITS")),
        "z" if parameters.text("KINEHUB:UP") == "z" else None,
        "body" if parameters.text("KINEHUB:ANCHOR") == "body" else "world",
        extra=stored_results(parameters),
        zero_is_gap=False,  # `_points` sees to them
    )
    first, has_segments = parameters.words[3], parameters.number("ROTATION:USED") >= 1
    if parameters.words[1] or parameters.words[2] or not has_segments:
        first = _read_frames(recording, parameters, content, name)
    if has_segments:
        _read_segments(recording, parameters, content, name)
    offset = number(parameters.text("KINEHUB:CLOCK_OFFSET") or "0", f"{name}, KINEHUB:CLOCK_OFFSET")
    recording.start_time = offset + max(first - 1, 0) / rate if rate > 0 else None
    recording.events = [(label, offset + begin, offset + end) for label, begin, end in _events(parameters, content)]
    return recording if recording.joints else without_points(recording, name)


def _read_frames(recording: Recording, parameters: Parameters, content: bytes, name: str) -> int:
    """Add the markers, model outputs, analog channels and plates. Returns the number of the first frame."""
    words = parameters.words
    count, analog, (scale,) = words[1], words[2], parameters.header_floats(6)
    start = ((words[8] or int(parameters.number("POINT:DATA_START"))) - 1) * BLOCK
    used = parameters.number("POINT:USED", -1 if count else 0)
    if not count and not analog and used <= 0:
        raise ValueError(f"{name}, byte 2: expected some points, but the file holds none. Export it with its markers.")
    if used != count or start < 2 * BLOCK or not (math.isfinite(scale) and scale):
        raise ValueError(
            f"{name}, bytes 2 to 17: the header ({count} points, scale {scale:g}, data at byte {start}) does not fit "
            f"the parameters ({max(used, 0):g} points). The file is cut off or damaged: export it again."
        )
    width = 4 if scale < 0 else 2
    size = (4 * count + analog) * width
    stop = (int(parameters.number("ROTATION:DATA_START")) - 1) * BLOCK
    data = memoryview(content)[start : stop if stop > start else None]
    first, frames = _frames(parameters, data, size, name)
    if not frames:
        raise ValueError(f"{name}, byte {len(content)}: the file ends before its first whole frame. Copy it again.")

    labels = parameters.texts("POINT:LABELS")[:count]
    if len(labels) < count:
        warn(f"{name} names only {len(labels)} of its {count} points. The others are numbered.")
        labels += [""] * (count - len(labels))
    outputs = output_units(parameters, labels)
    kept = [index for index in range(count) if index not in outputs]
    rows = np.frombuffer(data, np.uint8, frames * size).reshape(frames, size)
    recording.points = _points(parameters, rows, count, kept, scale, name, are_outputs=False)[:, None]
    recording.joints = [labels[index] for index in kept]
    fps = recording.fps or 0.0
    units = analog_units(parameters, name) if analog else {}
    signals = DeferredChannels(lambda: analog_channels(parameters, rows[:, 4 * count * width :], scale < 0, units, fps))

    def channels() -> dict[str, Channel]:
        values = _points(parameters, rows, count, list(outputs), scale, name, are_outputs=True)
        stored = vector_channels(values, [labels[index] for index in outputs], list(outputs.values()), fps)
        return joined_channels(signals, stored)

    if (units or outputs) and 0 < fps < math.inf:
        recording.channels = DeferredChannels(channels)
        recording.plates = force_plates(parameters, units, signals, recording.notes)
    return first


def _read_segments(recording: Recording, parameters: Parameters, content: bytes, name: str) -> None:
    """Add each segment's origin as a point, and its rotation as channels."""
    first, last = parameters.words[3:5]
    frames = len(recording.points) or max(last - first + 1, int(parameters.number("POINT:FRAMES")))
    labels, origins, turns = segment_poses(parameters, content, frames, name)
    markers = recording.points[: len(origins)].reshape(len(origins), 1, len(recording.joints), 3)
    recording.points = np.concatenate([markers, origins[:, None]], axis=2)
    recording.joints += labels
    names = [f"{label}.rotation" for label in labels]
    if 0 < (recording.fps or 0) < math.inf:
        rotations = vector_channels(turns, names, ["deg"] * len(names), recording.fps or 0.0)
        recording.channels = joined_channels(recording.channels, rotations)


def _frames(parameters: Parameters, data: memoryview, size: int, name: str) -> tuple[int, int]:
    """The number of the first frame, and how many to read. Each stated count is compared with the size of the data."""
    first, last = parameters.words[3:5]
    held, declared = len(data) // size, last - first + 1
    counts = [(first, int(parameters.number(key))) for key in ("POINT:LONG_FRAMES", "POINT:FRAMES")]
    ends = [parameters.numbers(f"TRIAL:ACTUAL_{end}_FIELD") for end in ("START", "END")]
    if all(len(end) == 2 and math.isfinite(sum(end)) for end in ends):
        begin, end = (int(low + high * (FULL + 1)) for low, high in ends)
        counts.insert(0, (begin, end - begin + 1))
    counts.insert(len(counts) if last == FULL else 0, (first, declared))
    for begin, frames in counts:
        if 0 < frames <= held and len(data) - frames * size <= 2 * BLOCK:  # the rest is padding
            return begin, frames
    if last == FULL or held > FULL or declared <= 0:
        while held and len(data) - (held - 1) * size <= BLOCK and not any(data[(held - 1) * size : held * size]):
            held -= 1
        check_count(name, max(frames for _, frames in counts), held)
        return first, held
    if declared < held and np.frombuffer(data[declared * size :], np.uint8).any():
        warn(f"{name}: data follows the {declared} frames that the header promises, and is left out.")
    check_count(name, declared, min(declared, held))
    return first, min(declared, held)


def _points(
    parameters: Parameters, rows: np.ndarray, count: int, kept: list[int], scale: float, name: str, are_outputs: bool
) -> np.ndarray:
    """Each point is x, y, z and a word that is negative in a gap. Some programs write 0, 0, 0 instead."""
    zero_is_gap = not are_outputs and parameters.text("MANUFACTURER:SOFTWARE") != "kinehub"
    words = rows.view("<u4" if scale < 0 else f"{parameters.order}i2")[:, : 4 * count].reshape(len(rows), count, 4)
    points, zeros = np.empty((len(rows), len(kept), 3), np.float32), np.zeros((len(rows), len(kept)), bool)
    step = 1 + _CHUNK_BYTES // rows.shape[1]
    for start in range(0, len(rows), step):
        chunk, out = words[start : start + step], points[start : start + step]
        chunk = chunk.take(kept, axis=1) if len(kept) < count else chunk
        chunk = parameters.floats(chunk) if scale < 0 else chunk
        with np.errstate(all="ignore"):
            for axis in range(3):
                np.multiply(chunk[..., axis], np.float32(max(scale, 0) or 1), out=out[..., axis])
            out[chunk[..., 3] < 0] = np.nan
        huge = abs(out) > LARGEST
        if huge.any() and are_outputs:
            out[huge] = np.nan
        elif huge.any():
            frame, point, _ = np.argwhere(huge)[0]
            raise ValueError(
                f"{name}, frame {start + frame + 1}, point {kept[point] + 1}: the value is too large to be a position. "
                "The file is damaged: export it again."
            )
        zero = out[..., 0] == 0
        if zero_is_gap and zero.any():
            zeros[start : start + step] = zero & (out[..., 1] == 0) & (out[..., 2] == 0)
    if zeros.any():
        points[zeros & ~zeros.all(axis=0)] = np.nan  # a point that never leaves the origin is the origin
    return points


def _events(parameters: Parameters, content: bytes) -> list[tuple[str, float, float]]:
    times = parameters.numbers("EVENT:TIMES")
    starts = [60 * minutes + seconds for minutes, seconds in zip(times[::2], times[1::2], strict=False)]
    labels = parameters.texts("EVENT:LABELS")[: int(parameters.number("EVENT:USED", len(starts)))]
    contexts = parameters.texts("EVENT:CONTEXTS") + [""] * len(labels)
    lengths = parameters.numbers("KINEHUB:EVENT_SECONDS") + [0.0] * len(labels)
    events = [
        (event_label(context, label), start, start + length)
        for label, context, start, length in zip(labels, contexts, starts, lengths, strict=False)
    ]
    if not events and parameters.words[149] == 12345:  # older files keep up to 18 in the header
        for index, time in enumerate(parameters.header_floats(152, 18)[: parameters.words[150]]):
            events.append((content[396 + 4 * index : 400 + 4 * index].decode("latin-1").strip(" \0"), time, time))
    return events
