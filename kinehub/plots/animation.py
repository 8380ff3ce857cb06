"""An animated skeleton, in its true proportions and at its true speed.

Plotly waits a fixed time after each redraw, so it plays too slowly, and it cannot be turned meanwhile. `player.js`
draws on a plain canvas whichever frame the clock asks for.
"""

import json
import webbrowser
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from math import ceil
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np

from kinehub.core.body.joints import bones, sides
from kinehub.core.clip import Clip
from kinehub.core.files import PathLike
from kinehub.plots.style import COLOURS, SIDE_COLOURS, text

PLAYER = (files("kinehub.plots") / "player.js").read_text("utf-8")
_MOST_FPS = 60
_MOST_VALUES = 1 << 20  # sent for one clip: of a longer one, only every second frame, or third, and so on
_TURN = np.radians(30)  # from straight ahead, towards the person's right


@dataclass(frozen=True, repr=False)
class Animation:
    """It shows in a notebook, and has the methods by which a Plotly figure reaches a page or a browser."""

    scene: dict[str, Any]  # what `player.js` draws

    def to_html(self, config: object = None, full_html: bool = True, auto_play: bool = False, **_: object) -> str:
        """The player as a page, or without `full_html` as a part of one. Plotly's other arguments are ignored."""
        scene = json.dumps(self.scene | {"playing": auto_play}).replace("<", "\\u003c")
        script = f"(() => {{{PLAYER}\nmountPlayer(document.currentScript.parentElement, {scene});}})()"
        return (
            '<!doctype html><meta charset="utf-8"><body style="font-family:sans-serif">' * full_html
            + f"<div><script>{script}</script></div>"
        )

    def write_html(self, path: PathLike) -> None:
        """Write or replace a page that needs no network."""
        Path(path).expanduser().write_text(self.to_html(), "utf-8")

    def show(self) -> None:
        """Open it in a browser."""
        with NamedTemporaryFile("w", encoding="utf-8", suffix=".html", delete=False) as page:
            page.write(self.to_html(auto_play=True))
        webbrowser.open(Path(page.name).as_uri())

    def _repr_html_(self) -> str:
        page = text(self.to_html()).replace('"', "&quot;")
        return f'<iframe srcdoc="{page}" width="100%" height="{self.scene["height"] + 20}" frameborder="0"></iframe>'


def skeleton(
    clips: Clip | Sequence[Clip],
    names: Sequence[str] = (),
    title: str = "",
    height: int = 520,
    circles: Sequence[np.ndarray | None] = (),
) -> Animation:
    """One clip, or several side by side, to play, scrub and turn. Left is blue and right is orange.

    Parameters
    ----------
    clips
        Skeletons. Those in one unit share one scale.
    names
        A caption for each.
    title
        Shown above the figure.
    height
        In pixels.
    circles
        Frames × persons × joints for each clip, drawn in green with those areas.

    Returns
    -------
    Animation
        It shows in a notebook, and has `show` and `write_html`.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset
    >>> clips = Clips(load_dataset("demo-exercises", split="test"))
    >>> skeleton([clips[0], clips[1]], ["first", "second"]).to_html()[:15]
    '<!doctype html>'
    """
    clips = [clips] if isinstance(clips, Clip) else list(clips)
    if not clips:
        raise ValueError("Expected at least one clip to draw, but got none.")
    padded = ([*given, *[None] * (len(clips) - len(given))] for given in (names, circles))
    panels = [_panel(*shown) for shown in zip(clips, *padded, strict=False)]
    return Animation(
        {"title": title, "height": height, "colours": SIDE_COLOURS | {"circle": COLOURS[2]}, "panels": panels}
    )


def _panel(clip: Clip, name: str | None, circles: np.ndarray | None) -> dict[str, Any]:
    step = max(ceil(clip.fps / _MOST_FPS - 0.01), ceil(clip.positions.size / _MOST_VALUES), 1)
    points = clip.positions[::step]
    is_flat = points.shape[-1] == 2
    if is_flat:  # stood up, as on a wall that faces the viewer
        points = points @ np.array([[-1, 0, 0], [0, 0, -1]], np.float32)
    seen = points[np.isfinite(points).all(axis=-1)]
    if not len(seen):
        raise ValueError(f"Clip {clip.id!r} is all NaN, so there is nothing to draw.")
    low, high = np.quantile(seen, [0.001, 0.999], axis=0)  # a stray marker must not shrink the body to a dot
    centre = (low + high) / 2
    reach = np.quantile(np.linalg.norm((seen - centre)[:, :2], axis=1), 0.999)
    if circles is not None:
        circles = np.maximum(np.nan_to_num(circles[::step]), 0)
        circles = circles / max(circles.max(), 1e-30)
    return {
        "name": "" if name is None else str(name),
        "fps": clip.fps / step,
        "duration": clip.duration,
        "shape": points.shape,
        "points": _packed(points - centre),
        "circles": None if circles is None else _packed(circles),
        "joints": clip.joints,
        "sides": sides(clip.joints),
        "bones": sided_bones(clip),
        "flat": is_flat,
        "unit": "body heights" if clip.unit == "body" else clip.unit or "(no unit)",
        "reach": float(reach),
        "rise": float(high[2] - centre[2]),
        "turn": 0 if is_flat else usual_turn(clip, points),
    }


def _packed(values: np.ndarray) -> str:
    return b64encode(values.astype("<f4").tobytes()).decode()


def usual_turn(clip: Clip, points: np.ndarray) -> float:
    """The turn about the vertical, in radians, after which the first person is seen from ahead and a side."""
    side_of = np.array(sides(clip.joints))
    left, right = (
        np.ma.masked_invalid(points[:, 0, side_of == side, :2]).mean(axis=(0, 1)) for side in ("left", "right")
    )
    x, y = np.ma.filled(right - left, 0)
    return _TURN - float(np.arctan2(y, x))


def sided_bones(clip: Clip) -> list[tuple[int, int, str]]:
    """Both joints of each bone, and the side whose colour it takes."""
    side_of = sides(clip.joints)
    is_empty = np.isnan(clip.positions[..., 0]).all(axis=(0, 1)) & (len(clip.values) > 0)
    shown = tuple("" if empty else name for name, empty in zip(clip.joints, is_empty, strict=True))
    pairs = bones(shown, clip.bones, further=True)
    return [(a, b, side_of[b] if side_of[a] in (side_of[b], "centre") else "centre") for a, b in pairs]
