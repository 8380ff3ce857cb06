"""Each everyday job through Python and through the command line, on a small and a large synthetic input.

Every run is a new process, timed from its start, with its peak resident memory, mapped files included. The other
scripts here set each feature beside its peer. Linux only.
"""

import os
import shlex
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

SIZES = {"small": 100, "large": 5000}
JOBS = {
    "generate": (
        "save_dataset(zoo.load('gaussian.ui-prmd').sample({n}, people=10), 'made', replace=True)",
        "generate gaussian.ui-prmd -n {n} --people 10 --name made",
    ),
    "generate profiles": (
        "save_dataset(zoo.load('flow.unistroke').sample({n}), 'made', replace=True)",
        "generate flow.unistroke -n {n} --name made",
    ),
    "import C3D": (
        "import_recordings('files{n}', 'read', pattern='{{subject}}_{{label}}_{{trial}}.c3d')",
        "import files{n} --name read --pattern {{subject}}_{{label}}_{{trial}}.c3d",
    ),
    "train quick": ("zoo.create('quick').fit(load_dataset('set{n}')['train']).save('m')", "train quick set{n} --out m"),
    "cross-validate quick": (
        "analysis.cross_validate(zoo.create('quick'), load_dataset('set{n}')['train'])",
        "evaluate quick set{n}",
    ),
    "predict with quick": (
        "analysis.label(zoo.load('quick.ui-prmd'), load_dataset('set{n}')['train'])",
        "predict quick.ui-prmd set{n}",
    ),
    "predict with hybrid": (
        "analysis.label(zoo.load('hybrid.ui-prmd'), load_dataset('set{n}')['train'])",
        "predict hybrid.ui-prmd set{n}",
    ),
    "timeline of a recording": (
        "analysis.timeline(zoo.load('quick.ui-prmd'), read('long{n}.c3d'))",
        "predict quick.ui-prmd long{n}.c3d",
    ),
    "train transfer": (
        "zoo.create('transfer').fit(load_dataset('set{n}')['train']).save('t')",
        "train transfer set{n} --out t",
    ),
    "timeline by transfer": (
        "analysis.timeline(zoo.load('transfer.everyday'), read('long{n}.c3d'))",
        "predict long{n}.c3d",
    ),
    "measure": ("analysis.measures(load_dataset('set{n}')['train'])", "measure set{n}"),
    "dry run of a push": (
        "push_dataset(load_dataset('set{n}'), 'lab/set', dry_run=True)",
        "push set{n} lab/set --dry-run",
    ),
}
IMPORTS = "from kinehub import analysis, import_recordings, load_dataset, push_dataset, read, save_dataset, zoo; "


def prepare(count):
    from kinehub import Clips, save_dataset, write, zoo

    clips = Clips(zoo.load("tmp.ui-prmd").sample(count, random_state=count, people=10))
    save_dataset(clips, f"set{count}")
    Path(f"files{count}").mkdir()
    for number, clip in enumerate(clips):
        write(clip, f"files{count}/{clip.subject}_{clip.label}_{number}.c3d")
    write(replace(clips[0], values=np.concatenate([clip.values for clip in clips[: count // 5]])), f"long{count}.c3d")


def measure(words):
    start = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return "failed" if status else f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MB"


def both(code, command, count=0):
    python = [sys.executable, "-c", code.format(n=count)]
    return [
        measure(python),
        measure([Path(sys.executable).with_name("kinehub"), *shlex.split(command.format(n=count))]),
    ]


def main():
    for count in SIZES.values():  # in a process of its own, since a child's peak memory counts its parent's
        subprocess.run([sys.executable, __file__, str(count)], check=True, stderr=subprocess.DEVNULL)
    print("import kinehub, and kinehub --help:", *both("import kinehub", "--help"), sep="  ")
    print("import sklearn:", measure([sys.executable, "-c", "import sklearn"]))
    for command in (["predict", "quick.ui-prmd"], ["measure"]):
        words = [Path(sys.executable).with_name("kinehub"), *command, min(Path("files100").iterdir())]
        print(*command, "one file:", measure(words))
    headings = [f"{way}, {count:,} clips" for count in SIZES.values() for way in ("Python", "shell")]
    print("| job |", " | ".join(headings), "|\n" + "|---" * 5 + "|")
    for job, (code, command) in JOBS.items():
        cells = [cell for count in SIZES.values() for cell in both(IMPORTS + code, command, count)]
        print(f"| {job} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__" and len(sys.argv) > 1:
    prepare(int(sys.argv[1]))
elif __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["KINEHUB_HOME"] = str(Path(scratch, "store"))
        main()
