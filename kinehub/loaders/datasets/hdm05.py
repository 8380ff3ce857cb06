"""HDM05: 11 classes of its cut motions, by 5 actors."""

from collections.abc import Iterator

from kinehub.cards.dataset import About
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import Builtin, Config, github_commit
from kinehub.loaders.formats import asf_amc
from kinehub.loaders.sources import Files

_CUT = r"(HDM_([a-z]{2})_([A-Za-z0-9]+)_\d+_120)\.(?:amc|AMC)"
_TEST_ACTORS = ("bk", "tr")


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    for match in files.matching(_CUT):
        name, actor, label = match.groups()
        motion = asf_amc.parse(files[match[0]], match[0], files[f"HDM_{actor}.asf"])
        metadata = {"id": name, "label": label, "subject": actor, "bones": tuple(motion.bones)}
        clip = Clip.from_array(motion.points, joints=motion.joints, fps=120, unit="m", up="y", **metadata)
        yield "test" if actor in _TEST_ACTORS else "train", clip


HDM05 = Builtin(
    About(
        "HDM05, 11 classes",
        "Optical motion capture at 120 Hz of 11 short movements by 5 actors, such as squats, hops, kicks and lying "
        "down. The labels are the makers' class names.",
        "M. Müller, T. Röder, M. Clausen, B. Eberhardt, B. Krüger and A. Weber, Universität Bonn",
        'Müller, Röder, Clausen, Eberhardt, Krüger and Weber, "Documentation Mocap Database HDM05", report CG-2007-2, '
        'Universität Bonn, 2007. They ask for the words "The data used in this project was obtained from HDM05."',
        "http://resources.mpi-inf.mpg.de/HDM05/",
        "Creative Commons Attribution-ShareAlike 3.0 Unported",
        limits=(
            "It holds the 288 cuts of a third party's copy, a small part of the database.",
            "Clips last 2 s on average, and each class has only one side. The head is the skull's base.",
        ),
    ),
    rf"{_CUT}|HDM_[a-z]{{2}}\.asf",
    {"cross-subject": Config("The actors bd, dg and mm train, and bk and tr test.", _read)},
    "1e8de646d72bda2bdada57d24af7b82a5821772dd3582ae48c7e9092dfddc4f7",
    (github_commit("zhangchi8620/JointLearning-HDM05", "b252ad65598e052c38f49490c1ac9dbadc283fd3"),),
    "cc-by-sa-3.0",
)
