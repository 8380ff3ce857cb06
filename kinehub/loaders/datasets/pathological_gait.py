"""Normal gait and five acted disorders, by 10 people."""

from collections.abc import Iterator

import numpy as np

from kinehub.cards.dataset import About
from kinehub.core.body.vocabulary import KINECT_V2
from kinehub.core.clip import Clip
from kinehub.loaders.builtin import EVEN_SUBJECTS, NO_TERMS, Builtin, Config, by_parity, github_commit
from kinehub.loaders.datasets.kinect import EVEN_RATE, FPS, at_even_rate
from kinehub.loaders.sources import Files

_FILE = r"(human(\d+)_([a-z_]+)(\d+))_SkeletonData(\d)\.csv"
# The six sensors take turns: walk 1 from sensor 1, walk 2 from sensor 2, and walk 7 from sensor 1 again.
_ONE_VIEW = "|".join(rf"human\d+_[a-z_]+{walk + 1}_SkeletonData{walk % 6 + 1}\.csv" for walk in range(20))
_FARTHEST = 20  # metres


def _read(files: Files) -> Iterator[tuple[str, Clip]]:
    """A row holds the seconds within the minute, and then the number and position of each joint."""
    for match in files.matching(_FILE):
        recording, subject, gait, walk, sensor = match.groups()
        table = np.loadtxt(files[match[0]].splitlines()[:-1], ndmin=2)  # the last row is often cut short
        points = table[:, 1:].reshape(len(table), -1, 4)[..., 1:]
        points[(abs(points) > _FARTHEST).any(axis=-1)] = np.nan
        clip = Clip.from_array(
            at_even_rate(np.unwrap(table[:, 0], period=60), points),
            joints=KINECT_V2,
            fps=FPS,
            unit="m",
            up="z",
            id=f"{recording}_k{sensor}",
            label=gait.replace("_", "-"),
            subject=f"s{int(subject):02}",
            recording=recording,
            extra={"walk": int(walk), "sensor": int(sensor)},
        )
        yield by_parity(int(subject)), clip


PATHOLOGICAL_GAIT = Builtin(
    About(
        "Pathological gaits",
        "Kinect v2 skeletons of 10 people who each walked 20 times in a normal, antalgic, stiff-legged, lurching, "
        "steppage and Trendelenburg gait, along y and past six calibrated sensors.",
        "K. Jun, Y. Lee, S. Lee, D. Lee and M. S. Kim",
        'Jun, Lee, Lee, Lee and Kim, "Pathological Gait Classification Using Kinect v2 and Gated Recurrent Neural '
        'Networks", IEEE Access 8, 2020',
        "https://github.com/kooksung/pathological_gait_datasets",
        NO_TERMS,
        limits=(
            "The disorders are acted: each person performs all six gaits.",
            "A view covers under about 3 m, and legs are sometimes mistracked.",
            f"{EVEN_RATE} So are points beyond {_FARTHEST} m. Each file's last row is left out.",
        ),
    ),
    _FILE,
    {
        "one-view": Config(
            f"Each walk once, from the six sensors in turn. {EVEN_SUBJECTS}",
            _read,
            _ONE_VIEW,
            "d6121bfba537c6f363bf8c258b6351edaccf5c46d0728eb6b7ce5d5680a27cd4",
        ),
        "all-views": Config(f"Each walk from all six sensors, as the makers count them. {EVEN_SUBJECTS}", _read),
    },
    "abee9c5af601c89d903908fcc38cff444d4c6a3de6805b66a1dc757c9d8eca97",
    (github_commit("kooksung/pathological_gait_datasets", "1244ccefe01b64e8d32dd0065e54fa445637d78e"),),
)
