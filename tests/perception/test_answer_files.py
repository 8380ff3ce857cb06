import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from kinehub import perception

CASES = Path(__file__).with_name("answers")
TARGETS = {1: "left", 2: "right", 3: "right", 4: "left"}


def files_of(case):
    path = CASES / case
    return sorted(path.glob("*.csv")) if path.is_dir() else [path]


def figures(summary):
    return (*(summary[name] for name in ("finished", "unfinished", "trials", "missed")), summary["accuracy"]["mean"])


@pytest.fixture
def analyzed(tmp_path):
    def analyze(content, **options):
        text = content if isinstance(content, str) else pl.DataFrame(content, infer_schema_length=None).write_csv()
        (tmp_path / "answers.csv").write_text(text)
        return perception.analyze(tmp_path / "answers.csv", **options)

    return analyze


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("psychopy-practice", (3, 0, 4, 0, 0.75)),
        ("psychopy-repeats", (2, 1, 12, 0, 0.875)),
        ("psychopy-second-keyboard", (3, 0, 4, 0, 0.75)),
        ("psychopy-time-out", (3, 0, 4, 1, 0.75)),
        ("windows-1252.csv", (3, 0, 4, 0, 0.75)),
        ("ten-trials.csv", (3, 1, 10, 0, 0.8)),
    ],
)
def test_a_case_gives_its_figures_however_often_its_folder_is_analysed(cli, tmp_path, case, expected):
    summary = perception.analyze(files_of(case)).summary()
    assert figures(summary) == pytest.approx(expected)
    for path in files_of(case):
        shutil.copy(path, tmp_path)
    first, second = (json.loads(cli("study", "analyze", *sorted(tmp_path.glob("*.csv")), "--json")) for _ in "12")
    assert first == second and summary.items() <= first.items()
    tidy = perception.analyze(list(tmp_path.glob("*-results-*.csv"))).summary()
    assert (tidy["finished"], tidy["accuracy"]) == (summary["finished"], summary["accuracy"])


def test_three_of_four_people_give_the_p_value_of_three():
    assert perception.analyze(CASES / "ten-trials.csv").accuracy.p == pytest.approx(0.035, abs=5e-4)


def test_a_typo_is_named_by_its_line_even_beside_scores():
    with pytest.raises(ValueError, match=r"line 2: .*'lefft'"):
        perception.analyze(CASES / "one-typo.csv")


def test_someone_whose_file_was_taken_away_does_not_return_through_the_earlier_table(cli, tmp_path):
    for path in files_of("psychopy-practice"):
        shutil.copy(path, tmp_path)
    cli("study", "analyze", *sorted(tmp_path.glob("*.csv")))
    (tmp_path / "s3.csv").unlink()
    assert perception.analyze(list(tmp_path.glob("*.csv"))).participants["participant"].sort().to_list() == ["s1", "s2"]


@pytest.mark.parametrize(
    ("column", "practice", "main"),
    [
        ("block", "Practice 1", "main"),
        ("practice", "TRUE", "FALSE"),
        ("prac_loop.thisN", "0", ""),
        ("trial_type", "training", "test"),
    ],
)
def test_practice_is_left_out_however_it_is_marked(analyzed, column, practice, main):
    result = analyzed(f"participant,{column},pair,correct\na,{practice},1,0\na,{main},1,1\na,{main},2,1")
    assert (result.trials, result.accuracy.mean) == (2, 1)


def test_pairs_may_be_counted_from_zero(analyzed):
    assert analyzed("participant,pair,correct\na,0,0\na,1,1").accuracy.mean == 0.5


def test_two_keyboards_that_could_hold_the_answers_are_asked_about(analyzed):
    text = "participant,key_resp.keys,key_resp.corr,key_resp_2.keys,key_resp_2.corr\na,left,0,,\na,,,left,1"
    with pytest.raises(ValueError, match="--column response=key_resp_2_keys"):
        analyzed(text)
    result = analyzed(text, columns={"response": "key_resp_2.keys"})
    assert (result.trials, result.accuracy.mean) == (1, 1)


def test_starting_again_is_no_further_round_and_a_whole_round_is_asked_about(analyzed):
    def session(name, pairs):
        return [{"participant": name, "pair": pair, "correct": 1} for pair in pairs]

    usual = session("a", "1234") + session("b", "1234")
    result = analyzed(usual + session("again", "121234") + session("twice half", "1212"))
    assert result.by_participant["participant"].to_list() == ["a", "b", "again"]
    with pytest.raises(ValueError, match="is 4, but some have 8"):
        analyzed(usual + session("c", "12341234"))
    assert len(analyzed(usual + session("c", "12341234"), trials=8).by_participant) == 1


def test_empty_cells_of_a_prepared_sheet_do_not_finish_someone_who_left(analyzed):
    scores = {"all": "1111", "missed one": "1 11", "missed the last": "111 ", "left": "11  ", "slept": "   1"}
    rows = [f"{name},{pair},{score}" for name, own in scores.items() for pair, score in enumerate(own)]
    result = analyzed("\n".join(["participant,pair,correct", *rows]))
    assert result.unfinished["participant"].to_list() == ["left", "slept"] and result.missed == 2


def jspsych(screens, scored=False):
    """Two people, of whom the second errs on pair 2. Each screen is its stimulus and its response, or `answer`."""
    rows = []
    for name in "ab":
        for pair, side in TARGETS.items():
            is_wrong = (name, pair) == ("b", 2)
            for stimulus, response in screens:
                row = {"subject": name, "trial_type": "html-button-response", "stimulus": stimulus.format(pair)}
                row |= {"pair": pair, "target_side": side, "response": response}
                if response == "answer":
                    row["response"] = str(int((side == "right") != is_wrong))
                    row |= {"correct": not is_wrong} if scored else {}
                rows.append(row)
    return rows


@pytest.mark.parametrize("scored", [False, True])
@pytest.mark.parametrize(
    "screens",
    [
        [("Which?", "answer"), ("Next", "0")],
        [("+", "null"), ("videos/a{}.mp4", "0"), ("videos/b{}.mp4", "answer")],
        [("", "0"), ("", "answer"), ("", "0")],
    ],
)
def test_a_next_button_is_no_answer(analyzed, screens, scored):
    assert figures(analyzed(jspsych(screens, scored)).summary()) == (2, 0, 4, 0, 0.875)


def test_two_screens_that_could_hold_the_answer_are_asked_about(analyzed):
    with pytest.raises(ValueError, match="line 2: expected one answer to this pair"):
        analyzed(jspsych([("Which?", "answer"), ("Sure?", "answer")]))
