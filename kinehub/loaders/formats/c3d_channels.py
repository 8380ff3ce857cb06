"""What a C3D file holds beside its markers: analog signals, force plates, model outputs and the results of analysis."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from kinehub.core.body.axes import METRES_PER
from kinehub.core.channels import Channel, ForcePlate, channels_of_columns
from kinehub.core.plates import CHANNEL_COUNTS
from kinehub.loaders.formats.c3d_parameters import Parameters
from kinehub.loaders.parsing.outputs import channel_names, output_kind
from kinehub.loaders.parsing.recording import unit_of, warn

OUTPUT_UNITS = {"ANGLE": "deg", "FORCE": "N", "MOMENT": "Nmm", "POWER": "W", "SCALAR": "", "REACTION": ""}
_MASSES = ("PROCESSING:BODYMASS", "SUBJECTS:A_BODYMASS_KG")


def output_units(parameters: Parameters, labels: list[str]) -> dict[int, str]:
    """The unit of each point that is no position, by its index. The file lists those, or else their names tell."""
    kinds = {label: kind for kind in OUTPUT_UNITS for label in parameters.texts(f"POINT:{kind}S") if label}
    found = {index: kind for index, label in enumerate(labels) if (kind := kinds.get(label) or output_kind(label))}
    if not found:
        return {}
    units = {kind: parameters.text(f"POINT:{kind}_UNITS") or usual for kind, usual in OUTPUT_UNITS.items()}
    ours = dict(zip(labels[len(labels) - len(found) :], parameters.texts("KINEHUB:OUTPUT_UNITS"), strict=False))
    return {index: ours.get(labels[index], units[kind]) for index, kind in found.items()}


def analog_units(parameters: Parameters, name: str) -> dict[str, str]:
    """The name and unit of each analog channel."""
    count, per_frame = int(parameters.number("ANALOG:USED")), parameters.words[2]
    if count <= 0 or per_frame % count:
        warn(f"{name}: {count} analog channels do not fit {per_frame} samples to a frame, so they are left out.")
        return {}
    names = channel_names(_padded(parameters.texts("ANALOG:LABELS"), count, ""))
    return dict(zip(names, _padded(parameters.texts("ANALOG:UNITS"), count, ""), strict=True))


def analog_channels(
    parameters: Parameters, raw: np.ndarray, is_float: bool, units: dict[str, str], fps: float
) -> dict[str, Channel]:
    """The channels in `raw`, which is frames × the bytes that follow each frame's points."""
    count = len(units)
    if not count:
        return {}
    is_unsigned = parameters.text("ANALOG:FORMAT").upper() == "UNSIGNED"
    if is_float:
        samples = parameters.floats(raw.view("<u4"))
    else:
        samples = raw.view(f"{parameters.order}{'u' if is_unsigned else 'i'}2")
    offsets = np.array(_padded(parameters.numbers("ANALOG:OFFSET"), count, 0))
    offsets = offsets if is_unsigned else np.where(offsets >= 1 << 15, offsets - (1 << 16), offsets)
    scales = np.array(_padded(parameters.numbers("ANALOG:SCALE"), count, 1))
    with np.errstate(all="ignore"):
        values = samples.reshape(len(raw), -1, count).transpose(2, 0, 1).astype(np.float32, "C").reshape(count, -1)
        values -= offsets.astype(np.float32)[:, None]
        values *= (scales * parameters.number("ANALOG:GEN_SCALE", 1)).astype(np.float32)[:, None]
    values[np.isinf(values)] = np.nan
    return channels_of_columns(values.T, units, fps * (values.shape[1] // len(raw)))


def force_plates(
    parameters: Parameters, units: dict[str, str], analog: Mapping[str, Channel], notes: list[str]
) -> list[ForcePlate]:
    """The plates that are fully described, in the file's unit and axes."""
    count = int(parameters.number("FORCE_PLATFORM:USED"))
    if not units or count <= 0:
        return []
    names, plates = list(units), []
    types, numbers, corners, origins, matrices = (
        parameters.array(f"FORCE_PLATFORM:{key}", rank)
        for key, rank in {"TYPE": 1, "CHANNEL": 2, "CORNERS": 3, "ORIGIN": 2, "CAL_MATRIX": 3}.items()
    )
    for index in range(min(count, len(types), len(numbers), len(corners), len(origins))):
        kind, needed = int(types[index]), CHANNEL_COUNTS.get(int(types[index]), 1)
        used, outline, matrix = numbers[index, :needed].tolist(), corners[index], matrices[index : index + 1, :6, :6]
        is_wired = len(used) == needed and all(1 <= number <= len(names) for number in used)
        is_placed = outline.shape == (4, 3) and len(set(map(tuple, outline.tolist()))) == 4
        if is_wired and is_placed and origins[index].size == 3 and (kind != 4 or matrix.size == 36):
            channels = tuple(names[int(number) - 1] for number in used)
            calibration = tuple(matrix[0].T.ravel().tolist()) if kind == 4 else ()
            plate = ForcePlate(
                kind, channels, tuple(outline.ravel().tolist()), tuple(origins[index].tolist()), calibration
            )
            scale = _stated_scale(units[channels[3]], parameters) if kind in (1, 2) else 1.0
            plates.append(plate._replace(length_scale=scale) if scale > 1 and _fits(plate, scale, analog) else plate)
    if len(plates) < count:
        notes.append(f"{count - len(plates)} of {count} force plates left out, as the file does not describe them")
    return plates


def _stated_scale(unit: str, parameters: Parameters) -> float:
    """How many of the points' units make the length in a channel's unit: 1000 for `Nm` beside millimetres."""
    own = METRES_PER.get(re.sub(r"^nt?\W?", "", unit.lower()))
    points = METRES_PER.get(unit_of(parameters.text("POINT:UNITS")) or "")
    return own / points if own and points else 1.0


def _fits(plate: ForcePlate, scale: float, analog: Mapping[str, Channel]) -> bool:
    """Whether the foot is on the plate at this scale. Some files say `Nm` over moments in N·mm."""
    signals = [analog[name].values for name in plate.channels[2:5]]
    peak = np.fmax(abs(signals[0]), 0).argmax()
    load, x, y = (float(signal[peak]) for signal in signals)
    diagonal = math.dist(plate.corners[:3], plate.corners[6:9])
    return math.hypot(x, y) * scale < diagonal * (abs(load) if plate.type == 2 else 1)


def stored_results(parameters: Parameters) -> dict[str, Any]:
    """The body's mass and measurements and the ANALYSIS values, as columns of the clip."""
    results: dict[str, Any] = {}
    mass = max(parameters.number(key) for key in _MASSES)
    if mass > 0:
        results["file_mass_kg"] = _rounded(mass)
    measured = {key: parameters.numbers(f"PROCESSING:{key}")[:1] for key in parameters.keys("PROCESSING")}
    measured = {key: values for key, values in measured.items() if values and math.isfinite(values[0])}
    if measured:
        results["file_measurements"] = [{"name": key, "value": _rounded(value)} for key, (value,) in measured.items()]
    names = parameters.texts("ANALYSIS:NAMES")
    if names:
        names = names[: int(parameters.number("ANALYSIS:USED", len(names)))]
        contexts, units = (
            _padded(parameters.texts(f"ANALYSIS:{key}"), len(names), "") for key in ("CONTEXTS", "UNITS")
        )
        sides = [context.lower() if context.lower() in ("left", "right") else "" for context in contexts]
        rows = zip(names, sides, parameters.numbers("ANALYSIS:VALUES"), units, strict=False)
        entries = [
            {"name": name, "side": side, "value": _rounded(value), "unit": unit}
            for name, side, value, unit in rows
            if math.isfinite(value)
        ]
        results |= {"file_analysis": entries} if entries else {}
    return results


def _rounded(value: float) -> float:
    return float(f"{value:.7g}")


def _padded(entries: list, count: int, filler: Any) -> list:
    return entries[:count] + [filler] * (count - len(entries))
