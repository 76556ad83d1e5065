"""Models of single trials in any design: linear and mixed, binomial, and of counts."""

import pandas as pd

from vrbehavior.data.measures import column_of, trials_of
from vrbehavior.data.record import Record
from vrbehavior.errors import quoted, refuse
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.tables import SUBSETS, By
from vrbehavior.stats.inference.corrections import corrected
from vrbehavior.stats.regression.coefficients import coefficient_table
from vrbehavior.stats.regression.model import Model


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
    model = Model.of("mixed_model", data, dv, factors, "reml", slopes, random, items)
    return corrected(coefficient_table(data, model, by, subset), correction)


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
    model = Model.of("binomial_model", data, dv, factors, method, slopes, random, items)
    trials = trials_of(data, dv)
    if not trials[column_of(dv)].dropna().isin([0, 1]).all():
        raise refuse(f"{quoted(dv)} is not yes or no", "Choose correct or acted, or another model")
    if dv in SUBSETS.get(subset or "", {}):
        raise refuse(f"every trial of {quoted(subset)} has the same {dv}", "Choose the subset all")
    return corrected(coefficient_table(data, model, by, subset), correction)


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
    model = Model.of("count_model", data, dv, factors, method, slopes, random, items)
    counts = trials_of(data, dv)[column_of(dv)].dropna()
    if ((counts < 0) | (counts % 1 > 0)).any():
        raise refuse(f"{quoted(dv)} is not a count", "Choose n_actions, or another model")
    return corrected(coefficient_table(data, model, by, subset), correction)
