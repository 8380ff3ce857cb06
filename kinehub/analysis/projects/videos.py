"""Finds the keypoints of videos in the background, one video at a time, so that other work goes on."""

from dataclasses import dataclass
from pathlib import Path
from threading import Lock, Thread

from kinehub.core.progress import reported_to
from kinehub.loaders.pose.detections import detect
from kinehub.loaders.video import probe

ENGINE = "mediapipe"
_TURN = Lock()
_SEARCHES: dict[Path, "Search"] = {}


@dataclass
class Search:
    video: Path
    share: float = 0.0  # of the frames
    is_over: bool = False
    failure: str = ""

    def run(self) -> None:
        with _TURN, reported_to(self._report):
            try:
                detect(self.video, ENGINE)  # which caches what it finds
            except ValueError:
                pass  # the video's own fault, which reading it tells
            except OSError as error:
                self.failure = str(error)
            finally:
                self.is_over = True

    def _report(self, _: str, done: int, total: int | None) -> None:
        self.share = done / (total or 1)


def search(video: Path) -> Search:
    """The search for a video's keypoints, which is begun if need be."""
    new = Search(video)
    if _SEARCHES.setdefault(video, new) is new:
        Thread(target=new.run, daemon=True).start()
    return _SEARCHES[video]


def forget_failures() -> None:
    """Let the videos on which the engine stopped be tried again."""
    for video in [video for video, each in _SEARCHES.items() if each.failure]:
        del _SEARCHES[video]


def video_fault(path: Path) -> str:
    """Why a video cannot be played, if it cannot."""
    try:
        probe(path)
    except (ValueError, OSError) as error:
        return str(error)
    return ""
