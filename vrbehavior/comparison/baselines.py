"""The two baselines of the likelihood: one constant distribution, and a regression.

Answers and counts are logistic, and the log time is normal. An angle has a logistic side, relative
to the shorter way round, and a size that is normal on a log or logit scale.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import norm

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.modeling.agent import column, true_turn_deg
from vrbehavior.modeling.likelihood import TIME_ALONE, mixed
from vrbehavior.modeling.likelihood.parts import MOST_ACTIONS, PARTS, Observed

CONSTANT, REGRESSION = "constant baseline", "regression baseline"
BASELINES = (REGRESSION, CONSTANT)

_LEAST_SD = 0.02
_LEAST_DEG = 0.5
_RIDGE = 0.1  # keeps a coefficient finite where a cell has no error, and moves the others little


def _chances(x: Floats, y: Floats, in_fit: Flags) -> Floats:
    """Return the chance of each trial's class ``y``, by a logistic regression on those fitted."""
    from sklearn.linear_model import LogisticRegression  # only here, since it takes a second

    classes, counts = np.unique(y[in_fit], return_counts=True)
    chances = np.tile(counts / counts.sum(), (len(y), 1))
    if x.shape[1] and len(classes) > 1:
        with warnings.catch_warnings(action="ignore"):  # of many classes in a small sample
            model = LogisticRegression(C=1 / _RIDGE, solver="newton-cholesky")
            chances = model.fit(x[in_fit], y[in_fit].astype(int)).predict_proba(x)
    return np.asarray((chances * (y[:, None] == classes)).sum(axis=1))


def _densities(x: Floats, y: Floats, in_fit: Flags) -> Floats:
    """Return the normal density of ``y`` about its regression, with an SD for each trial type."""
    x = np.column_stack([x - x[in_fit].mean(axis=0), np.ones(len(y))])
    ridge = np.diag([*[_RIDGE] * (x.shape[1] - 1), 0])
    errors = y - x @ np.linalg.solve(x[in_fit].T @ x[in_fit] + ridge, x[in_fit].T @ y[in_fit])
    kind = (x[:, 0] > 0).astype(np.int64)
    sums, counts = (np.bincount(kind[in_fit], terms[in_fit], 2) for terms in (errors**2, x[:, -1]))
    sd = np.sqrt((sums + sums.sum() / counts.sum()) / (counts + 1))
    return np.asarray(norm.pdf(errors, scale=np.maximum(sd, _LEAST_SD)[kind]))


def _of_part(name: str, x: Floats, y: Floats, in_fit: Flags) -> Floats:
    if not in_fit.any():
        return np.full(len(y), 1 / (PARTS[name].high - PARTS[name].low))
    if not PARTS[name].finest:
        return _chances(x, y, in_fit)
    if name == "time":
        return _densities(x, y, in_fit)
    size_deg = np.maximum(np.abs(y), _LEAST_DEG)
    scaled, per_deg = np.log(size_deg), 1 / size_deg
    if name == "residual":
        rest_deg = np.maximum(180 - size_deg, _LEAST_DEG)
        scaled, per_deg = scaled - np.log(rest_deg), per_deg + 1 / rest_deg
    return _chances(x, (y < 0).astype(float), in_fit) * _densities(x, scaled, in_fit) * per_deg


def _predictors(observed: Observed) -> dict[str, Floats]:
    """Return what the regression is told for each part: what an agent's likelihood is given too."""
    mirror = 0.5 - column(observed.stimuli, "is_match")
    angle = column(observed.stimuli, "disparity_deg") / 90 - 1
    # What is unknown, such as the trial type of a choice among alternatives, is a level of its own.
    known = np.column_stack([mirror, angle, mirror * angle])
    is_unknown = np.isnan(known)
    stimulus = np.hstack([np.nan_to_num(known), is_unknown[:, is_unknown.any(axis=0)]])
    answered = np.column_stack([stimulus, observed.outcomes["answer"] == 0])
    counts = observed.outcomes["n_actions"][:, None] > np.arange(MOST_ACTIONS)
    acted = np.column_stack([answered, counts])
    given = {"answer": stimulus, "n_actions": answered}
    return dict.fromkeys(PARTS, acted) | given | {TIME_ALONE: answered}


def baseline_scores(observed: Observed, held_out: Flags) -> dict[str, pd.DataFrame]:
    """Return each baseline's scores, as ``scores_of`` does. ``held_out`` is (split, trial)."""
    way = np.where(angles.wrap(true_turn_deg(observed.stimuli, 2)) < 0, -1, 1)
    values = dict(observed.outcomes, **{TIME_ALONE: observed.outcomes["time"]})
    values["first_amplitude"] = values["first_amplitude"] * way
    values["residual"] = angles.wrap(values["residual"]) * way
    scores = {name: pd.DataFrame(index=pd.RangeIndex(len(observed))) for name in BASELINES}
    for name, every in _predictors(observed).items():
        part, known = name.partition(",")[0], ~np.isnan(values[name])
        for baseline, x in ((REGRESSION, every), (CONSTANT, every[:, :0])) if known.any() else ():
            by_split = np.full(held_out.shape, np.nan)
            for split, unseen in enumerate(held_out):
                density = _of_part(part, x[known], values[name][known], ~unseen[known])
                by_split[split, known] = np.log(np.maximum(density, 1e-300))
            scores[baseline][name] = mixed(part, list(np.where(held_out, by_split, np.nan)))
    return scores
