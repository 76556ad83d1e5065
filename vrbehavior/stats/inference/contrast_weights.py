"""The weights of a contrast: their checks, their trials, and their names."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

from vrbehavior.data import selection
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats.grouping.factors import MAX_CELLS
from vrbehavior.stats.grouping.levels import cells_of, level_in_words, level_name
from vrbehavior.stats.grouping.sample import USE_ALL_TRIALS, Sample
from vrbehavior.stats.grouping.tables import Row

Weights = Mapping[Any, float]

_CELL = " cell"  # a helper column


@dataclass(frozen=True)
class Contrast:
    """A weight for each of some cells, such as ``{"visit": "post", "disparity_deg": 180}``.

    Without factors there is one cell, ``{}``, which holds everything and has the weight 1.
    """

    cells: list[Row]
    weights: list[float]

    @classmethod
    def of(cls, weights: Weights, names: list[str]) -> "Contrast":
        """Return a user's weights, whose keys hold a level of each factor in ``names``."""
        cells = []
        for key in weights:
            levels = key if isinstance(key, tuple) else (key,)
            if len(levels) != len(names):
                factors = ", ".join(names)
                what = f"the weight of {key!r} does not name one level of each of {factors}"
                remedy = 'With two factors, write weights such as {("post", 180): 1, ...}'
                raise refuse(what, remedy)
            cells.append(dict(zip(names, levels, strict=True)))
        return cls(cells, list(weights.values()))

    @property
    def has_factors(self) -> bool:
        """Whether anything is compared."""
        return len(self.cells) > 1

    def name(self, name_of: Callable[[Row], str]) -> str:
        """Return "post - pre", or else every weight with its cell."""
        terms = list(zip(self.weights, map(name_of, self.cells), strict=True))
        if sorted(self.weights) == [-1, 1]:
            return " - ".join(name for _, name in sorted(terms, reverse=True))
        return ", ".join(f"{weight:+g} at {name}" for weight, name in terms)

    def trials_by_cell(self, sample: Sample, used: pd.DataFrame) -> list[pd.DataFrame]:
        """Return the ``used`` trials in each cell, or say why a cell has none."""
        parts = []
        for cell in self.cells:
            is_at, condition = selection.select(sample.table, cell), f'"{key_in_words(cell)}"'
            if is_at[sample.group_rows].any() and not is_at[sample.subset_rows].any():
                cause = f"because only {sample.label} are analysed. {USE_ALL_TRIALS}"
                raise NoResultError(f"No trials are left in the condition {condition}, {cause}")
            if not is_at[used.index].any():
                raise NoResultError(
                    f"The condition {condition} has no trial with a value of this measure. Change "
                    "the weights so that they name only levels that have such trials, spelt as in "
                    "your data."
                )
            parts.append(used[is_at[used.index]])
        return parts

    def scores(self, sample: Sample, parts: list[pd.DataFrame], between: list[str]) -> pd.DataFrame:
        """Return a column of scores for each cell, of the participants who have them all."""
        used = pd.concat([part.assign(**{_CELL: n}) for n, part in enumerate(parts)])
        by_cell = sample.scores(used.reset_index(drop=True), [_CELL], between).unstack()
        return by_cell.reindex(columns=range(len(parts))).dropna()


def check_weights(weights: object) -> None:
    """Refuse anything but weights that sum to 0, or the word "pairwise"."""
    if isinstance(weights, str) and weights == "pairwise":
        return
    sizes = list(weights.values()) if isinstance(weights, Mapping) else []
    are_numbers = all(isinstance(size, Real) and size for size in sizes)
    if len(sizes) < 2 or not are_numbers or not abs(sum(sizes)) < 1e-9:
        what = (
            f"the weights {quoted(weights)} are not a contrast, which needs two or more numbers "
            "other than 0 that sum to 0"
        )
        remedy = (
            "To compare two levels, give weights as in {180: 1, 120: -1}. To compare every pair "
            'of levels, give the word "pairwise"'
        )
        raise refuse(what, remedy)


def pairwise(trials: pd.DataFrame, names: list[str]) -> list[Contrast]:
    """Return each later cell minus each earlier one."""
    if not names:
        return [Contrast([{}], [1])]
    if math.prod(trials[name].nunique() for name in names) ** 2 > 2 * MAX_CELLS:
        what = f"{' x '.join(names)} has too many levels to compare every pair of them"
        raise refuse(what, "Give the weights of one contrast, such as {180: 1, 120: -1}")
    pairs = itertools.combinations(cells_of(trials, names), 2)
    return [Contrast([later, first], [1, -1]) for first, later in pairs]


def pairs_of_groups(trials: pd.DataFrame, between: list[str]) -> list[Contrast]:
    """Return the same for groups, or say that there is only one."""
    if not (pairs := pairwise(trials, between)):
        raise NoResultError(
            f"Groups cannot be compared, because {' x '.join(between)} has only 1 level in these "
            "data. Choose another factor, or include participants of its other levels."
        )
    return pairs


def from_text(weights: Mapping[str, float], n_factors: int) -> Weights:
    """Return weights whose keys were typed, such as "true" or "post/180", with levels as keys."""

    def level(text: str) -> Any:
        return {"true": True, "false": False}.get(text.strip(), text.strip())

    return {
        tuple(map(level, key.split("/"))) if n_factors > 1 else level(key): weight
        for key, weight in weights.items()
    }


def _key_name(cell: Row) -> str:
    return "/".join(map(level_name, cell.values()))


def key_in_words(cell: Row) -> str:
    """Return a weight's cell for a sentence, such as "post/180°"."""
    return "/".join(level_in_words(name, level) for name, level in cell.items())


def names_of(*contrasts: Contrast) -> dict[str, str]:
    """Name the product of contrasts for a table, and for a sentence.

    ``contrast`` is, for example, "180 - 120", and ``in_words`` is "180° - 120°".
    """
    columns = {}
    for column, name_of in (("contrast", _key_name), ("in_words", key_in_words)):
        texts = [contrast.name(name_of) for contrast in contrasts if contrast.has_factors]
        columns[column] = texts[0] if len(texts) == 1 else " x ".join(f"({t})" for t in texts)
    return columns
