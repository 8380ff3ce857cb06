"""Each page with real recordings."""

import pytest
from playwright.sync_api import expect

from kinehub import Clips, analysis, load_dataset, zoo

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
