"""Models of single trials in any design: linear and mixed, binomial, and of counts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.stats

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import schema, selection
from vrbehavior.data.measures import VALUE, column_of, condition_of, having, trials_of
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats import coding, intervals
from vrbehavior.stats._estimators.cr2 import RobustFit, fit_robust
from vrbehavior.stats._estimators.reml import MixedFit, fit_mixed
from vrbehavior.stats.corrections import corrected
from vrbehavior.stats.factors import Factors
from vrbehavior.stats.tables import (
    SUBSETS,
    By,
    Row,
    counts_of,
    leading,
    left_out_note,
    need_participants,
    tabulate,
)

MAX_RANDOM_EFFECTS = 16

Fit = MixedFit | RobustFit
Fitter = Callable[[Floats, list[coding.Term], Floats, Integers], Fit]

_COLUMNS = [
    "effect",
    "comparison",
    "unit",
    "se",
    "t",
    "df",
    "F",
    "df1",
    "df2",
    "p",
    "effect_size",
    "effect_size_name",
]


@dataclass(frozen=True)
class _Model:
    name: str
    fitter: Fitter
    unit: str
    ratio_name: str = ""  # of a coefficient's exponential, for a model with a link


def _coefficient(fit: Fit, column: int, term: coding.Term, model: _Model) -> Row:
    is_slope = "disparity_deg" in term.factors and "per disparity_deg" in term.labels[0]
    in_ms = is_slope and model.unit == "s"
    factor = (1000 if in_ms else 1) / term.scale
    estimate, se = (
        fit.coefficients[column] * factor,
        np.sqrt(fit.covariance[column, column]) * factor,
    )
    df = fit.joint_test(slice(column, column + 1))[1]
    row = intervals.t_test(estimate, se, df) | {"se": se}
    if model.ratio_name:
        row |= {"effect_size": np.exp(estimate), "effect_size_name": model.ratio_name}
    elif "t" in row:
        row |= {
            "effect_size": row["t"] / np.hypot(row["t"], np.sqrt(df)),
            "effect_size_name": "r from t",
        }
    return row | {"unit": ("ms" if in_ms else model.unit) + "/°" * is_slope}


def _effect_rows(fit: Fit, terms: list[coding.Term], model: _Model) -> Iterator[Row]:
    """A row for each coefficient. An effect with several is led by their joint test."""
    for term, place in list(zip(terms, coding.places(terms), strict=True))[1:]:
        if (df1 := len(term.labels)) > 1:
            f, df2 = fit.joint_test(place)
            test = {"F": f, "df1": df1, "df2": df2, "p": scipy.stats.f.sf(f, df1, df2)}
            lack = {} if df2 > 0 else {"note": "There are too few participants for a joint test."}
            yield {"effect": term.name, "comparison": "any"} | test | lack
        for column, label in enumerate(term.labels, place.start):
            yield {"effect": term.name, "comparison": label} | _coefficient(
                fit, column, term, model
            )


def _table(
    data: Record, model: _Model, dv: str, factors: Factors, slopes: By, by: By, subset: str
) -> pd.DataFrame:
    all_trials = trials_of(data, dv)
    numeric = selection.column_names(all_trials, slopes)
    for name in numeric:
        if schema.type_of(all_trials[name]) == "string" or name not in (
            *factors.within,
            "disparity_deg",
        ):
            raise refuse(
                f"{quoted(name)} cannot be a slope",
                "Name a column of numbers that is also in within",
            )
    if not factors.names:
        raise refuse("the model has no factor", "Give one, such as within='disparity_deg'")

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        measured = having(trials, dv)
        used, note = factors.complete(measured)
        note += " " + left_out_note(
            trials, measured["participant"].unique(), "having no such trial"
        )
        factors.check_cells(
            used, [name for name in (*factors.between, *factors.within) if name not in numeric]
        )
        people, y = factors.people(used), used[VALUE].to_numpy()
        smallest = (
            people.groupby(factors.between).size().min() if factors.between else len(people) - 1
        )
        need_participants(
            min(len(people), int(smallest) + 1), 3, " (2 in each group)" * bool(factors.between)
        )
        within, between = (
            coding.within_terms(used, factors.within, numeric),
            coding.between_terms(used, factors, people),
        )
        terms = [first * second for second in within for first in between]
        design = coding.stacked(terms)
        if np.ptp(y) == 0 or np.linalg.matrix_rank(design.T @ design) < design.shape[1]:
            raise NoResultError("The values, or the slopes' columns in some cell, do not vary.")
        fit = model.fitter(design, within, y, pd.factorize(used["participant"])[0])
        note += (
            " The fit is singular: some random effects follow from the others." * fit.is_singular
        )
        for row in _effect_rows(fit, terms, model):
            yield counts_of(used) | {"note": " ".join(note.split()), "also": condition_of(dv)} | row

    table = tabulate(
        data,
        all_trials,
        compute,
        measure=dv,
        subset=subset,
        by=[by],
        weighting=model.name,
        columns=_COLUMNS,
        across=factors.names,
    )
    return leading(table, "effect", "comparison")


def mixed_model(
    data: Record,
    *,
    dv: str = "rt_s",
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    slopes: By = "disparity_deg",
    random: By = None,
    correction: str | None = None,
    by: By = None,
    subset: str = "correct_match",
) -> pd.DataFrame:
    """A linear mixed model of single trials, by REML, with Satterthwaite's degrees of freedom.

    The factors are those of ``anova``, fully crossed. Each row is a ``comparison``, such as
    "post - pre", averaged over the other factors, in its ``unit``. An effect with several
    comparisons is led by their joint F test. A participant with an empty cell stays in.

    Parameters
    ----------
    slopes
        The within factors that enter as numbers, centred on the middle of their range. With None,
        disparities are categories.
    random
        The within factors whose effects differ between participants: by default all, crossed.
        ``[]`` leaves a random intercept alone, which finds too many effects if people differ.
    """
    trials = trials_of(data, dv)
    factors = Factors.of(trials, dv, within, between, covariates)
    varying = factors.within if random is None else selection.column_names(trials, random)
    for name in set(varying) - set(factors.within):
        raise refuse(f"{quoted(name)} is in random and not in within", "Add it to within")

    def fitter(design: Floats, terms: list[coding.Term], y: Floats, group: Integers) -> Fit:
        own = coding.stacked([term for term in terms if set(term.factors) <= set(varying)])
        if own.shape[1] > MAX_RANDOM_EFFECTS or len(y) <= own.shape[1] * (group.max() + 1):
            raise NoResultError(
                f"{own.shape[1]} random effects are too many. Name fewer factors in random."
            )
        return fit_mixed(design, own, y, group)

    model = _Model("mixed model", fitter, "s" if dv.endswith("_s") else dv)
    return corrected(_table(data, model, dv, factors, slopes, by, subset), correction)


def binomial_model(
    data: Record,
    *,
    dv: str = "correct",
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    slopes: By = "disparity_deg",
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Logistic regression of ``correct``, ``acted``, or another column of yes and no.

    Options and rows are those of ``mixed_model``. Estimates are log odds, averaged over people,
    with errors clustered by participant and corrected for small samples (CR2). ``subset`` is all
    trials for ``correct``, and the correct match trials otherwise.
    """
    trials, subset = trials_of(data, dv), subset or ("all" if dv == "correct" else "correct_match")
    if not trials[column_of(dv)].dropna().isin([0, 1]).all():
        raise refuse(f"{quoted(dv)} is not yes or no", "Choose correct or acted, or another model")
    if dv in SUBSETS.get(subset, {}):
        raise refuse(f"every trial of {quoted(subset)} has the same {dv}", "Choose the subset all")
    model = _Model(
        "binomial model",
        lambda x, _, y, group: fit_robust(x, y, group, binomial=True),
        "log odds",
        "odds ratio",
    )
    factors = Factors.of(trials, dv, within, between, covariates)
    return corrected(_table(data, model, dv, factors, slopes, by, subset), correction)


def count_model(
    data: Record,
    *,
    dv: str = "n_actions",
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    slopes: By = "disparity_deg",
    correction: str | None = None,
    by: By = None,
    subset: str = "correct_match",
) -> pd.DataFrame:
    """Poisson regression of the number of actions, or of another count.

    Options and rows are those of ``mixed_model``. Estimates are logarithms of mean counts. The
    errors are those of ``binomial_model``, and hold whether or not the counts are Poisson.
    """
    trials = trials_of(data, dv)
    counts = trials[column_of(dv)].dropna()
    if ((counts < 0) | (counts % 1 > 0)).any():
        raise refuse(f"{quoted(dv)} is not a count", "Choose n_actions, or another model")
    model = _Model(
        "count model",
        lambda x, _, y, group: fit_robust(x, y, group, binomial=False),
        "log count",
        "rate ratio",
    )
    factors = Factors.of(trials, dv, within, between, covariates)
    return corrected(_table(data, model, dv, factors, slopes, by, subset), correction)
