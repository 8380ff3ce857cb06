"""One file in, one `Clip` out, and back."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from kinehub.core.body.point_orders import point_names
from kinehub.core.clip import Clip, as_stored
from kinehub.core.errors import listed, require_known
from kinehub.core.files import staged
from kinehub.core.plugins import Extensible
from kinehub.loaders.formats import (
    arrays,
    asf_amc,
    bids,
    bvh,
    bvh_writer,
    c3d,
    c3d_writer,
    deeplabcut,
    motive,
    mvnx,
    ntu,
    openpose,
    opensim,
    plain,
    pose_hdf5,
    pose_json,
    qualisys,
    trc,
    vicon,
)
from kinehub.loaders.parsing.bare_array import BareArray
from kinehub.loaders.parsing.dialect import Table
from kinehub.loaders.parsing.recording import NoPositions, Recording
from kinehub.loaders.parsing.workbook import tables_in
from kinehub.loaders.sources import MAX_FILE_BYTES
from kinehub.loaders.tidying.convert import to_clip

Reader = Callable[[bytes, str], Recording | BareArray]

_TABLES = (bids, trc, motive, qualisys, deeplabcut, vicon)  # told apart by their headers; any other table is plain


def _parse_table(content: bytes, name: str) -> Recording | BareArray:
    """A table of text, or the one sheet of a workbook that holds positions."""
    tables, errors = tables_in(content, name), []
    found: dict[str, Recording | BareArray] = {}
    for title in [title for title in tables if "position" in title.lower()] or tables:
        try:
            found[title] = next((kind for kind in _TABLES if kind.recognises(tables[title])), plain).parse(
                tables[title]
            )
        except NoPositions as error:
            errors.append(error)
    best = min(map(_rank, found.values()), default=0)
    found = {title: each for title, each in found.items() if _rank(each) == best}
    if len(found) > 1:
        raise ValueError(f"{name} holds a recording in each of the sheets {listed(found)}. Save each as its own file.")
    if not found:
        raise errors[0]
    return found.popitem()[1]


def _rank(sheet: Recording | BareArray) -> int:
    """Positions come before channels alone, and those before bare numbers."""
    return 2 if isinstance(sheet, BareArray) else int(bool(sheet.channel_units))


_OWN_READERS: dict[str, Reader] = {
    ".c3d": c3d.parse,
    ".bvh": bvh.parse,
    ".trc": lambda content, name: trc.parse(Table(content, name)),
    ".csv": _parse_table,
    ".tsv": _parse_table,
    ".xlsx": _parse_table,
    ".txt": _parse_table,
    ".dat": _parse_table,
    ".json": pose_json.parse,
    ".h5": pose_hdf5.parse,
    ".npy": arrays.parse_npy,
    ".npz": arrays.parse_npz,
    ".mat": arrays.parse_mat,
    ".mvnx": mvnx.parse,
    ".amc": asf_amc.parse_beside_skeleton,
    ".skeleton": ntu.parse,
    ".mot": opensim.parse,
    ".sto": opensim.parse,
}
WRITERS: dict[str, Callable[[Clip, BinaryIO], None]] = {
    ".c3d": c3d_writer.write,
    ".bvh": bvh_writer.write,
    ".trc": trc.write,
    ".csv": plain.write,
    ".tsv": bids.write,
    ".mot": opensim.write,
    ".sto": opensim.write,
}
READERS = Extensible("a reader of", _OWN_READERS)
_EXPORTS = {
    ".asf": "It is only a skeleton: read the .amc file beside it.",
    ".slp": "Export an analysis file from SLEAP, as HDF5 or CSV.",
    ".xls": "Save it as .xlsx.",
    ".pkl": "Pickles can run code, and are never opened. Save the positions with numpy.save.",
}


def is_recording(path: Path) -> bool:
    """Whether a path is one recording: a file of a known kind, or a folder of OpenPose frames, but not such a frame."""
    if path.is_dir():
        return any(map(openpose.is_frame, path.iterdir()))
    return path.suffix.lower() in READERS and not (openpose.is_frame(path) or bids.is_side_file(path))


def read(
    path: str | Path,
    *,
    fps: float | None = None,
    unit: str | None = None,
    up: str | None = None,
    rename: Mapping[str, str] | None = None,
    joints: str | Sequence[str] | None = None,
    min_confidence: float | None = None,
    default_unit: str | None = None,
    default_up: str | None = None,
) -> Clip:
    """Read one recording, in metres and with z up wherever those are known.

    `fps`, `unit` and `up` say what the file holds, and replace what it states. Damage that leaves whole frames gives a
    `RecordingWarning`, and any other a `ValueError`.

    Parameters
    ----------
    path
        A file of motion capture or poses, a table, an array, or a folder of OpenPose frames.
    fps
        Frames per second. It is needed if the file holds no rate.
    unit
        `"m"`, `"dm"`, `"cm"`, `"mm"`, `"in"`, `"ft"`, `"px"` or `"body"`.
    up
        The file's vertical axis, such as `"y"` or `"-z"`. By default it is inferred from the body.
    rename
        New names of points by their old ones. Points that get the same name are merged.
    joints
        Names for points that the file does not name: a list, or a layout such as `"coco"`, `"kinect-v2"` or `"smpl"`.
    min_confidence
        Points with a lower confidence become gaps.
    default_unit, default_up
        As `unit` and `up`, but only for a file that states none.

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
    options: dict[str, Any] = {"fps": fps, "unit": unit, "up": up, "rename": rename, "joints": joints}
    options |= {"min_confidence": min_confidence, "default_unit": default_unit, "default_up": default_up}
    if path.is_dir():
        name = str(path if path.stem else path.resolve())
        return to_clip(openpose.parse_folder(path), name, **options)
    if not path.is_file():
        raise FileNotFoundError(f"Expected a recording at {path}, but there is no such file.")
    _reader(str(path))
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise ValueError(f"Expected a recording of at most 2 GiB, but {path} has {size:,} bytes. Export it in parts.")
    return parse(path.read_bytes(), str(path), **options)


def parse(content: bytes, name: str, **options: Any) -> Clip:
    """Read one recording from the bytes of its file.

    Parameters
    ----------
    content
        The whole file.
    name
        The file's name, whose suffix tells the format. The side files of AMC and Motion-BIDS are sought beside it.
    **options
        As for `read`.

    Returns
    -------
    Clip
        The recording, as `read` gives it.
    """
    if not content:
        raise ValueError(f"Expected a recording in {name}, but the file is empty.")
    found = _reader(name)(content, name)
    if isinstance(found, BareArray):
        joints = options.get("joints")
        found = found.recording(name, None if joints is None else len(point_names(joints)))
    return to_clip(found, name, **options)


def write(clip: Clip, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a clip as TRC, C3D, BVH, CSV, Motion-BIDS or an OpenSim table. The file appears whole or not at all.

    Parameters
    ----------
    clip
        One clip. TRC and C3D need 3D points in a known unit, and hold millimetres. BVH needs the same, of one
        person without gaps, and holds metres.
    path
        The file, whose suffix tells the format: `.trc` (y up, for OpenSim), `.c3d`, `.bvh` (y up, for
        animation), `.csv`, `.mot` or `.sto` for the channels, or `.tsv` for Motion-BIDS, which also writes side files.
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
    if clip.only_channels and path.suffix.lower() not in (".c3d", ".mot", ".sto"):
        raise ValueError(f"Clip {clip.id!r} holds channels alone, so expected .mot, .sto or .c3d, but got {path}.")
    beside = bids.side_files(clip, path) if path.suffix.lower() == ".tsv" else {}
    for target in (path, *beside):
        if target.exists() and not overwrite:
            raise FileExistsError(f"{target} exists already. Choose another name, or pass overwrite=True.")
    with staged(path) as draft, draft.open("wb") as file:
        WRITERS[path.suffix.lower()](replace(clip, values=as_stored(clip.values)), file)
        for target, text in beside.items():
            with staged(target) as side_draft:
                side_draft.write_bytes(text)


def write_each(clips: Iterable[Clip], folder: Path, kind: str) -> list[Path]:
    """Write a file for each clip, named by its id and label, into a new folder, which appears whole or not at all."""
    folder, suffix, names = folder.expanduser().resolve(), "." + kind.lower().lstrip("."), []
    require_known("format", WRITERS, suffix)
    if folder.exists():
        raise FileExistsError(f"{folder} exists already. Choose a new folder.")
    with staged(folder) as draft:
        draft.mkdir()
        for clip in clips:
            title = f"{clip.id} {clip.extra.get('blend') or clip.label or ''}"
            names.append(re.sub(r"[^\w.-]+", "_", title)[:100].strip("_.") + suffix)
            write(clip, draft / names[-1])
    return [folder / name for name in names]


def _reader(name: str) -> Reader:
    suffix = PurePath(name).suffix.lower()
    if suffix not in READERS:
        hint = _EXPORTS.get(suffix, "Export it as one of them.")
        raise ValueError(f"Expected a recording that ends in one of {listed(READERS, 40)}, but got {name}. {hint}")
    return READERS[suffix]
