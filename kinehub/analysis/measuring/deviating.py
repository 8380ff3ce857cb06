"""Which angle of a repetition departs from reference repetitions, when, and by how much."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from kinehub.analysis.clip_columns import beside
from kinehub.analysis.measuring.curves import POINTS, measure_cycles
from kinehub.analysis.measuring.reference import ASSUMED_SD, FEWEST_FOR_SPREAD, Departure, Reference
from kinehub.analysis.measuring.table import RELATIVE, piece_columns, pieces
from kinehub.core.clips import Clips, Data
from kinehub.core.errors import listed, require_known
from kinehub.core.progress import progress

_CLIPS_AT_ONCE = 256
_MOST_NAMED = 3
_CLEAR = 3.0  # standard deviations
_SCHEMA = {"score": pl.Float64, "deviates": pl.Boolean, "angle": pl.String}
_SCHEMA |= dict.fromkeys(("start", "end", "difference", "z"), pl.Float64)
_SCHEMA |= {"references": pl.Int64, "description": pl.String}


def deviations(
    data: Data,
    reference: Data,
    *,
    by: str | Sequence[str] | None = None,
    segment: str | None = None,
    angles: bool | str | Sequence[str] = True,
    every_angle: bool = False,
) -> pl.DataFrame:
    """Say which joint angle of each repetition departs from the reference repetitions, when, and by how much.

    Repetitions are first brought into step with the reference, so that going slower or pausing is no deviation.

    Parameters
    ----------
    data
        A clip for each repetition: skeletons, or angles in degrees as channels alone.
    reference
        Repetitions as they should be, best five or more. One that is also in `data` is judged by the others.
    by
        The columns in which a clip and its references agree, such as `("subject", "exercise")`; `()` for none. By
        default the label, if the reference has several, and the subject, where that person has three references.
    segment
        A method of `Segment`, such as `"repetitions"`, which first cuts both.
    angles
        The angles to watch, as for `measures`.
    every_angle
        Give a row for each angle of each clip, the worst first, in place of one for the worst.

    Returns
    -------
    DataFrame
        A row per clip, with its own columns. `score` says how far all its angles depart, in the references' standard
        deviations, and `deviates` whether that is more than they do among themselves. The `angle` that departs most
        does so from `start` to `end` in % of the clip, by up to `difference` degrees, and by `z` standard deviations
        over its worst fifth. `description` says so in words, and `references` counts those that were used.

    Examples
    --------
    >>> from kinehub import Channel, Clip
    >>> bend = np.sin(np.linspace(0, np.pi, 61)) ** 2
    >>> squats = [Clip.from_channels({"knee": Channel(depth * bend, 30, "deg")}) for depth in (88, 90, 92, 91, 60)]
    >>> deviations(squats[-1], squats[:-1])["deviates", "angle"].row(0)
    (True, 'knee')
    """
    clips, found = pieces(data, segment), {}
    for rows, names, departure, standard in _departures(clips, pieces(reference, segment), by, angles):
        judged = zip(rows, departure.scores(), departure.by_angle(), *departure, strict=True)
        for row, scores, by_angle, *curves in judged:
            order = np.argsort(-by_angle)[: np.isfinite(by_angle).sum()]
            stretches = [
                _stretch(curves[0], *(each[:, n] for each in curves[1:])) | {"angle": names[n], "z": by_angle[n]}
                for n in order[: None if every_angle else _MOST_NAMED]
            ]
            found[row] = _rows(stretches, scores, standard, every_angle)
    if not any(found.values()):
        raise ValueError("Expected angles that both the clips and their references show, but there are none.")
    if unjudged := [name for row, name in enumerate(clips.ids) if not found.get(row)]:
        warnings.warn(f"Not judged, for want of references or of angles: {listed(unjudged)}.", stacklevel=2)
    results = [found.get(row) or [{}] for row in range(len(clips))]
    own = piece_columns(clips)[np.repeat(np.arange(len(clips)), [len(rows) for rows in results])]
    return beside(
        own,
        pl.DataFrame([[row.get(name) for name in _SCHEMA] for rows in results for row in rows], _SCHEMA, orient="row"),
    )


def deviation_curves(
    data: Data, reference: Data, *, by: str | Sequence[str] | None = None, angles: bool | str | Sequence[str] = True
) -> pl.DataFrame:
    """The curves that `deviations` compares.

    Parameters
    ----------
    data, reference, by, angles
        As for `deviations`.

    Returns
    -------
    DataFrame
        A row per clip, angle and moment: the clip's `id` and `repetition` (from 1); the `angle`; the `percent` of the
        clip; its `value`, and the reference's `mean` and `sd` in step with it, in degrees; and whether the moment lies
        in the stretch that `deviates`. The angles of each clip come the worst first.
    """
    clips, tables = Clips(data), []
    for rows, names, departure, standard in _departures(clips, Clips(reference), by, angles):
        judged = zip(rows, departure.scores(), departure.by_angle(), *departure, strict=True)
        for row, scores, by_angle, shares, *curves in judged:
            order = np.argsort(-by_angle)[: np.isfinite(by_angle).sum()]
            named = _named(by_angle[order], scores, standard)
            for rank, n in enumerate(order):
                value, mean, sd = (each[:, n] for each in curves)
                stretch, percent = _stretch(shares, value, mean, sd), 100 * shares
                is_inside = (percent >= stretch["start"]) & (percent <= stretch["end"]) & (rank < named)
                columns = {"id": clips.ids[row], "repetition": row + 1, "angle": names[n], "percent": percent}
                columns |= {"value": value, "mean": mean, "sd": sd, "deviates": is_inside}
                tables.append(pl.DataFrame(columns, nan_to_null=True))
    if not tables:
        raise ValueError("Expected angles that both the clips and their references show, but there are none.")
    return pl.concat(tables).sort("repetition", maintain_order=True)


def _departures(
    clips: Clips, references: Clips, by: str | Sequence[str] | None, angles: bool | str | Sequence[str]
) -> Iterator[tuple[list[int], list[str], Departure, Reference]]:
    """For some clips at a time that share their references: their rows, the angles, and how they depart."""
    groups = _matched(piece_columns(clips), piece_columns(references), by)
    used = np.unique(np.concatenate(list(groups)))
    own, wanted = _angle_curves(clips, angles), _angle_curves(references[used], angles)
    names = [name for name in own if name in wanted]
    if not names:
        raise ValueError(
            f"Expected joint angles in both, but the clips have {listed(own) or 'none'} and the reference has "
            f"{listed(wanted) or 'none'}. Angles need skeletons with whole limbs, or channels in degrees."
        )
    curves, standards = (np.stack([each[name] for name in names], axis=2) for each in (own, wanted))
    for members, rows in progress(groups.items(), "Deviations"):
        standard = Reference(standards[np.searchsorted(used, members)])
        for first in range(0, len(rows), _CLIPS_AT_ONCE):
            some = rows[first : first + _CLIPS_AT_ONCE]
            yield some, names, standard.compare(curves[some]), standard


def _angle_curves(clips: Clips, angles: bool | str | Sequence[str]) -> dict[str, np.ndarray]:
    """Clips × 51 points of each angle."""
    if clips.only_channels:
        in_degrees = [name for name, unit in clips.channel_units.items() if unit.lower().startswith(("deg", "°"))]
        cycles = measure_cycles(clips, channels=in_degrees if angles is True else angles)
    else:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", RELATIVE)  # angles are the same either way
            cycles = measure_cycles(clips, angles=angles).drop("speed", strict=False)
    names = cycles[:, cycles.columns.index("percent") + 1 :].select(pl.col(pl.Float64)).columns
    return {name: cycles[name].to_numpy().reshape(-1, POINTS)[:, ::2] for name in names}


def _matched(clips: pl.DataFrame, references: pl.DataFrame, by: str | Sequence[str] | None) -> dict[tuple, list[int]]:
    """The rows of the clips, by the rows of their references."""
    if by is None:
        keys = ["label"] if references["label"].drop_nulls().n_unique() > 1 else []
    else:
        keys = [by] if isinstance(by, str) else list(by)
    for table in (clips, references):
        require_known("column", table.columns, *keys)
    choices = [([*keys, "subject"], FEWEST_FOR_SPREAD)] * (by is None) + [(keys, 1)]
    groups: dict[tuple, list[int]] = {}
    waiting = set(range(len(clips)))
    for columns, fewest in choices:
        members = _rows_by(references, columns)
        for key, rows in _rows_by(clips, columns).items():
            if len(members.get(key, ())) >= fewest and (rows := [row for row in rows if row in waiting]):
                groups.setdefault(tuple(members[key]), []).extend(rows)
                waiting -= set(rows)
    if not groups:
        own, known = (listed(" ".join(map(str, key)) for key in _rows_by(each, keys)) for each in (clips, references))
        raise ValueError(
            f"Expected references with the clips' {' and '.join(keys)} ({own}), but they have {known}. Give only the "
            "references of this movement, or name the columns that must agree with by= (--by)."
        )
    return groups


def _rows_by(table: pl.DataFrame, columns: list[str]) -> dict[tuple, list[int]]:
    rows: dict[tuple, list[int]] = {}
    for row, key in enumerate(table[columns].cast(pl.String).rows() if columns else [()] * len(table)):
        rows.setdefault(key, []).append(row)
    return rows


def _stretch(shares: np.ndarray, values: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> dict[str, Any]:
    """Of the stretches in which one angle departs to one side, clearly or by half its most, the weightiest."""
    z = np.nan_to_num((values - mean) / sd)
    side = np.sign(z) * (np.abs(z) >= min(np.abs(z).max() / 2, _CLEAR))
    runs = np.cumsum(np.diff(side, prepend=side[0]) != 0)
    inside = np.flatnonzero(runs == np.bincount(runs, np.abs(side) * z**2).argmax())
    differences = np.nan_to_num(values - mean)[inside]
    start, end = 100 * shares[inside[[0, -1]]]
    return {"start": start, "end": end, "difference": differences[np.abs(differences).argmax()]}


def _named(falling: np.ndarray, scores: np.ndarray, standard: Reference) -> int:
    """How many of a clip's angles, whose z come in falling order, are said to deviate."""
    return max(int((falling > standard.limits[1]).sum()), int(scores[0] > standard.limits[0]))


def _rows(stretches: list[dict[str, Any]], scores: np.ndarray, standard: Reference, every_angle: bool) -> list[dict]:
    named = _named(np.array([stretch["z"] for stretch in stretches]), scores, standard)
    sentences = [
        f"{each['angle'].replace('_', ' ').capitalize()} is up to {abs(each['difference']):.0f}° "
        f"{'above' if each['difference'] > 0 else 'below'} the reference from {each['start']:.0f} to "
        f"{each['end']:.0f} % of the repetition."
        for each in stretches[:named]
    ]
    is_assumed = standard.size < FEWEST_FOR_SPREAD
    within = f"Within the {f'assumed spread of {ASSUMED_SD:g}°' if is_assumed else 'spread of the reference'}."
    shared = {"score": scores[0], "references": standard.size}
    if not every_angle:
        verdict = {"deviates": named > 0, "description": " ".join(sentences) or within}
        return [shared | worst | verdict for worst in stretches[:1]]
    return [
        shared | stretch | {"deviates": rank < named, "description": sentences[rank] if rank < named else within}
        for rank, stretch in enumerate(stretches)
    ]
