"""Each page with real recordings."""

import numpy as np
import pytest

from kinehub import Clips, analysis, load_dataset, save_dataset, zoo
from kinehub.hub.store import DATASETS
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files

pytestmark = pytest.mark.slow


def test_gait_shows_the_plates_and_events_of_a_real_walk_on_one_clock(visit, store, sources):
    with Files([sources / "gait-lab"], r"HC031A06\.c3d") as files:
        (clip,) = [parse(content, "walk.c3d") for content in files.values()]
    save_dataset(clip, "walk")
    page = visit("Gait", dataset="walk")
    figure, events = page.python()["figure"], analysis.gait_events(clip)
    assert clip.start_time > 0
    for plate in (trace for trace in figure.data if trace.name.startswith("plate")):
        loaded = plate.x[np.argmax(plate.y > 20)]
        assert np.abs(events.filter(event="strike")["time"].to_numpy() - loaded).min() < 0.03
    assert {"plate 1", "left", "right"} <= {trace.name for trace in figure.data}
    assert 1 < page.view("Gait cycle").python()["cycles"]["vertical_force"].max() < 1.6
    assert page.set("Body mass", 500.0).python()["cycles"]["vertical_force"].max() < 0.2
    assert page.view("Parameters").python()["parameters"].equals(analysis.gait_parameters(analysis.strides(clip)))
    assert visit("Datasets", dataset="walk", view="Channels").python()["figure"].data


def test_a_fetched_dataset_follows_from_page_to_page(app, sources):
    app.open("datasets?dataset=utd-mhad", "utd-mhad is not on this machine yet")
    app.type("Folder or archive", sources / "utd-mhad")
    app.sees("source=")
    app.page.get_by_role("button", name="Fetch").dblclick()
    app.sees("frames at 30 fps")
    app.type("Clip (1 to 431)", 300)
    clip = Clips(load_dataset("utd-mhad", split="train"))[299]
    app.sees(caption := f"{clip.id} · {clip.label}")
    app.go_to("Biomechanics", "knee flexion", caption)
    app.has_query(dataset=["utd-mhad"], clip=["300"])
    assert len(DATASETS.versions("utd-mhad")) == 1


def test_fetching_brings_in_real_clips_beside_the_samples(visit, store, sources):
    page = visit("Generators", generator="flow.laban-effort")
    assert page.widget("Held against").value == "demo-reaches"
    page.click("Fetch")
    assert page.widget("Held against").value == "laban-effort.strokes"
    assert page.python()["own"].ids[0] in load_dataset("laban-effort.strokes", split="train")["id"]
    assert "A copy would give 0" in page.view("Nearest neighbours").said()


def test_markers_predicted_from_video_against_their_reference(visit, store, sources):
    data = load_dataset("opencap-video")
    zoo.save(model := zoo.create("pca-ridge").fit(data["train"]), "from-video")
    errors = analysis.marker_errors(model.predict(clip := Clips(data["test"])[0]), clip)
    page = visit("Biomechanics", dataset="opencap-video", split="test", view="Against reference", by="from-video")
    assert f"{errors['marker error (mm)']:.1f}" in page.said("metric")
    assert page.python()["errors"] == errors
    assert "learned from all" in page.set("Split", "train").said("error")
    assert not page.test.metric
