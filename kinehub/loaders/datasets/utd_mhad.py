"""UTD-MHAD: 27 actions by 8 people."""

from collections.abc import Iterator
from io import BytesIO

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import KINECT_LIMBS
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, NO_TERMS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import kinect_clip
from kinehub.loaders.sources import Files

_FILE = r"(a(\d+)_s(\d)_t\d)_skeleton\.mat"
_JOINTS = ("head", "shoulder_center", "spine", "hip_center", *KINECT_LIMBS)
_ACTIONS = (
    "swipe left", "swipe right", "wave", "clap", "throw", "arm cross", "basketball shoot", "draw x",
    "draw circle clockwise", "draw circle counter-clockwise", "draw triangle", "bowling", "boxing", "baseball swing",
    "tennis swing", "arm curl", "tennis serve", "push", "knock", "catch", "pick up and throw", "jog in place",
    "walk in place", "sit to stand", "stand to sit", "lunge", "squat",
)  # fmt: skip


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    from scipy.io import loadmat

    for match in files.matching(_FILE):
        name, action, subject = match[1], int(match[2]), int(match[3])
        points = loadmat(BytesIO(files[match[0]]))["d_skel"].transpose(2, 0, 1)
        clip = kinect_clip(points, _JOINTS, id=name, label=_ACTIONS[action - 1], subject=f"s{subject:02}")
        yield by_parity(subject), clip


UTD_MHAD = Builtin(
    About(
        "UTD-MHAD",
        "Kinect skeletons of 27 gestures, sports actions and exercises, by 8 people in 4 trials each.",
        "Chen Chen, Roozbeh Jafari and Nasser Kehtarnavaz, University of Texas at Dallas",
        'Chen, Jafari and Kehtarnavaz, "UTD-MHAD: A Multimodal Dataset for Human Action Recognition Utilizing a '
        'Depth Camera and a Wearable Inertial Sensor", IEEE ICIP 2015',
        "https://personal.utdallas.edu/~kehtar/UTD-MHAD.html",
        NO_TERMS,
        limits=("Everyone faces one camera, and one-arm actions use the right arm.", "Three of 864 trials are absent."),
    ),
    _FILE,
    {"cross-subject": Config(f"The makers' split. {EVEN_SUBJECTS}", _read)},
    "543681f8428b35b674f14a115b709c643781051376e9f3ac7d1ec14e37d67761",
    (github_commit("xianyang-wong/utd_mhad_human_activity_recognition", "90cf46196be179d6642d5fb5a1f72b9eaaf61a29"),),
)
