"""The two rules of comparison in a model of single trials: the same disparities, and people."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from scipy.special import chdtrc

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.measures import MEASURES, VALUE
from vrbehavior.errors import counted
from vrbehavior.stats._estimators.adjustment import summed
from vrbehavior.stats.grouping.cells import SAME_PEOPLE
from vrbehavior.stats.grouping.coding import Term, stacked
from vrbehavior.stats.grouping.disparities import (
    BY_CHANCE,
    STRAIGHTENED,
    Disparities,
    differ_beyond_chance,
)
from vrbehavior.stats.grouping.levels import numbered
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.regression.model import Model


@dataclass(frozen=True)
class Nuisance:
    """Columns that a model adjusts for and does not report, as fixed and as random effects."""

    fixed: Floats
    random: Floats


def _has_one_outcome(model: Model, spread: Disparities, used: pd.DataFrame) -> Flags:
    """Return the levels of disparity at which a binomial or count model would be infinite."""
    means = np.bincount(spread.level, used[VALUE]) / np.bincount(spread.level)
    return np.asarray(bool(model.family) & ((means == 0) | (model.is_binomial & (means == 1))))


def informative_trials(model: Model, sample: Sample, used: pd.DataFrame) -> pd.DataFrame:
    """Leave out a disparity at which the outcome never varies, if the model must adjust for it."""
    if not model.family or "disparity_deg" in model.factors.names:
        return used
    spread = Disparities(used, model.categories)
    rest = used[~_has_one_outcome(model, spread, used)[spread.level]]
    cells = ["participant"], model.categories
    loses_a_cell = any(len(set(numbered(rest, c))) < len(set(numbered(used, c))) for c in cells)
    if len(rest) == len(used) or loses_a_cell or spread.family.any() or not spread.is_uneven.any():
        return used
    sample.notes += (
        f"The model leaves out {counted(len(used) - len(rest), 'trial')} at disparities where "
        "every trial has the same outcome, since they cannot tell the conditions apart.",
    )
    return sample.keep(rest)


def _estimable_levels(model: Model, spread: Disparities, used: pd.DataFrame) -> Flags:
    """Return the levels that can have an effect of their own: with two people and two outcomes."""
    by_person = summed(spread.person[spread.first_of_unit], spread.counts, spread.person.max() + 1)
    return np.asarray(((by_person > 0).sum(axis=0) > 1) & ~_has_one_outcome(model, spread, used))


def _bends_slopes(model: Model, spread: Disparities, used: pd.DataFrame) -> bool:
    """Return whether the conditions, or the values of a number, lie at different disparities."""
    numbers = [used[[name]].to_numpy(float) for name in model.slopes if name != "disparity_deg"]
    return spread.bends_slopes or (
        len(spread.weights) > 2 and any(differ_beyond_chance(spread.level, x) for x in numbers)
    )


def _shared_shape(columns: Floats, design: Floats, y: Floats) -> Floats:
    """Return the fitted effect of some columns as one column, scaled to at most 1."""
    shape = columns @ np.linalg.lstsq(np.hstack([columns, design]), y)[0][: columns.shape[1]]
    return np.asarray(shape[:, None] / max(np.abs(shape).max(), 1e-12))


def for_disparity(model: Model, sample: Sample, used: pd.DataFrame, design: Floats) -> Nuisance:
    """Return what a model lacks of the disparities and trial types, where its conditions differ.

    One without disparity gets it as categories. One with a slope gets the curvature. People differ
    in both, so each also has a random effect.
    """
    empty, spread = np.empty((len(used), 0)), Disparities(used, model.categories)
    nothing, weights = Nuisance(empty, empty), spread.weights / spread.weights.sum()
    types = used[["is_match"]].to_numpy(float) if spread.splits_types else empty
    types = types - types.mean(axis=0)
    if len(weights) < 2 or (spread.family.any() and not spread.splits_types):
        return nothing
    is_estimable, how = _estimable_levels(model, spread, used), spread.how
    if spread.family.any():
        fixed = random = types
    elif "disparity_deg" in model.slopes:
        fixed = random = types
        if _bends_slopes(model, spread, used) and is_estimable.all():
            fixed = null_space(np.array([weights, weights * spread.level_deg]))[spread.level]
            random, how = _shared_shape(fixed, design, used[VALUE].to_numpy()), STRAIGHTENED
    else:
        levels = np.flatnonzero(is_estimable)[int(is_estimable.all()) :]
        x = np.nan_to_num(spread.x_deg - np.nanmean(spread.x_deg))[:, None] / 90
        fixed = (np.eye(len(weights)) - weights)[spread.level][:, levels]
        fixed = np.hstack([fixed, x]) if spread.is_binned else fixed
        overlap = np.abs(design.T @ (fixed - fixed.mean(axis=0))).max(initial=0)
        if overlap < 1e-6 and not spread.is_uneven.any():
            return nothing
        has_slope = spread.differ_between_conditions and np.ptp(x) > 0
        random = np.hstack([x if has_slope else empty, types])
    whole = np.hstack([design, fixed])
    if not fixed.size or np.linalg.matrix_rank(whole.T @ whole) < whole.shape[1]:
        return nothing  # or a predictor is itself made from the disparity
    sample.adjusted(how, spread.how if spread.splits_types else "")
    return Nuisance(fixed, random if model.random else empty)


def for_absentees(
    model: Model, sample: Sample, used: pd.DataFrame, terms: list[Term], extra: Nuisance
) -> Nuisance:
    """Give those who lack a condition their own intercept and slopes.

    A mixed model would otherwise predict what they lack from how the others' effects go with their
    levels, and take that guess for certain.
    """
    within = [name for name in model.categories if name in model.factors.within]
    person, cell = numbered(used, ["participant"]), numbered(used, within)
    lacks = pd.Series(cell).groupby(person).nunique().to_numpy() <= cell.max()
    if lacks.all() or not lacks.any():
        return extra
    whole = np.hstack([stacked(terms), extra.fixed])
    n_given = whole.shape[1] - extra.fixed.shape[1]
    shared = stacked([term for term in terms if set(term.factors) <= set(model.slopes)])
    for column in shared.T * (lacks - lacks.mean())[person]:
        wider = np.column_stack([whole, column])
        whole = wider if np.linalg.matrix_rank(wider.T @ wider) == wider.shape[1] else whole
    sample.adjusted(SAME_PEOPLE)
    return replace(extra, fixed=whole[:, n_given:])


def is_lopsided(model: Model, used: pd.DataFrame) -> bool:
    """Return whether participants' numbers of trials in the conditions differ by more than chance.

    Correlated random effects would then predict the effect in those with few trials from their
    overall level. The tests take that correlation for known, though it is mostly noise.
    """
    conditions = [name for name in model.random if name != "disparity_deg"]
    person, cell = numbered(used, ["participant"]), numbered(used, conditions)
    n_pairs = (person.max() + 1) * (cell.max() + 1)
    counts = np.unique(person * (cell.max() + 1) + cell, return_counts=True)[1]
    chi2 = np.square(counts).sum() * n_pairs / len(used) - len(used)
    return bool(conditions and chdtrc(n_pairs - 1, max(chi2, 0)) < BY_CHANCE)


def within_participants(model: Model, sample: Sample, used: pd.DataFrame, term: Term) -> Term:
    """Give all participants the same mean of a factor, if theirs differ by more than chance.

    This is for a model without random effects, in which those who have more trials of a condition
    would pass on their own level to it. A measure, such as the response time, is no condition.
    """
    person, x, (name,) = numbered(used, ["participant"]), term.columns, term.factors
    is_measured = name in model.slopes and name in MEASURES
    if model.estimator != "cr2" or is_measured or not differ_beyond_chance(person, x):
        return term
    is_as_shown = name == "disparity_deg" and len(used) == len(sample.group_rows)
    if is_as_shown and Disparities(used, []).counts.all():
        return term  # everyone has every disparity, as often as the design drew it
    apart = (summed(person, x, person.max() + 1) / np.bincount(person)[:, None])[person] - x.mean(
        axis=0
    )
    if not np.ptp(x - apart, axis=0).min() > 1e-9:
        return term  # a setup can be one that each participant has alone
    sample.adjusted(SAME_PEOPLE)
    return replace(term, columns=x - apart)
