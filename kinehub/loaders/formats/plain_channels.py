"""Finds the header of a plain table of angles, forces or EMG over time, which holds no positions."""

import re
from itertools import islice

import numpy as np

from kinehub.loaders.formats.plain_header import NO_POSITION, Header, roles_of, without_unit
from kinehub.loaders.parsing.dialect import HEAD_ROWS, MISSING, NUMBER_LIKE, Table, unguarded
from kinehub.loaders.tidying.naming import distinct

_SIGNAL = re.compile(r"flexion|a[bd]duction|torque|emg|grf|(^|[ _.])fz\d?$", re.IGNORECASE)
_SPELT = {"°": "deg", "degrees": "deg", "radians": "rad"}
_SIGNAL_UNITS = {*_SPELT, *_SPELT.values(), "n", "nm", "v", "mv"}
_CLOCKS = {"frame", "time", "milliseconds"}


def find_header(table: Table) -> tuple[Header, list[str]] | None:
    """A line that heads a frame or time column and something that is plainly a signal, and each channel's unit.

    The channels are all further columns that begin with a number or a gap.
    """
    for line in islice(table.filled(), HEAD_ROWS):
        if not re.search(rb"[tTfFsS]", table.lines[line]):  # which any clock's heading has, and no number
            continue
        headings = [unguarded(cell) for cell in table.cells(line)]
        roles = roles_of(headings)
        if not roles.keys() & _CLOCKS or roles.keys() & {"person", "joint"} or not any(map(_is_signal, headings)):
            continue
        first = table.cells(next(table.filled(line + 1), line))
        columns = [
            column
            for column, (heading, cell) in enumerate(zip(headings, first, strict=False))
            if heading and column not in roles.values() and (cell in MISSING or NUMBER_LIKE.fullmatch(cell))
        ]
        if columns:
            names, units = zip(*(without_unit(headings[column]) for column in columns), strict=True)
            clock = {role: column for role, column in roles.items() if role in _CLOCKS}
            header = Header(line, headings, clock, distinct(names), np.array(columns)[:, None], 1, None)
            return header, [_SPELT.get(unit.lower(), unit) for unit in units]
    return None


def _is_signal(heading: str) -> bool:
    name, unit = without_unit(heading)
    return bool(NO_POSITION.search(name) or _SIGNAL.search(name)) or unit.lower() in _SIGNAL_UNITS
