import json
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import av
import numpy as np
import polars as pl
import pytest

from kinehub import perception, save_dataset
from kinehub.perception.study import occupied


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("[!.]*") if p.is_file()}


@pytest.mark.slow
def test_the_papers_design_needs_no_argument(cli, tmp_path):
    printed = cli("study", "make", tmp_path / "study")
    assert "trained on" in printed and "laban-effort" in printed and "not been validated" in printed
    study = perception.load_study(tmp_path / "study")
    assert len(list(study.folder.glob("videos/*.mp4"))) == 30
    assert sorted(s.label for s in study.stimuli if s.pair) == ["abrupt"] * 15 + ["gentle"] * 15
    assert len({stimulus.frames for stimulus in study.stimuli}) == 1
    assert study.separation["shown"]["accuracy"] < study.separation["source"]["accuracy"]


def test_a_pair_shares_its_path_and_its_person(made, reaches):
    table, subjects = (
        pl.read_csv(made.folder / "coordinates.csv"),
        dict(zip(reaches.ids, reaches.subjects, strict=True)),
    )
    for pair in map(made.pair, range(5)):
        assert subjects[pair[0].clip] == subjects[pair[1].clip]
        early, late = (table.filter(video=stimulus.video) for stimulus in pair)
        assert early["x"][6] > 48 > late["x"][6] and early["time"].to_list() == pytest.approx(np.arange(13) / 60, 1e-4)
        for dot in (early, late):
            u = (dot["x"].to_numpy() - 12) / 72
            np.testing.assert_allclose(48 - dot["y"], 144 * pair[0].curvature * u * (1 - u), atol=0.005)
    assert len({stimulus.clip for stimulus in made.stimuli}) == 10


@pytest.mark.slow
def test_the_classifier_is_given_only_what_viewers_see(reaches, design, tmp_path):
    random = np.random.default_rng(0)
    alike = [
        replace(clip, values=clip.values[:: -1 if row % 2 else 1] * (1 + 4 * (row % 2)))
        for row, clip in enumerate(reaches)
    ]
    alike = [replace(clip, fps=random.uniform(40, 50) * (1 + row % 2)) for row, clip in enumerate(alike)]
    equal = perception.make_study(tmp_path / "equal", alike, design).separation
    natural = perception.make_study(tmp_path / "natural", alike, replace(design, duration="natural")).separation
    assert equal["shown"]["accuracy"] < 0.7 and equal["source"]["accuracy"] > 0.9 and natural["shown"]["in_pairs"] > 0.9
    assert equal["shown"]["protocol"] == "5 folds by subject"


def test_exports_agree_and_the_browsers_one_holds_no_key(made):
    conditions = pl.read_csv(made.folder / "psychopy-conditions.csv")
    assert [row[f"{row['target_side']}_video"] for row in conditions.to_dicts()] == [
        made.pair(pair)[0].video for pair in range(1, 5)
    ]
    assert sorted(conditions["target_side"]) == ["left", "left", "right", "right"]
    assert json.loads((made.folder / "jspsych-timeline.json").read_text()) == conditions.drop("target_side").to_dicts()


def test_videos_tell_nothing_by_name_or_metadata(made):
    tags = set()
    for stimulus in made.stimuli:
        with av.open(str(made.folder / stimulus.video)) as video:
            tags.add(repr((video.metadata, video.streams[0].metadata, video.duration, video.streams[0].codec.name)))
        assert stimulus.label.encode() not in stimulus.video.encode() + (made.folder / stimulus.video).read_bytes()
    assert all(len({(made.folder / s.video).stat().st_size for s in made.pair(pair)}) == 1 for pair in range(5))
    assert len(tags) == 1 and "h264" in tags.pop()


@pytest.mark.slow
def test_two_studies_with_one_seed_share_no_file_name(made, reaches, design, tmp_path):
    other = perception.make_study(tmp_path, reaches, replace(design, curvature=0))
    assert not {s.video for s in made.stimuli} & {s.video for s in other.stimuli}


@pytest.mark.slow
def test_a_question_about_the_other_label_is_not_scored_backwards(reaches, design, tmp_path):
    design = replace(design, pairs=1, question="Which peaks later?")
    for labels in ((), ("early", "late")):
        with pytest.raises(ValueError, match="asks for 'late', but 'early' would be scored"):
            perception.make_study(tmp_path, reaches, replace(design, labels=labels))
    study = perception.make_study(tmp_path, reaches, replace(design, labels=("late", "early")))
    assert "Question: Which peaks later? The correct answer is the 'late' video." in study.describe()


def test_dots_made_for_a_larger_screen_give_no_black_video(reaches, tmp_path):
    dot = perception.moving_dots(reaches[:1], screen=perception.Screen(1920, 1080))[0]
    with pytest.raises(ValueError, match="leave a screen of 480 × 480"):
        perception.write_video(dot, tmp_path / "dot.mp4")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_manifest_reproduces_every_byte_or_refuses(reaches, store, cli, tmp_path):
    save_dataset(reaches, "reaches")
    options = ["--pairs", 2, "--size", "128x96", "--rate", 30, "--seed", 5, "--labels", "late", "early"]
    cli("study", "make", tmp_path / "one", "--from", "reaches", "--duration", "natural", *options)
    cli("study", "make", tmp_path / "two", "--like", tmp_path / "one/manifest.json")
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    save_dataset(reaches[2:], "reaches", replace=True)
    assert "was revision" in cli("study", "make", tmp_path / "three", "--like", tmp_path / "one", fails=True)
    assert not (tmp_path / "three").exists()


def test_a_study_with_answers_is_never_overwritten(study, reaches, design):
    token = study.answers.join(4, "consent")
    study.answers.record(study.answers.place(token)["participant"], 0, "left", 1, 1)
    before = contents(study.folder)
    for replacing in (False, True):
        with pytest.raises(FileExistsError, match="has answers"):
            perception.make_study(study.folder, reaches, design, replace=replacing)
    assert contents(study.folder) == before
    assert not [name for name in ZipFile(BytesIO(study.archive())).namelist() if "answers" in name]


def test_a_study_with_answers_from_psychopy_is_never_overwritten(study, reaches, design):
    (study.folder / "data").mkdir()
    (study.folder / "data" / "s1.csv").write_text("participant,left_video,key_resp.keys")
    with pytest.raises(FileExistsError, match="may hold answers"):
        perception.make_study(study.folder, reaches, design, replace=True)


@pytest.mark.slow
def test_replacing_is_asked_for_and_keeps_the_researchers_files(study, reaches, design, tmp_path):
    (study.folder / "consent.txt").write_text("Ours")
    study.answers.prepare()
    with pytest.raises(FileExistsError, match="--replace"):
        perception.make_study(study.folder, reaches, design)
    with occupied(study.folder), pytest.raises(OSError, match="being run"):
        perception.make_study(study.folder, reaches, design, replace=True)
    again = perception.make_study(study.folder, reaches, replace(design, pairs=2, seed=1), replace=True)
    again.answers.prepare()
    assert len(list(study.folder.glob("videos/*"))) == 4 and (study.folder / "consent.txt").read_text() == "Ours"
    with pytest.raises(FileExistsError, match="holds no study"):
        perception.make_study(tmp_path, reaches, design, replace=True)


@pytest.mark.parametrize(
    ("options", "dots"),
    [
        (["--from", "gaussian.ui-prmd", "--control", "inverted", "--mask", 7], 20),
        (["--from", "demo-exercises", "--point", "wrist"], 1),
    ],
)
@pytest.mark.slow
def test_studies_of_skeletons(cli, train, tmp_path, options, dots):
    labels = sorted(set(train.labels))[:2]
    cli("study", "make", tmp_path, *options, "--labels", *labels, "--pairs", 1, "--size", 64, "--rate", 10)
    assert pl.read_csv(tmp_path / "coordinates.csv")["dot"].n_unique() == dots


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "demo-exercises"], "Name two"), (["--from", "quick.ui-prmd"], "Expected a generator"),
        (["--from", "demo-exercise"], "Did you mean"), (["--pairs", 501], "at most 500"),
        (["--size", "big"], "640x480"),
        (["--from", "gaussian.ui-prmd", "--against", "inverted", "--mask", 999, "--duration", 99], "positions of dots"),
        (["--duration", "long"], "natural"), (["--curvature", 2], "-1 to 1"), (["--labels", "a", "a"], "different"),
        (["--from", "demo-exercises", "--labels", "a", "b"], "Unknown label"),
    ],
)  # fmt: skip
def test_bad_options_leave_nothing_behind(cli, tmp_path, options, message):
    assert message in cli("study", "make", tmp_path / "study", *options, fails=True)
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize("source", ["demo-exercises", "gaussian.ui-prmd"])
def test_a_clip_can_be_paired_with_its_own_control(cli, tmp_path, source):
    cli("study", "make", tmp_path, "--from", source, "--against", "inverted", "--pairs", 1, "--size", 64, "--rate", 5)
    study, table = perception.load_study(tmp_path), pl.read_csv(tmp_path / "coordinates.csv")
    intact, inverted = (table.filter(video=stimulus.video) for stimulus in study.pair(1))
    assert [stimulus.label for stimulus in study.pair(1)] == ["intact", "inverted"]
    np.testing.assert_allclose(intact["y"], 64 - inverted["y"], atol=0.002)
    assert intact.filter(dot="head")["y"].mean() < 32 and study.separation["shown"]["accuracy"] > 0.9


def test_stored_files_of_another_version_or_study_are_refused(study):
    study.answers.prepare()
    with pytest.raises(ValueError, match="another study"):
        replace(study, stimuli=study.stimuli[::-1]).answers.prepare()
    with study.answers._open(write=True) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="format version 2"):
        perception.analyze(study.folder)
    for change, message in (({"format_version": 3}, "format version 3"), ({"stimuli": []}, "damaged")):
        (study.folder / "manifest.json").write_text(json.dumps(study.manifest() | change))
        with pytest.raises(ValueError, match=message):
            perception.load_study(study.folder)


def test_a_study_of_one_person_against_another_is_made_without_a_figure_for_a_classifier(reaches, design, tmp_path):
    study = perception.make_study(tmp_path / "study", reaches.with_columns(subject=reaches.labels), design)
    assert study.separation == {"shown": None, "source": None}


def test_a_question_about_the_control_is_not_scored_backwards(train, design, tmp_path):
    with pytest.raises(ValueError, match="asks for 'inverted', but 'intact' would be scored"):
        perception.make_study(tmp_path, train, replace(design, against=("inverted",), question="Which is upside down?"))


def test_a_study_of_format_1_opens_and_warns_of_a_question_that_is_scored_backwards(study):
    study.answers.join(4, "consent")
    manifest = study.manifest() | {"format_version": 1}
    del manifest["body"]
    for name in ("body_label", "body_point", "continuum", "level_column", "repeats"):
        del manifest["design"][name]
    for stimulus in manifest["stimuli"]:
        del stimulus["level"]
    manifest["design"]["question"] = "Which is later?"
    (study.folder / "manifest.json").write_text(json.dumps(manifest))
    result = perception.analyze(study.folder)
    assert len(result.unfinished) == 1 and "Warning: the question asks for 'late'" in result.describe()[-1]
    assert perception.Design.from_dict(result.study.design).pairs == 4
