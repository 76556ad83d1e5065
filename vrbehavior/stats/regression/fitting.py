"""Fit a model, and give a row for each coefficient and for each joint test of several."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.measures import VALUE
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats._estimators.cr2 import RobustFit, fit_glm, robust_errors
from vrbehavior.stats._estimators.glmm import fit_glmm
from vrbehavior.stats._estimators.random_effects import MixedFit, RandomEffects
from vrbehavior.stats._estimators.reml import fit_mixed
from vrbehavior.stats.display.formatting import adjusted_means
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping import coding
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import TEST, Row, need_participants
from vrbehavior.stats.regression import adjusting, checks
from vrbehavior.stats.regression.adjusting import Nuisance
from vrbehavior.stats.regression.model import Model

Fit = MixedFit | RobustFit

SINGULAR = (
    "The fit is singular: a random effect has almost no variance, or is perfectly correlated with "
    "another. This is common with few participants, and should be reported with the result."
)
_UNCORRELATED = (
    "The participants have unequal numbers of trials in the conditions, so the conditions' random "
    "slopes were fitted as uncorrelated with the other random effects."
)
_OVERDISPERSED = {
    "cr2": "The cluster-robust standard errors allow for that.",
    "glmm": "The tests and intervals allow for that: they take each standard error times the "
    "square root of this ratio.",
}
_NEGLIGIBLE_DISPERSION = 1.1  # standard errors are then within 5% of what they should be
_COLUMNS = ["unit", "se", *TEST[:2], "F", "df1", "df2", *TEST[2:]]
_RATIOS = {"binomial": "odds ratio", "poisson": "rate ratio"}
_LEAST_DF = 0.9  # two participants give 1, but for rounding


def _dispersion(y: Floats, mu: Floats, n_parameters: int) -> tuple[float, bool]:
    """Return Pearson's Σ (y - μ)² / μ over its degrees of freedom, and whether that is too large.

    It is too large above 1.1, if a one-sided test at 5% puts it above 1. For Poisson counts each
    term has the variance 2 + 1 / μ, which for rare counts is far more than χ² has.
    """
    y, mu = y[mu > 0], mu[mu > 0]
    if (df := len(y) - n_parameters) < 1:
        return np.nan, False
    ratio = float((np.square(y - mu) / mu).sum() / df)
    critical = 1 + ndtri(0.95) * np.sqrt((2 + 1 / mu).sum()) / df
    return ratio, ratio > max(_NEGLIGIBLE_DISPERSION, critical)


def _fit_glm(model: Model, used: pd.DataFrame, design: Floats) -> tuple[Floats, Floats]:
    try:
        return fit_glm(design, used[VALUE].to_numpy(), binomial=model.is_binomial)
    except NoResultError:
        checks.check_outcomes(model, used)  # which can say where the fault is
        raise


def _random_effects(
    model: Model, used: pd.DataFrame, design: Floats, within: list[coding.Term], extra: Nuisance
) -> RandomEffects:
    person = pd.factorize(used["participant"])[0]
    terms = [term for term in within if set(term.factors) <= set(model.random)]
    z = coding.stacked(terms)
    checks.check_random_effects(z, used[VALUE], person)
    n = z.shape[1] + extra.random.shape[1]
    if n <= checks.MAX_RANDOM_EFFECTS and len(z) > n * (person.max() + 1):
        z = np.hstack([z, extra.random])
    item = checks.numbered_items(used[model.items[0]], design, person) if model.items else None
    if not adjusting.is_lopsided(model, used):
        return RandomEffects(z, person, item)
    blocks = np.zeros(z.shape[1], int)  # the intercept and the effects of disparity stay together
    for number, (term, place) in enumerate(zip(terms, coding.places(terms), strict=True)):
        blocks[place] = 0 if term.factors == ("disparity_deg",) else number
    return RandomEffects(z, person, item, blocks)


def _fit(
    model: Model,
    sample: Sample,
    used: pd.DataFrame,
    design: Floats,
    within: list[coding.Term],
    extra: Nuisance,
) -> tuple[Fit, Row]:
    """Return the fit, and the facts that hold for all its rows."""
    y, person = used[VALUE].to_numpy(), pd.factorize(used["participant"])[0]
    checks.check_design(model, used, design, person)
    design = np.hstack([design, extra.fixed])
    binomial, n_parameters = model.is_binomial, design.shape[1]
    fit: Fit
    if model.estimator == "cr2":
        beta, mu = _fit_glm(model, used, design)
        fit = robust_errors(design, y, person, beta, mu, binomial=binomial)
        # That people differ is no overdispersion: each is given their own rate.
        mu = mu * (np.bincount(person, y) / np.bincount(person, mu))[person]
        n_parameters += len(np.unique(person[mu > 0])) - 1
    else:
        effects = _random_effects(model, used, design, within, extra)
        if effects.blocks is not None:
            sample.notes += (_UNCORRELATED,)
        if model.family:
            start = _fit_glm(model, used, design)[0]
            fit, mu = fit_glmm(design, effects, y, start, binomial=binomial)
            n_parameters += int(effects.is_free.sum())
        else:
            fit = fit_mixed(design, effects, y)
    facts: Row = {"singular": fit.is_singular}
    if model.family == "poisson":
        facts["dispersion"], facts["overdispersed"] = _dispersion(y, mu, n_parameters)
    return fit, facts


def _coefficient(fit: Fit, column: int, term: coding.Term, model: Model) -> Row:
    is_slope = "disparity_deg" in term.factors and "disparity_deg" in model.slopes
    in_ms = is_slope and model.unit == "s"
    factor = (1000 if in_ms else 1) / term.scale
    estimate = fit.coefficients[column] * factor
    se = np.sqrt(fit.covariance[column, column]) * factor
    if not (df := fit.joint_test(slice(column, column + 1))[1]) > _LEAST_DF:
        note = (
            "There are too few participants or items to test this effect. Leave out a factor or a "
            "random effect, so that the model has less to estimate."
        )
        return {"note": note}
    row = intervals.t_test(estimate, se, df)
    if model.family:
        row |= {"effect_size": np.exp(estimate), "effect_size_name": _RATIOS[model.family]}
    elif "t" in row:
        r = row["t"] / np.hypot(row["t"], np.sqrt(df))
        row |= {"effect_size": r, "effect_size_name": "r from t"}
    return row | {"unit": ("ms" if in_ms else model.unit) + ("/°" if is_slope else "")}


def _effect_rows(fit: Fit, term: coding.Term, place: slice, model: Model) -> Iterator[Row]:
    """Yield a row for each of an effect's coefficients. Several are led by their joint test."""
    if (df1 := len(term.labels)) > 1:
        f, df2 = fit.joint_test(place)
        test = {"F": f, "df1": df1, "df2": df2, "p": fdtrc(df1, df2, f)}
        lack = {
            "note": "There are too few participants to test all levels of this effect together. "
            "Use the comparisons of single levels, or leave out a factor."
        }
        yield {"comparison": "any"} | (test if df2 > _LEAST_DF else lack)
    for column, label, words in zip(
        itertools.count(place.start), term.labels, term.labels_in_words
    ):
        yield {"comparison": label, "in_words": words} | _coefficient(fit, column, term, model)


def _with_means(rows: list[Row], model: Model, cells: Cells) -> list[Row]:
    """Add the means of an effect's cells, and keep its differences within what is possible."""
    largest = np.inf if model.family else np.ptp(cells.limits) * 2 ** (len(cells.factors) - 1)
    rows[0]["cell_means"] = adjusted_means(cells)
    return [intervals.within_limits(row, -largest, largest) for row in rows]


def coefficient_table(model: Model, correction: str | None) -> Result:
    """Fit the model to each setup and level of ``by``, and return the rows of all its effects."""
    factors = model.factors

    def compute(sample: Sample) -> Iterator[Row]:
        used = factors.usable_trials(sample, *model.items)
        factors.check_cells(used, model.categories)
        used = adjusting.informative_trials(model, sample, used)
        people = factors.people(used)
        factors.check_groups(used, people)
        need_participants(len(people), 3)
        adjusted = partial(adjusting.within_participants, model, sample, used)
        within = coding.within_terms(used, factors.within, model.slopes, adjusted)
        between = coding.between_terms(used, factors, people)
        terms = [first * second for second in within for first in between]
        design = coding.stacked(terms)
        extra = adjusting.for_disparity(model, sample, used, design)
        if not model.family:
            extra = adjusting.for_absentees(model, sample, used, terms, extra)
        fit, facts = _fit(model, sample, used, design, within, extra)
        if facts.get("overdispersed"):
            sample.notes += (
                f"The counts are overdispersed: their variance is {facts['dispersion']:.2f} times "
                f"what a Poisson model expects. {_OVERDISPERSED[model.estimator]}",
            )
        widening = 1.0
        if facts.get("overdispersed") and isinstance(fit, MixedFit):
            fit, widening = fit.with_dispersion(facts["dispersion"]), facts["dispersion"] ** 0.5
        if fit.is_singular:
            sample.notes += (SINGULAR,)
        for term, place in list(zip(terms, coding.places(terms), strict=True))[1:]:
            rows = list(_effect_rows(fit, term, place, model))
            for row in rows:  # the model's own, as glmer gives it
                row["se"] = row.get("se", np.nan) / widening
            if set(term.factors) <= set(model.categories):
                rows = _with_means(rows, model, Cells(used, model.dv, term.factors))
            yield from (row | facts | {"effect": term.name} for row in rows)

    of_counts: Row = {"dispersion": np.nan, "overdispersed": False}
    return model.analysis.tabulate(
        compute,
        weighting=model.analysis.name.replace("_", " mixed " if model.estimator == "glmm" else " "),
        labels=["effect", "comparison"],
        columns=_COLUMNS,
        across=factors.names,
        correction=correction,
        estimator=model.estimator,
        random_slopes=" x ".join(model.random),
        random_items="".join(model.items),
        singular=False,
        in_words="",
        cell_means="",
        adjusted_for=", ".join(factors.covariates),
        **(of_counts if model.family == "poisson" else {}),
    )
