"""TRC marker files, as OpenSim, Cortex and OpenCap write them."""

import re
from typing import BinaryIO

import numpy as np

from kinehub.core.clip import Clip
from kinehub.loaders.parsing.columns import read_block, write_block
from kinehub.loaders.parsing.dialect import Table, column_name, number
from kinehub.loaders.parsing.recording import Recording, check_count, unit_of, warn
from kinehub.loaders.tidying.body import sampled, warn_if_mirrored
from kinehub.loaders.tidying.naming import as_markers

_LARGEST_BODY = 20  # metres


def recognises(table: Table) -> bool:
    return "datarate" in table.captions


def parse(table: Table) -> Recording:
    if not {"datarate", "frame"} <= table.captions.keys():
        raise ValueError(f"{table.where(0)}: expected a TRC header, with tab-separated rows 'DataRate' and 'Frame#'.")
    keys, named = table.captions["datarate"], table.captions["frame"]
    line = next(table.filled(keys + 1), keys)
    metadata = dict(zip(map(column_name, table.cells(keys)), table.cells(line), strict=False))
    rate, declared, count = (
        number(metadata.get(key, ""), table.where(line)) for key in ("datarate", "numframes", "nummarkers")
    )
    joints, lines = _names(table.cells(named)[2:]), list(table.filled(named + 1))
    if lines and not table.cells(lines[0])[0][:1].strip("xX"):
        del lines[0]  # X1, Y1, Z1…
    columns = 2 + np.arange(3 * len(joints)).reshape(-1, 3)
    notes = []
    if count != len(joints) and lines:  # the count may be stale, so the rows decide
        found = max(len(table.lines[row].rstrip().split(table.separator.encode())) for row in lines[:1000]) - 2
        if found == 3 * count < columns.size:  # Cortex names its virtual markers, exported or not
            joints, columns = joints[: found // 3], columns[: found // 3]
            notes.append("names without columns left out")
        elif found != columns.size:
            raise ValueError(
                f"{table.where(named)}: expected three values for each of the {len(joints)} markers named here, but "
                f"rows have {found} and the header counts {count:g} markers. Mend the names."
            )
    block = read_block(table, lines, columns, width=None, numbers=(0, 1), declared=declared)
    check_count(table.name, declared, len(block.lines))
    frames, times = block.frames(0), block.numbers[1]
    if rate > 0 and len(frames) > 1 and abs((times[-1] - times[0]) * rate / (frames[-1] - frames[0]) - 1) > 0.1:
        thinned = (frames - frames[0]) // np.gcd.reduce(np.diff(frames))  # as when every other frame was exported
        if abs((times[-1] - times[0]) * rate - thinned[-1]) < 1:
            frames = thinned
        else:
            warn(f"{table.name}: the time column disagrees with the header's {rate:g} frames per second. Check fps.")
    has_more = any(any(table.cells(row)[2 + columns.size :]) for row in block.lines[:: 1 + len(block.lines) // 20])
    recording = Recording(
        block.points[:, None],
        joints,
        rate,
        unit_of(metadata.get("units", "")),
        up="y" if b"(y up)" in table.lines[0] else None,
        anchor="body" if b"(body-anchored)" in table.lines[0] else "world",
        frames=frames,
        times=times if not rate > 0 and (np.diff(times) > 0).all() else None,
        start_time=None if np.isnan(times[0]) else float(times[0]),
        notes=notes + ["unnamed columns left out"] * has_more,
        zero_is_gap=b"(y up)" not in table.lines[0],
    )
    if _is_image(recording):
        recording.points, recording.unit, recording.up = recording.points[..., :2], "px", "-y"
        recording.notes.append("taken as 2D in pixels, as z is 0 throughout and the body is too large for metres")
    warn_if_mirrored(recording, table.name)
    return recording


def _is_image(recording: Recording) -> bool:
    """Sports2D writes pixels with z = 0, under a header that says metres."""
    if recording.unit not in ("m", "px") or (abs(recording.points[..., 2]) > 0).any():
        return False
    poses = sampled(recording.points)
    return recording.unit == "px" or bool((np.fmax.reduce(poses, 1) - np.fmin.reduce(poses, 1) > _LARGEST_BODY).any())


def _names(cells: list[str]) -> list[str]:
    """Names stand over every third column, where a marker may lack one, or are padded in some other way."""
    while cells and not cells[-1]:
        cells.pop()
    return [cell for cell in cells if cell] if any(cells[1::3] + cells[2::3]) else cells[::3]


def write(clip: Clip, file: BinaryIO) -> None:
    """In millimetres and with y up, as OpenSim expects. Gaps are `nan`, as it overlooks a last cell that is empty."""
    points, names = as_markers(clip, "TRC")
    unfit = [name for name in names if re.search(r'[\t\r\n"]', name)]
    if unfit:
        raise ValueError(f"TRC cannot hold the name {unfit[0]!r}, for its tab, line break or quote. Rename it.")
    points = points[..., [0, 2, 1]] * np.array([1000, 1000, -1000], "f4") if clip.up else points * np.float32(1000)
    rate, count = f"{clip.fps:.10g}", len(points)
    title = "markers.trc" + " (y up)" * bool(clip.up) + " (body-anchored)" * (clip.anchor == "body")
    header = [
        f"PathFileType\t4\t(X/Y/Z)\t{title}",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames",
        f"{rate}\t{rate}\t{count}\t{len(names)}\tmm\t{rate}\t1\t{count}",
        "Frame#\tTime\t" + "\t".join(f"{name}\t\t" for name in names),
        "\t\t" + "\t".join(f"{axis}{marker + 1}" for marker in range(len(names)) for axis in "XYZ"),
    ]
    file.write("\n".join([*header, "", ""]).encode())
    frames = np.arange(count)
    times = ((clip.start_time or 0) + frames / clip.fps).round(8)
    write_block(file, [frames + 1, times, *points.reshape(count, -1).T], "\t", spell_nan=True)
