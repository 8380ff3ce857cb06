import numpy as np
import pytest
from huggingface_hub import ModelCard

from kinehub import Clips, zoo
from kinehub.core.body.joints import bones
from kinehub.loaders.catalogue import EMBEDDED
from kinehub.zoo.storage.folders import SHIPPED

NAMES = sorted(folder.name for folder in SHIPPED.iterdir())


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


@pytest.mark.slow
def test_three_lines_load_nothing_heavy(python):
    printed = python(
        "from kinehub import load_dataset, zoo\n"
        "clips = load_dataset('demo-exercises', split='test')\n"
        "print(zoo.load('transfer.everyday').predict(clips)[0], zoo.load('quick.ui-prmd').predict(clips)[0])\n"
        "import sys; print({'torch', 'polars', 'plotly'} & sys.modules.keys())"
    )
    assert printed == "squat deep squat\nset()\n"


def test_shipped_files_are_small():
    assert megabytes(SHIPPED) <= 35
    assert megabytes(EMBEDDED / "demo-exercises") <= 3


@pytest.mark.parametrize("name", NAMES)
def test_card_says_how_to_rebuild_the_weights(name):
    model, card = zoo.load(name), ModelCard.load(SHIPPED / name / "README.md")
    assert card.data.library_name == "kinehub"
    assert model.command_.startswith(f"kinehub train {name.split('.')[0]} ")
    assert model.command_ in card.text


def test_embedded_clips_are_the_generators(train, test):
    sampled = Clips(zoo.load("gaussian.ui-prmd").sample(300, random_state=0, people=10))
    np.testing.assert_allclose(sampled[0].positions, train[0].positions, atol=0.005)
    np.testing.assert_allclose(sampled[30].positions, test[0].positions, atol=0.005)


def test_sampled_squats_dip_and_keep_their_bones():
    for clip in Clips(zoo.load("gaussian.ui-prmd").sample(10, "deep squat", random_state=1)):
        points, (parents, children) = clip.positions[:, 0], np.transpose(bones(clip.joints))
        assert np.ptp(np.linalg.norm(points[:, parents] - points[:, children], axis=2), axis=0).max() < 0.01
        assert points[[0, -1], 0, 2].min() - points[:, 0, 2].min() > 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: zoo.load("quick.uiprmd"), "Did you mean 'quick.ui-prmd'"),
        (lambda: zoo.create("quik"), "Did you mean 'quick'"),
        (lambda: zoo.create("quick", mixture=3), "Did you mean 'mixtures'"),
        (lambda: zoo.load("gaussian.ui-prmd").sample(1, "deep squats"), "Did you mean 'deep squat'"),
    ],
)
def test_unknown_names_suggest_the_nearest(call, message):
    with pytest.raises(ValueError, match=message):
        call()
