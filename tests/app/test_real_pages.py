"""Each page with real recordings."""

import pytest
from playwright.sync_api import expect

from kinehub import Clips, analysis, load_dataset, write, zoo

pytestmark = pytest.mark.slow


def test_a_fetched_dataset_follows_from_page_to_page(app, sources):
    app.open("datasets?dataset=utd-mhad", "utd-mhad is not on this machine yet")
    app.type("Folder or archive", sources / "utd-mhad")
    app.sees("source=")
    app.click("Fetch")
    app.sees("frames at 30 fps")
    app.type("Clip (1 to 431)", 300)
    clip = Clips(load_dataset("utd-mhad", split="train"))[299]
    app.sees(caption := f"{clip.id} · {clip.label}")
    app.go_to("Transforms", "Variance explained", caption)
    app.go_to("Biomechanics", "left knee flexion", caption)
    app.has_query(dataset=["utd-mhad"], clip=["300"])
    app.open("models?dataset=utd-mhad&score=quick.utd-mhad&score=legendre-forest&view=Compare", "Gains and losses")
    app.sees(f"{zoo.load('quick.utd-mhad').evaluations_[0].value:.1%}", "(test split, held-out people)")
    app.view("Mistakes", "What speaks for", "green is saliency")
    app.open("perception?source=utd-mhad", "arm cross", "point_lights")
    app.sees_two_videos()


def test_real_profiles_beside_synthetic_ones(app, sources):
    name, dataset = "flow.laban-effort", "laban-effort.strokes"
    real = Clips(load_dataset(dataset, split="train"))
    app.open(f"generators?generator={name}", "real: ", f"synthetic: {name}", "one standard deviation")
    assert app.python()["own"].ids[0] in real.ids
    app.view("Nearest neighbours", "nearest real clip", "A copy would give 0")
    app.go_to("Datasets", "synthetic-0")
    app.choose("Dataset", dataset)
    app.sees(real.ids[0], "time (s)")
    app.python()
    app.go_to("Biomechanics", "Biomechanics needs 3D skeletons")
    app.open(f"models?dataset={dataset}&score=cnn&score=quick&view=Mistakes&explain=first", "Grad-CAM")
    app.sees("signs of")


def test_markers_predicted_from_video_against_their_reference(app, sources):
    data = load_dataset("opencap-video")
    zoo.save(model := zoo.create("pca-ridge").fit(data["train"]), "from-video")
    errors = analysis.marker_errors(model.predict(clip := Clips(data["test"])[0]), clip)
    app.open(
        "biomechanics?dataset=opencap-video&split=test&view=Against+reference&by=from-video", f"reference: {clip.id}"
    )
    app.sees(f"marker error (mm){errors['marker error (mm)']:.1f}", "left knee flexion")
    assert app.python()["errors"] == errors
    app.open("biomechanics?dataset=opencap-video&split=train&view=Against+reference&by=from-video", "learned from all")
    expect(app.main).not_to_contain_text("marker error")


@pytest.mark.parametrize("dataset", ["demo-exercises", "utd-mhad"])
def test_from_uploads_to_a_trained_model(app, server, request, tmp_path, dataset):
    if dataset != "demo-exercises":
        request.getfixturevalue("sources")
    clips, files = Clips(load_dataset(dataset, split="train")), {}
    people, labels = sorted(set(clips.subjects))[:3], sorted(set(clips.labels))[:2]
    for number, person in enumerate(people):
        for label in labels:
            for trial, clip in enumerate(clips[(clips.subjects == person) & (clips.labels == label)][:2]):
                write(clip, path := tmp_path / f"p{number}_{label}_{trial}.trc")
                files[path.name] = path.read_bytes()
    first = clips[(clips.subjects == people[0]) & (clips.labels == labels[0])][0]
    app.open("your-data", "From your recordings to a model")
    app.upload(files | {"broken.c3d": b"not a recording"})
    app.sees("broken.c3d", "Tallest posture", f"p0_{labels[0]}_0.trc", f"{first.duration:.1f} s")
    app.view("Save and train", "Clips without a label: 12")
    app.type("Pattern of the file names", "{subject}_{label}_{trial}")
    app.sees("Classes2")
    app.view("Segments and labels", f"segment 1: {labels[0]}")
    app.click("Split in two")
    app.sees(f"[(0, {(half := len(first.values) // 2)}), ({half}, {len(first.values)})]")
    app.page.get_by_role("slider", name="Frames").first.press("ArrowRight")
    app.sees(f"[(1, {half}), ")
    app.type("Label of the segment", labels[1])
    expect(app.player).to_contain_text(f"segment 1: {labels[1]}")

    app.view("Classify", "analysis.label")
    app.sees("seconds", "unlike everything", f"quick.{'ui-prmd' if dataset == 'demo-exercises' else ''}")
    app.view("Save and train", "People3", "Classes2", "Clips13")
    if dataset == "demo-exercises":
        app.type("Name of the dataset", "../outside")
        app.sees("'../outside'")
        app.click("Save the dataset")
        app.sees("Expected a dataset name")
    app.type("Name of the dataset", name := f"my-{dataset}")
    app.sees(f"'{name}'")
    app.click("Save the dataset")
    app.sees(f"Saved {name}@", "13 from 12 recordings", "broken.c3d")
    saved = Clips(load_dataset(name, split="train"))
    assert (saved[0].label, saved[0].subject, saved[1].label) == (labels[1], "p0", labels[0])
    assert saved[0].positions == pytest.approx(first.positions[1:half], abs=1e-4)
    app.click("Train quick")
    app.sees(f"Saved quick.{name}@", "predicted")
    model = zoo.load(f"quick.{name}")
    assert model.score(saved) > 0.8
    app.sees(f"Accuracy {model.evaluations_[0].value:.1%}")
    app.open(f"models?dataset={name}&score=", f"result quick.{name}")


def test_a_model_that_does_not_fit_gets_a_plain_message(app, server):
    rows = "\n".join(f"{frame / 30},{frame},0,1" for frame in range(40))
    app.open("your-data?view=Classify", "From your recordings")
    app.upload({"../../../escaped.csv": f"time,pen_x,pen_y,pen_z\n{rows}".encode()})
    expect(app.page.get_by_test_id("stAlertContentError")).to_be_visible()
    app.sees("The model")
    written = list(server.store.parent.rglob("escaped.csv"))
    assert [path.parent.name for path in written] == ["recordings"]
