"""Means of accuracy, response times, actions, phases and residuals."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.measures import NO_MOVEMENT, VALUE, column_of, condition_of, describe, having
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.grouping.scores import OF_TIMES, SLOPE, check_per_trial
from vrbehavior.stats.grouping.tables import By, Row, Sample, listed, need_participants, tabulate

PHASES = ("planning_s", "action_s", "decision_s")
CHANCE = 0.5

_NO_TRIALS = {"n_participants": 0, "n_trials": 0}
_WEIGHTINGS = {"participants": "participant means", "trials": "pooled trials"}


def _weighting_label(weighting: str) -> str:
    if weighting not in _WEIGHTINGS:
        remedy = f"Choose {', '.join(_WEIGHTINGS)}"
        raise refuse(f"there is no weighting {quoted(weighting)}", remedy)
    return _WEIGHTINGS[weighting]


def _mean(used: pd.DataFrame, values: "pd.Series[float]", weighting: str, is_share: bool) -> Row:
    row = intervals.mean_of(values, np.ones(len(used)), used["participant"], weighting)
    if is_share and "ci_low" in row:
        row |= {"ci_low": max(row["ci_low"], 0), "ci_high": min(row["ci_high"], 1)}
    return row


def means(
    data: Record,
    dv: str | Sequence[str],
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str | None = None,
    weighting: str = "participants",
) -> pd.DataFrame:
    """Return the mean of one or more measures, for each setup and disparity.

    Parameters
    ----------
    dv
        Any numeric or boolean trial column, or a measure derived for each trial, such as ``acted``,
        ``first_amplitude_deg``, ``absolute_residual_deg``, ``aligned``, ``shorter_way``,
        ``positive_way``, ``gain`` or ``rt_outside_actions_s``. Or one fitted to each participant's
        response times: ``slope_ms_per_deg``, which is never split by disparity, ``exgauss_mu_s``,
        ``exgauss_sigma_s`` or ``exgauss_tau_s``.
    by
        Further trial columns to split the result by.
    subset
        ``"correct_match"``, ``"correct_mirror"``, ``"correct"``, ``"match"``, ``"mirror"`` or
        ``"all"``. The default is the first, as in the paper, but all trials for ``correct``.
    weighting
        ``"participants"`` for the mean of their means, or ``"trials"`` to pool trials.
    """
    needs_share = any(describe(name).needs == "action" for name in listed(dv))
    by_disparity = by_disparity and SLOPE not in listed(dv)
    for name in listed(dv) if weighting == "trials" else ():
        check_per_trial(name, "pooling trials")

    def compute(sample: Sample) -> Iterator[Row]:
        row: Row = {}
        try:
            if needs_share:
                traced = having(sample.trials(), "acted")
                row["share_with_action"] = _mean(traced, traced[VALUE], weighting, True)["estimate"]
            used = sample.measured()
            if sample.dv in OF_TIMES:
                scores = sample.scores(used)
                need_participants(len(scores), 1, " with enough trials for a fit")
                sample.keep_people(used, scores.index, "too few such trials")
                used = scores.rename(VALUE).reset_index()
            yield row | _mean(used, used[VALUE], weighting, describe(sample.dv).is_share)
        except NoResultError as reason:
            yield row | {"note": str(reason)} | _NO_TRIALS

    return tabulate(
        "means",
        data,
        compute,
        dv,
        subset,
        by,
        "disparity_deg" if by_disparity else None,
        weighting=_weighting_label(weighting),
        columns=["sd_participants", *["share_with_action"] * needs_share],
        needs=["acted"] * needs_share,
        estimator=weighting,
    )


def accuracy(
    data: Record, *, by: By = None, subset: str = "all", weighting: str = "participants"
) -> pd.DataFrame:
    """Return the share of answers that are correct, with Cohen's d against a chance of one half.

    ``by="is_match"`` gives the rows of the paper's Table 1.
    """
    table = means(data, "correct", by=by, by_disparity=False, subset=subset, weighting=weighting)
    effect = (table["estimate"] - CHANCE) / table["sd_participants"].replace(0, np.nan)
    place = table.columns.tolist().index("sd_participants") + 1
    table.insert(place, "effect_size", effect)
    table.insert(place + 1, "effect_size_name", "Cohen's d against 0.5")
    return table


def response_times(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "participants",
) -> pd.DataFrame:
    """Return mean response times. The options are those of ``means``."""
    return means(data, "rt_s", by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def action_counts(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "participants",
) -> pd.DataFrame:
    """Return the mean number of actions, and the share of trials with any, as ``means`` does."""
    dv = ["n_actions", "acted"]
    return means(data, dv, by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def phases(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "participants",
) -> pd.DataFrame:
    """Return planning, action and decision times, beside the share of trials that have them."""
    return means(data, PHASES, by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def residuals(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "participants",
) -> pd.DataFrame:
    """Return the disparity left by the actions, and the share ``aligned`` within 45°."""
    dv = ["absolute_residual_deg", "aligned"]
    return means(data, dv, by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def amplitudes(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "participants",
) -> pd.DataFrame:
    """Return the mean size of an action, without its sign. Options as in ``means``."""

    def compute(sample: Sample) -> Iterator[Row]:
        used = sample.measured()
        n_actions = used["n_actions"].astype(float)
        row = intervals.mean_of(used[VALUE], n_actions, used["participant"], weighting)
        yield row | {"n_actions": n_actions.sum()}

    return tabulate(
        "amplitudes",
        data,
        compute,
        "total_amplitude_deg",
        subset,
        by,
        "disparity_deg" if by_disparity else None,
        measure="absolute_amplitude_deg",
        weighting=_weighting_label(weighting).replace("trials", "actions"),
        columns=["sd_participants", "n_actions"],
        estimator=weighting,
    )


def count_distribution(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "trials",
) -> pd.DataFrame:
    """Return the ``count`` and share of trials with 0, 1, 2, ... actions: the paper's Figure 4."""

    def compute(sample: Sample) -> Iterator[Row]:
        used = sample.measured()
        for n_actions in range(int(used[VALUE].max()) + 1):
            has_n = (used[VALUE] == n_actions).astype(float)
            row = _mean(used, has_n, weighting, is_share=True)
            yield row | {"n_actions": n_actions, "count": int(has_n.sum())}

    return tabulate(
        "count_distribution",
        data,
        compute,
        "n_actions",
        subset,
        by,
        "disparity_deg" if by_disparity else None,
        measure="share_of_trials",
        weighting=_weighting_label(weighting),
        columns=["n_actions", "count"],
    )


def _own_mean(values: Floats, is_share: bool) -> Row:
    n = len(values)
    if is_share:
        return intervals.wilson_interval(values.sum(), n)
    if n < 2:
        return {"estimate": values.mean(), "note": "One trial gives no interval."}
    return intervals.t_interval(values.mean(), values.std(ddof=1) / np.sqrt(n), n - 1)


def strategies(data: Record, *, by: By = None, subset: str = "correct_match") -> pd.DataFrame:
    """Return each participant's way of using the stick, on trials with a disparity above 0.

    The measures are the share of trials with an action (``acted``); the shares of first actions
    that go the ``shorter_way`` round, and the ``positive_way``; and the ``gain``, which is the
    first action's size over the disparity. Shares have Wilson's interval.
    """
    measures = ("acted", "shorter_way", "positive_way", "gain")

    def compute(sample: Sample) -> Iterator[Row]:
        values = sample.column(column_of(sample.dv))[sample.column("disparity_deg") != 0]
        values, row = values[~np.isnan(values)], {"also": f"{condition_of(sample.dv)}, above 0°"}
        if len(values):
            yield row | _own_mean(values, describe(sample.dv).is_share) | {"n_trials": len(values)}
        elif not np.isnan(sample.column(column_of("acted"))).all():
            yield row | _NO_TRIALS | {"note": "None of these trials has such an action."}
        elif sample.dv == "acted":  # said once, and not for each measure
            yield {"measure": "strategy", "also": "", "note": NO_MOVEMENT}

    return tabulate(
        "strategies",
        data,
        compute,
        measures,
        subset,
        by,
        "participant",
        weighting="the participant's trials",
    )
