"""What a fit must say of each parameter: its interval, or that the data do not inform it."""

import contextlib
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from scipy.special import stdtrit

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.errors import refuse
from vrbehavior.modeling.fitting.searches import RANGE_PRECISION, Curvature, Maximum
from vrbehavior.modeling.parameters import Bounds, parameters_of
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.tables import Row

Estimates = dict[str, Row]  # by parameter
Model = TypeVar("Model")

COLUMNS = ["parameter", "estimate", "ci_low", "ci_high", "is_informed", "on_bound", "converged"]
COLUMNS += ["n_participants", "n_trials", "is_simulated", "note"]

_ATTRIBUTE = "_fit_estimates"
_MOST_VARIANCE_LEFT = 1 / 3  # of the range's own; two parameters that only add up each keep 1/2
_NEAR_BOUND = 0.002
_NO_EFFECT = (
    "This parameter changes nothing that these trials show, so it has no estimate. The agent keeps "
    "the value that it had."
)
_UNINFORMED = (
    "The data do not inform this parameter, so it has no estimate: its effect is too small, or "
    "another parameter can do the same. Fit more trials, or fix it by taking it out of bounds."
)
_ON_BOUND = (
    "The estimate lies on a bound of its range, so the best value may lie beyond. If such values "
    "make sense, widen the bounds."
)
_NOT_CONVERGED = (
    "The search did not converge, so there is no estimate. Narrow the bounds, or fit fewer "
    "parameters."
)
_NOT_FITTED = (
    "These data have no trials, or too few participants, of the kind that this parameter is about. "
    "So it was not fitted, and has no estimate."
)
_OWN_METHOD = "The agent's own fit method gave this value, so it has no interval."


def _margins(curvature: Curvature, variance: Floats, person: Integers) -> Floats:
    """Return half of each 95% interval: the wider of the model's own and a sandwich estimate.

    The sandwich (Liang and Zeger 1986) is over participants, or over the trials of a single one.
    """
    cluster = person if person.any() else np.arange(len(person))
    ranges = RANGE_PRECISION * np.eye(len(variance))
    margins = 1.96 * np.sqrt((variance @ (curvature.of_gradient + ranges) @ variance).diagonal())
    if (n := cluster.max() + 1) > 1:
        sums = np.zeros((n, len(variance)))
        np.add.at(sums, cluster, curvature.scores)
        sandwich = n * (sums @ variance).var(axis=0, ddof=1)
        margins = np.maximum(margins, stdtrit(n - 1, 0.975) * np.sqrt(sandwich))
    return np.asarray(margins * np.sqrt(curvature.inflation))


def _variance(information: Floats) -> tuple[Floats, Flags]:
    """Return the parameters' covariances, given their ranges too, and which are informed."""
    ranges = RANGE_PRECISION * np.eye(len(information))
    variance = np.asarray(np.linalg.inv(information + ranges), float)
    return variance, variance.diagonal() * RANGE_PRECISION < _MOST_VARIANCE_LEFT


def rough_estimates(bounds: Bounds, found: Maximum) -> Estimates:
    """Return only which parameters are informed, for a fit that needs no intervals."""
    facts = zip(bounds, _variance(found.information)[1], found.information.diagonal(), strict=True)
    return {name: {"is_informed": known, "has_effect": size > 1e-6} for name, known, size in facts}


def estimates_at(
    bounds: Bounds, found: Maximum, curvature: Curvature, person: Integers, context: Row
) -> Estimates:
    """Return a row for each parameter. ``person`` has the participant of each unit's scores."""
    variance, informed = _variance(curvature.information)
    margins, rows = _margins(curvature, variance, person), {}
    for index, (name, (low, high)) in enumerate(bounds.items()):
        share, is_informed = curvature.point[index], bool(informed[index])
        on_bound = is_informed and bool(abs(share - 0.5) > 0.5 - _NEAR_BOUND)
        row: Row = {"is_informed": is_informed, "on_bound": on_bound, "converged": found.converged}
        rows[name] = row = row | context
        if not is_informed:
            has_effect = bool(curvature.scores[:, index].any())
            row |= {"has_effect": has_effect, "note": _UNINFORMED if has_effect else _NO_EFFECT}
        elif not found.converged:
            row["note"] = _NOT_CONVERGED
        else:
            ends = low + (high - low) * np.clip(share + margins[index] * np.array([0, -1, 1]), 0, 1)
            row |= dict(zip(("estimate", "ci_low", "ci_high"), ends.tolist(), strict=True))
            row["note"] = _ON_BOUND if on_bound else ""
    return rows


def with_the_rest_unfitted(agent: Model, estimates: Estimates) -> Model:
    """Let an agent carry its rows, and one for each parameter that the data did not bear on."""
    unfitted = {"is_informed": False, "note": _NOT_FITTED}
    return with_estimates(agent, dict.fromkeys(parameters_of(agent), unfitted) | estimates)


def with_estimates(agent: Model, estimates: Mapping[str, Row]) -> Model:
    """Let a fitted agent carry its table, with the values that the table describes."""
    with contextlib.suppress(AttributeError):  # a class with __slots__ can carry nothing
        object.__setattr__(agent, _ATTRIBUTE, (dict(estimates), parameters_of(agent)))
    return agent


def estimates_of(agent: Any) -> Estimates | None:
    """Return the rows that an agent carries, less those whose values have changed since."""
    if not hasattr(agent, _ATTRIBUTE):
        return None
    (estimates, then), now = getattr(agent, _ATTRIBUTE), parameters_of(agent)
    return {name: row for name, row in estimates.items() if now.get(name) == then.get(name)}


def informed_parameters(agent: object) -> dict[str, float]:
    """Return the values that a fitted agent reports, with NaN for those that are not informed."""
    rows = estimates_of(agent) or {}
    return {
        name: value if rows.get(name, {}).get("is_informed", True) else np.nan
        for name, value in parameters_of(agent).items()
    }


def by_own_method(agent: Model) -> Model:
    """Give an agent that was fitted its own way a row for every value that it reports."""
    values = parameters_of(agent).items()
    rows = {name: {"estimate": value, "note": _OWN_METHOD} for name, value in values}
    return with_estimates(agent, rows | (estimates_of(agent) or {}))


def fit_table(agent: object) -> Result:
    """Return what a fit says of each parameter: its estimate and interval, or why it has none.

    The 95% intervals come from the curvature of the likelihood, and allow for the differences
    between participants and for the chance in the simulations. A parameter counts as uninformed if
    the data leave it over a third of the variance that it has when it is drawn from its range.

    Parameters
    ----------
    agent : Agent
        An agent that ``fit`` returned.

    Returns
    -------
    Result
        A row for each ``parameter``, with its ``estimate``, ``ci_low`` and ``ci_high``, and with
        ``is_informed``, ``on_bound``, ``converged`` and a ``note``. A parameter that is not
        informed has no estimate, though the agent has to hold some value for it.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> class Careless(vb.modeling.CorrectiveAgent):
    ...     bounds = {"error_rate": (0, 0.5)}
    >>> simulated = vb.modeling.simulate(Careless(error_rate=0.2), vb.modeling.balanced_trials(800))
    >>> table = vb.modeling.fit_table(vb.modeling.fit_bounds(Careless(), simulated))
    >>> table[["parameter", "estimate", "is_informed"]].round(1)
        parameter  estimate  is_informed
    0  error_rate       0.2         True
    """
    estimates = estimates_of(agent)
    if estimates is None or len(estimates) < len(getattr(agent, _ATTRIBUTE)[0]):
        what = "this agent has not been fitted, or its parameters were changed after the fit"
        raise refuse(what, "Pass the agent that vb.modeling.fit returns")
    rows = [{"parameter": name, **row} for name, row in estimates.items()]
    flags = dict.fromkeys(("is_informed", "on_bound", "converged", "is_simulated"), "boolean")
    counts = dict.fromkeys(("n_participants", "n_trials"), "Int64")
    return Result(Result(rows, columns=COLUMNS).astype(flags | counts))
