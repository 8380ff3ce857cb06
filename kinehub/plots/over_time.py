"""Angles and ground forces against time."""

from collections.abc import Sequence

import plotly.graph_objects as go
import polars as pl

from kinehub.core.body.vocabulary import SIDES
from kinehub.core.plates import GroundReaction
from kinehub.plots.channels import extreme_samples
from kinehub.plots.panels import panels, with_legend_on_top
from kinehub.plots.style import COLOURS, SIDE_COLOURS

_PLATE_COLOURS = (COLOURS[2], COLOURS[4], COLOURS[1], COLOURS[7], COLOURS[5])
_MOST_EVENTS = 200


def angle_traces(
    angles: pl.DataFrame,
    names: Sequence[str],
    events: pl.DataFrame | None = None,
    plates: Sequence[GroundReaction] = (),
) -> go.Figure:
    """A panel per angle against time, with both sides in it, above the vertical force on each plate.

    Parameters
    ----------
    angles
        One clip's table of `analysis.joint_angles`.
    names
        The angles to draw. One without its side, such as `knee_flexion`, stands for both.
    events
        The table of `analysis.gait_events`. Foot strikes are solid lines and foot offs dotted, for the first 200.
    plates
        What `analysis.ground_reaction` gives for the same clip.

    Returns
    -------
    Figure
        The figure, on the recording's own clock.
    """
    time, kinds = angles["time"].to_numpy(), sideless(names)
    titles = [kind.replace("_", " ") for kind in kinds] + ["vertical ground force"] * bool(plates)
    figure = panels(titles, 1, shared_xaxes=True, vertical_spacing=0.3 / len(titles))
    for row, kind in enumerate(kinds, 1):
        for side, column in {"centre": kind, **{side: f"{side}_{kind}" for side in SIDES}}.items():
            if column in angles.columns and (column in names or kind in names):
                line = {"line_color": SIDE_COLOURS[side], "name": side, "showlegend": side != "centre"}
                figure.add_scatter(x=time, y=angles[column].to_numpy(), mode="lines", row=row, col=1, **line)
        figure.update_yaxes(title="degrees", row=row)
    for index, plate in enumerate(plates):
        drawn = extreme_samples(plate.vertical)
        line = {"line_color": _PLATE_COLOURS[index % len(_PLATE_COLOURS)], "name": f"plate {index + 1}"}
        figure.add_scatter(
            x=time[0] + plate.times[drawn], y=plate.vertical[drawn], mode="lines", row=len(titles), col=1, **line
        )
        figure.update_yaxes(title="newtons", row=len(titles))
    if events is not None:
        figure.update_layout(shapes=[_mark(**event) for event in events.head(_MOST_EVENTS).to_dicts()])
    figure.update_xaxes(title="time (s)", row=len(titles))
    return with_legend_on_top(figure, "", 120 + 115 * len(titles))


def sideless(names: Sequence[str]) -> list[str]:
    """The different angles among these, without their sides."""
    return list(dict.fromkeys(name.removeprefix("left_").removeprefix("right_") for name in names))


def _mark(time: float, side: str, event: str, **_: object) -> dict:
    line = {"color": SIDE_COLOURS[side], "width": 1, "dash": "solid" if event == "strike" else "dot"}
    return {"type": "line", "x0": time, "x1": time, "yref": "paper", "y0": 0, "y1": 1, "line": line, "opacity": 0.5}
