"""How well Segment finds UI-PRMD's repetitions and UTKinect's actions, and how fast."""

import time
from dataclasses import replace
from itertools import product

import numpy as np

from kinehub import Clips, load_dataset
from kinehub.transforms import Segment
from kinehub.transforms.detectors.activity import activity

GRID = (1, 0.1), (0.1, 0.17, 0.27), (0.12, 0.2, 0.3), (0.3, 0.4, 0.5), (0, 0.3), (0.4, 0.7)  # activity's settings


def overlaps(found, true):
    """Found × true: the intersection of two spans over their union."""
    found, true = np.reshape(found, (-1, 1, 2)), np.reshape(true, (1, -1, 2))
    shared = np.maximum(np.minimum(found[..., 1], true[..., 1]) - np.maximum(found[..., 0], true[..., 0]), 0)
    return shared / (np.ptp(found, axis=2) + np.ptp(true, axis=2) - shared)


def joined_series(config="correct"):
    """Each person's ten repetitions of each exercise end to end, and their true spans."""
    series = {}
    for clip in sorted(Clips(list(load_dataset("ui-prmd", config).values())), key=lambda clip: clip.id):
        series.setdefault((clip.id[:7], clip.extra["correct"]), []).append(clip)
    edges = [np.cumsum([0, *(len(clip.values) for clip in clips)]) for clips in series.values()]
    joined = [replace(clips[0], values=np.concatenate([clip.values for clip in clips])) for clips in series.values()]
    return Clips(joined), [np.stack([own[:-1], own[1:]], axis=1) for own in edges]


def repetition_figures(clips, truths):
    """The number of series with exactly ten pieces, and the share of pieces that overlap a true one by 0.7."""
    spans = Segment("repetitions").spans(clips)
    best = np.concatenate([overlaps(found, true).max(axis=1) for found, true in zip(spans, truths, strict=True)])
    return sum(len(found) == 10 for found in spans), (best >= 0.7).mean()


def counts(spans, clips):
    """For each recording, the two sides of F1 at an overlap of 0.5: twice the hits, and pieces plus events."""
    pairs = [overlaps(found, [event[1:] for event in clip.events]) for found, clip in zip(spans, clips, strict=True)]
    return np.array([(2 * (pair >= 0.5).any(axis=0).sum(), sum(pair.shape)) for pair in pairs])


def f1(counted):
    return counted[..., 0].sum(axis=-1) / counted[..., 1].sum(axis=-1)


def tuned_on_the_others(clips):
    """F1 when each subject's recordings are cut with the settings of GRID that suit the other subjects best."""
    tracks, listed = Segment()._tracks(clips.batch()), list(clips)
    tried = np.array([counts([activity(track, *each) for track in tracks], listed) for each in product(*GRID)])
    owns = [clips.subjects == subject for subject in set(clips.subjects)]
    return f1(np.concatenate([tried[f1(tried[:, ~own]).argmax(), own] for own in owns]))


if __name__ == "__main__":
    clips, truths = joined_series("movement")
    for correct in (True, False):
        rows = np.flatnonzero(clips.column("correct") == correct)
        exact, share = repetition_figures(clips[rows], [truths[row] for row in rows])
        print(f"UI-PRMD, correct={correct}: ten pieces in {exact} of {len(rows)} series; {share:.1%} overlap by 0.7")
    odd, even = map(Clips, load_dataset("utkinect-action3d", "recordings").values())
    for name, recordings in {"odd subjects (tuned on)": odd, "even subjects": even, "all": Clips([odd, even])}.items():
        scores = (
            f"{m} {f1(counts(Segment(m).spans(recordings), recordings)):.3f}" for m in ("activity", "speed-minima")
        )
        print(f"UTKinect, {name}: F1 of", ", ".join(scores))
    print(f"UTKinect, all, each subject tuned on the other nine: F1 {tuned_on_the_others(Clips([odd, even])):.3f}")
    hour = replace(clips[0], values=clips[:150].batch().values[:108_000])
    for method in ("activity", "repetitions", "reaches", "speed-minima"):
        start = time.process_time()
        Segment(method).transform(hour)
        print(f"{method}: {time.process_time() - start:.2f} s for {hour.duration / 60:.0f} minutes at 30 frames/s")
