"""The order in which sensors, pose estimators and body models list their points."""

from collections.abc import Sequence

from kinehub.core.body.vocabulary import KINECT_V1, KINECT_V2, SIDES, SKELETONS, paired, sided
from kinehub.core.errors import require_known

_FINGERS = ("thumb", "forefinger", "middle_finger", "ring_finger", "pinky_finger")
HAND = ("hand_root", *(f"{finger}{joint}" for finger in _FINGERS for joint in range(1, 5)))
_FACE = tuple(f"face-{index}" for index in range(468))
COCO = SKELETONS["coco"]
WHOLE_BODY = (*COCO, *sided("big_toe", "small_toe", "heel"), *_FACE[:68], *sided(*HAND))
HALPE = (*COCO, "head", "neck", "hip", *paired("big_toe", "small_toe", "heel"))
MEDIAPIPE = (
    "nose", *(f"{side}_eye{part}" for side in SIDES for part in ("_inner", "", "_outer")), *paired("ear"),
    "mouth_left", "mouth_right",
    *paired("shoulder", "elbow", "wrist", "pinky", "index", "thumb", "hip", "knee", "ankle", "heel", "foot_index"),
)  # fmt: skip
_ARMS = "Neck RShoulder RElbow RWrist LShoulder LElbow LWrist"
_LEGS = "RHip RKnee RAnkle LHip LKnee LAnkle"
_FEET = "LBigToe LSmallToe LHeel RBigToe RSmallToe RHeel"
_SMPL = (
    "pelvis", *paired("hip"), "lower_spine", *paired("knee"), "spine", *paired("ankle"), "chest", *paired("foot"),
    "neck", *paired("collar"), "head", *paired("shoulder", "elbow", "wrist", "hand"),
)  # fmt: skip
_AZURE_KINECT = (
    "pelvis", "spine", "chest", "neck", *sided("collar", "shoulder", "elbow", "wrist", "hand", "hand_tip", "thumb"),
    *sided("hip", "knee", "ankle", "foot"), "head", "nose", *sided("eye", "ear"),
)  # fmt: skip

POINT_ORDERS: dict[str, tuple[str, ...]] = {
    **SKELETONS,
    "coco-wholebody": WHOLE_BODY,
    "halpe": HALPE,
    "halpe-wholebody": (*HALPE, *_FACE[:68], *sided(*HAND)),
    "mediapipe": MEDIAPIPE,
    "freemocap": (*MEDIAPIPE, *(f"{side}_{joint}" for side in ("right", "left") for joint in HAND), *_FACE),
    "openpose": tuple(f"Nose {_ARMS} MidHip {_LEGS} REye LEye REar LEar {_FEET}".split()),
    "openpose-coco": tuple(f"Nose {_ARMS} {_LEGS} REye LEye REar LEar".split()),
    "openpose-mpi": tuple(f"Head {_ARMS} {_LEGS} Chest".split()),
    "kinect-v1": KINECT_V1,
    "kinect-v2": KINECT_V2,
    "azure-kinect": _AZURE_KINECT,
    "smpl": _SMPL,
    "humanml3d": _SMPL[:22],
}


def point_names(joints: str | Sequence[str]) -> tuple[str, ...]:
    """The points of a named layout, or the given names."""
    if not isinstance(joints, str):
        return tuple(joints)
    require_known("layout", POINT_ORDERS, joints)
    return POINT_ORDERS[joints]


def layouts_of(count: int) -> list[str]:
    """The names of the layouts with so many points."""
    return [layout for layout, joints in POINT_ORDERS.items() if len(joints) == count]
