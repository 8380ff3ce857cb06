"""What the shipped `hybrid` weights keep of their accuracy without some joints. Run as: missing_joints.py [SPLIT]."""

import sys

from kinehub import Clips, load_dataset, zoo
from kinehub.core.body.joints import standard_names
from kinehub.core.body.vocabulary import SKELETONS, sided
from kinehub.transforms import ToSkeleton

WITHOUT = {
    "nothing": (),
    "hands": sided("hand", "hand_tip", "thumb"),
    "feet": sided("foot", "heel"),
    "head": ("head", "head_top", "upper_neck"),
    "spine": ("spine", "chest"),
}

for dataset in ("utd-mhad", "nw-ucla", "ui-prmd"):
    model = zoo.load(f"hybrid.{dataset}")
    clips = Clips(load_dataset(dataset, split=sys.argv[1] if sys.argv[1:] else "test"))
    points = dict(zip(clips.joints, standard_names(clips.joints), strict=True))
    layouts = {name: [joint for joint in points if points[joint] not in gone] for name, gone in WITHOUT.items()}
    layouts["all but the limbs"] = SKELETONS["limbs"]
    for name, joints in layouts.items():
        fewer = ToSkeleton(joints).transform(clips)
        accuracy, flagged = model.score(fewer), model.unfamiliar(fewer).mean()
        print(f"{dataset}, without {name} ({len(joints)} joints): {accuracy:.1%} right, {flagged:.1%} unfamiliar")
