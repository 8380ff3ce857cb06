"""Chooses, of many overlapping spans of a recording, those that explain it best."""

import numpy as np


def best_spans(spans: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The rows of the spans that do not overlap and have the greatest total gain, in the order of time."""
    order = np.argsort(spans[:, 1], kind="stable")
    earlier = np.searchsorted(spans[order, 1], spans[order, 0], side="right")  # how many end before each starts
    totals = np.zeros(len(order) + 1)
    for place, row in enumerate(order):
        totals[place + 1] = max(totals[place], totals[earlier[place]] + gains[row])
    chosen, place = [], len(order)
    while place:
        if totals[place] > totals[place - 1]:
            chosen.append(order[place - 1])
            place = earlier[place - 1]
        else:
            place -= 1
    return np.array(chosen[::-1], int)
