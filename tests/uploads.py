"""Files as a browser would hand them to a project."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kinehub import write
from kinehub.loaders.sources import Files


def content(clip, suffix=".trc"):
    with TemporaryDirectory() as folder:
        write(clip, path := Path(folder, "clip" + suffix))
        return path.read_bytes()


def bare_csv(clip, per_metre=1000, timed=True):
    """A table that states no unit, and without `timed` no rate."""
    names = [f"{joint}_{axis}" for joint in clip.joints for axis in "xyz"]
    rows = per_metre * clip.positions[:, 0].reshape(len(clip.values), -1)
    if timed:
        names, rows = ["time", *names], np.column_stack([np.arange(len(rows)) / clip.fps, rows])
    return "\n".join([",".join(names), *(",".join(f"{value:.5f}" for value in row) for row in rows)]).encode() + b"\n"


def exercises(clips, people=3, labels=3):
    """A file for each person and exercise, at `{subject}/{label}.trc`."""
    return {
        f"p{number}/{label}.trc": content(clips[(clips.subjects == person) & (clips.labels == label)][0])
        for number, person in enumerate(sorted(set(clips.subjects))[:people])
        for label in sorted(set(clips.labels))[:labels]
    }


def real_lab(sources):
    """Two people's TRC files, in metres and in millimetres, with a file of forces; and seven children's C3D files."""
    with Files([sources / "opencap-markers"], r"subject\d/(?:\w+\.trc|DJ1_forces\.mot)") as files:
        lab = {name.replace("subject", "s"): files[name] for name in files}
    with Files([sources / "gait-lab"], r"HC\w+\.c3d") as files:
        return lab | {f"{name[:5]}/walking{name[6:]}": files[name] for name in files}
