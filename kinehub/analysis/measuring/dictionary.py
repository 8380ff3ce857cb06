"""The unit and meaning of each column of a table of measures."""

import polars as pl

from kinehub.analysis.biomechanics.pose_angles import NEEDS
from kinehub.analysis.measuring.extremes import ENVELOPE
from kinehub.analysis.measuring.smoothness import PROMINENCE

# `{}` stands for the unit of length.
_MEASURES = {
    "duration": ("s", "From the clip's first frame to its last"),
    "onset": ("s", "When the point starts to move, from the clip's first frame"),
    "end": ("s", "When the point stops, from the clip's first frame"),
    "movement_time": ("s", "From onset to end"),
    "path_length": ("{}", "The distance that the point covers from onset to end"),
    "straightness": ("", "The distance between the path's ends over its length; 1 is straight"),
    "peak_speed": ("{}/s", "The point's highest speed"),
    "mean_speed": ("{}/s", "The path length over the movement time"),
    "time_to_peak": ("s", "From onset to the peak speed"),
    "submovements": ("", f"The peaks of speed that rise and fall by {100 * PROMINENCE:g} % of the highest"),
    "sparc": ("", "Spectral arc length of the speed; -1.40 for a minimum-jerk reach, and lower is less smooth"),
    "ldlj": ("", "Log dimensionless jerk, by peak speed; -5.32 for a minimum-jerk reach, and lower is less smooth"),
}
_SETTINGS = {
    "id": ("", "The clip's name"),
    "subject": ("", "Who moved"),
    "label": ("", "The clip's class"),
    "recording": ("", "The recording that the clip was cut from"),
    "start_time": ("s", "Where in its recording the clip begins"),
    "gaps": ("%", "The frames in which the point was not seen, or was a spike"),
    "point": ("", "The point that was followed"),
    "length_unit": ("", "The unit of lengths; empty if the recording does not say"),
    "anchor": ("", "world, or body where paths and speeds are relative to the pelvis, as in poses from one video"),
    "cutoff": ("Hz", "The cutoff of the points' low-pass filter; empty for no filter"),
    "speed_threshold": ("", "The share of the peak speed at onset and end; empty where they were followed to rest"),
}
_FIGURES = {
    "envelope_peak": f"The highest root mean square over {ENVELOPE} s, about the clip's mean, of",
    "envelope_mean": f"The mean root mean square over {ENVELOPE} s, about the clip's mean, of",
    "peak": "The highest value in the clip of",
    "least": "The lowest value in the clip of",
    "range": "The highest value less the lowest of",
    "mean": "The mean over the clip of",
    "peak_time": "From the clip's first frame to the peak of",
    "unit": "The unit of",
    "points": "The two ends of",
}
_MOMENTS = ("onset", "end")  # which depend on when the recording was started, and so are compared only if asked for


def measure_dictionary(table: pl.DataFrame) -> pl.DataFrame:
    """Say what each column of a table of measures holds.

    Parameters
    ----------
    table
        The table of `measures` or `strides`, also after it was filtered, joined, or saved and read again.

    Returns
    -------
    DataFrame
        A row per `column`: its `unit`, its `meaning`, and whether it `is_measure`, which `compare_measures` takes by
        default. The user's own columns have no unit or meaning.
    """
    is_mixed = "length_unit" in table.columns and table["length_unit"].n_unique() > 1
    length = "length_unit" if is_mixed else _unit_in(table, "length_unit") or "units"
    known = {name: (*entry, False) for name, entry in _SETTINGS.items()}
    if "stride_time" in table.columns:
        from kinehub.analysis.biomechanics.gait import PARAMETERS  # slow to import

        known |= {name: (unit, f"The stride's {name.replace('_', ' ')}", True) for name, unit in PARAMETERS.items()}
    else:
        known |= {name: (*entry, name not in _MOMENTS) for name, entry in _MEASURES.items()}
    rows = []
    for column in table.columns:
        unit, meaning, is_measure = known.get(column) or _figure(table, column)
        rows.append((column, unit.replace("{}", length), meaning, is_measure))
    schema = dict.fromkeys(("column", "unit", "meaning"), pl.String) | {"is_measure": pl.Boolean}
    return pl.DataFrame(rows, schema, orient="row")


def curve_unit(cycles: pl.DataFrame, name: str) -> str:
    """The unit of a column of a table of cycles; empty if it is not known."""
    is_angle = name in NEEDS or f"left_{name}" in NEEDS
    return _unit_in(cycles, f"{name}_unit") or ("deg" if is_angle else "")


def _figure(table: pl.DataFrame, column: str) -> tuple[str, str, bool]:
    for kind, words in _FIGURES.items():
        name = column.removesuffix(f"_{kind}")
        if name == column:
            continue
        if f"{name}_unit" in table.columns:
            unit, what = _unit_in(table, f"{name}_unit"), f"the channel {name}"
        elif f"{name}_points" in table.columns:
            unit, what = "{}", f"the distance between {_unit_in(table, f'{name}_points')}"
        elif name in NEEDS:
            unit, what = "deg", f"the angle {name.replace('_', ' ')}"
        else:
            continue
        units = {"peak_time": "s", "unit": "", "points": ""}
        return units.get(kind, unit), f"{words} {what}", kind not in ("unit", "points")
    return "", "", False


def _unit_in(table: pl.DataFrame, column: str) -> str:
    found = table[column].drop_nulls().unique(maintain_order=True) if column in table.columns else ()
    return " or ".join(filter(None, map(str, found)))
