"""Writes a figure of lines, dots and bands as SVG. Plotly's own export would need a browser."""

from collections.abc import Iterator
from html import escape, unescape
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

_WIDTH, _LETTER = 900, 6.5  # pixels, and those that a letter takes
_INK = "#1c2430"


class _Axis(NamedTuple):
    low: float
    high: float
    start: float  # the pixels at which those two lie
    end: float
    ticks: dict[float, str]
    title: str

    def at(self, values: Any) -> np.ndarray:
        return self.start + (np.asarray(values, float) - self.low) / (self.high - self.low) * (self.end - self.start)


def to_svg(figure: go.Figure) -> str:
    """One of the figures of `plots.measures`, with its text as text, so that it can be edited for a paper."""
    layout, names = figure.layout, [name for axis in figure.select_yaxes() for name in axis.ticktext or ()]
    left, right = max([70, *(_LETTER * len(name) + 20 for name in names)]), _WIDTH - 20
    legend = list(_legend(figure)) if layout.showlegend is not False else []
    top, bottom = 36 + max((y for _, y in legend), default=0), layout.height - 50
    parts = [entry for entry, _ in legend]
    for number, (across, up) in enumerate(zip(figure.select_xaxes(), figure.select_yaxes(), strict=True), 1):
        name = f"x{number if number > 1 else ''}"
        traces = [trace for trace in figure.data if (trace.xaxis or "x") == name]
        if not traces:
            continue
        x = _axis(across, [trace.x for trace in traces], left, right)
        y = _axis(up, [np.add(trace.y, side * _error(trace)) for trace in traces for side in (-1, 1)], bottom, top)
        for shape in (shape for shape in layout.shapes if shape.xref == name):
            start, end = np.clip(x.at([shape.x0, shape.x1]), x.start, x.end)
            outline = _path([start, end, end, start], [y.start, y.start, y.end, y.end])
            parts.append(f'<path d="{outline}" fill="{shape.fillcolor}" opacity="{shape.opacity}"/>')
        if across.zerolinecolor:
            parts.append(_line(x.at([0, 0]), [y.start, y.end], across.zerolinecolor))
        parts += [part for trace in traces for part in _marks(trace, x, y)]
        parts += _frame(x, y)
        if layout.annotations:
            parts.append(_text((x.start + x.end) / 2, y.end - 8, layout.annotations[number - 1].text))
    size = f'width="{_WIDTH}" height="{layout.height}" viewBox="0 0 {_WIDTH} {layout.height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="Arial, sans-serif" font-size="12">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


def _axis(axis: Any, values: list[Any], first: float, last: float) -> _Axis:
    if axis.range:
        low, high = axis.range
    else:
        known = np.concatenate([*values, [0] * (axis.rangemode == "tozero")]).astype(float)
        known = known[np.isfinite(known)] if np.isfinite(known).any() else np.zeros(1)
        margin = 0.06 * np.ptp(known) or 1
        low, high = known.min() - margin, known.max() + margin
    if axis.tickvals:
        ticks = dict(zip(axis.tickvals, axis.ticktext, strict=True))
    else:
        steps = 10 ** np.floor(np.log10((high - low) / 6)) * np.array([1, 2, 5, 10])
        step = steps[(high - low) / steps <= 6.5][0]
        ticks = {n * step: f"{n * step:g}" for n in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)}
    start, end = first + np.array(axis.domain or (0, 1)) * (last - first)
    return _Axis(low, high, start, end, ticks, axis.title.text or "")


def _error(trace: go.Scatter) -> np.ndarray:
    return np.array(trace.error_y.array or 0, float)


def _marks(trace: go.Scatter, x: _Axis, y: _Axis) -> Iterator[str]:
    across, up, opacity = x.at(trace.x), y.at(trace.y), trace.opacity or 1
    if trace.fill:
        yield f'<path d="{_path(across, up)}" fill="{trace.fillcolor}" opacity="{opacity}"/>'
    elif trace.mode == "lines":
        yield _line(across, up, trace.line.color, trace.line.width, opacity)
    else:
        colour, radius = trace.marker.color, trace.marker.size / 2
        if trace.error_y.array:
            yield _line(across.repeat(2), y.at(trace.y + _error(trace) * [-1, 1]), colour, 2)
        fill = "white" if trace.marker.symbol == "circle-open" else colour
        look = f'width="{2 * radius}" height="{2 * radius}" rx="{radius * (trace.marker.symbol != "square")}"'
        look += f' fill="{fill}" stroke="{colour}" opacity="{opacity}"'
        for left, top in np.column_stack([across, up])[np.isfinite(up)] - radius:
            yield f'<rect x="{left:.1f}" y="{top:.1f}" {look}/>'


def _frame(x: _Axis, y: _Axis) -> Iterator[str]:
    yield _line([x.start, x.start, x.end], [y.end, y.start, y.start], _INK)
    is_crowded = _LETTER * max(map(len, x.ticks.values())) * len(x.ticks) > x.end - x.start
    for at, label in zip(x.at([*x.ticks]), x.ticks.values(), strict=True):
        yield _line([at, at], [y.start, y.start + 4], _INK)
        yield _text(at, y.start + 17, label, *(("end", -20) if is_crowded else ()))
    for at, label in zip(y.at([*y.ticks]), y.ticks.values(), strict=True):
        yield _line([x.start - 4, x.start], [at, at], _INK)
        yield _text(x.start - 7, at + 4, label, "end")
    if x.title:
        yield _text((x.start + x.end) / 2, y.start + 36, x.title)
    if y.title:
        yield _text(x.start - 14 - _LETTER * max(map(len, y.ticks.values())), (y.start + y.end) / 2, y.title, turn=-90)


def _legend(figure: go.Figure) -> Iterator[tuple[str, float]]:
    """Each entry, and how far down it lies."""
    x, y = 20.0, 20.0
    for trace in (trace for trace in figure.data if trace.showlegend):
        width = 45 + _LETTER * len(trace.name)
        if x > 20 and x + width > _WIDTH:
            x, y = 20, y + 18
        line = _line([x, x + 18], [y - 4, y - 4], trace.line.color or trace.marker.color, 3)
        yield line + _text(x + 24, y, trace.name, "start"), y
        x += width


def _path(x: Any, y: Any) -> str:
    """Straight lines that break at gaps."""
    is_seen = np.isfinite(np.add(x, y))
    is_first = is_seen & ~np.append(False, is_seen[:-1])
    return "".join(f"{'M' if is_first[n] else 'L'}{x[n]:.1f} {y[n]:.1f}" for n in np.flatnonzero(is_seen))


def _line(x: Any, y: Any, colour: str, width: float = 1, opacity: float = 1) -> str:
    return f'<path d="{_path(x, y)}" fill="none" stroke="{colour}" stroke-width="{width}" opacity="{opacity}"/>'


def _text(x: float, y: float, words: str, anchor: str = "middle", turn: int = 0) -> str:
    place = f'transform="translate({x:.1f} {y:.1f}) rotate({turn})" text-anchor="{anchor}"'
    shown = "".join(letter if letter.isprintable() else " " for letter in unescape(words))
    return f'<text {place} fill="{_INK}">{escape(shown)}</text>'
