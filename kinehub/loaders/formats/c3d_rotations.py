"""The poses of body segments, which Theia3D writes to C3D files in place of markers."""

import numpy as np

from kinehub.loaders.formats.c3d_parameters import BLOCK, Parameters
from kinehub.loaders.parsing.columns import LARGEST
from kinehub.loaders.parsing.recording import check_count

_FLOATS = 17  # a 4 × 4 matrix, column by column, and a number that is negative in a gap


def segment_poses(
    parameters: Parameters, content: bytes, frames: int, name: str
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The segments' names, and frames × segments × 3 of their origins and of their rotation vectors in degrees."""
    from scipy.spatial.transform import Rotation

    count, ratio = int(parameters.number("ROTATION:USED")), max(1, int(parameters.number("ROTATION:RATIO")))
    start, size = (int(parameters.number("ROTATION:DATA_START")) - 1) * BLOCK, ratio * count * _FLOATS
    held = min(frames, (len(content) - start) // (4 * size))
    if start < 2 * BLOCK or held <= 0:
        raise ValueError(f"{name}, byte {len(content)}: the file ends before its first whole frame. Copy it again.")
    check_count(name, frames, held)
    floats = parameters.floats(np.frombuffer(content, "<u4", held * size, start))
    floats = floats.reshape(held, ratio, count, _FLOATS)[:, 0]
    matrices = floats[..., :16].reshape(held, count, 4, 4).swapaxes(2, 3)
    with np.errstate(all="ignore"):
        is_seen = (floats[..., 16] >= 0) & (abs(floats[..., :16]) < LARGEST).all(axis=2)
        is_seen &= abs(np.linalg.det(matrices[..., :3, :3].astype(float)) - 1) < 0.1
    turns = np.full((held, count, 3), np.nan, np.float32)
    if is_seen.any():
        turns[is_seen] = Rotation.from_matrix(matrices[is_seen][:, :3, :3].astype(float)).as_rotvec(degrees=True)
    origins = np.where(is_seen[..., None], matrices[..., :3, 3], np.nan).astype(np.float32)
    return (parameters.texts("ROTATION:LABELS") + [""] * count)[:count], origins, turns
