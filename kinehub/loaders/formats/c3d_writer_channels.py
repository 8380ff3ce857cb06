"""A clip's channels and force plates, in the form that a C3D file holds them."""

import math
from collections.abc import Sequence

import numpy as np

from kinehub.core.channels import Channel, ForcePlate
from kinehub.core.clip import Clip
from kinehub.loaders.formats.c3d import FULL
from kinehub.loaders.formats.c3d_channels import OUTPUT_UNITS
from kinehub.loaders.parsing.outputs import output_kind

Value = str | Sequence[str] | np.ndarray


def whole(value: object) -> np.ndarray:
    return np.array(value, "<u2")


def real(value: object) -> np.ndarray:
    return np.array(value, "<f4")


def model_outputs(clip: Clip) -> dict[str, list[Channel]]:
    """The x, y and z of each vector with a value per frame, which C3D keeps among the points."""
    names = [name.removesuffix(".x") for name in clip.channels if name.endswith(".x")]
    vectors = {
        name: [clip.channels[key] for axis in "xyz" if (key := f"{name}.{axis}") in clip.channels] for name in names
    }
    return {
        name: parts
        for name, parts in vectors.items()
        if len(parts) == 3
        and name not in clip.joints
        and all(part.is_per_frame(clip.fps) and part.unit == parts[0].unit for part in parts)
        and all(np.array_equal(np.isnan(part.values), np.isnan(parts[0].values)) for part in parts)
    }


def output_parameters(outputs: dict[str, list[Channel]]) -> dict[str, Value]:
    """The entries of the group POINT that tell other programs which points are no positions."""
    by_unit = {unit: kind for kind, unit in OUTPUT_UNITS.items() if unit}
    kinds = {name: output_kind(name) or by_unit.get(parts[0].unit, "SCALAR") for name, parts in outputs.items()}
    parameters: dict[str, Value] = {}
    for kind in dict.fromkeys(kinds.values()):
        names = [name for name in outputs if kinds[name] == kind]
        parameters |= {f"{kind}S": names, f"{kind}_UNITS": outputs[names[0]][0].unit}
    return parameters


def analog_samples(clip: Clip, analog: dict[str, Channel]) -> np.ndarray:
    """Frames × samples to a frame × channels. C3D has one rate for all, a whole multiple of the frame rate."""
    ratio = max((math.ceil(channel.rate / clip.fps * (1 - 1e-6)) for channel in analog.values()), default=0)
    if ratio * len(analog) > FULL:
        raise ValueError(
            f"A C3D frame holds at most {FULL:,} analog samples, but clip {clip.id!r} has {ratio * len(analog):,}. "
            "Leave out some channels, or raise the frame rate."
        )
    times = np.arange(len(clip.values) * ratio) / (clip.fps * ratio or 1)
    samples = np.empty((len(times), len(analog)), "<f4")
    for column, channel in zip(samples.T, analog.values(), strict=True):
        # A cut may have left the first or last frame a few samples short.
        first, last = channel.offset, channel.offset + (len(channel.values) - 1) / channel.rate
        is_near = (times > first - 1 / clip.fps) & (times < last + 1 / clip.fps)
        column[:] = channel.at(np.where(is_near, times.clip(first, last), times))
    return samples.reshape(len(clip.values), ratio, len(analog))


def analog_parameters(clip: Clip, analog: dict[str, Channel], ratio: int) -> dict[str, Value]:
    parameters: dict[str, Value] = {"USED": whole(len(analog)), "RATE": real(clip.fps * ratio), "GEN_SCALE": real(1)}
    if not analog:
        return parameters
    return parameters | {
        "LABELS": list(analog),
        "DESCRIPTIONS": [""] * len(analog),
        "UNITS": [channel.unit for channel in analog.values()],
        "SCALE": real([1] * len(analog)),
        "OFFSET": whole([0] * len(analog)),
    }


def in_millimetres(plates: Sequence[ForcePlate], analog: dict[str, Channel]) -> dict[str, Channel]:
    """The channels with plates' moments in N·mm: other programs take their lengths to be in the points' unit."""
    analog = dict(analog)
    for plate in plates:
        factor = 1000 * plate.length_scale
        if plate.type in (1, 2) and not math.isclose(factor, 1):
            units = ("mm", "mm", "Nmm") if plate.type == 1 else ("Nmm",) * 3
            for name, unit in zip(plate.channels[3:], units, strict=True):
                analog[name] = Channel(analog[name].values * factor, analog[name].rate, unit, analog[name].offset)
    return analog


def plate_parameters(plates: Sequence[ForcePlate], names: list[str]) -> dict[str, Value]:
    if not plates:
        return {"USED": whole(0)}
    numbers = np.zeros((len(plates), max(len(plate.channels) for plate in plates)))
    matrices = np.tile(np.eye(6), (len(plates), 1, 1))
    for row, matrix, plate in zip(numbers, matrices, plates, strict=True):
        row[: len(plate.channels)] = [names.index(name) + 1 for name in plate.channels]
        if plate.type == 4:
            matrix[:] = np.reshape(plate.calibration, (6, 6))
            matrix[3:] *= 1000 * plate.length_scale
    return {
        "USED": whole(len(plates)),
        "TYPE": whole([plate.type for plate in plates]),
        "ZERO": whole([0, 0]),
        "CORNERS": real(1000 * np.reshape([plate.corners for plate in plates], (-1, 4, 3))),
        "ORIGIN": real(1000 * np.array([plate.origin for plate in plates])),
        "CHANNEL": whole(numbers),
        "CAL_MATRIX": real(matrices.swapaxes(1, 2)),
    }
