"""Counts and first points are those of the makers' files, in which y is up."""

import json

import numpy as np
import pytest
from huggingface_hub import DatasetCard

from kinehub import Clips, load_dataset
from kinehub.core.folds import PAIR, duplicates
from kinehub.loaders.catalogue import BUILTINS, builtin
from kinehub.loaders.load import describe_dataset


def whole(name, **options):
    return Clips(list(load_dataset(name, **options).values()))


def first_point(clips, name, joint):
    x, y, z = clips[list(clips.ids).index(name)].positions[0, 0, clips.joints.index(joint)]
    return pytest.approx([x, z, -y], abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count", "frames", "classes", "clip", "joint", "point"),
    [
        ("utd-mhad", 861, 58_299, 27, "a1_s1_t1", "head", [-0.045763, 0.483985, 2.830189]),
        ("msr-action3d", 557, 22_077, 20, "a01_s01_e01", "left_shoulder", [-0.371736, 0.371031, 2.674849]),
        ("utkinect-action3d", 199, 5_829, 10, "s01_e01_walk", "hip_center", [0.746392, -0.118030, 2.015845]),
        ("utkinect-action3d.original-labels", 199, 6_053, 10, "s01_e01_walk", "hip_center",
         [0.746392, -0.118030, 2.015845]),
        ("utkinect-action3d.recordings", 20, 15_318, 1, "s01_e01", "hip_center", [0.807173, -0.063675, 2.001335]),
        ("ui-prmd", 2000, 151_158, 10, "m01_s01_e01", "left_hand", [0.45888, 1.70306, -2.32030]),
        ("ui-prmd.correctness", 2000, 151_158, 2, "m01_s01_e01", "left_foot", [0.22170, 0.12099, -2.34740]),
        ("sbu-interaction.fold-1", 282, 6_822, 8, "s01s02_01_001", "head", [0.729702, 0.332832, 2.284672]),
        ("nw-ucla", 1484, 58_534, 10, "a01_s01_e00_v01", "hip_center", [-0.619699, 0.328046, 3.18186]),
    ],
)  # fmt: skip
def test_loader_gives_the_makers_values(sources, name, count, frames, classes, clip, joint, point):
    clips = whole(name)
    assert (len(clips), clips.lengths.sum(), len(set(clips.labels))) == (count, frames, classes)
    assert (clips.unit, clips.up, point) == ("m", "z", first_point(clips, clip, joint))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["utd-mhad", "msr-action3d", "utkinect-action3d", "ui-prmd", "sbu-interaction", "nw-ucla"]
)
def test_default_splits_share_no_person(sources, name):
    train, test = ({p for s in rows["subject"] for p in s.split(PAIR)} for rows in load_dataset(name).values())
    assert train
    assert test
    assert train.isdisjoint(test)


@pytest.mark.slow
@pytest.mark.parametrize(("config", "size", "copies"), [("cross-view", 925, 0), ("cross-view-published", 1020, 95)])
def test_ucla_copies(sources, config, size, copies):
    numbers = duplicates(whole(f"nw-ucla.{config}"))
    assert (len(numbers), np.isin(numbers[size:], numbers[:size]).sum()) == (size + 464, copies)


def test_untracked_frames_are_missing(sources):
    assert np.isnan(whole("msr-action3d").batch().values).all(axis=(1, 2, 3)).sum() == 252


def test_recordings_hold_every_action(sources):
    assert sum(len(clip.events) for clip in whole("utkinect-action3d.recordings")) == 199


def test_movi_layout(tmp_path, store):
    (folder := tmp_path / "deposit" / "pymotion_position_csv_files").mkdir(parents=True)
    for subject in (1, 2):
        rows = "\n".join(f"{frame},1,2" for frame in range(10))
        (folder / f"subject_{subject}_motion_02.csv").write_text(f"Hip_x,Hip_y,Hip_z\n{rows}")
    index = {"subject_1_motion_02": [[0, 4], [4, 9]], "subject_2_motion_02": [[2, 5]]}
    (folder.parent / "segments_index.json").write_text(json.dumps(index))
    clips = whole("movi", source=folder.parent)
    assert (clips.lengths.tolist(), clips[2].label, clips.anchor) == ([4, 5, 3], "walking", "body")
    assert clips[2].positions[0].ravel().tolist() == [-2, 1, 2]


@pytest.mark.parametrize("name", BUILTINS)
def test_card_gives_credit_and_terms(store, name):
    card, about = DatasetCard(describe_dataset(name)), builtin(name).about
    assert card.data.pretty_name == about.title
    assert all([about.makers, about.citation, about.terms, about.limits])
    assert "## Protocol" in card.text
