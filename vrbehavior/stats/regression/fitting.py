"""Fit a model with the estimator that it asks for."""

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.measures import VALUE
from vrbehavior.stats._estimators.cr2 import RobustFit, fit_glm, robust_errors
from vrbehavior.stats._estimators.dispersion import dispersion
from vrbehavior.stats._estimators.glmm import fit_glmm
from vrbehavior.stats._estimators.random_effects import MixedFit, RandomEffects
from vrbehavior.stats._estimators.reml import fit_mixed
from vrbehavior.stats.grouping import coding
from vrbehavior.stats.grouping.tables import Row
from vrbehavior.stats.regression import checks
from vrbehavior.stats.regression.model import Model

Fit = MixedFit | RobustFit

SINGULAR = (
    "The fit is singular: a random effect has almost no variance, or is perfectly correlated with "
    "another. This is common with few participants, and should be reported with the result."
)
_OVERDISPERSED = {
    "cr2": "The cluster-robust standard errors allow for that.",
    "glmm": "The standard errors may be too small. To allow for that, pass method='cr2'.",
}


def fit_model(
    model: Model, used: pd.DataFrame, design: Floats, within: list[coding.Term]
) -> tuple[Fit, Row]:
    """Return the fit, and the facts and notes that hold for all its rows."""
    y, person = used[VALUE].to_numpy(), pd.factorize(used["participant"])[0]
    checks.check_design(model, used, design, person)
    binomial, n_parameters = model.is_binomial, design.shape[1]
    fit: Fit
    if model.estimator == "cr2":
        beta, mu = fit_glm(design, y, binomial=binomial)
        fit = robust_errors(design, y, person, beta, mu, binomial=binomial)
        # That people differ is no overdispersion: each is given their own rate.
        mu = mu * (np.bincount(person, y) / np.bincount(person, mu))[person]
        n_parameters += len(np.unique(person[mu > 0])) - 1
    else:
        z = coding.stacked([term for term in within if set(term.factors) <= set(model.random)])
        checks.check_random_effects(z, used[VALUE], person)
        item = checks.numbered_items(used[model.items[0]], design, person) if model.items else None
        effects = RandomEffects(z, person, item)
        if model.family:
            start = fit_glm(design, y, binomial=binomial)[0]
            fit, mu = fit_glmm(design, effects, y, start, binomial=binomial)
            n_parameters += int(effects.is_free.sum())
        else:
            fit = fit_mixed(design, effects, y)
    facts: Row = {"singular": fit.is_singular, "note": SINGULAR if fit.is_singular else ""}
    if model.family == "poisson":
        facts["dispersion"], facts["overdispersed"] = dispersion(y, mu, n_parameters)
    if facts.get("overdispersed"):
        facts["note"] = (
            f"The counts are overdispersed: their variance is {facts['dispersion']:.2f} times what "
            f"a Poisson model expects. {_OVERDISPERSED[model.estimator]} {facts['note']}"
        ).strip()
    return fit, facts
