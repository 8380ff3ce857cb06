"""One file in, one `Clip` out, and back."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import BinaryIO

from kinehub.core.clip import Clip, as_stored
from kinehub.core.errors import listed
from kinehub.core.files import staged
from kinehub.core.plugins import Extensible
from kinehub.loaders.formats import (
    bvh,
    c3d,
    c3d_writer,
    deeplabcut,
    mmpose,
    motive,
    ntu,
    openpose,
    opensim,
    plain,
    qualisys,
    trc,
    vicon,
)
from kinehub.loaders.parsing.dialect import Table
from kinehub.loaders.parsing.recording import Recording
from kinehub.loaders.sources import MAX_FILE_BYTES
from kinehub.loaders.tidying.convert import to_clip

_TABLES = (trc, motive, qualisys, deeplabcut, vicon)  # told apart by their headers; any other table is plain


def _parse_table(content: bytes, name: str) -> Recording:
    table = Table(content, name)
    return next((kind for kind in _TABLES if kind.recognises(table)), plain).parse(table)


_OWN_READERS: dict[str, Callable[[bytes, str], Recording]] = {
    ".c3d": c3d.parse,
    ".bvh": bvh.parse,
    ".trc": lambda content, name: trc.parse(Table(content, name)),
    ".csv": _parse_table,
    ".tsv": _parse_table,
    ".json": mmpose.parse,
    ".skeleton": ntu.parse,
    ".mot": opensim.parse,
    ".sto": opensim.parse,
}
WRITERS: dict[str, Callable[[Clip, BinaryIO], None]] = {
    ".c3d": c3d_writer.write,
    ".trc": trc.write,
    ".csv": plain.write,
    ".mot": opensim.write,
    ".sto": opensim.write,
}
READERS = Extensible("a reader of", _OWN_READERS)


def is_recording(path: Path) -> bool:
    """Whether a path is one recording: a file of a known kind, or a folder of OpenPose frames, but not such a frame."""
    if path.is_dir():
        return any(map(openpose.is_frame, path.iterdir()))
    return path.suffix.lower() in READERS and not openpose.is_frame(path)


def read(
    path: str | Path,
    *,
    fps: float | None = None,
    unit: str | None = None,
    up: str | None = None,
    rename: Mapping[str, str] | None = None,
) -> Clip:
    """Read one recording, in metres and with z up wherever those are known.

    `fps`, `unit` and `up` say what the file holds, and replace what it states. Damage that leaves whole frames gives a
    `RecordingWarning`, and any other a `ValueError`.

    Parameters
    ----------
    path
        A C3D, BVH, TRC, CSV, TSV, JSON or NTU skeleton file, or a folder of OpenPose frames.
    fps
        Frames per second. It is needed if the file holds no rate.
    unit
        `"m"`, `"dm"`, `"cm"`, `"mm"`, `"in"`, `"ft"`, `"px"` or `"body"`.
    up
        The file's vertical axis, such as `"y"` or `"-z"`. By default it is inferred from the body.
    rename
        New names of points by their old ones. Points that get the same name are merged.

    Returns
    -------
    Clip
        The recording, with NaN in its gaps. Its `history` tells what was inferred, converted or left out.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "reach.csv").write_text("time,hand_x,hand_y,hand_z\\n0,0,0,500\\n0.01,0,0,1000\\n")
    ...     clip = read(Path(folder, "reach.csv"), unit="mm", up="z")
    >>> clip.joints, clip.fps, clip.positions[:, 0, 0, 2].tolist()
    (('hand',), 100.0, [0.5, 1.0])
    """
    path = Path(path).expanduser()
    if path.is_dir():
        name = str(path if path.stem else path.resolve())
        return to_clip(openpose.parse_folder(path), name, fps=fps, unit=unit, up=up, rename=rename)
    if not path.is_file():
        raise FileNotFoundError(f"Expected a recording at {path}, but there is no such file.")
    _reader(str(path))
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise ValueError(f"Expected a recording of at most 2 GiB, but {path} has {size:,} bytes. Export it in parts.")
    return parse(path.read_bytes(), str(path), fps=fps, unit=unit, up=up, rename=rename)


def parse(
    content: bytes,
    name: str,
    *,
    fps: float | None = None,
    unit: str | None = None,
    up: str | None = None,
    rename: Mapping[str, str] | None = None,
) -> Clip:
    """Read one recording from the bytes of its file.

    Parameters
    ----------
    content
        The whole file.
    name
        The file's name, whose suffix tells the format.
    fps, unit, up, rename
        As for `read`.

    Returns
    -------
    Clip
        The recording, as `read` gives it.
    """
    if not content:
        raise ValueError(f"Expected a recording in {name}, but the file is empty.")
    return to_clip(_reader(name)(content, name), name, fps=fps, unit=unit, up=up, rename=rename)


def write(clip: Clip, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a clip as TRC, C3D or CSV. The file appears whole or not at all.

    Parameters
    ----------
    clip
        One clip. TRC and C3D need 3D points in a known unit, and hold millimetres.
    path
        The file, whose suffix tells the format: `.trc` (y up, for OpenSim), `.c3d` or `.csv`.
    overwrite
        Replace a file that exists.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> clip = Clip.from_array([[[0, 0, 1]], [[0, 0, 2]]], joints=["hand"], fps=100, unit="m", up="z")
    >>> with TemporaryDirectory() as folder:
    ...     write(clip, f"{folder}/reach.trc")
    ...     read(f"{folder}/reach.trc")
    Clip('reach', 2 × 1 × 1 × 3, 100 fps, unit='m', label=None)
    """
    path = Path(path).expanduser()
    if not isinstance(clip, Clip):
        raise ValueError(f"Expected one Clip, but got {type(clip).__name__}. Take one with Clips(data)[i].")
    if path.suffix.lower() not in WRITERS:
        raise ValueError(f"Expected a path that ends in one of {listed(WRITERS)}, but got {path}.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists already. Choose another name, or pass overwrite=True.")
    with staged(path) as draft, draft.open("wb") as file:
        WRITERS[path.suffix.lower()](replace(clip, values=as_stored(clip.values)), file)


def _reader(name: str) -> Callable[[bytes, str], Recording]:
    suffix = PurePath(name).suffix.lower()
    if suffix not in READERS:
        hint = "Save DeepLabCut's results as CSV." if suffix == ".h5" else "Export it as one of them."
        raise ValueError(f"Expected a recording that ends in one of {listed(READERS)}, but got {name}. {hint}")
    return READERS[suffix]
