"""The weights of a contrast: their checks, their trials, and their names."""

import itertools
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data import selection
from vrbehavior.errors import NoResultError, refuse
from vrbehavior.stats.grouping.factors import MAX_CELLS
from vrbehavior.stats.grouping.levels import level_in_words, level_name, levels_of
from vrbehavior.stats.grouping.tables import USE_ALL_TRIALS, Sample

Weights = Mapping[Any, float]


def check_weights(weights: object) -> None:
    """Refuse anything but weights that sum to 0, or the word "pairwise"."""
    if isinstance(weights, str) and weights == "pairwise":
        return
    sizes = list(weights.values()) if isinstance(weights, Mapping) else []
    are_numbers = all(isinstance(size, Real) and size for size in sizes)
    if len(sizes) < 2 or not are_numbers or not abs(sum(sizes)) < 1e-9:
        what = "a contrast needs a weight for each level that it compares, and they must sum to 0"
        remedy = 'Give weights other than 0, as in {180: 1, 120: -1}, or the word "pairwise"'
        raise refuse(what, remedy)


def pairwise(trials: pd.DataFrame, names: list[str]) -> list[Weights]:
    """Return the weights of each later cell minus each earlier one. No factor gives no weight."""
    if not names:
        return [{}]
    levels = [levels_of(trials[name]) for name in names]
    if math.prod(map(len, levels)) ** 2 > 2 * MAX_CELLS:
        what = f"{' x '.join(names)} has too many levels to compare every pair of them"
        raise refuse(what, "Give the weights of one contrast, such as {180: 1, 120: -1}")
    cells = levels[0] if len(names) == 1 else list(itertools.product(*levels))
    return [{later: 1, first: -1} for first, later in itertools.combinations(cells, 2)]


def from_text(weights: Mapping[str, float], n_factors: int) -> Weights:
    """Return weights whose keys were typed, such as "true" or "post/180", with levels as keys."""

    def level(text: str) -> Any:
        return {"true": True, "false": False}.get(text.strip(), text.strip())

    return {
        tuple(map(level, key.split("/"))) if n_factors > 1 else level(key): weight
        for key, weight in weights.items()
    }


def _levels(names: list[str], cell: Any) -> dict[str, Any]:
    levels = cell if isinstance(cell, tuple) else (cell,)
    if len(levels) != len(names):
        what = f"the weight of {cell!r} does not name one level of each of {', '.join(names)}"
        raise refuse(what, 'With two factors, write weights such as {("post", 180): 1, ...}')
    return dict(zip(names, levels, strict=True))


def rows_at(trials: pd.DataFrame, names: list[str], cell: Any) -> Flags:
    """Return which rows are in the cell that a weight's key names."""
    return selection.select(trials, _levels(names, cell))


def key_in_words(names: list[str], cell: Any) -> str:
    """Return a weight's key for a sentence, such as "post/180°"."""
    return "/".join(itertools.starmap(level_in_words, _levels(names, cell).items()))


def trials_by_level(
    sample: Sample, used: pd.DataFrame, names: list[str], weights: Weights
) -> list[pd.DataFrame]:
    """Return the ``used`` trials at each level that has a weight, or all of them if none has."""
    parts = []
    for level in weights:
        is_at, words = rows_at(sample.table, names, level), key_in_words(names, level)
        if is_at[sample.group_rows].any() and not is_at[sample.subset_rows].any():
            cause = f"only {sample.label} are analysed. {USE_ALL_TRIALS}"
            raise NoResultError(f'No trials are left in the condition "{words}", because {cause}')
        if not is_at[used.index].any():
            raise NoResultError(
                f'The condition "{words}" has no trial with a value of this measure. '
                "Check that the weights name levels that occur in your data."
            )
        parts.append(used[is_at[used.index]])
    return parts or [used]


def names_of(contrasts: list[tuple[Weights, list[str]]]) -> dict[str, str]:
    """Name the product of contrasts, each given with its factors, for a table and for a sentence.

    ``contrast`` is, for example, "180 - 120", and ``in_words`` is "180° - 120°".
    """

    def key_name(names: list[str], cell: Any) -> str:
        return "/".join(map(level_name, _levels(names, cell).values()))

    columns = {}
    for column, name_of in (("contrast", key_name), ("in_words", key_in_words)):
        texts = []
        for weights, names in contrasts:
            terms = [(weight, name_of(names, cell)) for cell, weight in weights.items()]
            if sorted(weights.values()) == [-1, 1]:
                texts.append(" - ".join(name for _, name in sorted(terms, reverse=True)))
            else:
                texts.append(", ".join(f"{weight:+g} at {name}" for weight, name in terms))
        columns[column] = texts[0] if len(texts) == 1 else " x ".join(f"({t})" for t in texts)
    return columns
