"""Importing under a name that is in use."""

import numpy as np
import pytest
from small_labs import imported, save

from kinehub import import_recordings, save_dataset, write

pytestmark = pytest.mark.usefixtures("store")
PATTERN = "{subject}/{label}"


@pytest.fixture
def first(tmp_path, store):
    save(tmp_path / "weeks/1/ann/walk.csv", 100)
    save(tmp_path / "weeks/1/bob/walk.csv", 200)
    import_recordings(tmp_path / "weeks/1", "lab", pattern=PATTERN)
    return tmp_path / "weeks/1"


@pytest.fixture
def second(tmp_path):
    return tmp_path / "weeks/2"


def starts(split="train"):
    """The first value of each clip, by its id."""
    return {clip.id: np.nanmax(clip.values[0]) for clip in imported(split=split)}


def test_a_second_folder_is_refused_until_it_is_added_or_replaces(first, second, cli):
    save(second / "cy/walk.csv", 300)
    words = "import", second, "--name", "lab", "--pattern", PATTERN
    with pytest.raises(ValueError, match=r"2 recordings that the new version would lack: ann/walk, bob/walk.*add=True"):
        import_recordings(second, "lab")
    assert "--replace" in cli(*words, fails=True)
    assert "but got both" in cli(*words, "--add", "--replace", fails=True)
    assert starts() == {"ann/walk": 101, "bob/walk": 201}
    assert "3 from 3 recordings" in cli(*words, "--add")
    assert starts() == {"ann/walk": 101, "bob/walk": 201, "cy/walk": 301}
    cli(*words, "--replace")
    assert starts() == {"cy/walk": 301}


@pytest.mark.parametrize("options", [{"unit": "mm"}, {"up": "y"}, {"rename": {"a": "c"}}, {"pattern": "{label}/*"}])
def test_the_same_files_may_be_read_in_another_way(first, options):
    assert import_recordings(first, "lab", **options).clips == 2


def test_the_same_files_may_be_cut_anew_or_read_from_further_up(first, second, tmp_path):
    (tmp_path / "cuts.csv").write_text("file,start,end\nann/walk,1,2\nann/walk,2,3\nbob/walk,3,\n")
    assert import_recordings(first, "lab", manifest=tmp_path / "cuts.csv").clips == 3
    save(second / "ann/walk.csv", 300)
    import_recordings(first.parent, "lab")
    assert starts() == {"1/ann/walk": 101, "1/bob/walk": 201, "2/ann/walk": 301}


def test_a_file_that_turned_bad_is_not_dropped_by_skipping_it(first):
    (first / "bob/walk.csv").write_text("")
    with pytest.raises(ValueError, match="would lack: bob/walk"):
        import_recordings(first, "lab", skip_bad=True)


def test_other_values_under_the_same_names_replace_nothing(first, second):
    save(second / "ann/walk.csv", 300)
    save(second / "bob/walk.csv", 200)
    with pytest.raises(ValueError, match="Files named ann/walk were read, but hold other values"):
        import_recordings(second, "lab", pattern=PATTERN)
    added = import_recordings(second, "lab", pattern=PATTERN, add=True)
    assert starts() == {"ann/walk": 101, "bob/walk": 201, "ann/walk (2)": 301}
    assert "these were numbered: ann/walk (2)" in str(added)
    for folder in (first, second):
        assert import_recordings(folder, "lab", pattern=PATTERN, add=True).revision == added.revision


def test_added_recordings_bring_their_markers_and_take_the_known_spellings(first, second):
    save(second / "Ann/Walk 2.csv", 300, joints=("c", "b"))
    save(second / "Ann/Walk 3.csv", 400, joints=("c", "b"))
    summary = import_recordings(second, "lab", pattern="{subject}/{label} {trial}", add=True)
    assert (summary.people, summary.classes, imported().joints) == (["ann", "bob"], {"walk": 4}, ("a", "b", "c"))
    expected = [[101, 101, np.nan], [201, 201, np.nan], [np.nan, 301, 301], [np.nan, 401, 401]]
    np.testing.assert_array_equal([clip.values[0, 0, :, 0] for clip in imported()], expected)
    assert imported().column("trial").tolist() == [None, None, "2", "3"]


def test_what_cannot_share_the_dataset_is_not_added(first, second):
    save(second / "cy/walk.csv", 300)
    with pytest.raises(ValueError, match=r"holds 3D points \(unit unknown.*are 3D points \(unit m,"):
        import_recordings(second, "lab", unit="mm", add=True)
    save_dataset(imported().with_columns(age=[30, 40]), "aged")
    with pytest.raises(ValueError, match="have text in age"):
        import_recordings(second, "aged", pattern="{age}/*", add=True)


def test_added_clips_stay_out_of_training_if_their_person_is_held_out(first, second, tmp_path):
    (tmp_path / "splits.csv").write_text("file,split\nann/walk,train\nbob/walk,test\n")
    import_recordings(first, "lab", pattern=PATTERN, manifest=tmp_path / "splits.csv")
    for start, name in [(200, "bob/walk"), (300, "bob/run"), (400, "cy/run")]:
        save(second / f"{name}.csv", start)
    import_recordings(second, "lab", pattern=PATTERN, add=True)
    assert (starts(), starts("test")) == ({"ann/walk": 101, "cy/run": 401}, {"bob/walk": 201, "bob/run": 301})


def test_profiles_are_known_again(test, tmp_path):
    for number in range(2):
        write(test[number], tmp_path / str(number) / f"{number}.c3d")
        added = import_recordings(tmp_path / str(number), "lab", profile="pelvis", segment="activity", add=True)
    again = import_recordings(tmp_path / "0", "lab", profile="pelvis", segment="activity", add=True)
    assert (added.recordings, again.revision) == (2, added.revision)
