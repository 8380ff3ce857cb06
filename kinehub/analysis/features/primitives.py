"""Chooses the size of a model of temporal movement primitives."""

from collections.abc import Sequence

import polars as pl

from kinehub.core.clips import Clips, Data
from kinehub.core.progress import progress
from kinehub.transforms.tmp import TMP
from kinehub.transforms.tmp_sums import Sums

_COLUMNS = ("primitives", "points", "width", "log_evidence", "log_posterior", "vaf")


def search_primitives(
    data: Data,
    primitives: Sequence[int] = range(2, 21, 3),
    points: Sequence[int] = range(10, 41, 5),
    width: str | float = "paper",
    noise: float = 0.03,
) -> pl.DataFrame:
    """The Laplace evidence and pooled VAF of a `TMP` of each size, from one pass over the data.

    Parameters
    ----------
    data
        Centred skeletons without gaps.
    primitives
        The numbers of primitives to try.
    points
        The sizes of their grid to try.
    width
        The kernel's width: `paper`, `evidence` or a number of grid steps.
    noise
        The error's standard deviation, in the clips' unit.

    Returns
    -------
    polars.DataFrame
        `primitives`, `points`, `width`, `log_evidence`, `log_posterior` and `vaf`, best first. There is no row for more
        primitives than points.
    """
    sizes = [(count, size) for size in points for count in primitives if count <= size]
    if not sizes:
        raise ValueError(f"Expected no more primitives than points, but got {list(primitives)} and {list(points)}.")
    for count, size in sizes:
        TMP(count, size, width, noise).check_settings()
    sums = Sums.of(Clips(data), points)
    rows = [
        (len(fit.primitives), size, fit.kernel.width, fit.log_evidence, fit.log_posterior, fit.vaf)
        for size in progress(points, "Searching")
        for fit in TMP(1, size, width, noise).solutions(sums, [count for count in primitives if count <= size])
    ]
    return pl.DataFrame(rows, _COLUMNS, orient="row").sort("log_evidence", descending=True, maintain_order=True)
