"""Saves that are killed, run out of space or race each other, in real processes."""

import errno
import os
import resource
import signal
import sys
from itertools import count

import pytest

from kinehub import load_dataset, save_dataset, zoo
from kinehub.analysis.library.removal import remove_version
from kinehub.hub.store import DATASETS, MODELS

FINISHED, OS_ERROR, KILLED = 0, 1, -signal.SIGKILL
CHANGES = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir"}


def start(work):
    if pid := os.fork():
        return pid
    code = 2
    try:
        work()
        code = FINISHED
    except OSError:
        code = OS_ERROR
    finally:
        os._exit(code)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def interrupted(work, step, how):
    """The exit code of a process that is stopped at its `step`th operation on files."""

    def run():
        steps = count()
        sys.addaudithook(lambda event, arguments: event in CHANGES and next(steps) == step and how())
        work()
        os._exit(FINISHED if next(steps) <= step else OS_ERROR)

    return wait(start(run))


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def no_space():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(params=["dataset", "model", "folder"])
def target(request, few, models, tmp_path):
    """How to save version 0 or 1 under a name, and how to tell which of them the name holds."""
    return {
        "dataset": (
            lambda name, n: save_dataset(few[: n + 1], name),
            lambda name: len(load_dataset(name)["train"]) - 1,
        ),
        "model": (lambda name, n: zoo.save(models[n], name), lambda name: zoo.load(name, check=False).mixtures - 8),
        "folder": (
            lambda name, n: models[n].save(tmp_path / name),
            lambda name: zoo.load(tmp_path / name, check=False).mixtures - 8,
        ),
    }[request.param]


@pytest.mark.parametrize(("how", "code"), [(kill, KILLED), (no_space, OS_ERROR)])
@pytest.mark.slow
def test_a_save_stopped_at_any_step_leaves_a_whole_version(target, how, code):
    (save, held), seen = target, []
    for step in count():
        save(name := f"n{step}", 0)
        if (ended := interrupted(lambda name=name: save(name, 1), step, how)) == FINISHED:
            break
        assert ended == code
        seen.append(held(name))
        save(name, 1)
        assert held(name) == 1
    assert set(seen) == {0, 1}
    for shelf, load in ((DATASETS, load_dataset), (MODELS, lambda name: zoo.load(name, check=False))):
        for name in shelf.names():
            first, _ = shelf.versions(name)
            load(f"{name}@{first['revision']}")
        assert not list(shelf.root.glob("*/.partial-*"))


@pytest.mark.parametrize(("action", "code"), [(signal.SIG_IGN, OS_ERROR), (signal.SIG_DFL, -signal.SIGXFSZ)])
def test_a_write_that_fails_or_dies_halfway_through_a_file_loses_nothing(target, action, code):
    def cramped():
        signal.signal(signal.SIGXFSZ, action)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        save("lab", 1)

    save, held = target
    save("lab", 0)
    assert (wait(start(cramped)), held("lab")) == (code, 0)


@pytest.mark.slow
def test_writers_at_once_lose_no_version(few, models, tmp_path):
    def write(writer):
        for turn in range(3):
            save_dataset(few[3 * writer + turn], "lab", replace=True)
            models[writer % 2].save(tmp_path / "model")

    assert [wait(pid) for pid in [start(lambda writer=writer: write(writer)) for writer in range(4)]] == [FINISHED] * 4
    ids = [load_dataset("lab", revision=each["revision"])["train"][0]["id"] for each in DATASETS.versions("lab")]
    assert sorted(ids) == sorted(few.ids[:12])
    assert zoo.load(tmp_path / "model").mixtures in (8, 9)


@pytest.mark.slow
def test_a_killed_removal_leaves_no_half_version(few):
    for step in count():
        first, _ = (save_dataset(few[:size], name := f"n{step}") for size in (1, 2))
        if (ended := interrupted(lambda version=f"{name}@{first}": remove_version(version), step, kill)) == FINISHED:
            break
        assert ended == KILLED
        assert len(load_dataset(name, split="train")) == 2
        save_dataset(few[:1], name)
        assert len(load_dataset(name, split="train")) == 1
    assert step > 5
