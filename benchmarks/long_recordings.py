"""Search, discovery, timelines from events, counts and streams. Needs KINEHUB_SOURCES with the makers' files.

search, discover   on CMU's 20 labelled trials, beside nearest_clips and beside ruptures with k-means
events             segment F1 by held-out people
counts             UI-PRMD's series, joined end to end
speed, scale       the times of search and discovery
stream, day        a stream beside the timeline, and its memory

The first three use an encoder that saw neither CMU nor PRECOG, which takes 15 minutes to make:
kinehub train encoder hdm05 intellirehab kinder-gator humanact12.fine msrc12 cad-60 pathological-gait
    --set steps=2000 --split all --name without-cmu
"""

import resource
import sys
import time
import tracemalloc
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

from kinehub import Clips, analysis, load_dataset, save_dataset, zoo
from kinehub.analysis.recordings.runs import reader_for
from kinehub.transforms import BodyFrame, ToSkeleton
from kinehub.transforms.pieces import cut_clip

ENCODER = "without-cmu"


def whole(name):
    return Clips(list(load_dataset(name).values()))


def labelled_trials():
    return [clip for clip in whole("cmu") if clip.events]


def search():
    """Windows of 2 s within an action get the label of the likest example: the middle window of its first showing."""
    encoder, right = zoo.load(ENCODER), {"similar": [], "nearest_clips": []}
    for clip in labelled_trials():
        width = round(2 * clip.fps)
        firsts = {event.label: event for event in reversed(clip.events)}
        middles = np.array([(event.start + event.end) // 2 for event in firsts.values()])
        spans = np.column_stack([middles - width // 2, middles + width // 2]).clip(0, len(clip.values))
        tested = [
            (start, start + width, event.label)
            for event in clip.events
            for start in range(event.start, event.end - width + 1, width // 4)
            if not ((start < spans[:, 1]) & (start + width > spans[:, 0])).any()
        ]
        if not tested:  # its actions are too short to hold a window beside the example
            continue
        examples = cut_clip(clip, spans, "examples", list(firsts))
        windows = cut_clip(clip, np.array([row[:2] for row in tested]), "windows", [row[2] for row in tested])
        found = [analysis.similar(example, windows, top=len(windows), encoder=encoder) for example in examples]
        likeness = [dict(table.select("id", "similarity").iter_rows()) for table in found]
        best = np.argmax([[own[name] for name in windows.ids] for own in likeness], axis=0)
        right["similar"] += list(examples.labels[best] == windows.labels)
        right["nearest_clips"] += list(analysis.nearest_clips(windows, examples)["label"].to_numpy() == windows.labels)
    for name, outcomes in right.items():
        print(f"{name}: {np.mean(outcomes):.1%} of {len(outcomes)} windows")


def matched(table):
    """The greatest sum of entries that share no row or column."""
    return table[linear_sum_assignment(table, maximize=True)].sum()


def agreement(groups, clip):
    """Frames that are right after the best matching, of all; and twice the boundaries within 1 s, of both kinds."""
    true = np.full(len(groups), -1)
    labels = sorted({event.label for event in clip.events})
    for event in clip.events:
        true[event.start : event.end] = labels.index(event.label)
    groups, true = groups[true >= 0], true[true >= 0]
    table = np.zeros((groups.max() + 1, true.max() + 1))
    np.add.at(table, (groups, true), 1)
    found, wanted = np.flatnonzero(np.diff(groups)), np.flatnonzero(np.diff(true))
    near = 1.0 * (abs(found[:, None] - wanted) <= clip.fps)
    return matched(table), len(true), 2 * matched(near), len(found) + len(wanted)


def with_ruptures(clip, groups):
    """It is told the true numbers of boundaries and of groups."""
    import ruptures

    posture = BodyFrame().transform(ToSkeleton("limbs").transform(clip))[0].values.reshape(len(clip.values), -1)
    ends = ruptures.KernelCPD("rbf", min_size=round(clip.fps)).fit(posture).predict(len(clip.events) - 1)
    pieces = [np.hstack([piece.mean(axis=0), piece.std(axis=0)]) for piece in np.split(posture, ends[:-1])]
    return np.repeat(KMeans(groups, n_init=10, random_state=0).fit_predict(pieces), np.diff([0, *ends]))


def discover():
    encoder = zoo.load(ENCODER)

    def ours(clip, groups):
        pieces = analysis.discover(clip, groups, encoder=encoder)
        return np.repeat(pieces["group"], np.diff([0, *np.round(pieces["end"].to_numpy() * clip.fps).astype(int)]))

    trials = labelled_trials()
    methods = {"discover": lambda clip, _: ours(clip, None), "discover, told the groups": ours}
    for name, method in (methods | {"ruptures and k-means": with_ruptures}).items():
        counts = [agreement(np.asarray(method(clip, len({e.label for e in clip.events}))), clip) for clip in trials]
        right, frames, hits, boundaries = np.sum(counts, axis=0)
        print(f"{name}: {right / frames:.1%} of frames, boundary F1 {hits / boundaries:.2f}")


def events():
    for name in ("utkinect-action3d.recordings", "precog.recordings"):
        clips = whole(name)
        for model in (zoo.create("quick"), zoo.create("transfer", init=ENCODER)):
            result = analysis.evaluate_timelines(model, clips)
            unused = result.by_person.filter(pl.col("subject").str.contains(r"[02468]$"))
            even = 2 * unused["hits"].sum() / (unused["events"].sum() + unused["found"].sum())
            print(
                f"{name}, {model.architecture}: F1 {result.segment_f1:.3f} ({even:.3f} on even subjects), frames "
                f"{result.frame_accuracy:.1%}; {result.by_recording['events'].sum()} events, {result.protocol}",
                flush=True,
            )


def sessions(split):
    """For each person, the series of all exercises end to end in a random order; and each one's label and count."""
    clips, random = Clips(load_dataset("ui-prmd.correct", split=split)), np.random.default_rng(0)
    for subject in np.unique(clips.subjects):
        own = clips[np.flatnonzero(clips.subjects == subject)]
        own = own[np.argsort(own.ids)]
        series = {label: own[own.labels == label] for label in random.permutation(np.unique(own.labels))}
        values = np.concatenate([part.batch().values for part in series.values()])
        ends = np.cumsum([part.lengths.sum() for part in series.values()]) / own.fps[0]
        yield (
            replace(own[0], values=values),
            list(zip(series, map(len, series.values()), [0, *ends], ends, strict=False)),
        )


def counts(split="test"):
    """A series is right if the rows of its label that overlap it add up to its number of repetitions."""
    other = load_dataset("ui-prmd.correct", split="train" if split == "test" else "test")
    for architecture in ("quick", "transfer"):
        model, errors = zoo.create(architecture).fit(other), []
        for clip, series in sessions(split):
            rows = analysis.timeline(model, clip)
            for label, count, start, end in series:
                own = rows.filter(pl.col("predicted") == label, pl.col("end") > start, pl.col("start") < end)
                errors.append(own["repetitions"].sum() - count)
        exact, close = np.mean(np.equal(errors, 0)), np.mean(np.abs(errors) <= 1)
        print(f"{architecture}: {exact:.0%} of {len(errors)} series exact, {close:.0%} within one")


def hours(count):
    clips = whole("ui-prmd")
    values = clips[np.argsort(clips.ids)].batch().values[:108_000]
    return [replace(clips[0], values=values, id=f"hour {number}") for number in range(count)]


def speed():
    example = whole("utd-mhad")[0]
    few = ToSkeleton("limbs").transform(whole("utd-mhad")[:500])
    save_dataset(Clips([few] * 200).with_columns(id=range(100_000)), "hundred-thousand")
    for title in ("first search of 100,000 clips", "second", "third"):
        start = time.process_time()
        analysis.similar(example, "hundred-thousand")
        print(f"{title}: {time.process_time() - start:.3f} s of CPU", flush=True)


def scale():
    for count in (1, 10):
        recordings, start = hours(count), time.process_time()
        analysis.discover(recordings)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"discover, {count} h: {time.process_time() - start:.1f} s of CPU, {peak:.2f} GB at most", flush=True)


def label_at(rows, times):
    return rows["predicted"].to_numpy()[np.searchsorted(rows["end"].to_numpy(), times)]


def stream():
    """Frames arrive one by one. Their labels are read a window later, and again when they are final."""
    clip, _ = next(sessions("test"))
    times = (np.arange(len(clip.values)) + 0.5) / clip.fps
    for name in ("quick.ui-prmd", "transfer.everyday"):
        model = zoo.load(name)
        live = analysis.Stream(model, joints=clip.joints, fps=clip.fps, unit="m", up="z")
        start = time.process_time()
        replies = [live.push(frame[None]) for frame in clip.values]
        each = 1000 * (time.process_time() - start) / len(clip.values)
        final = pl.concat([*(rows.filter("final") for rows in replies), live.finish()])
        offline, lag = analysis.timeline(model, clip), reader_for(model, clip.fps).longest_window
        early = np.concatenate([label_at(rows, [at]) for at, rows in zip(times, replies[lag:], strict=False)])
        wanted = label_at(offline, times)
        print(
            f"{name}: {each:.2f} ms a frame; as in timeline {np.mean(early == wanted[:-lag]):.1%} of frames "
            f"{lag / clip.fps:.1f} s later, and {np.mean(label_at(final, times) == wanted):.1%} in the end; "
            f"{final['repetitions'].sum()} repetitions for {offline['repetitions'].sum()}"
        )


def day(fps=10):
    """A day of one exercise that never ends, which is the worst case for memory."""
    clips = whole("ui-prmd.correct")
    squats = clips[clips.labels == "deep squat"][:1].batch().values[:: 30 // fps]
    live = analysis.Stream(zoo.load("quick.ui-prmd"), joints=clips.joints, fps=fps, unit="m", up="z")
    repeats = round(3600 * fps / len(squats) / 10)
    for hour in range(1, 25):
        if hour in (1, 24):
            tracemalloc.start()
        for _ in range(repeats):
            rows = live.push(np.concatenate([squats] * 10))
        if hour in (1, 24):
            held, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            count = rows["repetitions"].max()
            print(f"hour {hour}: {held / 1e6:.1f} MB held, {peak / 1e6:.1f} at most; {count} of {hour * repeats * 10}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (search, discover, events, counts, speed, scale, stream, day)}
    for part in sys.argv[1:] or parts:
        parts[part]()
