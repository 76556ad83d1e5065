"""Factors as columns of numbers, coded so that each effect is averaged over the others."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.angles import MAX_DISPARITIES
from vrbehavior._utils.arrays import Floats
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.levels import level_in_words, level_name, levels_of
from vrbehavior.stats.grouping.tables import need_participants


def product_name(parts: Sequence[str]) -> str:
    """Return the name of a product of differences or slopes."""
    return " x ".join(f"({part})" if len(parts) > 1 and " - " in part else part for part in parts)


@dataclass(frozen=True)
class Term:
    """An effect's columns. A coefficient over ``scale`` is in the units of the data."""

    factors: tuple[str, ...]
    columns: Floats
    parts: Sequence[tuple[tuple[str, str], ...]]  # for each column and factor: a label, and words
    scale: float = 1.0

    def __mul__(self, other: "Term") -> "Term":
        columns = self.columns[:, :, None] * other.columns[:, None, :]
        parts = [mine + theirs for mine, theirs in itertools.product(self.parts, other.parts)]
        factors, scale = self.factors + other.factors, self.scale * other.scale
        return Term(factors, columns.reshape(len(columns), -1), parts, scale)

    @property
    def labels(self) -> list[str]:
        """Each column's label, such as "post - pre" or "(training - control) x (post - pre)"."""
        return [product_name([label for label, _ in parts]) for parts in self.parts]

    @property
    def labels_in_words(self) -> list[str]:
        """Each column's label for a sentence, such as "60° - 0°"."""
        return [product_name([words for _, words in parts]) for parts in self.parts]

    @property
    def name(self) -> str:
        """The effect's name, such as "group x visit"."""
        return " x ".join(self.factors)


def _categories(column: "pd.Series[Any]") -> Term:
    """Code each level against the first. The columns are centred, for tests of type III."""
    levels = levels_of(column)
    is_level = np.column_stack([(column == level).to_numpy(float) for level in levels[1:]])
    names = [(level_name(level), level_in_words(str(column.name), level)) for level in levels]
    labels = [
        ((f"{name} - {names[0][0]}", f"{words} - {names[0][1]}"),) for name, words in names[1:]
    ]
    return Term((str(column.name),), is_level - 1 / len(levels), labels)


def _number(column: "pd.Series[Any]", centre: float) -> Term:
    name, values = str(column.name), column.to_numpy(float) - centre
    if not np.ptp(values) > 0:
        raise NoResultError(
            f"The {words_of(name)} does not vary, so its effect cannot be tested. Leave it out of "
            "the model."
        )
    scale = float(np.abs(values).max())
    words = "degree" if name == "disparity_deg" else f"unit of {words_of(name)}"
    return Term((name,), values[:, None] / scale, [((f"per {name}", f"per {words}"),)], scale)


def _crossed(singles: Sequence[Term], n_rows: int) -> list[Term]:
    """Return the intercept, the main effects, and all their interactions."""
    terms = [Term((), np.ones((n_rows, 1)), [()])]
    for single in singles:
        terms += [term * single for term in terms]
    return sorted(terms, key=lambda term: len(term.factors))


def between_terms(rows: pd.DataFrame, factors: Factors, people: pd.DataFrame) -> list[Term]:
    """Return the crossed groups, and then each covariate, centred on its mean over ``people``."""
    terms = _crossed([_categories(rows[name]) for name in factors.between], len(rows))
    terms += [_number(rows[name], people[name].astype(float).mean()) for name in factors.covariates]
    design = stacked(terms)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        raise NoResultError(
            f"One of the covariates ({', '.join(factors.covariates)}) can be computed exactly from "
            "the groups and any other covariates, so their effects cannot be separated. Leave out "
            "the covariate that repeats the others."
        )
    need_participants(len(people), design.shape[1] + 1)
    return terms


def _centre(column: "pd.Series[Any]") -> float:
    """Return the middle of the disparities that a design sets, and the mean of what is measured."""
    if column.name == "disparity_deg" and column.nunique() <= MAX_DISPARITIES:
        return float(column.min() + column.max()) / 2
    return float(column.astype(float).mean())


def within_terms(
    rows: pd.DataFrame,
    within: list[str],
    slopes: list[str],
    adjusted: Callable[[Term], Term] = lambda term: term,
) -> list[Term]:
    """Return the crossed factors, each ``adjusted`` first. One among ``slopes`` is a number."""
    singles = [
        _number(rows[name], _centre(rows[name])) if name in slopes else _categories(rows[name])
        for name in within
    ]
    return _crossed([adjusted(term) for term in singles], len(rows))


def stacked(terms: Sequence[Term]) -> Floats:
    """Return the design matrix."""
    return np.hstack([term.columns for term in terms])


def places(terms: Sequence[Term]) -> list[slice]:
    """Return where each term's columns lie in the design matrix."""
    ends = np.cumsum([0, *(len(term.labels) for term in terms)])
    return [slice(*pair) for pair in itertools.pairwise(ends)]
