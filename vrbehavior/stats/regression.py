"""Models of single trials in any design: linear and mixed, binomial, and of counts."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import schema, selection
from vrbehavior.data.measures import VALUE, column_of, trials_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats import coding
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats._estimators.cr2 import RobustFit, fit_glm, robust_errors
from vrbehavior.stats._estimators.dispersion import dispersion
from vrbehavior.stats._estimators.glmm import fit_glmm
from vrbehavior.stats._estimators.random_effects import MixedFit, RandomEffects
from vrbehavior.stats._estimators.reml import fit_mixed
from vrbehavior.stats.corrections import corrected
from vrbehavior.stats.factors import Factors
from vrbehavior.stats.scores import check_per_trial, group_means
from vrbehavior.stats.tables import SUBSETS, TEST, By, Row, Sample, need_participants, tabulate

MAX_RANDOM_EFFECTS, MAX_ITEMS = 16, 1000

Fit = MixedFit | RobustFit

_COLUMNS = ["unit", "se", *TEST[:2], "F", "df1", "df2", *TEST[2:]]
_FAMILIES = {"mixed_model": "", "binomial_model": "binomial", "count_model": "poisson"}
_RATIOS = {"binomial": "odds ratio", "poisson": "rate ratio"}
_SINGULAR = "The fit is singular: some random effects follow from the others."
_OVERDISPERSED = {
    "cr2": "The errors allow for that.",
    "glmm": "The errors may be too small: the method cr2 allows for it.",
}


@dataclass(frozen=True)
class _Model:
    """What is asked for. ``family`` is that of a GLM, and empty for the linear model."""

    function: str
    dv: str
    factors: Factors
    family: str
    estimator: str
    random: Sequence[str]
    items: list[str]  # one column, or none

    @classmethod
    def of(
        cls,
        function: str,
        data: Record,
        dv: str,
        factors: Factors,
        method: str,
        random: By,
        items: By,
    ) -> "_Model":
        check_per_trial(dv, "a model of single trials")
        family, trials = _FAMILIES[function], contents_of(data).trials
        if family and method not in _OVERDISPERSED:
            raise refuse(f"there is no method {quoted(method)}", "Choose cr2 or glmm")
        if method == "cr2" and not (random is None and items is None):
            what = "the method cr2 has no random effects, so it takes neither items nor random"
            raise refuse(what, 'Add method="glmm"')
        varying = factors.within if random is None else selection.column_names(trials, random)
        for name in set(varying) - set(factors.within):
            raise refuse(f"{quoted(name)} is in random and not in within", "Add it to within")
        stimuli = selection.column_names(trials, items)
        if len(stimuli) > 1 or set(stimuli) & {"participant", dv, *factors.names}:
            what = f"{quoted(', '.join(stimuli))} cannot be the items"
            raise refuse(what, "Name one column of stimuli, such as shape, that is not a factor")
        return cls(function, dv, factors, family, method, varying, stimuli)

    @property
    def unit(self) -> str:
        linear = "s" if self.dv.endswith("_s") else self.dv
        return {"binomial": "log odds", "poisson": "log count"}.get(self.family, linear)


def _checked_items(column: "pd.Series[str]", design: Floats, person: Integers) -> Integers:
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


def _random_effects(
    model: _Model, used: pd.DataFrame, design: Floats, within: list[coding.Term], person: Integers
) -> RandomEffects:
    z = coding.stacked([term for term in within if set(term.factors) <= set(model.random)])
    if z.shape[1] > MAX_RANDOM_EFFECTS or len(z) <= z.shape[1] * (person.max() + 1):
        raise NoResultError(
            f"{z.shape[1]} random effects are too many. Name fewer factors in random."
            if z.shape[1] > 1
            else "Each participant has one trial, and a mixed model needs more."
        )
    if used[VALUE].groupby(person).nunique().max() < 2:
        raise NoResultError("The values do not vary within participants, so there is no model.")
    item = _checked_items(used[model.items[0]], design, person) if model.items else None
    return RandomEffects(z, person, item)


def _fit(
    model: _Model, used: pd.DataFrame, design: Floats, within: list[coding.Term]
) -> tuple[Fit, Row]:
    """Return the fit, and the facts and notes that hold for all its rows."""
    y, person = used[VALUE].to_numpy(), pd.factorize(used["participant"])[0]
    binomial, n_parameters = model.family == "binomial", design.shape[1]
    fit: Fit
    if model.estimator == "cr2":
        beta, mu = fit_glm(design, y, binomial=binomial)
        fit = robust_errors(design, y, person, beta, mu, binomial=binomial)
        # That people differ is no overdispersion: each is given their own rate.
        mu = mu * (np.bincount(person, y) / np.bincount(person, mu))[person]
        n_parameters += len(np.unique(person[mu > 0])) - 1
    else:
        effects = _random_effects(model, used, design, within, person)
        if model.family:
            start = fit_glm(design, y, binomial=binomial)[0]
            fit, mu = fit_glmm(design, effects, y, start, binomial=binomial)
            n_parameters += int(effects.is_free.sum())
        else:
            fit = fit_mixed(design, effects, y)
    facts: Row = {"singular": fit.is_singular, "note": _SINGULAR * fit.is_singular}
    if model.family == "poisson":
        facts["dispersion"], facts["overdispersed"] = dispersion(y, mu, n_parameters)
    if facts.get("overdispersed"):
        facts["note"] = (
            f"The counts are overdispersed: their variance is {facts['dispersion']:.2f} times a "
            f"Poisson's. {_OVERDISPERSED[model.estimator]} {facts['note']}"
        ).strip()
    return fit, facts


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
        for column, label, words in zip(
            itertools.count(place.start), term.labels, term.labels_in_words
        ):
            names = {"effect": term.name, "comparison": label, "in_words": words}
            yield names | _coefficient(fit, column, term, model)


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
        used = factors.complete(sample, *model.items)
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
        fit, facts = _fit(model, used, design, within)
        sample.notes += (facts.pop("note"),)
        return (row | facts for row in _effect_rows(fit, terms, model))

    of_counts: Row = (
        {"dispersion": np.nan, "overdispersed": False} if model.family == "poisson" else {}
    )
    return tabulate(
        model.function,
        data,
        compute,
        model.dv,
        subset,
        by,
        weighting=model.function.replace("_", " mixed " if model.estimator == "glmm" else " "),
        labels=["effect", "comparison"],
        columns=_COLUMNS,
        across=factors.names,
        estimator=model.estimator,
        random_items="".join(model.items),
        singular=False,
        in_words="",
        **of_counts,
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
    items: str | None = None,
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Fit a linear mixed model of single trials by REML, with Satterthwaite's degrees of freedom.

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
    items
        A column of stimuli, such as ``"shape"``, to get a random intercept that is crossed with
        participants. Without it, differences between a few stimuli can pass for an effect.
    """
    factors = Factors.of(data, dv, within, between, covariates)
    model = _Model.of("mixed_model", data, dv, factors, "reml", random, items)
    return corrected(_table(data, model, slopes, by, subset), correction)


def binomial_model(
    data: Record,
    *,
    dv: str = "correct",
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    slopes: By = "disparity_deg",
    method: str = "cr2",
    random: By = None,
    items: str | None = None,
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Fit a logistic regression of ``correct``, ``acted``, or another column of yes and no.

    Options and rows are those of ``mixed_model``, and estimates are log odds.

    Parameters
    ----------
    method
        ``"cr2"`` gives the effect on the average over people, with errors clustered by participant
        and corrected for small samples. ``"glmm"`` gives the effect within a typical person, from
        a mixed model as R's ``glmer`` fits it. Only that one takes ``random`` and ``items``.
    """
    factors = Factors.of(data, dv, within, between, covariates)
    model = _Model.of("binomial_model", data, dv, factors, method, random, items)
    trials = trials_of(data, dv)
    if not trials[column_of(dv)].dropna().isin([0, 1]).all():
        raise refuse(f"{quoted(dv)} is not yes or no", "Choose correct or acted, or another model")
    if dv in SUBSETS.get(subset or "", {}):
        raise refuse(f"every trial of {quoted(subset)} has the same {dv}", "Choose the subset all")
    return corrected(_table(data, model, slopes, by, subset), correction)


def count_model(
    data: Record,
    *,
    dv: str = "n_actions",
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    slopes: By = "disparity_deg",
    method: str = "cr2",
    random: By = None,
    items: str | None = None,
    correction: str | None = None,
    by: By = None,
    subset: str = "correct_match",
) -> pd.DataFrame:
    """Fit a Poisson regression of the number of actions, or of another count.

    Options and rows are those of ``binomial_model``, and estimates are logarithms of mean counts.
    ``dispersion`` is 1 for Poisson counts. Where they are ``overdispersed``, the note says so: the
    errors of ``"cr2"`` still hold, and those of ``"glmm"`` may be too small.
    """
    factors = Factors.of(data, dv, within, between, covariates)
    model = _Model.of("count_model", data, dv, factors, method, random, items)
    counts = trials_of(data, dv)[column_of(dv)].dropna()
    if ((counts < 0) | (counts % 1 > 0)).any():
        raise refuse(f"{quoted(dv)} is not a count", "Choose n_actions, or another model")
    return corrected(_table(data, model, slopes, by, subset), correction)
