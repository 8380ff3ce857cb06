"""The environments of the pose engines, whose requirements conflict with kinehub's own."""

import os
import platform
import re
import shutil
import subprocess
import sys
from ast import literal_eval
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from kinehub.core.errors import require_known
from kinehub.core.home import cache_folder

_MATPLOTLIB = """
contourpy==1.3.3 cycler==0.12.1 fonttools==4.69.1 kiwisolver==1.5.1 matplotlib==3.11.2 packaging==26.4 pillow==13.0.0
pyparsing==3.3.4 python-dateutil==4.0.0 tzdata==2026.6
"""


@dataclass(frozen=True)
class Environment:
    """`packages` are installed with their dependencies, and `bare` without: those that they declare are unused,
    do not build, or need a screen.
    """

    name: str
    size: str
    pythons: tuple[str, ...]  # the versions that all the wheels exist for
    packages: str
    bare: str

    @property
    def folder(self) -> Path:
        return cache_folder("pose") / self.name

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def is_built(self) -> bool:
        return self._record.is_file() and self._record.read_text() == self._pins and self.python.exists()

    @property
    def notice(self) -> str:
        return f"Installing {self.name} in an environment of its own, once: {self.size}, in {self.folder}"

    @property
    def _record(self) -> Path:
        return self.folder / "installed.txt"

    @property
    def _pins(self) -> str:
        return "\n".join(f"{self.packages} {self.bare}".split())

    def build(self, say: Callable[[str], object] = lambda text: print(text, file=sys.stderr)) -> Path:
        """Install what is missing, saying first how large it is. Returns the environment's Python."""
        with FileLock(self.folder.with_suffix(".lock")):
            if not self.is_built:
                base = self._base_python()
                say(self.notice)
                install = [str(self.python), "-m", "pip", "install", "--quiet", "--no-compile", "--no-input"]
                install += ["--only-binary", ":all:"]  # or a missing build would be compiled for an hour, and fail
                if not (self._record.is_file() and self.python.exists()):
                    self._run(base, "-m", "venv", "--clear", self.folder)
                self._run(*install, *self.packages.split())
                self._run(*install, "--no-deps", *self.bare.split())
                self._record.write_text(self._pins)
        return self.python

    def _base_python(self) -> str:
        if f"{sys.version_info.major}.{sys.version_info.minor}" in self.pythons:
            return sys.executable
        found = next(filter(None, map(_working_python, self.pythons)), None)
        if found:
            return found
        raise OSError(
            f"{self.name} needs Python {' or '.join(self.pythons)}, and none that works was found. Install one beside "
            f"this one, from python.org or with `uv python install {self.pythons[0]}`. kinehub itself stays as it is."
        )

    def _run(self, *command: str | Path) -> None:
        done = subprocess.run(command, env=own_variables(), capture_output=True, text=True, errors="replace")
        if done.returncode:
            log = done.stdout + done.stderr
            raise OSError(f"Could not install {self.name}. {_cause(log)}\n{last_lines(log)}")


def _working_python(version: str) -> str | None:
    """A Python of that version that can make an environment. A name on the PATH may be a shim that leads nowhere."""
    check = f"import ensurepip, sys; assert sys.version.startswith('{version}.'); print(ascii(sys.executable))"
    variables = own_variables() | {"PYENV_VERSION": version}  # pyenv's shims run only the chosen version
    for name, *options in ([f"python{version}"], ["py", f"-{version}"]):
        with suppress(OSError, subprocess.SubprocessError, SyntaxError, ValueError):
            command = [shutil.which(name) or name, *options, "-c", check]
            done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True, timeout=60)
            return literal_eval(done.stdout)
    return None


def _cause(log: str) -> str:
    """pip says that nothing matches also when it reaches no index, but then it has retried."""
    unmatched = re.search(r"No matching distribution found for (\S+)", log)
    if unmatched and not re.search("Retrying|Could not fetch", log):
        return f"The package index has no build of {unmatched[1]} for this computer ({platform.platform()})."
    if "ensurepip" in log:
        return "This Python cannot make environments. On Debian and Ubuntu, install its package python3-venv."
    return "Check the connection and the free space, and run it again."


def environments(system: str, machine: str) -> dict[str, Environment]:
    """The engines for a computer, named as by `platform`."""
    opencv = "4.10.0.84" if system == "Darwin" else "5.1.0.95"  # later ones need a later macOS
    shared = f"numpy==2.4.6 opencv-python-headless=={opencv} {_MATPLOTLIB}"
    is_linux_on_arm = (system, machine) == ("Linux", "aarch64")
    mediapipe = "0.10.18" if is_linux_on_arm else "0.10.21"  # the last that holds its pose model
    munkres = "1.1.4" if is_linux_on_arm else "3.0.0"
    return {
        "mediapipe": Environment(
            "mediapipe",
            "about 0.4 GB",
            ("3.12", "3.11"),
            f"absl-py==2.5.1 attrs==26.2.0 flatbuffers==26.12.11 protobuf==4.25.9 {shared}",
            f"mediapipe=={mediapipe}",
        ),
        "mmpose": Environment(
            "mmpose",
            "about 6 GB on Linux, where torch includes CUDA, and then the weights",
            ("3.12", "3.11"),
            f"torch==2.14.1 torchvision==0.29.1 addict==2.4.0 json-tricks==3.39.0 munkres=={munkres} "
            "pycocotools==2.0.11 pyyaml==6.0.5 rich==15.0.0 scipy==1.17.1 setuptools==80.10.2 shapely==2.2.0 "
            f"six==1.17.0 termcolor==3.4.0 terminaltables==3.1.10 tqdm==4.70.2 yapf==0.43.0 {shared}",
            "mmcv-lite==2.1.0 mmdet==3.3.0 mmengine==0.10.7 mmpose==1.3.2",
        ),
    }


ENVIRONMENTS = environments(platform.system(), platform.machine())


def environment(engine: str) -> Environment:
    require_known("pose engine", ENVIRONMENTS, engine)
    return ENVIRONMENTS[engine]


def own_variables() -> dict[str, str]:
    """This process's variables, without those that would show its packages to another Python."""
    return {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}


def last_lines(log: str) -> str:
    return "\n".join(log.strip().splitlines()[-8:])
