"""Speed profiles: as they are, what a network attends to in them, and real ones against synthetic ones."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go
import polars as pl
from plotly.colors import hex_to_rgb

from kinehub.analysis import realism
from kinehub.core.batch import counting
from kinehub.core.clip import SIGNALS
from kinehub.core.clips import Clips, Data
from kinehub.plots.panels import panels, series, with_legend_on_top
from kinehub.plots.style import COLOURS, styled, text
from kinehub.transforms.signals import signal_of

_REAL = "#666666"
_HEAT = [[0, "rgba(230,159,0,0)"], [0.5, "rgba(230,159,0,0.3)"], [1, "rgba(213,94,0,0.6)"]]
_PHASE = np.linspace(0, 1, realism.FRAMES)


def profiles(data: Data, signal: str = "speed", most: int = 40, title: str = "") -> go.Figure:
    """One signal against time, for at most `most` profiles evenly spread over the labels, coloured by label."""
    clips = _spread(Clips(data), most)
    batch, labels, figure = signal_of(clips.batch(), signal), sorted(set(map(str, clips.labels))), go.Figure()
    for clip, values in zip(clips, np.split(batch.values[:, 0], batch.offsets[1:-1]), strict=True):
        line = {"color": COLOURS[labels.index(str(clip.label)) % len(COLOURS)], "width": 1.5}
        name, time = text(clip.label or "no label"), np.arange(len(values)) / clip.fps
        figure.add_scatter(x=time, y=values, mode="lines", name=name, line=line, opacity=0.7, hovertext=text(clip.id))
    figure.update_xaxes(title="time (s)").update_yaxes(title=_axis(signal, clips.unit), rangemode="tozero")
    return with_legend_on_top(figure, title, 420)


def attention(table: pl.DataFrame, unit: str | None = None, title: str = "") -> go.Figure:
    """The table of `analysis.grad_cam`: a panel per profile, shaded where it speaks for the label."""
    signal, clips = next(name for name in SIGNALS if name in table.columns), table.partition_by("clip")
    columns, rows = min(len(clips), 2), -(-len(clips) // 2)
    titles = [f"{own['id'][0]} ({own['label'][0] or 'no label'}): signs of {own['explained'][0]}" for own in clips]
    figure = panels(titles, columns, vertical_spacing=0.4 / rows)
    for index, own in enumerate(clips):
        place, top = {"row": index // 2 + 1, "col": index % 2 + 1}, 1.05 * own[signal].to_numpy().max() or 1
        shade = {"z": [own["attention"].to_list()], "coloraxis": "coloraxis", "zsmooth": "best", "hoverinfo": "skip"}
        figure.add_heatmap(x=own["time"], y=[0, top], **shade, **place)
        figure.add_scatter(x=own["time"], y=own[signal], mode="lines", line_color=COLOURS[0], name=signal, **place)
        figure.update_yaxes(range=[0, top], **place)
    figure.update_xaxes(title="time (s)", row=rows).update_yaxes(title=_axis(signal, unit), col=1)
    heat = {"colorscale": _HEAT, "cmin": 0, "cmax": 1, "colorbar": {"title": "Grad-CAM", "thickness": 12}}
    return styled(figure, title, 60 + 250 * rows).update_layout(coloraxis=heat, showlegend=False)


def envelopes(real: Data, samples: Mapping[str, Data], title: str = "") -> go.Figure:
    """The mean speed ± one standard deviation: a row per label, and a column per generator over the real profiles."""
    if not samples:
        raise ValueError("Expected the samples of one or more generators, by name, but got none.")
    known = realism.envelopes(real)
    labels = known["label"].unique(maintain_order=True).to_list()
    titles = [f"{name}: {label}" for label in labels for name in samples]
    figure = panels(titles, len(samples), shared_xaxes=True, shared_yaxes=True, horizontal_spacing=0.025)
    for column, (name, drawn) in enumerate(samples.items()):
        for shown, colour, table in (("real", _REAL, known), (name, COLOURS[column % 6], realism.envelopes(drawn))):
            for _, _, own in series(table.filter(pl.col("label").is_in(labels)), "label"):
                place = {"row": labels.index(own["label"][0]) + 1, "col": column + 1, "name": text(shown)}
                mean, spread = own["mean"].to_numpy(), own["sd"].to_numpy()
                line = {"color": colour, "dash": "dot" if table is known else "solid"}
                figure.add_scatter(x=_PHASE, y=mean, mode="lines", line=line, **place)
                figure.add_scatter(
                    x=np.append(_PHASE, _PHASE[::-1]), y=np.append(mean + spread, (mean - spread)[::-1]), mode="none",
                    fill="toself", fillcolor=f"rgba{(*hex_to_rgb(colour), 0.2)}", showlegend=False, hoverinfo="skip",
                    **place,
                )  # fmt: skip
    figure.update_xaxes(title="phase", row=len(labels)).update_yaxes(title=_axis("speed", Clips(real).unit), col=1)
    return with_legend_on_top(figure, title, 120 + 210 * len(labels))


def neighbours(real: Data, samples: Mapping[str, Data], count: int = 6, title: str = "") -> go.Figure:
    """Real profiles, each with the most similar one of every generator. As in the search, only shape is shown."""
    clips = _spread(Clips(real), count)
    figure = panels([f"{clip.id} ({clip.label})" for clip in clips], min(len(clips), 3), shared_xaxes=True)
    lines = [("real", {"color": _REAL, "width": 4}, clips, np.ones(len(clips)))]
    for index, (name, drawn) in enumerate(samples.items()):
        nearest, similarity = realism.cosine_neighbours(clips, drawn := Clips(drawn))
        lines.append((text(name), {"color": COLOURS[index % 6], "width": 1.5}, drawn[nearest], similarity))
    for name, line, found, similarity in lines:
        for index, speed in enumerate(realism.stretched_speeds(found)):
            figure.add_scatter(
                x=_PHASE, y=speed / max(speed.mean(), 1e-30), mode="lines", name=name, line=line,
                hovertext=f"cosine {similarity[index]:.3f}", row=index // 3 + 1, col=index % 3 + 1,
            )  # fmt: skip
    rows = -(-len(clips) // 3)
    figure.update_xaxes(title="phase", row=rows).update_yaxes(rangemode="tozero")
    return with_legend_on_top(figure.update_yaxes(title="speed over its mean", col=1), title, 120 + 230 * rows)


def _spread(clips: Clips, most: int) -> Clips:
    """At most that many clips, evenly spaced within each label, with the labels taking turns."""
    codes = np.unique(clips.labels.astype(str), return_inverse=True)[1]
    rows = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    turns = np.argsort(counting(np.bincount(codes)), kind="stable")[:most]
    shares = np.bincount(np.sort(codes)[turns], minlength=len(rows))
    chosen = [own[np.linspace(0, len(own) - 1, share).astype(int)] for own, share in zip(rows, shares, strict=True)]
    return clips[np.concatenate(chosen)]


def _axis(signal: str, unit: str | None) -> str:
    return signal + (f" ({text(unit)}/s{['', '²', '³'][SIGNALS.index(signal)]})" if unit else "")
