"""The pages Measures and Deviations."""

import zipfile
from dataclasses import replace

import polars as pl
import pytest
from scipy import stats

from kinehub import save_dataset

pytestmark = pytest.mark.slow


@pytest.fixture
def hurried(train):
    """Five people's squats at their own pace on two days, and each half again as fast."""
    squats = train[train.labels == "deep squat"]
    paces = {"calm": 1, "hurried": 1.5}
    clips = [
        replace(clip, id=f"{clip.id} {label}", label=label, fps=clip.fps * pace, extra={"day": 1 + row % 2})
        for label, pace in paces.items()
        for row, clip in enumerate(squats)
    ]
    save_dataset(clips, "hurried")


def test_conditions_are_compared_with_the_person_as_the_unit(visit, store, hurried):
    page = visit("Measures", dataset="hurried", view="Compare measures", measures="peak_speed")
    made = page.python()
    means = made["table"].group_by("label", "subject").agg(pl.mean("peak_speed")).sort("label", "subject")
    expected = stats.ttest_rel(*means["peak_speed"].to_numpy().reshape(2, -1))
    assert (
        page.test.dataframe[0].value["p"][0] == pytest.approx(expected.pvalue, rel=1e-4) == made["comparison"]["p"][0]
    )
    assert page.view("Compare curves").python()["result"].contrasts["paired"][0]
    assert page.view("Reliability").widget("Sessions are in").value == "day"
    assert page.python()["result"]["people"][0] == 5
    assert set(page.set("Class", ["calm"]).view("Table").python()["table"]["label"]) == {"calm"}
    assert set(page.set("Point to follow", "ankle").python()["table"]["point"]) <= {"left_ankle", "right_ankle"}


def test_the_table_and_the_report_are_downloaded(app, hurried):
    app.open("measures?dataset=hurried", "All 30 rows")
    with app.page.expect_download() as download:
        app.click("All 30 rows")
    assert pl.read_csv(download.value.path())["duration"].n_unique() > 1
    app.view("Compare measures", "A report with figures")
    with app.page.expect_download() as download:
        app.click("A report with figures")
    assert {"html", "csv", "svg", "txt"} <= {
        name.split(".")[-1] for name in zipfile.ZipFile(download.value.path()).namelist()
    }


def test_a_shallow_squat_deviates_from_the_correct_ones(visit, store, train):
    squats = [replace(clip, extra={"correct": True}) for clip in train[train.labels == "deep squat"]]
    standing = squats[0].values[:1]
    shallow = replace(squats[0], id="shallow", values=(squats[0].values + 3 * standing) / 4, extra={"correct": False})
    save_dataset([shallow, *squats], "squats")
    page = visit("Deviations", dataset="squats", alike="")
    assert page.python()["found"]["description"][0] == page.said("warning")
    assert "flexion" in page.said("warning")
    assert page.view("All repetitions").test.dataframe[0].value["id"][0] == "shallow"
