"""The names of the body's points: their aliases, bones, and the rules for those that can be derived."""

SIDES = ("left", "right")

# Aliases are lower case without punctuation, best first. Points claim names in this order and each name is claimed
# once, which settles the ambiguous ones: "hand" is the wrist only where no wrist is named, and Mixamo's "shoulder"
# is the collar because its "arm" has been taken for the shoulder. The side stands before or after an alias, or at `{}`.
# The features of stored models rest on these basic names, so a new name goes into the further ones below.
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

# The names of further marker sets (OpenSim, Qualisys, Helen Hayes, Plug-in Gait, IOR and CAST, HBM, Xsens) and rigs
# (Unreal, Biped, Theia, ART), and points that only marker sets have.
FURTHER_CENTRAL = {
    "pelvis": "pelv",
    "head_top": "topofhead",
    "c7": "cv7 c7spinalprocess",
    "sacrum": "sacral waistback midpsis",
    "sternal_notch": "sternalnotch clav jn snj sjn ij sternotch man",
    "xiphoid": "xiphoid strn xiph sxs px",
    "mid_back": "midback t10 tv10 t8 tv8 t8spinalprocess t7 tv7",
}
FURTHER_SIDED = {
    "shoulder": "uar {}acr {}acrom {}sae {}saj {}cac {}sh {}a {}sjc",
    "elbow": "larm lar lateralelbow elbowlateral {}lel {}hle {}lee armlatepicondyle {}ejc",
    "medial_elbow": "elbowin innerelbow elbowmedial {}mel {}hme {}mee armmedepicondyle",
    "wrist": "han {}wr",
    "radial_wrist": "faradius radialstyloid {}rsp",
    "ulnar_wrist": "faulna ulnarstyloid {}usp {}uhe",
    "hand": "hand2 {}hm2 topofhand",
    "hip": "ule",
    "knee": "calf shank lle lateralknee kneelateral kneelat {}lfc {}fle {}lek {}lepi {}le {}fe kneelatepicondyle",
    "medial_knee": "kneein innerknee kneemedial kneemed {}mfc {}fme {}mek {}mepi {}me {}mkn kneemedepicondyle",
    "ankle": "foo lateralankle anklelateral anklelat {}lmal {}fal {}lm {}ti latmalleolus",
    "medial_ankle": "anklein innerankle anklemedial anklemed {}med {}mma {}mmal {}tam {}mm medmalleolus",
    "heel": "{}cal {}fcc {}ca heelfoot",
    "foot": "toe0 ball ballfoot forefoot2 {}mt2 {}fm2 {}smh {}iit {}latoe {}to",
    "asis": "{}ias",
    "psis": "{}ips",
    "ear": "auricularis",
    "trochanter": "trochanter greatertrochanter {}troc {}gtro {}gtr {}ftc {}gt",
    "thigh_wand": "thighwand {}thi",
    "shank_wand": "shankwand {}tib",
    "inner_ball": "innerball forefootin firstmetatarsal {}mt1 {}fm1 {}fmh {}imh",
    "outer_ball": "outerball forefootout forefoot5 fifthmetatarsal 5meta {}mt5 {}fm5 {}vmh",
    "front_head": "fronthead {}fhd {}hdf {}ah",
    "back_head": "backhead {}bhd {}hdb {}ph",
    "temple": "temple head{}",
}
FURTHER_SEGMENTS = ("uar", "larm", "lar", "han", "ule", "calf", "shank", "lle", "foo", "leg", "upperleg", "lowerleg")

# Joint centres that a laboratory's software has added to the markers.
CENTRES = {
    "hip": "fep hjc",
    "knee": "feo kjc fe",
    "ankle": "tio ajc ti",
    "shoulder": "hup sjc",
    "elbow": "huo ejc",
    "wrist": "rao wjc",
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

# Rules that come after those. Hips from pelvis markers in 3D are no weighted sum, and are in `points.py`.
FURTHER_DERIVED: dict[str, list[dict[str, float]]] = {
    "head": [
        {f"{s}_{end}_head": 0.25 for s in SIDES for end in ("front", "back")},
        {"left_temple": 0.5, "right_temple": 0.5},
        {"left_front_head": 0.5, "right_back_head": 0.5},
        {"right_front_head": 0.5, "left_back_head": 0.5},
        {"left_front_head": 0.5, "right_front_head": 0.5},
        {"head_top": 0.6, "neck": 0.4},
    ],
    "sacrum": [{"left_psis": 0.5, "right_psis": 0.5}],
    **{f"{s}_wrist": [{f"{s}_radial_wrist": 1.0}, {f"{s}_ulnar_wrist": 1.0}] for s in SIDES},
    **{f"{s}_foot": [{f"{s}_inner_ball": 0.6, f"{s}_outer_ball": 0.4}, {f"{s}_outer_ball": 1.0}] for s in SIDES},
    **{f"{s}_hip": [{f"{s}_trochanter": 0.75, f"{o}_trochanter": 0.25}] for s, o in (SIDES, SIDES[::-1])},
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
