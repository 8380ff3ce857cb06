"""REMAP's rises from a chair, each with a clinical score, by 24 people staying in a house."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from kinehub.cards.dataset import About
from kinehub.core.clip import Clip, Event
from kinehub.core.clips import Clips
from kinehub.loaders.builtin import Builtin, Config, github_commit
from kinehub.loaders.datasets.kinect import cut_action
from kinehub.loaders.parsing.recording import zeros_as_missing
from kinehub.loaders.sources import Files
from kinehub.transforms.detectors.track import runs
from kinehub.transforms.fill_gaps import FillGaps

_FILE, _RATINGS = r"(Pt(\d+)_(PD|C)_n_(\d+))_fix\.csv", "SitToStand_human_labels.xls"
_FPS = 30
_GROUPS = {"PD": "parkinson", "C": "control"}
_NECK, _PELVIS, _KNEES = 1, 8, [10, 13]
_USUAL_TIME, _LEEWAY = 2.8, 2.0  # seconds: the makers begin a clip about 2 s before the rise
_EDGE = 0.2  # of the fastest rising, where the rising ends
_BEFORE, _AFTER = 1.0, 0.3  # seconds kept around the rising, in which people lean forward and settle
_SPLIT = "In each group, people train and test in turn, in the order of their numbers."


def _ratings(content: bytes) -> dict[int, dict[str, Any]]:
    """The raters' columns, by the number of the rise."""
    import fastexcel  # which is slow to import

    def number(text: str | None) -> float | None:
        return float(text) if text and text != "-" else None

    rows = fastexcel.read_excel(content).load_sheet(0, dtypes="string").to_polars().rows()
    return {
        int(rise): {
            "score": number(score),
            "rated_duration": number(whole),
            "rated_last_attempt": number(last),
            "medication": medication,
            "stimulation": stimulation,
            "clinical_assessment": assessment == "Yes",
            "note": note and "; ".join(note.splitlines()),
        }
        for rise, _, _, whole, last, medication, stimulation, assessment, note, score in rows
    }


def _recordings(files: Files) -> Iterator[tuple[str, Clip]]:
    """A row holds the frame, the time, and x and y of each point."""
    ratings, matches = _ratings(files[_RATINGS]), list(files.matching(_FILE))
    people = {group: sorted({match[2] for match in matches if match[3] == group}) for group in _GROUPS}
    for match in matches:
        name, person, group, number = match.groups()
        table = np.loadtxt(files[match[0]].splitlines(), delimiter=",", skiprows=1, ndmin=2)
        clip = Clip.from_array(
            zeros_as_missing(table[:, 2:].reshape(len(table), -1, 2)),
            joints="openpose",
            fps=_FPS,
            unit="px",
            up="-y",
            id=name,
            label=_GROUPS[group],
            subject=f"p{person}",
            recording=name,
            extra=ratings[int(number)],
        )
        yield ("train", "test")[people[group].index(person) % 2], replace(clip, events=(_find_rise(clip),))


def _find_rise(clip: Clip) -> Event:
    """Where the neck goes up both in the picture and from the knees. Walking to or from the camera does only one."""
    heights = -FillGaps().apply(Clips(clip).batch()).values[:, 0, :, 1]
    heights = gaussian_filter1d(median_filter(heights, (7, 1), mode="nearest"), 5, axis=0, mode="nearest")
    speeds = np.gradient(heights, axis=0)
    below = [joint for joint in _KNEES if np.isfinite(speeds[0, joint])] or [_PELVIS]
    rising = np.fmin(speeds[:, _NECK], speeds[:, _NECK] - speeds[:, below].mean(axis=1))
    nearness = np.exp(-0.5 * ((np.arange(len(rising)) / _FPS - _USUAL_TIME) / _LEEWAY) ** 2)
    fastest = int((rising * nearness).argmax())
    spans = runs(rising > _EDGE * rising[fastest])
    start, end = next((span for span in spans if span[0] <= fastest < span[1]), (fastest, fastest + 1))
    return Event("rise", max(int(start - _BEFORE * _FPS), 0), min(int(end + _AFTER * _FPS), len(rising)))


def _rises(files: Files) -> Iterator[tuple[str, Clip]]:
    for split, recording in _recordings(files):
        _, start, end = recording.events[0]
        yield split, cut_action(recording, 1, str(recording.label), start, end)


REMAP_SIT_TO_STAND = Builtin(
    About(
        "REMAP sit-to-stand",
        "OpenPose keypoints of 403 rises from a chair by 12 people with Parkinson's disease and 12 without, filmed "
        "while they stayed in a house. The column score is the raters' MDS-UPDRS item 3.9, arising from a chair, from "
        "0 to 4. The raters also timed each rise and its last attempt, in seconds.",
        "C. Morgan, E. Tonkin, A. Masullo and colleagues, University of Bristol",
        'Morgan et al., "A multimodal dataset of real world mobility activities in Parkinson\'s disease", Scientific '
        "Data, 2023",
        "https://doi.org/10.5523/bris.21h9f9e30v9cl2fapjggz4q1x7",
        "The two third-party copies that are downloaded state none. See the makers' deposit, REMAP Open, before "
        "redistributing it.",
        limits=(
            "The makers coarsened the pixels, and viewpoint and distance vary. Seven rises have no score.",
            "The score is no scale of speed: using the arms of the chair gives a 2. Only nine rises score above 2.",
            "kinehub finds each rise from the keypoints alone. It may miss failed attempts before the last, and a few "
            "recordings show no rise.",
        ),
    ),
    f"{_FILE}|{_RATINGS}",
    {
        "rises": Config(f"Each rise, from {_BEFORE:g} s before the neck goes up. {_SPLIT}", _rises),
        "recordings": Config(f"Whole recordings of up to 17 s, with the rise as an event. {_SPLIT}", _recordings),
    },
    "58b5883416ee1948a876cb2872d3eca11e5ba5adec0eb9d59b096a83bc899ab3",
    (
        github_commit("truthofmatthew/parkinson-prediction", "05d2cd466637f10502df22c10fe7b2b51b035562"),
        github_commit("yaz624/Zane", "e0ba8c0eee49186ac726eef71f22ec999e86c339"),
    ),
)
