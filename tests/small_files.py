"""Small synthetic files of each format, which all hold the points of `POINTS` or say how they differ."""

import json
import struct

import numpy as np

NAMES = ("Head", "LAnkle")
POINTS = np.array([[[100.25 + t, 200.5, 1600.75 - t], [110.25, 210.5 + t, 80.75]] for t in range(14)])  # mm, z up
METRES = POINTS[:, None] / 1000


def same(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-6, rtol=1e-6)


def rows(separator, before=lambda frame: [], points=POINTS):
    cells = [[*before(frame), *(f"{value:.3f}" for value in pose.ravel())] for frame, pose in enumerate(points)]
    return "".join(separator.join(map(str, row)) + "\n" for row in cells)


def trc(names="Head\t\t\tLAnkle\t\t", count=2, unit="mm", body=None):
    return (
        "PathFileType\t4\t(X/Y/Z)\tsmall.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n"
        f"50\t50\t14\t{count}\t{unit}\nFrame#\tTime\t{names}\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
    ) + (body or rows("\t", lambda frame: [frame + 1, frame / 50]))


def c3d(points=POINTS, labels=NAMES, extra=(), last=None):
    """Intel floats. `extra` holds further POINT parameters: name, type, sizes, bytes."""
    parts = [labels[start : start + 255] for start in range(0, len(labels), 255)]
    parameters = [
        ("USED", 2, [], struct.pack("<H", points.shape[1])), ("UNITS", -1, [2], b"mm"), *extra,
        *((f"LABELS{n + 1 if n else ''}", -1, [8, len(part)], b"".join(name.encode().ljust(8) for name in part))
          for n, part in enumerate(parts)),
    ]  # fmt: skip
    section = b"\x01\x50\x00\x54\x05\xffPOINT\x03\x00\x00"
    for name, kind, sizes, raw in parameters:
        body = struct.pack("bB", kind, len(sizes)) + bytes(sizes) + raw + b"\0"
        section += bytes([len(name), 1]) + name.encode() + struct.pack("<H", len(body) + 2) + body
    blocks = len(section) // 512 + 1
    last = min(len(points), 65535) if last is None else last
    header = struct.pack("<BB5HfHHf", 2, 80, points.shape[1], 0, 1, last, 0, -1, blocks + 2, 0, 50)
    words = np.concatenate([np.nan_to_num(points), -1.0 * np.isnan(points[..., :1])], axis=-1).astype("<f4")
    return header.ljust(512, b"\0") + section.ljust(512 * blocks, b"\0") + words.tobytes()


def bvh(root, child, values):
    """A root, a child one unit along x, and its own child one unit further."""
    return (
        f"HIERARCHY\nROOT a\n{{\n OFFSET 0 0 0\n CHANNELS {len(root.split())} {root}\n JOINT b\n {{\n  OFFSET 1 0 0\n"
        f"  CHANNELS {len(child.split())} {child}\n  JOINT c\n  {{\n   OFFSET 1 0 0\n   CHANNELS 0\n"
        f"   End Site\n   {{\n    OFFSET 1 0 0\n   }}\n  }}\n }}\n}}\nMOTION\nFrames: {len(values)}\nFrame Time: 0.02\n"
    ) + rows(" ", points=np.array(values, float))


def people(*frames):
    """MMPose's results, from the keypoints of each frame's people."""
    return json.dumps([
        {"frame_id": number, "instances": [{"keypoints": np.asarray(pose).tolist()} for pose in frame]}
        for number, frame in enumerate(frames)
    ])  # fmt: skip


def ntu():
    body = "".join(f"{0.01 * joint:.3f} {0.05 * joint:.3f} 3.000 0 0 0 0 0 0 0 0 2\n" for joint in range(25))
    return "3\n" + f"1\n7205 0 1 1 1 1 0 0 0 2\n25\n{body}" * 3


MARKERS = {
    "small.c3d": c3d(),
    "small.trc": trc(),
    "motive.csv": "Format Version,1.23,Export Frame Rate,50,Total Exported Frames,14,Length Units,Millimeters\n\n"
    f",Type{',Marker' * 6}\n,Name{',Head' * 3}{',LAnkle' * 3}\n,ID{',1' * 6}\n,{',Position' * 6}\n"
    "Frame,Time (Seconds),X,Y,Z,X,Y,Z\n" + rows(",", lambda frame: [frame, frame / 50]),
    "vicon.csv": f"Trajectories\n50\n,,Ann:Head,,,Ann:LAnkle,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n,{',mm' * 6}\n"
    + rows(",", lambda frame: [frame + 1, 0]),
    "qualisys.tsv": "NO_OF_FRAMES\t14\nNO_OF_MARKERS\t2\nFREQUENCY\t50\nMARKER_NAMES\tHead\tLAnkle\n" + rows("\t"),
    "wide.csv": "frame,time," + ",".join(f"{name}_{axis} (mm)" for name in NAMES for axis in "xyz") + "\n"
    + rows(",", lambda frame: [frame, frame / 50]),
    "long.csv": "time,joint,x (mm),y (mm),z (mm)\n"
    + rows(",", lambda row: [row // 2 / 50, NAMES[row % 2]], POINTS.reshape(-1, 3)),
}  # fmt: skip
OTHERS = {
    "small.bvh": bvh("Xposition Yposition Zposition Zrotation", "Xrotation Yrotation", POINTS.reshape(-1, 6)),
    "deeplabcut.csv": f"scorer{',net' * 6}\nbodyparts{',nose' * 3}{',tail' * 3}\ncoords{',x,y,likelihood' * 2}\n"
    + rows(",", lambda frame: [frame]),
    "mmpose.json": people(*([pose[:, ::2], pose[:, ::2] + 5000] for pose in POINTS)),
    "one_000000000000_keypoints.json": json.dumps({"people": [{"pose_keypoints_2d": POINTS[0].ravel().tolist()}]}),
    "small.skeleton": ntu(),
}
FILES = {name: text if isinstance(text, bytes) else text.encode() for name, text in (MARKERS | OTHERS).items()}
