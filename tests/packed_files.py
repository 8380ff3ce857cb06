"""Small synthetic files of the formats that libraries open or that need side files. They hold `POINTS`."""

import json
import pickle
from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import h5py
import numpy as np
from scipy.io import savemat
from small_files import NAMES, POINTS

SCORES = np.linspace(0.1, 1, POINTS[..., 0].size).reshape(POINTS.shape[:2])
SCORED = np.dstack([POINTS[..., :2], SCORES])


def damaged(content, seed, count=60):
    """Copies that are cut, and copies with a few bytes changed."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        yield content[: random.integers(len(content))]
        changed = bytearray(content)
        for at in random.integers(len(content), size=3):
            changed[at] = random.choice([*b'9e-"\n\x00\xff', random.integers(256)])
        yield bytes(changed)


def saved(save, *arguments, **options):
    file = BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def zipped(members):
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return file.getvalue()


def hdf5(arrays, attributes=None, **options):
    file = BytesIO()
    with h5py.File(file, "w", **options) as store:
        for path, array in arrays.items():
            store.create_dataset(path, **array) if isinstance(array, dict) else store.create_dataset(path, data=array)
            store[path].attrs.update(attributes or {})
    return file.getvalue()


def deeplabcut(headings=None):
    """As pandas saves a table. Equal texts are one object, so that the pickle refers back to them."""
    columns = [("net", name, coord) for name in NAMES for coord in ("x", "y", "likelihood")]
    rows = np.zeros(len(POINTS), [("index", "i8"), ("values_block_0", "f8", 6)])
    rows["index"], rows["values_block_0"] = range(len(rows)), SCORED.reshape(-1, 6)
    return hdf5({"df/table": rows}, {"values_block_0_kind": np.bytes_(pickle.dumps(headings or columns, 0))})


def workbook(**sheets):
    """Each sheet is a list of rows, or the XML of its rows."""
    main, related = "http://schemas.openxmlformats.org/spreadsheetml/2006/main", "http://schemas.openxmlformats.org"
    kinds = f"{related}/officeDocument/2006/relationships"

    def cell(value, place):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'

    def row(values, line):
        return f'<row r="{line}">{"".join(cell(v, f"{chr(65 + at)}{line}") for at, v in enumerate(values))}</row>'

    def links(*targets):
        each = (
            f'<Relationship Id="r{n}" Type="{kinds}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
        )
        return f'<Relationships xmlns="{related}/package/2006/relationships">{"".join(each)}</Relationships>'

    titles = "".join(f'<sheet name="{title}" sheetId="{n + 1}" r:id="r{n}"/>' for n, title in enumerate(sheets))
    members = {
        "_rels/.rels": links(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{kinds}"><sheets>{titles}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": links(*(("worksheet", f"worksheets/{title}.xml") for title in sheets)),
    }
    for title, rows in sheets.items():
        xml = rows if isinstance(rows, str) else "".join(row(values, line) for line, values in enumerate(rows, 1))
        members[f"xl/worksheets/{title}.xml"] = f'<worksheet xmlns="{main}"><sheetData>{xml}</sheetData></worksheet>'
    return zipped(members)


def mvnx():
    segments = "".join(f'<segment label="{name}"/>' for name in NAMES)
    frames = "".join(
        f'<frame index="{index}" type="normal"><position>{" ".join(map(str, pose.ravel()))}</position></frame>\n'
        for index, pose in enumerate(POINTS / 1000)
    )
    return (
        f'<mvnx xmlns="urn:mvnx"><subject frameRate="50"><segments>{segments}</segments><frames>'
        f'<frame type="tpose"><position>1 1 1 2 2 2</position></frame>{frames}</frames></subject></mvnx>'
    ).encode()


def azure_kinect():
    frames = [
        {"timestamp_usec": 20_000 * frame, "bodies": [{"body_id": 1, "joint_positions": pose.tolist()}]}
        for frame, pose in enumerate(POINTS[..., [0, 2, 1]] * [1, -1, 1])
    ]
    return json.dumps({"joint_names": NAMES, "frames": frames}).encode()


TABLE = [[f"{name}_{axis}" for name in NAMES for axis in "xyz"], *POINTS.reshape(-1, 6).tolist()]
DETECTIONS = [
    {"image_id": f"{n}.jpg", "keypoints": pose.ravel().tolist(), "idx": [0.0]} for n, pose in enumerate(SCORED)
]
SLEAP = {"tracks": POINTS[..., :2].T[None], "point_scores": SCORES.T[None], "node_names": np.array(NAMES, "S")}
SOLID = {
    "a.npy": saved(np.save, POINTS),
    "a.npz": zipped({"joints.npy": saved(np.save, POINTS), "fps.npy": saved(np.save, 50)}),
    "a.mat": saved(savemat, {"trial": {"markers": POINTS.transpose(1, 2, 0), "rate": 50}}, do_compression=True),
    "plain.mat": saved(savemat, {"markers": POINTS}),
    "hdf5.mat": b"MATLAB 7.3" + hdf5({"markers": POINTS.T}, userblock_size=512)[10:],
    "a.xlsx": workbook(notes=[["Ann, second visit"]], trial=TABLE),
    "a.mvnx": mvnx(),
    "azure.json": azure_kinect(),
    "bare.csv": saved(np.savetxt, np.c_[np.arange(14) / 50, POINTS.reshape(-1, 6)], "%.2f", ",", header="Ann"),
    "bare.txt": saved(np.savetxt, POINTS.reshape(-1, 6), "%9.2f"),
}
FLAT = {"dlc.h5": deeplabcut(), "sleap.h5": hdf5(SLEAP), "alphapose.json": json.dumps(DETECTIONS[::-1]).encode()}
