import zipfile

import numpy as np
import pytest

from kinehub import Clips, load_dataset
from kinehub.hub.store import DATASETS
from kinehub.loaders.datasets import ntu
from kinehub.loaders.formats.ntu import real_bodies

FIRST_ZIP = ["S001C001P001R001A001", "S001C002P003R001A060", "S002C003P001R001A002", "S002C001P001R001A003"]
SECOND_ZIP = ["S018C001P045R001A061", "S019C001P041R001A120", "S019C002P041R001A120"]


def skeleton_text():
    joints = "".join(f"{joint % 3 / 10} {joint / 15} 3 0 0 0 0 0 0 0 0 2\n" for joint in range(25))
    return "12\n" + f"1\n7 0 0 0 0 0 0 0 0 2\n25\n{joints}" * 12


@pytest.fixture
def downloads(tmp_path, store, monkeypatch):
    """Two zips and two lists, as a set in which the last sample of each zip is to be ignored."""
    monkeypatch.setattr(ntu, "IGNORED", {60: 1, 120: 2})
    monkeypatch.setattr(ntu, "USABLE", {60: 3, 120: 5})
    paths = {"first": tmp_path / "s001_to_s017.zip", "second": tmp_path / "s018_to_s032.zip"}
    for path, names in zip(paths.values(), (FIRST_ZIP, SECOND_ZIP), strict=True):
        with zipfile.ZipFile(path, "w") as archive:
            for name in names:
                archive.writestr(f"skeletons/{name}.skeleton", skeleton_text())
    for key, stem, names in (("short", "", FIRST_ZIP[-1:]), ("long", "120", [FIRST_ZIP[-1], SECOND_ZIP[-1]])):
        paths[key] = tmp_path / f"NTU_RGBD{stem}_samples_with_missing_skeletons.txt"
        paths[key].write_text("Please ignore these.\r\n\r\n" + "\r\n".join(names))
    return lambda *keys: [paths[key] for key in keys]


@pytest.mark.parametrize(
    ("name", "given", "train", "test"),
    [
        ("ntu-60", "first short", [0, 2], [1]),
        ("ntu-60", "first second long", [0, 2], [1]),
        ("ntu-60.cross-view", "first short", [1, 2], [0]),
        ("ntu-120", "first second long", [0, 2, 4], [1, 5]),
        ("ntu-120.cross-setup", "long second first", [2, 4], [0, 1, 5]),
        ("ntu-120.partial", "second long", [4], [5]),
    ],
)
def test_several_sources_give_the_splits_without_the_listed_samples(downloads, name, given, train, test):
    splits, names = load_dataset(name, source=downloads(*given.split())), FIRST_ZIP + SECOND_ZIP
    assert list(splits["train"]["id"]) == [names[index] for index in train]
    assert list(splits["test"]["id"]) == [names[index] for index in test]


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("ntu-60", "first", r"has none. Save https://github.com/shahroudy/.*/NTU_RGBD_samples"),
        ("ntu-120", "first second short", r"lists 1. Save https://.*/NTU_RGBD120_samples"),
        ("ntu-120", "first long", r"the 5 usable samples of ntu-120, but the source has 3, of the setups 1, 2\."),
        ("ntu-120.cross-setup", "second long", "has 2, of the setups 18, 19"),
        ("ntu-60", "", "but got none"),
    ],
)
def test_a_source_without_the_list_or_a_zip_is_refused(downloads, name, given, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(name, source=downloads(*given.split()))
    assert not DATASETS.versions(name)


@pytest.mark.parametrize(("name", "usable"), [("ntu-60", 56_880 - 302), ("ntu-120", 114_480 - 535)])
def test_a_few_real_files_are_not_the_set(sources, name, usable):
    with pytest.raises(ValueError, match=f"the {usable:,} usable samples.*has 6,.*{name}.partial"):
        load_dataset(name, source=sources / "ntu-samples")


@pytest.mark.parametrize("name", ["ntu-60.partial", "ntu-120.partial"])
def test_real_samples_give_the_makers_values(sources, name):
    splits = load_dataset(name, source=sources / "ntu-samples")
    clips = Clips(list(splits.values()))
    assert (len(splits["train"]), sorted(clips.lengths)) == (4, [70, 71, 82, 100, 103, 124])
    assert clips[0].id == "S001C001P001R001A001"
    np.testing.assert_allclose(clips[0].positions[0, 0, 0], [0.2181153, -3.785547, 0.1725972], atol=1e-5)
    assert [clip.id for clip in clips if np.isfinite(clip.positions[:, 1]).any()] == ["S001C003P008R002A058"]


def test_false_bodies_are_removed(train):
    person = train[0].positions[..., [0, 2, 1]]
    table, glimpse = person * [4, 0.2, 1], np.where(np.arange(len(person))[:, None, None, None] < 3, person, np.nan)
    np.testing.assert_allclose(real_bodies(np.concatenate([table, glimpse, person], axis=1)), person)


def test_it_is_never_downloaded(store, monkeypatch):
    monkeypatch.delenv("KINEHUB_SOURCES", raising=False)
    with pytest.raises(ValueError, match=r"cannot download ntu-60.*source="):
        load_dataset("ntu-60")


def test_the_shell_takes_each_source(downloads, cli):
    sources = [word for path in downloads("first", "second", "long") for word in ("--source", path)]
    cli("train", "quick", "ntu-120", *sources, "--name", "from-two-zips")
    assert load_dataset("ntu-120").num_rows == {"train": 3, "test": 2}
