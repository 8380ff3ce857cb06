"""The names of the body's points: their aliases, bones, and the rules for those that can be derived."""

SIDES = ("left", "right")

# Aliases are lower case without punctuation, best first. Points claim names in this order and each name is claimed
# once, which settles the ambiguous ones: "hand" is the wrist only where no wrist is named, and Mixamo's "shoulder"
# is the collar because its "arm" has been taken for the shoulder. The side stands before or after an alias, or at `{}`.
CENTRAL = {
    "pelvis": "pelvis hipcenter hipcentre spinebase midhip hips hip waist root",
    "neck": "spineshoulder shouldercenter shouldercentre thorax neck neckbase",
    "upper_neck": "upperneck neck neckbase neck1",
    "spine": "spine spinemid torso abdomen",
    "chest": "chest spine2 spine1",
    "head": "head",
    "head_top": "headtop headtip headtopend headendsite headend tophead",
    "nose": "nose",
    "c7": "c7",
    "sacrum": "sacrum sacr vsacral vsac",
}
SIDED = {
    "shoulder": "upperarm uparm uarm arm humerus shldr shoulder sho acromion acromium shouldertop",
    "collar": "collar clavicle shoulder",
    "elbow": "elbow forearm farm lowerarm lowarm ulna elb lelbow elbowlat elbowout outerelbow",
    "medial_elbow": "medialelbow melbow elbowmed",
    "wrist": "wrist wri hand",
    "radial_wrist": "radialwrist wra wristradius lwrist wristlat wristin wristthumb",
    "ulnar_wrist": "ulnarwrist wrb wristulna mwrist wristmed wristout wristpinky",
    "hand": "hand fin",
    "hand_tip": "handtip index",
    "thumb": "thumb",
    "hip": "hjc fep hip upperleg upleg femur thigh",
    "knee": "kjc feo knee lowerleg lowleg leg shin tibia kne kneeout outerknee",
    "medial_knee": "medialknee mknee knm",
    "ankle": "ajc tio ankle talus foot ank ankleout",
    "medial_ankle": "medialankle mankle",
    "heel": "heel calc calcn hee heelback",
    "foot": "foot toe toes toebase footindex bigtoe toetip",
    "asis": "asis asi waist{}front frontwaist fwt",
    "psis": "psis psi waist{}back backwaist bwt",
    "eye": "eye",
    "ear": "ear",
}

# Only marker sets have these points. There, the name of a segment is that of a marker somewhere on it, and not, as in
# a rig, that of the joint at which it begins.
MARKED = ("asis", "psis", "medial_elbow", "medial_knee", "medial_ankle", "radial_wrist", "ulnar_wrist")
SEGMENTS = ("upperarm", "uarm", "arm", "humerus", "forearm", "farm", "hand", "thigh", "shin", "tibia", "foot")

# A point's parent. `{s}` stands for each side in turn.
_PARENTS = """
spine:pelvis chest:spine neck:chest upper_neck:neck head:upper_neck head_top:head nose:head {s}_eye:nose
{s}_ear:{s}_eye {s}_collar:neck {s}_shoulder:{s}_collar {s}_elbow:{s}_shoulder {s}_wrist:{s}_elbow {s}_hand:{s}_wrist
{s}_hand_tip:{s}_hand {s}_thumb:{s}_hand {s}_hip:pelvis {s}_knee:{s}_hip {s}_ankle:{s}_knee {s}_heel:{s}_ankle
{s}_foot:{s}_ankle {s}_radial_wrist:{s}_elbow {s}_ulnar_wrist:{s}_elbow
"""
PARENTS = dict(pair.format(s=side).split(":") for side in SIDES for pair in _PARENTS.split())

# A derived point is a weighted sum of others; the first rule whose points are at hand applies.
DERIVED: dict[str, list[dict[str, float]]] = {
    "pelvis": [
        {"left_hip": 0.5, "right_hip": 0.5},
        {"left_asis": 0.25, "right_asis": 0.25, "left_psis": 0.25, "right_psis": 0.25},
        {"left_asis": 0.25, "right_asis": 0.25, "sacrum": 0.5},
    ],
    "neck": [{"left_shoulder": 0.5, "right_shoulder": 0.5}, {"c7": 1.0}],
    "spine": [{"pelvis": 0.5, "neck": 0.5}],
    "chest": [{"pelvis": 0.25, "neck": 0.75}],
    "upper_neck": [{"neck": 0.5, "head": 0.5}],
    "head": [{"left_ear": 0.5, "right_ear": 0.5}, {"nose": 1.0}],
    **{f"{s}_wrist": [{f"{s}_radial_wrist": 0.5, f"{s}_ulnar_wrist": 0.5}] for s in SIDES},
    **{f"{s}_hand": [{f"{s}_wrist": 0.5, f"{s}_hand_tip": 0.5}] for s in SIDES},
    **{f"{s}_collar": [{"neck": 0.75, f"{s}_shoulder": 0.25}] for s in SIDES},
}


def sided(*points: str) -> tuple[str, ...]:
    """The left points, then the right ones."""
    return tuple(f"{side}_{point}" for side in SIDES for point in points)


def paired(*points: str) -> tuple[str, ...]:
    """Each point on the left, then on the right."""
    return tuple(f"{side}_{point}" for point in points for side in SIDES)


KINECT_LIMBS = (*sided("shoulder", "elbow", "wrist", "hand"), *sided("hip", "knee", "ankle", "foot"))
KINECT_V1 = ("hip_center", "spine", "shoulder_center", "head", *KINECT_LIMBS)  # as the sensor names them
KINECT_V2 = ("spine_base", "spine_mid", "neck", "head", *KINECT_LIMBS, "spine_shoulder", *sided("hand_tip", "thumb"))

SKELETONS = {
    "limbs": sided("shoulder", "elbow", "wrist", "hip", "knee", "ankle"),  # what nearly every layout has
    "coco": ("nose", *paired("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")),
    "h36m": (
        "pelvis", "right_hip", "right_knee", "right_ankle", "left_hip", "left_knee", "left_ankle",
        "spine", "neck", "upper_neck", "head", *sided("shoulder", "elbow", "wrist"),
    ),
    "kinect": ("pelvis", "spine", "neck", "head", *KINECT_LIMBS),
    "ntu": ("pelvis", "spine", "upper_neck", "head", *KINECT_LIMBS, "neck", *sided("hand_tip", "thumb")),
}  # fmt: skip
