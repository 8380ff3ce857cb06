import shutil
from dataclasses import replace

import numpy as np
import pytest

from kinehub import Clip, Clips, perception


@pytest.fixture(scope="session")
def reaches():
    """Synthetic profiles of six people: `early` ones peak early, `late` ones late."""
    random, clips = np.random.default_rng(0), []
    for row in range(48):
        time = np.linspace(0, 1, random.integers(20, 40))
        speed = (time * (1 - time) ** random.uniform(2.5, 3.5))[:: -1 if row % 2 else 1]
        values = np.column_stack([speed, np.abs(np.gradient(speed)), speed]).astype(np.float32)
        fields = {"id": f"reach-{row}", "label": ("early", "late")[row % 2], "subject": f"s{row // 8}"}
        clips.append(Clip(values, ("wrist",), 100, "m", **fields))
    return Clips(clips)


@pytest.fixture(scope="session")
def design():
    return perception.Design(pairs=4, duration=0.2, question="Which is <i>first</i>?", screen=perception.Screen(96, 96))


@pytest.fixture(scope="session")
def made(tmp_path_factory, reaches, design):
    return perception.make_study(tmp_path_factory.mktemp("made"), reaches, design)


@pytest.fixture
def study(made, tmp_path):
    """A study of four pairs that a test may change."""
    return perception.load_study(shutil.copytree(made.folder, tmp_path / "study"))


@pytest.fixture(scope="session")
def made_continuum(tmp_path_factory, reaches, design):
    design = replace(design, question="", continuum=5, repeats=4)
    return perception.make_study(tmp_path_factory.mktemp("continuum"), reaches[:12], design)


@pytest.fixture
def continuum(made_continuum, tmp_path):
    """A study from `late` to `early`, in five levels of four videos, that a test may change."""
    return perception.load_study(shutil.copytree(made_continuum.folder, tmp_path / "continuum"))
