import polars as pl
import pytest

from kinehub import write
from kinehub.reports.page import Page


def page_with(*names):
    page = Page("Title")
    for name in names:
        page.table(pl.DataFrame({"value": [len(names)]}), name)
    return page


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_new_page_takes_the_earlier_ones_tables_away_and_no_others(tmp_path):
    (tmp_path / "trial-notes.csv").write_text("mine")
    page_with("angles").write(tmp_path / "trial-2.html")
    page_with("angles", "flights").write(tmp_path / "trial.html")
    page_with("angles").write(tmp_path / "trial.html")
    found = contents(tmp_path)
    assert set(found) == {"trial.html", "trial-angles.csv", "trial-notes.csv", "trial-2.html", "trial-2-angles.csv"}
    assert found["trial-angles.csv"] == b"value\n1\n"


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize("name", ["trial.html", "trial-angles.csv", "trial-flights.csv"])
def test_a_file_that_the_user_wrote_or_changed_is_replaced_only_when_asked(tmp_path, name, has_run):
    if has_run:
        page_with("angles", "flights").write(tmp_path / "trial.html")
    with (tmp_path / name).open("a") as file:
        file.write("mine")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=f"Would replace {name}"):
        page_with("angles").write(tmp_path / "trial.html", optional_tables=["flights"])
    assert contents(tmp_path) == before
    page_with("angles").write(tmp_path / "trial.html", overwrite=True, optional_tables=["flights"])
    assert set(contents(tmp_path)) == {"trial.html", "trial-angles.csv"}


def test_a_table_that_cannot_be_written_leaves_the_earlier_run_whole(tmp_path):
    page_with("angles").write(tmp_path / "trial.html")
    before, page = contents(tmp_path), page_with("angles", "flights")
    page.tables["flights"] = pl.DataFrame({"nested": [[1]]})
    with pytest.raises(pl.exceptions.PolarsError):
        page.write(tmp_path / "trial.html")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["demo"], "out.html"),
        (["report", "biomechanics", "trial.trc"], "out-angles.csv"),
        (["report", "posture", "demo-exercises"], "out-joints.csv"),
        (["report", "manner", "demo-reaches"], "out-quick.csv"),
        (["report", "taylor", "demo-exercises"], "out-accuracy.csv"),
        (["study", "analyze", "answers.csv"], "out-pairs.csv"),
    ],
)
def test_no_command_replaces_a_users_file(cli, train, tmp_path, monkeypatch, words, name):
    monkeypatch.chdir(tmp_path)
    write(train[0], "trial.trc")
    (tmp_path / "answers.csv").write_text("participant,correct\na,1")
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    assert f"Would replace {name}" in cli(*words, "--out", "out.html", fails=True)
    assert contents(tmp_path) == before
