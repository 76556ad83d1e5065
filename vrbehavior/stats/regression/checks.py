"""Designs that a model cannot be fitted to. Each check raises an error that names the cause."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.measures import VALUE
from vrbehavior.errors import NoResultError, counted
from vrbehavior.stats.grouping.factors import cell_name
from vrbehavior.stats.grouping.levels import rows_by_group
from vrbehavior.stats.grouping.scores import group_means
from vrbehavior.stats.regression.model import Model

MAX_RANDOM_EFFECTS, MAX_ITEMS = 16, 1000
_FEWEST_WITH_EVENTS = 5  # with 2 to 4 of 24 who err, CR2 gave 15% false positives


def _cells(used: pd.DataFrame, factors: list[str]) -> Iterator[tuple[str, Integers]]:
    """Yield each cell's words, such as " with visit post", and its rows."""
    for cell, rows in rows_by_group(used, factors):
        yield f" with {cell_name(factors, list(cell.values()))}" * bool(cell), rows


def check_design(model: Model, used: pd.DataFrame, design: Floats, person: Integers) -> None:
    """Stop if the values or a slope's column are constant, or a cell rests on one participant."""
    y, is_cr2 = used[VALUE].to_numpy(), model.estimator == "cr2"
    if np.ptp(y) == 0:
        raise NoResultError("The values do not vary, so there is no model.")
    if np.linalg.matrix_rank(design.T @ design) < design.shape[1]:
        names = " or ".join(model.slopes)
        raise NoResultError(f"In some cell {names} does not vary, so it has no slope there.")
    for where, rows in _cells(used, model.categories if is_cr2 or model.random else []):
        if len(np.unique(person[rows])) < 2:
            raise NoResultError(f"Only one participant has trials{where}, and a test needs 2.")
    if model.family and model.slopes:
        _check_events(model, used, person, y > 0, "above 0")
    if model.is_binomial and model.slopes:
        _check_events(model, used, person, y == 0, "of 0")


def _check_events(
    model: Model, used: pd.DataFrame, person: Integers, is_event: Flags, value: str
) -> None:
    """Stop if too few participants have a rare value, such as an error, to give a slope's error.

    A slope through one person's errors fits them exactly, so its clustered error is near 0.
    """
    is_cr2, n = model.estimator == "cr2", len(np.unique(person[is_event]))
    counts = [
        (where, len(np.unique(person[rows[is_event[rows]]])), 2)
        for where, rows in _cells(used, model.categories if is_cr2 else [])
    ]
    counts += [("", n, min(_FEWEST_WITH_EVENTS, (person.max() + 1) // 2))] * is_cr2
    for where, count, least in counts:
        if 0 < count < least:
            raise NoResultError(
                f"Only {counted(count, 'participant')}{where} had a value {value} in {model.dv}, "
                "which is too few for a slope. Use fewer factors, or the ANOVA."
            )


def check_random_effects(z: Floats, y: "pd.Series[float]", person: Integers) -> None:
    """Stop if each participant's trials are too few, or too alike, for the columns of ``z``."""
    if z.shape[1] > MAX_RANDOM_EFFECTS or len(z) <= z.shape[1] * (person.max() + 1):
        raise NoResultError(
            f"{z.shape[1]} random effects are too many. Name fewer factors in random."
            if z.shape[1] > 1
            else "Each participant has one trial, and a mixed model needs more."
        )
    if y.groupby(person).nunique().max() < 2:
        raise NoResultError("The values do not vary within participants, so there is no model.")


def numbered_items(column: "pd.Series[str]", design: Floats, person: Integers) -> Integers:
    """Number the items, if their variance can be told from everything else in the model."""
    item, names = pd.factorize(column)
    n, name = len(names), column.name
    if not 3 <= n <= MAX_ITEMS:
        raise NoResultError(
            f"Random items need 3 to {MAX_ITEMS:,} levels of {name}, and have {n:,}."
        )
    if n == len(item):
        raise NoResultError(f"Each {name} occurs once, so items cannot be told from single trials.")
    if len(np.unique(person * n + item)) == person.max() + 1 == n:
        raise NoResultError(
            f"Each participant has their own {name}, so the two cannot be told apart."
        )
    within_items = design - np.column_stack([group_means(item, x, n)[item] for x in design.T])
    if design.shape[1] - np.linalg.matrix_rank(within_items.T @ within_items, tol=1e-8) >= n:
        raise NoResultError(
            f"Each {name} has a cell of its own, so items cannot be told from factors."
        )
    return item
