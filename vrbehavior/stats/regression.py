"""Models of single trials in any design: linear and mixed, binomial, and of counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import schema, selection
from vrbehavior.data.measures import VALUE, column_of, trials_of
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats import coding
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats._estimators.cr2 import RobustFit, fit_robust
from vrbehavior.stats._estimators.reml import MixedFit, fit_mixed
from vrbehavior.stats.corrections import corrected
from vrbehavior.stats.factors import Factors
from vrbehavior.stats.tables import SUBSETS, TEST, By, Row, Sample, need_participants, tabulate

MAX_RANDOM_EFFECTS = 16

Fit = MixedFit | RobustFit

_COLUMNS = ["unit", "se", *TEST[:2], "F", "df1", "df2", *TEST[2:]]
_RATIOS = {"binomial": "odds ratio", "poisson": "rate ratio"}
_SINGULAR = "The fit is singular: some random effects follow from the others."


@dataclass(frozen=True)
class _Model:
    """What is asked for. ``family`` is that of a GLM, and empty for the linear model."""

    function: str
    dv: str
    factors: Factors
    family: str = ""
    random: Sequence[str] = ()

    @property
    def unit(self) -> str:
        linear = "s" if self.dv.endswith("_s") else self.dv
        return {"binomial": "log odds", "poisson": "log count"}.get(self.family, linear)

    def fit(self, design: Floats, within: list[coding.Term], y: Floats, group: Integers) -> Fit:
        if self.family:
            return fit_robust(design, y, group, binomial=self.family == "binomial")
        own = coding.stacked([term for term in within if set(term.factors) <= set(self.random)])
        if own.shape[1] > MAX_RANDOM_EFFECTS or len(y) <= own.shape[1] * (group.max() + 1):
            raise NoResultError(
                f"{own.shape[1]} random effects are too many. Name fewer factors in random."
            )
        return fit_mixed(design, own, y, group)


def _coefficient(fit: Fit, column: int, term: coding.Term, model: _Model) -> Row:
    is_slope = "disparity_deg" in term.factors and "per disparity_deg" in term.labels[0]
    in_ms = is_slope and model.unit == "s"
    factor = (1000 if in_ms else 1) / term.scale
    estimate = fit.coefficients[column] * factor
    se = np.sqrt(fit.covariance[column, column]) * factor
    df = fit.joint_test(slice(column, column + 1))[1]
    row = intervals.t_test(estimate, se, df) | {"se": se}
    if model.family:
        row |= {"effect_size": np.exp(estimate), "effect_size_name": _RATIOS[model.family]}
    elif "t" in row:
        r = row["t"] / np.hypot(row["t"], np.sqrt(df))
        row |= {"effect_size": r, "effect_size_name": "r from t"}
    return row | {"unit": ("ms" if in_ms else model.unit) + "/°" * is_slope}


def _effect_rows(fit: Fit, terms: list[coding.Term], model: _Model) -> Iterator[Row]:
    """Yield a row for each coefficient. An effect with several is led by their joint test."""
    for term, place in list(zip(terms, coding.places(terms), strict=True))[1:]:
        if (df1 := len(term.labels)) > 1:
            f, df2 = fit.joint_test(place)
            test = {"F": f, "df1": df1, "df2": df2, "p": fdtrc(df1, df2, f)}
            lack = {} if df2 > 0 else {"note": "There are too few participants for a joint test."}
            yield {"effect": term.name, "comparison": "any"} | test | lack
        for column, label in enumerate(term.labels, place.start):
            yield {"effect": term.name, "comparison": label} | _coefficient(
                fit, column, term, model
            )


def _table(data: Record, model: _Model, slopes: By, by: By, subset: str | None) -> pd.DataFrame:
    all_trials, factors = trials_of(data, model.dv), model.factors
    numeric = selection.column_names(all_trials, slopes)
    for name in numeric:
        is_within = name in (*factors.within, "disparity_deg")
        if schema.type_of(all_trials[name]) == "string" or not is_within:
            what = f"{quoted(name)} cannot be a slope"
            raise refuse(what, "Name a column of numbers that is also in within")
    if not factors.names:
        raise refuse("the model has no factor", "Give one, such as within='disparity_deg'")

    def compute(sample: Sample) -> Iterator[Row]:
        used = factors.complete(sample)
        factors.check_cells(
            used, [name for name in (*factors.between, *factors.within) if name not in numeric]
        )
        people, y = factors.people(used), used[VALUE].to_numpy()
        factors.check_groups(used, people)
        need_participants(len(people), 3)
        within = coding.within_terms(used, factors.within, numeric)
        between = coding.between_terms(used, factors, people)
        terms = [first * second for second in within for first in between]
        design = coding.stacked(terms)
        if np.ptp(y) == 0 or np.linalg.matrix_rank(design.T @ design) < design.shape[1]:
            raise NoResultError("The values, or the slopes' columns in some cell, do not vary.")
        fit = model.fit(design, within, y, pd.factorize(used["participant"])[0])
        sample.notes += (_SINGULAR * fit.is_singular,)
        return (row | {"singular": fit.is_singular} for row in _effect_rows(fit, terms, model))

    return tabulate(
        model.function,
        data,
        compute,
        model.dv,
        subset,
        by,
        weighting=model.function.replace("_", " "),
        labels=["effect", "comparison"],
        columns=_COLUMNS,
        across=factors.names,
        estimator="cr2" if model.family else "reml",
        singular=False,
    )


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
    subset: str | None = None,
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
    factors = Factors.of(data, dv, within, between, covariates)
    varying = factors.within if random is None else selection.column_names(trials, random)
    for name in set(varying) - set(factors.within):
        raise refuse(f"{quoted(name)} is in random and not in within", "Add it to within")
    model = _Model("mixed_model", dv, factors, random=varying)
    return corrected(_table(data, model, slopes, by, subset), correction)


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
    trials = trials_of(data, dv)
    if not trials[column_of(dv)].dropna().isin([0, 1]).all():
        raise refuse(f"{quoted(dv)} is not yes or no", "Choose correct or acted, or another model")
    if dv in SUBSETS.get(subset or "", {}):
        raise refuse(f"every trial of {quoted(subset)} has the same {dv}", "Choose the subset all")
    model = _Model(
        "binomial_model", dv, Factors.of(data, dv, within, between, covariates), "binomial"
    )
    return corrected(_table(data, model, slopes, by, subset), correction)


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
    model = _Model("count_model", dv, Factors.of(data, dv, within, between, covariates), "poisson")
    return corrected(_table(data, model, slopes, by, subset), correction)
