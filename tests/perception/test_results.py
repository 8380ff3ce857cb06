import csv
import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

from kinehub import perception

CLEAN = """participant,pair,target_side,response
a,1,left,left
a,2,right,right
a,3,left,right
b,1,right,right
b,2,left,left
b,3,right,right
c,1,left,right
c,2,left,left
c,3,right,left
d,1,left,left
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="answers.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def test_a_csv_is_analysed_without_its_unfinished_participant(saved):
    result = perception.analyze(saved(CLEAN))
    assert result.by_participant["accuracy"].to_list() == pytest.approx([2 / 3, 1, 1 / 3])
    assert result.unfinished["participant"].to_list() == ["d"] and len(result.answers) == 10
    assert result.accuracy.t == pytest.approx(3**0.5 / 2) and result.side_bias.mean == pytest.approx(4 / 9)
    wilson = stats.binomtest(1, 3).proportion_ci(method="wilson")
    assert result.by_pair.row(2) == pytest.approx(("3", 3, 1 / 3, *wilson), abs=1e-6)
    assert len(perception.analyze(saved(CLEAN), trials=1).by_participant) == 4


def test_files_as_people_save_them_give_the_same_result(saved):
    expected = perception.analyze(saved(CLEAN)).summary()
    untidy = "My study\r\n\r\n" + CLEAN.title().replace(",", " ; ").replace("\n", "\r\n").replace(
        "Participant", "Subject"
    )
    assert perception.analyze(saved(untidy, encoding="utf-8-sig")).summary() == expected
    header, *rows = CLEAN.replace("response", "resp.keys").splitlines()
    each = [saved("\n".join([header, *(row for row in rows if row[0] == name)]), f"{name}.csv") for name in "abcd"]
    assert perception.analyze(each, columns={"response": "resp.keys"}).summary() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("b,2,left,left", "b,2,left,up"), r"line 6.*'up'"),
        (CLEAN.replace("b,2", ",2"), "line 6: expected a participant"),
        ("participant,response\na,left", "cannot be scored"),
        ("participant,response,target_side,correct\na,left,left,0", "contradicts"),
        ("participant,score\na,3", "no answers"),
        ("id,name,correct\n1,a,1\n2,a,0", "participant"),
        ("participant,correct\na,1\na,0\nb,1\nc,0", "is 1, but some have 2.*--trials"),
    ],
)
def test_faults_in_a_csv_are_named(saved, text, message):
    with pytest.raises(ValueError, match=message):
        perception.analyze(saved(text))


def test_row_ids_and_a_file_named_twice_add_nothing(saved):
    path = saved("id,subject,correct\n1,a,1\n2,a,0\n3,b,1\n4,b,1")
    assert perception.analyze([path, path]).by_participant.select("answers", "accuracy").rows() == [(2, 0.5), (2, 1)]


@pytest.mark.parametrize("missed", ["", "None"])
def test_a_missed_trial_is_no_wrong_answer(saved, missed):
    result = perception.analyze(saved(f"participant,key_resp.keys,key_resp.corr\na,left,1\na,{missed},0"))
    assert result.answers["correct"].to_list() == [True] and result.skipped_rows == 1


@pytest.mark.parametrize("keys", ["fj", "12"])
def test_scores_are_enough_when_responses_are_not_sides(saved, keys):
    text = "subject,response,correct_response,correct\na,{0},{0},true\na,{1},{0},false".format(*keys)
    result = perception.analyze(saved(text))
    assert result.accuracy.mean == 0.5 and result.side_bias is None


def test_a_bias_for_the_side_with_more_targets_is_not_taken_for_skill(saved):
    rows = np.arange(15 * 200)
    response = np.random.default_rng(0).choice(["left", "right"], len(rows), p=[0.9, 0.1])
    columns = {"participant": rows // 15, "target_side": np.where(rows % 15 < 8, "left", "right"), "response": response}
    result = perception.analyze(saved(pl.DataFrame(columns).write_csv()))
    assert result.accuracy.p < 0.01 < result.balanced.p and "One side held more" in " ".join(result.describe())
    assert not perception.analyze(saved(CLEAN)).sides_are_uneven


def test_too_little_for_a_test_is_said(saved, study, cli):
    assert "no t-test" in cli("study", "analyze", saved("participant,correct\na,1\nb,TRUE"))
    assert "trials: 0." in cli("study", "analyze", study.folder)


def test_answers_from_jspsych_are_scored_by_the_study(study, saved):
    trials = json.loads((study.folder / "jspsych-timeline.json").read_text())
    targets = {study.pair(pair)[0].video for pair in range(1, 5)}
    rows = [{"subject": "x", "trial_type": "instructions", "response": "Enter", "left_video": None}]
    for name, errs in (("x", False), ("y", True)):
        for trial in trials:
            button = str(int((trial["right_video"] in targets) != (errs and trial["pair"] == 2)))
            rows.append(
                {"subject": name, "trial_type": "button", "response": button, "left_video": trial["left_video"]}
            )
    result = perception.analyze(saved(pl.DataFrame(rows).write_csv()), study=study.folder)
    assert result.by_pair["accuracy"].to_list() == [1, 0.5, 1, 1] and result.skipped_rows == 1


def test_text_stays_text_and_the_tidy_csv_reads_back(saved, cli, tmp_path):
    source = saved(CLEAN.replace("\na,", "\n=1+1,").replace("\nb,", "\n<b>bold</b>,"))
    printed = json.loads(cli("study", "analyze", source, "--json"))
    assert "<b>bold" not in (tmp_path / "answers-results.html").read_text("utf-8")
    with (tidy := tmp_path / "answers-results-answers.csv").open() as file:
        assert next(csv.DictReader(file))["participant"] == "'=1+1"
    assert perception.analyze(tidy).summary().items() <= printed.items()
    assert "overwrite" in cli("study", "analyze", tidy, "--out", tmp_path / "answers-results.html", fails=True)


def test_a_pair_marked_as_missing_is_no_pair(saved):
    result = perception.analyze(saved("participant,pair,correct\na,NA,1\na,NA,0\na,1,1"))
    assert result.by_pair["pair"].to_list() == ["1"] and result.trials == 3
