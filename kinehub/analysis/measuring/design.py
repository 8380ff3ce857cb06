"""Who was measured under which condition: what every comparison checks and pairs before it tests."""

import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from kinehub.analysis.measuring.dictionary import measure_dictionary
from kinehub.core.body.vocabulary import sided
from kinehub.core.errors import listed, require_known

_MOST_LEVELS = 12
_ROUNDING = 1e-7  # of a value: any smaller spread is none


class Contrast(NamedTuple):
    """Two levels, and the people of each. If it is paired, they are the same people in the same order."""

    a: str
    b: str
    paired: bool
    people_a: list[str]
    people_b: list[str]


class Design:
    """The rows of a table that have a person and one of the levels of the column `by`, with both as text."""

    def __init__(self, table: pl.DataFrame, by: str, levels: Sequence[object] | None = None) -> None:
        if not isinstance(table, pl.DataFrame):
            raise TypeError(
                f"Expected a polars table, such as that of measures(), but got a {type(table).__name__}. "
                "Convert one of pandas with polars.from_pandas."
            )
        require_known("column", [name for name in table.columns if name != "_row"], by)
        if by == "subject":
            raise ValueError("Expected a column of groups or conditions to compare, but subject holds the people.")
        if "subject" not in table.columns or not table["subject"].count():
            raise ValueError(
                "Expected a column subject that says who moved, since people are what is counted, but it is missing or "
                "empty. Import the recordings with {subject} in the pattern, or with a manifest that names them."
            )
        table = table.with_columns(pl.col("subject", by).cast(pl.String))
        found = table[by].drop_nulls().unique(maintain_order=True).to_list()
        self.by, self.levels = by, found if levels is None else list(dict.fromkeys(_spelt(levels, found)))
        require_known(by, found, *self.levels)
        if not 2 <= len(self.levels) <= _MOST_LEVELS:
            texts = table.select(pl.col(pl.String)).drop("subject", by)
            others = [column.name for column in texts if 2 <= column.drop_nulls().n_unique() <= _MOST_LEVELS]
            choice = f"another column, such as {listed(others)}" if others else "another column"
            raise ValueError(
                f"Expected 2 to {_MOST_LEVELS} groups or conditions in the column {by}, but got "
                f"{listed(self.levels) or 'none'}. Choose {choice}, or name the levels to compare."
            )
        if unknown := len(table) - len(table.drop_nulls(["subject", by])):
            warnings.warn(f"Left out {unknown} of {len(table)} rows, which have no subject or {by}.", stacklevel=3)
        self.rows = table.filter(pl.col(by).is_in(self.levels), pl.col("subject").is_not_null())
        self._require_alike()

    def pooled_labels(self) -> list[str]:
        """The labels, if anyone's mean in a level would run over several."""
        if "label" not in self.rows.columns or self.by == "label":
            return []
        rows = self.rows.drop_nulls("label")
        is_pooled = len(rows.unique(["subject", self.by, "label"])) > len(rows.unique(["subject", self.by]))
        return rows["label"].unique().sort().to_list() if is_pooled else []

    def warn_of_pooling(self) -> None:
        if labels := self.pooled_labels():
            warnings.warn(
                f"Each person's mean runs over the labels {listed(labels)}. To take one at a time, filter the table, "
                "or give the report --where label=NAME.",
                stacklevel=3,
            )

    def people(self, level: str) -> list[str]:
        return self.rows.filter(pl.col(self.by) == level)["subject"].unique().sort().to_list()

    def contrasts(self, paired: bool | None) -> list[Contrast]:
        """Each pair of levels. By default a pair is paired if it has the same people."""
        return [self._contrast(a, b, paired) for a, b in combinations(self.levels, 2)]

    def means(self, columns: Sequence[str], within: str | None = None) -> pl.DataFrame:
        """Each person's mean in each level, and at each value of the column `within`."""
        values = (pl.nth(self.rows.columns.index(name)).cast(pl.Float64) for name in columns)
        means = (value.filter(value.is_finite()).mean() for value in values)
        keys = ["subject", self.by, *filter(None, [within])]
        return self.rows.group_by(keys).agg(*means).sort(keys)

    def values(self, means: pl.DataFrame, level: str, people: list[str]) -> np.ndarray:
        """People × columns of the `means` in one level, with NaN for what is lacking."""
        rows = means.filter(pl.col(self.by) == level).drop(self.by)
        named = pl.DataFrame({"subject": people}).join(rows, "subject", "left", maintain_order="left_right")
        return named.drop("subject").to_numpy().astype(float)

    def _contrast(self, a: str, b: str, paired: bool | None) -> Contrast:
        first, second = self.people(a), self.people(b)
        both, alone = sorted({*first} & {*second}), sorted({*first} ^ {*second})
        if paired is None and both and len(both) < len(alone):
            raise ValueError(
                f"Expected {a} and {b} to have either the same people or different ones, but {listed(both)} "
                f"{'is' if len(both) == 1 else 'are'} in both and {listed(alone)} in only one. Mend the subjects' "
                "names, or compare only those who have both with paired=True (--paired)."
            )
        if paired or (paired is None and both):
            lacking = [f"{person} has no {a if person in second else b}" for person in alone]
            if len(both) < 2:
                raise ValueError(
                    f"Expected at least 2 people with both {a} and {b}, but got {len(both)}. Repetitions of one person "
                    f"do not count as people. {listed(lacking, 6)}{'.' * bool(lacking)}"
                )
            if lacking:
                warnings.warn(f"Left out of the comparison of {a} and {b}: {listed(lacking)}.", stacklevel=4)
            return Contrast(a, b, True, both, both)
        for level, people in ((a, first), (b, second)):
            if len(people) < 2:
                raise ValueError(
                    f"Expected at least 2 people in each group, but {level} has {listed(people) or 'none'}"
                    f"{' alone' * len(people)}. Repetitions of one person do not count as people."
                )
        if both:
            warnings.warn(f"{listed(both)} of {a} and of {b} are taken to be different people.", stacklevel=4)
        return Contrast(a, b, False, first, second)

    def _require_alike(self) -> None:
        """Refuse rows whose numbers do not compare."""
        if "point" in self.rows.columns and "sparc" in self.rows.columns and self.by != "point":
            points = self.rows["point"].cast(pl.String).str.replace("^(left|right)_", "").drop_nulls().unique().sort()
            if len(points) > 1:
                raise ValueError(f"Expected measures of one point, but got {listed(points)}. Name one with --point.")
        for name in self.rows.columns:
            stem = name.removesuffix("_unit")
            is_setting = name in ("length_unit", "anchor", "cutoff", "speed_threshold")
            if is_setting or (stem != name and {stem, f"{stem}_peak"} & set(self.rows.columns)):
                found = self.rows[name].unique(maintain_order=True)
                if len(found if is_setting else found.drop_nulls()) > 1:
                    raise ValueError(
                        f"Expected rows that were measured alike, but their {name} is {listed(found)}. "
                        "Measure them again with the same settings, or compare them apart."
                    )


def chosen_measures(table: pl.DataFrame, by: str, wanted: str | Sequence[str] | None) -> dict[str, str]:
    """The wanted columns with their units. By default kinehub's measures, or in another table all numbers."""
    dictionary = measure_dictionary(table)
    numbers = [name for name, kind in table.schema.items() if kind.is_numeric() and name not in ("subject", "id", by)]
    if wanted is None:
        is_ours = "length_unit" in table.columns or any(name.endswith("_envelope_peak") for name in numbers)
        measured = dictionary.filter("is_measure")["column"] if is_ours else numbers
        wanted = [name for name in numbers if name in measured and table[name].count()]
    names = both_sides(wanted, numbers)
    require_known("column of numbers", numbers, *names)
    if not names:
        raise ValueError(f"Expected columns of numbers to compare, but the table has only {listed(table.columns)}.")
    units = dict(dictionary["column", "unit"].iter_rows())
    return {name: units[name] for name in names}


def both_sides(wanted: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """The wanted columns. A name that is only there with a side stands for each side."""
    names: list[str] = []
    for name in [wanted] if isinstance(wanted, str) else wanted:
        names += [name] if name in known else [each for each in sided(name) if each in known] or [name]
    return list(dict.fromkeys(names))


def is_spread(spread: np.ndarray, *values: np.ndarray) -> np.ndarray:
    """For each column of people × columns, whether its spread is more than rounding."""
    return spread > _ROUNDING * np.fmax.reduce(np.abs(np.concatenate(values)), initial=0)


def _spelt(levels: Sequence[object], found: list[str]) -> list[str]:
    """Levels as the column's text has them, in which True is `true`."""
    texts = [levels] if isinstance(levels, str) else map(str, levels)
    return [text.lower() if text not in found and text.lower() in found else text for text in texts]
