import pytest
from uploads import content, exercises, real_lab

from kinehub import Clips, import_recordings, load_dataset, write, zoo
from kinehub.analysis.projects import corrections
from kinehub.analysis.projects.project import Project
from kinehub.analysis.projects.review import LEFT_OUT, Review
from kinehub.analysis.projects.saving import Saved, earlier_recordings, save
from kinehub.analysis.projects.tables import project_measures
from kinehub.analysis.projects.teaching import learn
from kinehub.analysis.projects.training import train as train_model
from kinehub.analysis.projects.uploads import write_files
from kinehub.core.tables import write_csv


def saved_clips(name="lab"):
    return Clips(load_dataset(name, split="train"))


def test_a_save_replaces_the_clips_of_its_project_and_keeps_all_others(project, train, tmp_path):
    write(train[5], tmp_path / "a.trc")
    import_recordings(tmp_path / "a.trc", "lab")
    project.add([("a.trc", content(train[0])), ("b.trc", content(train[1]))])
    assert earlier_recordings(Review.of(project), "lab") == (["a"], [])
    first = save(Review.of(project), "lab")
    assert sorted(saved_clips().ids) == ["a", "a (2)", "b"]
    assert save(Review.of(project), "lab").revision == first.revision
    assert Saved.of(Review.of(project)).is_current(Review.of(project), "lab")

    checked = Review.of(project).checked["a.trc"]
    corrections.split(project, checked, checked.pieces[0])
    project.remove(["b.trc"])
    review = Review.of(project)
    assert not Saved.of(review).is_current(review, "lab")
    assert earlier_recordings(review, "lab") == (["a"], ["b"])
    save(review, "lab")
    assert list(saved_clips().lengths) == [
        len(train[5].values),
        *(piece.end - piece.start for _, piece, _ in review.listed),
    ]

    other = Project.named("other")
    other.add([("c.trc", content(train[2]))])
    assert save(Review.of(other), "lab").clips == 4
    assert save(Review.of(other), "lab", alone=True).clips == 1


def test_labels_are_saved_as_typed_and_the_manifest_repeats_the_save(project, train, tmp_path):
    files = {"s1/a.trc": content(train[0])}
    project.add(files.items())
    project.state(list(files), "label", 'a, "b"')
    project.state(list(files), "Age group", "old")
    project.read_as(list(files), fps=60.0)
    checked = Review.of(project).checked["s1/a.trc"]
    corrections.split(project, checked, checked.pieces[0])
    checked = Review.of(project).checked["s1/a.trc"]
    corrections.label(project, checked, checked.pieces[0], "<b>up</b>")
    save(Review.of(project), "lab")
    write_files(tmp_path / "files", files)
    write_csv(Review.of(project).manifest(), tmp_path / "manifest.csv")
    import_recordings(tmp_path / "files", "again", manifest=tmp_path / "manifest.csv")
    for clips in (saved_clips(), saved_clips("again")):
        assert (list(clips.labels), list(clips.fps)) == (["<b>up</b>", 'a, "b"'], [60, 60])
        assert list(clips.column("age_group")) == ["old", "old"]
        assert clips[1].positions == pytest.approx(train[0].positions[checked.pieces[1].start :], abs=1e-4)


@pytest.mark.slow
def test_one_example_of_each_teaches_the_rest(project, test):
    files = exercises(test)
    truth = {file: file[3:-4] for file in files}
    project.add(files.items())
    project.name_by(list(files), "{subject}/*")
    first, *others = [file for file in files if file.startswith("p0")]
    project.state([first], "label", truth[first])
    lesson = learn(review := Review.of(project))
    assert truth[lesson.questions(review)[0][0].checked.file] != truth[first]  # it asks about another movement
    assert truth[lesson.questions(review)[-1][0].checked.file] == truth[first]

    for file in others:
        project.state([file], "label", truth[file])
    review = Review.of(project)
    assert lesson.is_stale(review)
    lesson = learn(review)
    proposals = [(listed, found.label) for listed, found in lesson.questions(review)]
    corrections.accept_proposals(project, proposals[:-1])
    assert lesson.questions(Review.of(project))[0][0].key == proposals[-1][0].key  # the only one without a label
    corrections.accept_proposals(project, proposals)
    review = Review.of(project)
    assert {each.checked.file: each.label for each in review.listed} == truth
    sentences, result = train_model(review, "lab", "transfer", "mine")
    assert result is None  # since the proposals cannot test the model
    assert "9 clips" in sentences[0]
    assert list(saved_clips().column("labelled_by")).count("model") == 6
    save(review, "other")
    with pytest.raises(ValueError, match="mine is a model of lab"):
        train_model(review, "other", "transfer", "mine")


@pytest.mark.slow
def test_real_people_are_added_on_a_later_day(project, sources):
    lab = real_lab(sources)
    later = {file: lab.pop(file) for file in list(lab) if file.startswith("s5")}
    project.add(lab.items())
    project.name_by(list(lab), "{subject}/{label}{trial}")
    assert save(Review.of(project), "lab").clips == 13

    Project.named("lab").add(later.items())
    review = Review.of(Project.named("lab"))
    assert [each.file for each in review.having(LEFT_OUT)] == ["s5/DJ1_forces.mot"]
    train_model(review, "lab", "transfer", "mine")
    clips = saved_clips()
    assert (len(clips), len(set(clips.subjects)), zoo.load("mine").training_.clips) == (15, 9, 15)

    table, _ = project_measures(review, "pelvis")
    assert table["id"].to_list() == [each.checked.file[:-4] for each in review.listed]
    knee = table.filter(id="s4/DJ1")["right_knee_flexion_peak"].item()
    assert knee == pytest.approx(112.9, abs=10)  # by the makers' inverse kinematics
