import json
from xml.etree import ElementTree

import polars as pl
import pytest
from reaches import reaches

from kinehub import write
from kinehub.analysis import compare_measures
from kinehub.reports.measures import measures_report


@pytest.mark.slow
def test_the_report_holds_tables_figures_and_methods(tmp_path):
    clips = reaches(people=7, each=4)
    labels = ["<b>gentle" if label == "gentle" else "=abrupt" for label in clips.labels]
    clips = clips.with_columns(label=labels, day=[1, 2] * 28)
    wanted = ["movement_time", "peak_speed", "path_length"]
    page, tables = measures_report(clips, tmp_path / "r.html", retest="day", measures=wanted)
    assert (tables["comparisons"]["p_adjusted"] < 0.05).to_list() == [True, True, False]
    assert tables["comparisons"]["difference"][0] == pytest.approx(-0.6, abs=0.08)
    assert (len(tables["people"]), len(tables["reliability"]), len(tables["stretches"])) == (14, 6, 1)
    assert pl.read_csv(tmp_path / "r-comparisons.csv")["b"][0] == "'=abrupt"
    for name in ("groups", "curves"):
        assert "<b>gentle" in [*ElementTree.parse(tmp_path / f"r-{name}.svg").getroot().itertext()]
    methods = (tmp_path / "r-methods.txt").read_text(encoding="utf-8")
    assert all(words in methods for words in ("7 people", "paired t tests", "3 tests by Holm", "128 permutations"))
    assert "<b>gentle" not in page.read_text(encoding="utf-8")

    measures_report(clips, page, by=None, retest="day", measures=wanted)
    assert not list(tmp_path.glob("*.svg"))
    (tmp_path / "r-effects.svg").write_text("mine")
    with pytest.raises(FileExistsError, match=r"r-effects\.svg"):
        measures_report(clips, page)


def test_a_spreadsheets_table_is_compared(cli, tmp_path):
    rows = [
        f"0{n};{group};{age};{reach}"
        for n, (group, age, reach) in enumerate(
            [("well", 30, "1,5"), ("well", 41, "2,5"), ("ill", 52, "4,5"), ("ill", 38, "6,5")]
        )
    ]
    path, out = tmp_path / "t.csv", tmp_path / "t.html"
    path.write_text("\n".join(["Participant;Group;Age;Reach (cm)", *rows]), encoding="utf-16")
    command = ("report", "measures", path, "--by", "Group", "--measure", "Reach (cm)", "--out", out, "--json")
    (row,) = json.loads(cli(*command))["comparisons"]
    assert (row["measure"], row["paired"], row["difference"]) == ("reach_cm", False, 3.5)
    path.write_text("\n".join(["Participant;Group;Age;Reach (cm)", *rows]).replace("4,5", "4,5x"))
    assert "line 4" in cli(*command, fails=True)


@pytest.mark.slow
def test_deviations_from_the_shell(cli, train, tmp_path):
    own = train[train.subjects == train.subjects[0]]
    (tmp_path / "good").mkdir()
    for n, clip in enumerate(own[own.labels == "deep squat"]):
        write(clip, tmp_path / "good" / f"{n}.trc")
    write(own[own.labels == "side lunge"][0], tmp_path / "today.trc")
    said = cli("deviations", tmp_path / "today.trc", "--reference", tmp_path / "good", "--out", tmp_path / "d.html")
    assert "the reference from" in said
    assert pl.read_csv(tmp_path / "d-repetitions.csv")["deviates"].to_list() == [True]
    assert "today.trc" in (tmp_path / "d-1.svg").read_text(encoding="utf-8")
    assert "COLUMN=VALUE" in cli("deviations", tmp_path / "good", "--where", "correct", fails=True)


def two_tasks(path):
    """Eight people do two tasks on two days. The user's own column has decimal commas, and the measures have points."""
    rows = [
        f'{n},{task},{day},{"AB"[n % 2]},"{n},5",{size + n + 0.25 * day * (n % 3)},{size + n}.5'
        for n in range(8)
        for task, size in (("walk", 60), ("squat", 120))
        for day in (1, 2)
    ]
    path.write_text("\n".join(["subject,label,day,group,age,left_knee,right_knee", *rows]))
    return "report", "measures", path, "--measure", "knee", "--out", path.with_suffix(".html"), "--json"


def test_groups_are_compared_in_one_movement_and_on_both_sides(cli, tmp_path):
    command = (*two_tasks(tmp_path / "t.csv"), "--by", "group")
    left, right = json.loads(cli(*command, "--where", "Label=Walk", "--where", "day=1"))["comparisons"]
    assert (left["measure"], right["measure"], right["mean_a"]) == ("left_knee", "right_knee", 63.5)
    with pytest.warns(UserWarning, match="runs over the labels squat, walk"):
        compare_measures(pl.read_csv(tmp_path / "t.csv"), "group", measures="left_knee")


def test_reliability_is_judged_for_each_movement(cli, tmp_path):
    rows = json.loads(cli(*two_tasks(tmp_path / "t.csv"), "--retest", "day"))["reliability"]
    assert {row["level"]: row["mean"] for row in rows if row["measure"] == "right_knee"} == {"walk": 64, "squat": 124}
