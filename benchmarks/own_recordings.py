"""Knee angles from video, the accuracy of timelines, and the speed of importing. It needs KINEHUB_SOURCES."""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinehub import Clips, analysis, estimate_pose, import_recordings, load_dataset, read, write, zoo
from kinehub.analysis.recordings.labelling import STILL, UNSEEN
from kinehub.analysis.recordings.timelines import timeline
from kinehub.core.clip import Event
from kinehub.core.videos import videos_of
from kinehub.hub.video_files import file_of
from kinehub.transforms import Segment


def whole(name, config):
    """The repetitions of a paired dataset end to end."""
    pieces = sorted(Clips(list(load_dataset(name, config).values())), key=lambda clip: clip.start_time)
    return replace(pieces[0], values=np.concatenate([clip.values for clip in pieces]))


def knees():
    model = zoo.load("quick.ui-prmd")
    for config in ("squat", "sit-to-stand"):
        markers = whole("opencap-video", config)
        [video] = videos_of(markers).values()
        lifted = estimate_pose(file_of(video)).lifted
        true, found = analysis.joint_angles(markers), analysis.joint_angles(lifted)
        print(config, "repetitions:", len(Segment("repetitions").transform(lifted)))
        for knee in ("left_knee_flexion", "right_knee_flexion"):
            reference = np.interp(video.time_of(np.arange(len(found))), true["time"], true[knee])
            errors = found[knee].to_numpy() - reference
            r, rms = np.corrcoef(reference, found[knee])[0, 1], np.sqrt((errors**2).mean())
            print(
                f"  {knee}: r {r:.3f}, mean absolute {abs(errors).mean():.1f}, RMS {rms:.1f}, bias {errors.mean():.1f}"
            )
        for kind, clip in {"markers": markers, "video": lifted}.items():
            rows = timeline(model, clip, "repetitions")
            print(f"  {kind}: {rows['predicted'].to_list()}, novelty {rows['novelty'].round(2).to_list()}")


def sessions():
    """For each of UI-PRMD's test people, three correct repetitions of each exercise end to end, in a random order."""
    clips, random = Clips(load_dataset("ui-prmd", "correct", split="test")), np.random.default_rng(0)
    for subject in np.unique(clips.subjects):
        own = clips[clips.subjects == subject]
        parts = [clip for label in random.permutation(np.unique(own.labels)) for clip in own[own.labels == label][:3]]
        ends = np.cumsum([len(clip.values) for clip in parts])
        events = tuple(Event(clip.label, end - len(clip.values), end) for clip, end in zip(parts, ends, strict=True))
        yield replace(parts[0], values=np.concatenate([clip.values for clip in parts]), events=events)


def timelines():
    trained = zoo.create("quick").fit(load_dataset("utkinect-action3d", split="train"))
    cases = {
        "UTKinect": (trained, list(Clips(load_dataset("utkinect-action3d", "recordings", split="test")))),
        "UI-PRMD": (zoo.load("quick.ui-prmd"), list(sessions())),
    }
    for name, (model, recordings) in cases.items():
        for segment in (None, "activity"):
            true, found = [], []
            for clip in recordings:
                called = np.full(len(clip.values), STILL, object)
                for start, end, label in timeline(model, clip, segment).select("start", "end", "predicted").rows():
                    called[round(start * clip.fps) : round(end * clip.fps)] = label
                true += [event.label for event in clip.events for _ in range(event.start, event.end)]
                found += [label for event in clip.events for label in called[event.start : event.end]]
            right, open_ = np.equal(true, found).mean(), np.isin(found, [STILL, UNSEEN, "unfamiliar"]).mean()
            print(f"{name}, {segment or 'windows'}: {right:.1%} of action frames right, {1 - right - open_:.1%} wrong")
    model, [clip, *_] = cases["UI-PRMD"]
    hour = replace(clip, values=np.resize(clip.values, (108_000, *clip.values.shape[1:])), events=())
    print(f"A timeline of one hour at 30 frames/s: {seconds(lambda: timeline(model, hour)):.1f} s")


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def importing():
    clips = Clips(list(load_dataset("ui-prmd").values()))
    long = [replace(clips[0], values=np.resize(part.batch().values, (60_000, 1, 22, 3))) for part in [clips] * 20]
    for name, recordings in {"2,000 short": clips, "20 long": long}.items():
        with tempfile.TemporaryDirectory() as store:
            os.environ["KINEHUB_HOME"], folder = store, Path(store, "lab")
            for number, clip in enumerate(recordings):
                write(clip, folder / clip.subject / f"{clip.label}_{number}.c3d")
            paths = sorted(folder.rglob("*.c3d"))
            reading = seconds(lambda: [read(path) for path in paths])  # noqa: B023
            taken = seconds(lambda: import_recordings(folder, "lab", pattern="{subject}/{label}_{trial}"))  # noqa: B023
            size = sum(path.stat().st_size for path in paths) / 1e6
            print(f"{name} C3D files, {size:.0f} MB: reading {reading:.1f} s, the whole import {taken:.1f} s")


if __name__ == "__main__":
    knees()
    timelines()
    importing()
