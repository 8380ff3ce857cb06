"""The poses that Farahmandi and Blohm lifted from the MoVi videos."""

import json
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

import numpy as np

from kinehub.cards.dataset import About
from kinehub.cards.terms import RESEARCH_ONLY
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, Builtin, Config, by_parity
from kinehub.loaders.sources import Files

# Earlier stages of the same recordings have the same names, so the folder is part of the key.
_FILE = r"[^/]*/(subject_(\d+)_motion_(\d+))\.csv"
_ACTIONS = (
    "hand_clapping", "jogging", "walking", "cross_legged_sitting", "vertical_jumping", "crawling", "hand_waving",
    "running_in_spot", "checking_watch", "kicking", "taking_photo", "cross_arms", "jumping_jacks", "scratching_head",
    "throw/catch", "pushups_rm", "pointing", "sitting_down", "sideways", "phone_talking", "stretching",
)  # fmt: skip


def _recordings(files: Files) -> Iterator[tuple[str, Clip]]:
    actions = dict(enumerate(_ACTIONS))
    if "motion_mapping.json" in files:
        actions = {number: name for name, number in json.loads(files["motion_mapping.json"])["mapping"].items()}
    for match in files.matching(_FILE):
        header, _, rows = files[match[0]].partition(b"\n")
        columns = header.decode().strip().split(",")
        if all(name.endswith(f"_{'xyz'[index % 3]}") for index, name in enumerate(columns)):
            points = np.loadtxt(BytesIO(rows), delimiter=",", ndmin=2).reshape(-1, len(columns) // 3, 3)
            clip = Clip.from_array(
                points * (-1, 1, 1),
                joints=[name[:-2] for name in columns[::3]],
                fps=30,
                unit=None,
                up="z",
                anchor="body",
                id=match[1],
                recording=match[1],
                subject=f"s{int(match[2]):02}",
                label=actions.get(int(match[3]), match[3]).replace("_", " "),
            )
            yield by_parity(int(match[2])), clip


def _segments(files: Files) -> Iterator[tuple[str, Clip]]:
    if "segments_index.json" not in files:
        raise ValueError("Expected segments_index.json among the files. Without it, use the config 'recordings'.")
    index = json.loads(files["segments_index.json"])
    for split, whole in _recordings(files):
        for number, (start, end) in enumerate(index.get(whole.id, ())):
            piece = whole.values[start:end]
            yield split, replace(whole, values=piece, id=f"{whole.id}_{number}", start_time=start / whole.fps)


MOVI = Builtin(
    About(
        "MoVi poses",
        "3D poses lifted from the MoVi videos of everyday activities, cut into segments by Farahmandi and Blohm.",
        "Poses: Farahmandi and Blohm. Videos: Ghorbani, Mahdaviani, Thaler, Kording, Cook, Blohm and Troje",
        'Farahmandi and Blohm, "Classifying daily activities needs posture, reconstructing them needs motion"; '
        'Ghorbani et al., "MoVi: A large multi-purpose human motion and video dataset", PLOS ONE 2021',
        "https://doi.org/10.5281/zenodo.20707925",
        "MoVi has its own licence agreement, reported to allow non-commercial research. The deposit's are unseen.",
        limits=(
            "The deposit itself has not been seen. Its layout is known only from what the authors' code reads and "
            "writes, the loader was tried only on files made to that layout, and no digest is checked.",
            "The unit is not stated. z is taken as up and x is negated to undo a mirror, as in the authors' samples.",
            "Poses lifted from one video have lost travel and jump height.",
        ),
    ),
    rf"{_FILE}|segments_index\.json|motion_mapping\.json",
    {
        "segments": Config(f"The authors' segments. {EVEN_SUBJECTS} The paper splits segments at random.", _segments),
        "recordings": Config(f"Whole recordings. {EVEN_SUBJECTS}", _recordings),
    },
    license=RESEARCH_ONLY,
)
