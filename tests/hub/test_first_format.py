"""A store of synthetic data written in format version 1. Every release must open it: never write it again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hub.outputs import outputs

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.core.home import home
from kinehub.core.videos import videos_of
from kinehub.hub.revision import revision_of
from kinehub.hub.store import DATASETS
from kinehub.loaders.splits import splits_of

FOLDER = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture(autouse=True)
def old_store(hub):
    shutil.copytree(FOLDER / "store", home())


@pytest.mark.parametrize(("name", "versions"), [("skeletons", 2), ("profiles", 1), ("filmed", 1)])
def test_rows_still_hash_to_their_revision(name, versions):
    revisions = [version["revision"] for version in DATASETS.versions(name)]
    assert [revision_of(splits_of(load_dataset(name, revision=each))) for each in revisions] == revisions
    assert len(revisions) == versions


def test_every_optional_column_opens():
    clip = Clips(load_dataset("filmed", split="train"))[0]
    np.testing.assert_array_equal(clip.positions.ravel(), [*range(20), *[np.nan] * 4])
    assert (clip.unit, clip.up, clip.license, clip.recording, clip.extra["age"]) == ("px", "-y", "cc0-1.0", "día 1", 30)
    assert (clip.bones, clip.events, clip.confidence.mean()) == ((("neck", "nose"),), (("hop", 0, 2),), 0.5)
    assert Path(videos_of(clip)["front"].path).is_file()


@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "result"])
def test_models_give_what_they_gave(name):
    model = zoo.load(name)
    clips = load_dataset("profiles")["train"].skip(4) if model.layout_.is_profile else load_dataset("skeletons")["test"]
    np.testing.assert_allclose(outputs(model, clips)[0].ravel()[:6], EXPECTED[name], atol=1e-4)


def test_the_result_opens():
    result, expected = analysis.load_result("small"), EXPECTED["result"]
    assert (result.accuracy, result.protocol) == (expected["accuracy"], expected["protocol"])
    assert result.probabilities[0].tolist() == expected["probabilities"]
