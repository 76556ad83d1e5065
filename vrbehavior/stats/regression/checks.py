"""Designs that a model cannot be fitted to. Each check raises an error that names the cause."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.measures import VALUE
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError, counted
from vrbehavior.stats.grouping.levels import cell_name, rows_by_group
from vrbehavior.stats.grouping.scores import group_means
from vrbehavior.stats.regression.model import Model

MAX_RANDOM_EFFECTS, MAX_ITEMS = 16, 1000
_FEWEST_WITH_EVENTS = 5  # with 2 to 4 of 24 who err, CR2 gave 15% false positives
_EVENTS = {
    "correct": ["a correct answer", "an incorrect answer"],
    "acted": ["a trial with an action", "a trial without an action"],
}


def _cells(used: pd.DataFrame, factors: list[str]) -> Iterator[tuple[str, Integers]]:
    """Yield each cell's words, such as " with visit post", and its rows."""
    for cell, rows in rows_by_group(used, factors):
        yield f" with {cell_name(cell)}" if cell else "", rows


def _why_no_slope(model: Model, used: pd.DataFrame) -> str:
    for where, rows in _cells(used, model.categories):
        for name in (name for name in model.slopes if used[name].iloc[rows].nunique() < 2):
            return (
                f"The {words_of(name)} does not vary in the trials{where}, so no slope can be "
                "fitted there. Remove those trials with .filter(), or test fewer factors."
            )
    names = ", ".join(map(words_of, model.factors.names))
    return f"The effects of the predictors ({names}) cannot be told apart. Leave one of them out."


def check_outcomes(model: Model, used: pd.DataFrame) -> None:
    """Name the cell, if there is one, that made the estimate of a binomial or count infinite."""
    for where, rows in _cells(used, model.categories):
        y = used[VALUE].to_numpy()[rows]
        if not y.any() or (model.is_binomial and y.all()):
            raise NoResultError(
                f"Every trial{where} has the same outcome ({model.dv} is {y[0]:g}), so the "
                "estimate would be infinite. Leave out that condition, or use an ANOVA to keep it."
            )


def check_design(model: Model, used: pd.DataFrame, design: Floats, person: Integers) -> None:
    """Stop if the values or a slope's column are constant, or a cell rests on one participant."""
    y, is_cr2 = used[VALUE].to_numpy(), model.estimator == "cr2"
    if np.ptp(y) == 0:
        raise NoResultError(
            f"The {words_of(model.dv)} does not vary, so no model can be fitted. Report its one "
            "value, or choose another measure."
        )
    if np.linalg.matrix_rank(design.T @ design) < design.shape[1]:
        raise NoResultError(_why_no_slope(model, used))
    for where, rows in _cells(used, model.categories if is_cr2 or model.random else []):
        if len(np.unique(person[rows])) < 2:
            raise NoResultError(
                f"Only one participant has trials{where}, and a test needs at least 2. "
                "Remove those trials with .filter(), or test fewer factors."
            )
    usual = [f"a trial with {words_of(model.dv)} {value}" for value in ("above 0", "equal to 0")]
    above_0, of_0 = _EVENTS.get(model.dv, usual)
    if model.family and model.slopes:
        _check_events(model, used, person, y > 0, above_0)
    if model.is_binomial and model.slopes:
        _check_events(model, used, person, y == 0, of_0)


def _check_events(
    model: Model, used: pd.DataFrame, person: Integers, is_event: Flags, event: str
) -> None:
    """Stop if too few participants have a rare value, such as an error, to give a slope's error.

    A slope through one person's errors fits them exactly, so its clustered error is near 0.
    """
    is_cr2, n = model.estimator == "cr2", len(np.unique(person[is_event]))
    counts = [
        (where, len(np.unique(person[rows[is_event[rows]]])), 2)
        for where, rows in _cells(used, model.categories if is_cr2 else [])
    ]
    if is_cr2:
        counts.append(("", n, min(_FEWEST_WITH_EVENTS, (person.max() + 1) // 2)))
    for where, count, least in counts:
        if 0 < count < least:
            raise NoResultError(
                f"Only {counted(count, 'participant')}{where} had {event}, and the test of a slope "
                f"needs at least {least} who did. Use an ANOVA, which does not have this limit."
            )


def check_random_effects(z: Floats, y: "pd.Series[float]", person: Integers) -> None:
    """Stop if each participant's trials are too few, or too alike, for the columns of ``z``."""
    if z.shape[1] > MAX_RANDOM_EFFECTS or len(z) <= z.shape[1] * (person.max() + 1):
        raise NoResultError(
            f"The model has {z.shape[1]} random effects for each participant, which is too many "
            "to estimate. Name fewer factors in the option random."
            if z.shape[1] > 1
            else "Each participant has one trial, and a mixed model needs more. Use an ANOVA."
        )
    if y.groupby(person).nunique().max() < 2:
        raise NoResultError(
            "The measure does not vary within participants, so a mixed model cannot be fitted. "
            "Use an ANOVA instead."
        )


def numbered_items(column: "pd.Series[str]", design: Floats, person: Integers) -> Integers:
    """Number the items, if their variance can be told from everything else in the model."""
    item, names = pd.factorize(column)
    n, name = len(names), words_of(str(column.name))
    within_items = design - np.column_stack([group_means(item, x, n)[item] for x in design.T])
    if not 3 <= n <= MAX_ITEMS:
        cause = f"that needs 3 to {MAX_ITEMS:,} different items, but the data have {n:,}"
    elif n == len(item):
        cause = "each item occurs once, so items cannot be told from single trials"
    elif len(np.unique(person * n + item)) == person.max() + 1 == n:
        cause = "each participant has one item of their own, so the two cannot be told apart"
    elif design.shape[1] - np.linalg.matrix_rank(within_items.T @ within_items, tol=1e-8) >= n:
        cause = "each item is a condition of its own, so items cannot be told from factors"
    else:
        return item
    raise NoResultError(
        f"The factor '{name}' cannot be a random effect: {cause}. Run the model without items."
    )
