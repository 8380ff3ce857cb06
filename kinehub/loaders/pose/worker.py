"""A pose engine's process, as kinehub sees it. `workers/exchange.py` is the other end."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinehub.loaders.pose.environment import environment, last_lines, own_variables
from kinehub.loaders.pose.workers.exchange import ANSWER, AT_ONCE

WORKERS = Path(__file__).with_name("workers")


def script_of(engine: str) -> Path:
    return WORKERS / f"with_{environment(engine).name}.py"


class Worker:
    """A running engine. If it stops, the error begins with `failure` and ends with the engine's own last words."""

    def __init__(self, command: Sequence[str | Path], failure: str) -> None:
        self._failure = failure
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)
        output = subprocess.PIPE if AT_ONCE in command else self._log
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=self._log, env=own_variables()
        )

    @classmethod
    def answering(cls, engine: str) -> "Worker":
        """One that takes `people_in`. The engine is installed if need be."""
        return cls([environment(engine).build(), script_of(engine), AT_ONCE], f"{engine} stopped")

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def send(self, picture: np.ndarray) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(np.array(picture.shape[:2], "<u4").tobytes())
            self._process.stdin.write(np.ascontiguousarray(picture).data)
            self._process.stdin.flush()
        except OSError as error:  # a broken pipe, which Windows reports as EINVAL
            raise self._stopped() from error

    def people_in(self, picture: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each person, joints × (x, y, score) in pixels, and joints × 3 in the engine's axes."""
        assert self._process.stdout
        self.send(picture)
        for line in self._process.stdout:
            if line.startswith(ANSWER.encode()):
                return [(np.array(flat), np.array(solid)) for flat, solid in json.loads(line[len(ANSWER) :])]
        raise self._stopped()

    def finish(self) -> None:
        """Wait until it has written its result."""
        self._process.communicate()
        if self._process.returncode:
            raise self._stopped()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for file in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):
                if file:
                    file.close()

    def _stopped(self) -> OSError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(30)  # it may still be writing why
        self._log.seek(0)
        words = last_lines(self._log.read().decode(errors="replace"))
        return OSError(f"{self._failure}:\n{words or f'It gave no reason, and the code {self._process.returncode}.'}")
