"""What only a browser shows of a project: folders, restarts, hasty clicks and video."""

import numpy as np
import pytest
from filmed import write_video
from playwright.sync_api import expect
from uploads import bare_csv, real_lab

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.analysis.projects.project import Project
from kinehub.analysis.projects.review import Review
from kinehub.analysis.projects.training import train as train_model
from kinehub.analysis.projects.uploads import write_files
from kinehub.loaders.pose.environment import environment
from kinehub.loaders.recordings import parse
from kinehub.loaders.sources import Files
from kinehub.loaders.video import frames
from kinehub.plots.video_overlay import overlaid

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def lab(sources):
    return real_lab(sources)


@pytest.fixture(scope="module")
def engine(server):
    """The server's store gets the MediaPipe that other tests use too."""
    installed = environment("mediapipe")
    installed.build()
    (server.store / "cache" / "pose").mkdir(parents=True, exist_ok=True)
    (server.store / "cache" / "pose" / "mediapipe").symlink_to(installed.folder)


def add_folder(app, folder, files):
    write_files(folder, files)
    app.page.locator("input[webkitdirectory]").set_input_files(folder)


def test_a_lab_is_mended_saved_and_added_to_after_a_restart(app, server, lab, tmp_path):
    first = {name: body for name, body in lab.items() if name.startswith(("s4/DJ", "s4/walk", "HC002", "HC031"))}
    first["s6/DJ1.csv"] = bare_csv(parse(lab["s5/DJ2.trc"], "DJ2.trc"))
    first["s6/walking2.c3d"] = next(body[:150_000] for name, body in lab.items() if name.startswith("HC055"))
    first["s6/empty1.mp4"] = b""
    Project.named("clinic")
    app.open("your-data?project=clinic", "clinic is empty")
    add_folder(app, tmp_path / "monday", first)
    app.sees("6 of 9 files ready", "gives subject HC002, label walking")
    app.click("Apply")
    app.sees("3 subjects · 2 labels")
    app.view("Save and train", "3 files will not go in", "It is cut off", "It states no unit", "not a readable video")
    app.click("Mend them under Check")
    app.sees("It is in mm")
    app.click("It is in mm")
    app.sees("7 of 9 files ready")
    app.view("Save and train", "2 files will not go in")
    app.click("Save the dataset")
    app.sees("holds the project as it is now")

    app.page.goto("about:blank")
    server.kill()
    server.start()
    app.open("your-data?project=clinic&view=Save+and+train", "7 of 9 files ready", "holds the project as it is now")
    add_folder(app, tmp_path / "friday", {"s5/DJ1.trc": lab["s5/DJ1.trc"]})
    app.sees("8 clips · 5 subjects · 2 labels", "has changed since")
    app.click("Save and train")
    app.sees("learned from 8 clips", "Accuracy")
    clips = Clips(load_dataset("clinic", split="train"))
    assert sorted(set(clips.subjects)) == ["HC002", "HC031", "s4", "s5", "s6"]
    assert all(1 < np.nanmax(clip.positions[..., 2]) < 2.5 for clip in clips)


def test_hasty_clicks_change_only_what_they_were_meant_for(app, lab):
    project, files = Project.named("hasty"), ["s4/STS1.trc", "s5/DJ1.trc", "s5/DJ2.trc"]
    project.add((file, lab[file]) for file in files)
    project.name_by(files, "{subject}/{label}{trial}")
    project.cut_by(files[:1], "repetitions")
    before = project.journal.facts()
    app.open("your-data?project=hasty&view=Check", "natural speed")
    for file, view, code in ((files[1], "Cut", "read('s5/DJ1"), (files[0], "Check", "read('s4/STS1")):
        app.choose("Recording", file)
        app.view(view, code)
    assert project.journal.facts() == before

    def click_twice(name, outcome):
        """The second click of the double click comes only when the button's successor is under the pointer."""
        button = app.page.get_by_role("button", name=name)
        button.click()
        app.sees(outcome)
        button.hover()
        app.page.mouse.down(click_count=2)
        app.page.mouse.up(click_count=2)

    app.view("Cut", "Piece (1 to 5)")
    app.page.get_by_role("button", name="Delete").dblclick()
    app.sees("Piece (1 to 4)")
    click_twice("Join with the next", "Piece (1 to 3)")
    click_twice("Delete", "Piece (1 to 2)")
    app.view("Check", "natural speed", "4 clips")
    click_twice("Remove", "2 of 2 files ready")
    app.view("Files", "the 2 files shown")
    app.click("Undo")
    app.sees("3 of 3 files ready")
    assert len(Review.of(project).checked[files[0]].pieces) == 2


def test_a_dropped_video_is_labelled_shown_with_its_skeleton_and_kept(engine, app, lab, sources, tmp_path):
    with Files([sources / "opencap-video"], r"squat/video\.mp4") as found:
        write_files(tmp_path, dict(found))
    times, pictures = zip(*frames(tmp_path / "squat/video.mp4", (360, 640), numbers=np.arange(0, 160, 4)), strict=True)
    video = write_video(tmp_path / "phone.mp4", np.array(pictures), times)
    project = Project.named("filmed")
    app.open("", "Synthetic people")
    app.upload({"phone.mp4": video.read_bytes()})
    app.sees("What the general model sees in phone.mp4", "squat", "estimate_pose")
    app.page.wait_for_function("document.querySelector('video')?.videoHeight == 640")
    app.click("Keep it in this project")
    app.sees("1 of 1 file ready", "at 15 frames a second")
    app.type("Frames per second", 20)
    app.sees("at 20 frames a second")
    expect(app.page.locator("video")).to_be_visible()

    (recording,) = project.recordings()
    keypoints = project.keypoints(recording)
    x, y = keypoints.positions[0, 0, keypoints.joints.index("right_knee")].round().astype(int)
    red, _, blue = next(frames(overlaid(project.path(recording), keypoints)))[1][y, x].astype(int)
    assert red > blue + 80  # the right side is orange

    taught = Project.named("markers")
    with Files([sources / "opencap-video"], r"squats1\.trc") as found:
        taught.add([("s4/squat1.trc", found["squats1.trc"]), ("s4/walking1.trc", lab["s4/walking1.trc"])])
    taught.name_by(["s4/squat1.trc", "s4/walking1.trc"], "{subject}/{label}{trial}")
    train_model(Review.of(taught), "markers", "transfer", "of-markers")
    assert analysis.label(zoo.load("of-markers"), project.clip(recording))["predicted"].to_list() == ["squat"]
