"""The weights of a contrast: their checks, their trials, and their names."""

import itertools
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior.data import selection
from vrbehavior.errors import refuse
from vrbehavior.stats.grouping.factors import MAX_CELLS
from vrbehavior.stats.grouping.levels import level_in_words, level_name, levels_of

Weights = Mapping[Any, float]


def check_weights(weights: object) -> None:
    """Refuse anything but weights that sum to 0, or the word "pairwise"."""
    if isinstance(weights, str) and weights == "pairwise":
        return
    sizes = list(weights.values()) if isinstance(weights, Mapping) else []
    are_numbers = all(isinstance(size, Real) and size for size in sizes)
    if len(sizes) < 2 or not are_numbers or not abs(sum(sizes)) < 1e-9:
        what = "a contrast needs a weight for each level; they must sum to 0, and none may be 0"
        raise refuse(what, 'Write, for example, {180: 1, 120: -1}, or "pairwise"')


def pairwise(trials: pd.DataFrame, names: list[str]) -> list[Weights]:
    """Return the weights of each later cell minus each earlier one. No factor gives no weight."""
    if not names:
        return [{}]
    levels = [levels_of(trials[name]) for name in names]
    if np.prod([len(some) for some in levels], dtype=float) ** 2 > 2 * MAX_CELLS:
        raise refuse(f"{' x '.join(names)} has too many levels to compare in pairs", "Give weights")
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
        raise refuse(what, 'With two factors, write keys such as ("post", 180)')
    return dict(zip(names, levels, strict=True))


def rows_at(trials: pd.DataFrame, names: list[str], cell: Any) -> Flags:
    """Return which rows are in the cell that a weight's key names."""
    return selection.select(trials, _levels(names, cell))


def key_in_words(names: list[str], cell: Any) -> str:
    """Return a weight's key for a sentence, such as "post/180°"."""
    return "/".join(itertools.starmap(level_in_words, _levels(names, cell).items()))


def _name(weights: Weights, name_of: Callable[[Any], str]) -> str:
    if sorted(weights.values()) == [-1, 1]:
        return " - ".join(map(name_of, sorted(weights, key=lambda cell: -weights[cell])))
    return ", ".join(f"{weight:+g} at {name_of(cell)}" for cell, weight in weights.items())


def label_of(weights: Weights, names: list[str]) -> str:
    """Return a contrast's name in a table, such as "180 - 120"."""
    return _name(weights, lambda cell: "/".join(map(level_name, _levels(names, cell).values())))


def words_of(weights: Weights, names: list[str]) -> str:
    """Return a contrast's name in a sentence, such as "180° - 120°"."""
    return _name(weights, lambda cell: key_in_words(names, cell))
