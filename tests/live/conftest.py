import os
import socket
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import uvicorn

from kinehub import Clip, zoo
from kinehub.live.server import watch_app
from kinehub.loaders.pose import worker
from kinehub.loaders.pose.environment import Environment


class Clock:
    """Time passes only by sleeping."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr("kinehub.live.sources.time", clock := Clock())
    return clock


@pytest.fixture
def grey_engine(monkeypatch):
    here = Path(__file__).parent
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(here.parent), str(here.parents[1])])}
    monkeypatch.setattr(Environment, "build", lambda self: sys.executable)
    monkeypatch.setattr(worker, "script_of", lambda engine: here / "grey_engine.py")
    monkeypatch.setattr(worker, "own_variables", lambda: variables)


@pytest.fixture(scope="session")
def model():
    return zoo.load("quick.ui-prmd")


@pytest.fixture(scope="session")
def three_squats(test):
    values = np.concatenate([clip.values for clip in test[test.labels == "deep squat"][:3]])
    return Clip.from_array(values, joints=test.joints, fps=30, unit="m", up="z")


@pytest.fixture
def served(model):
    """Serves a source from a thread, and gives its address."""
    with ExitStack() as stack:

        def serve(source, model=model):
            stack.enter_context(closing(source))
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(watch_app(source, model), log_level="error", ws="none"))
            thread = Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}/"

        yield serve
