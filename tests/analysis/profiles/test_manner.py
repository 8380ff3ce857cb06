from dataclasses import replace

import numpy as np
import pytest
from reaches import FPS, SECONDS, minimum_jerk, reaches

from kinehub import Clip, Clips, analysis, load_dataset, plots, zoo
from kinehub.analysis.profiles import manner, realism
from kinehub.analysis.profiles.generator_scores import Judge, assess_generators
from kinehub.zoo.base.generator import Generator, Samples

REAL = reaches()


def profiles(speeds, labels, fps=100):
    arrays = [np.outer(speed, [1, 1, 1]).astype("f") for speed in speeds]
    return Clips([Clip(array, ("a",), fps, "m", label=label) for array, label in zip(arrays, labels, strict=True)])


@pytest.mark.parametrize("label", ["a bump", "the bump"])  # the first and the second class
def test_grad_cam_finds_a_planted_bump(label):
    random, time = np.random.default_rng(0), np.arange(201) / 100
    moments, planted = random.uniform(0.3, 1.7, 160), np.arange(160) % 2 == 1
    speeds = 1 + 0.3 * np.sin(np.pi * time / 2) + random.normal(0, 0.05, (160, 201))
    speeds += planted[:, None] * np.exp(-(((time - moments[:, None]) / 0.06) ** 2))
    clips = profiles(speeds, np.where(planted, label, "plain").tolist())
    model = zoo.create("cnn", signal="speed", epochs=25).fit(clips[:120])
    table = manner.grad_cam(model, clips[121::2])
    found = np.array([own["time"][own["attention"].arg_max()] for own in table.partition_by("clip")])
    assert set(table["explained"]) == {label}
    assert np.abs(found - moments[121::2]).max() < 0.12
    with pytest.raises(ValueError, match="Unknown label"):
        manner.grad_cam(model, clips, "dent")


@pytest.mark.slow
def test_equal_shapes_are_at_chance_once_duration_and_amplitude_are_gone():
    random = np.random.default_rng(0)
    labels = ["low", "high"] * 60
    speeds = [(1 + random.random(40)) * (3 if label == "high" else 1) for label in labels]
    assert manner.shape_accuracy(profiles(speeds, labels)).accuracy < 0.62
    rising = [np.sort(speed) if label == "high" else speed for speed, label in zip(speeds, labels, strict=True)]
    assert manner.shape_accuracy(profiles(rising, labels)).accuracy > 0.95


def test_own_units_remove_the_pace_of_each_person():
    pace = np.array([2.0 ** int(subject[1]) for subject in REAL.subjects])
    paced = Clips([
        replace(clip, values=(clip.values * k ** np.arange(1, 4)).astype("f"), fps=FPS * k)
        for clip, k in zip(REAL, pace, strict=True)
    ])  # fmt: skip
    np.testing.assert_allclose(manner.per_person(paced).batch().values, manner.per_person(REAL).batch().values, 1e-4)
    result = manner.cross_validate_per_person(zoo.create("quick"), paced, 3)
    assert (result.accuracy, "own unlabelled trials" in result.protocol) == (1, True)


def test_envelopes_neighbours_and_distances_of_known_profiles():
    ramp = np.linspace(1, 2, 101)
    real = profiles([ramp, 3 * ramp, ramp[::-1]], "aab")
    assert realism.envelopes(real).row(99) == ("a", 1, pytest.approx(4), pytest.approx(2))
    rows, cosines = realism.cosine_neighbours(real, profiles([9 * ramp[::-1], 5 * ramp], "ba"))
    assert (rows.tolist(), cosines) == ([1, 1, 0], pytest.approx(1))
    assert realism.nearest_distances(real, profiles([1.1 * ramp], "a", fps=50)) == pytest.approx(
        np.hypot(np.log(1.1), np.log(2)), 1e-4
    )


def test_a_forest_is_at_chance_only_between_like_profiles():
    many, others = reaches(each=15), reaches(each=15, seed=1)
    assert realism.forest_test(many, others) < 0.6
    assert realism.forest_test(many, others.with_columns(fps=60.0)) > 0.95
    assert realism.distance_ratio(many, others, reaches(each=15, seed=2)) == pytest.approx(1, abs=0.25)


class Copier(Generator):
    architecture = "copier"

    def __init__(self, swap=False):
        self.swap = swap

    def _fit(self, clips, codes):
        self.known = [clips[codes == code ^ self.swap] for code in (0, 1)]

    def _sample(self, codes, styles, random):
        batch = Clips([self.known[code][random.integers(len(self.known[code]))] for code in codes]).batch()
        return Samples(batch.values, batch.lengths, batch.fps)


@pytest.mark.slow
def test_assessment_exposes_copying_and_wrong_labels():
    judges = {"quick": Judge(zoo.create("quick", mixtures=2))}
    found = assess_generators({"copier": Copier(), "liar": Copier(True)}, REAL, folds=2, judges=judges)
    _, copier, liar = found.rows
    assert [(row["trts_quick"], row["tstr_quick"]) for row in found.rows] == [(None, 1), (1, 1), (0, 0)]
    assert copier["distance_ratio"] == pytest.approx(0, abs=1e-2) == liar["distance_ratio"]
    for held_out, samples in zip(found.real, found.samples["copier"], strict=True):
        assert realism.nearest_distances(held_out, samples).min() > 1e-4  # it never saw the people of its fold


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (REAL[REAL.labels == "gentle"], "two or more labels"),
        (REAL.with_columns(label=REAL.subjects), "cannot be measured"),
    ],
)
def test_assessment_refuses_too_little_data(data, message):
    with pytest.raises(ValueError, match=message):
        assess_generators({"flow": zoo.create("flow")}, data)


@pytest.mark.parametrize("generators", [["flow"], {"flow": "flow"}, {}])
def test_assessment_shows_how_to_name_generators(generators):
    with pytest.raises(ValueError, match=r"zoo.create\('flow'\)"):
        assess_generators(generators, REAL)


@pytest.mark.slow
def test_assessment_holds_out_no_profile_that_an_init_learned_from():
    people = np.unique(REAL.subjects)
    known = np.isin(REAL.subjects, people[:2])
    parent = zoo.create("cvae", epochs=1).fit(REAL[known])
    found = assess_generators({"mine": zoo.create("cvae", init=parent, epochs=1)}, REAL, folds=2, judges={})
    assert set(Clips(found.real).subjects) == set(people[2:])
    assert f"left out {known.sum()} clips that it learned from" in found.protocol


def test_plots_show_every_label():
    lopsided = REAL.with_columns(label=["common"] * 30 + ["rare"] * 2 + ["common"] * 28)
    titles = [title.text for title in plots.neighbours(lopsided, {"same": REAL}).layout.annotations]
    assert [title.split()[-1] for title in titles] == ["(common)"] * 4 + ["(rare)"] * 2
    assert len(set(titles)) == 6


def motive_export(path, seconds, random):
    """Nine reaches out to one of three targets and back, with four markers on the arm, in millimetres and y up."""
    rest, pieces = np.zeros((60, 3)), []
    for trial in range(9):
        target = np.array([0.2 * (trial % 3 - 1), 0.1, 0.35])
        out, back = minimum_jerk(seconds * random.lognormal(0, 0.08), 1), minimum_jerk(1.0, 1)[::-1]
        pieces += [rest, np.outer(out, target), rest[:20] + target, np.outer(back, target)]
    wrist = np.vstack([*pieces, rest])
    markers = np.hstack([share * wrist + [0, 1.2 - 0.3 * share, 0.3 * share] for share in (0.1, 0.5, 1, 1.1)])
    markers = 1000 * markers + random.normal(0, 0.03, markers.shape)
    header = [
        "Format Version,1.23,Take Name,take,Capture Frame Rate,120.000000,Export Frame Rate,120.000000,"
        f"Total Exported Frames,{len(markers)},Length Units,Millimeters,Coordinate Space,Global",
        "",
        ",Type" + ",Marker" * 12,
        ",Name" + "".join(f",m{number}" * 3 for number in (1, 2, 3, 4)),
        ",ID" + "".join(f",{number}" * 3 for number in (1, 2, 3, 4)),
        "," + ",Position" * 12,
        "Frame,Time (Seconds)" + ",X,Y,Z" * 4,
    ]
    frames = np.arange(len(markers))
    rows = np.column_stack([frames, frames / FPS, markers])
    np.savetxt(path, rows, ["%d", *["%.4f"] * 13], ",", header="\n".join(header), comments="")


@pytest.mark.slow
def test_the_papers_course_from_optitrack_exports_to_samples(cli, store, tmp_path):
    random, folder = np.random.default_rng(0), tmp_path / "takes"
    folder.mkdir()
    for person in range(5):
        for label, seconds in SECONDS.items():
            motive_export(folder / f"p{person}_{label}.csv", seconds * random.lognormal(0, 0.05), random)
    options = ["--pattern", "{subject}_{label}.csv", "--segment", "reaches", "--profile", "m3"]
    cli("import", folder, "--name", "pointing", *options)
    clips = Clips(list(load_dataset("pointing").values()))
    assert np.unique(clips.column("recording"), return_counts=True)[1].tolist() == [9] * 10
    travelled = clips.batch().sum(clips.batch().values[:, 0]) / FPS
    np.testing.assert_allclose(np.quantile(travelled, [0.1, 0.9]), [0.364, 0.415], rtol=0.03)
    assert analysis.cross_validate(zoo.create("quick"), clips).accuracy == 1

    cli("train", "flow", "pointing", "--split", "all", "--set", "epochs=8", "--out", tmp_path / "flow")
    cli("generate", tmp_path / "flow", "-n", 60, "--name", "made")
    assert zoo.create("quick").fit(load_dataset("made", split="train")).score(clips) > 0.95
