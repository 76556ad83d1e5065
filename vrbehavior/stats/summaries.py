"""Means of accuracy, response times, actions, phases and residuals."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from vrbehavior.data.measures import (
    VALUE,
    column_of,
    condition_of,
    describe,
    having,
    trials_of,
)
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError
from vrbehavior.stats import intervals
from vrbehavior.stats.tables import By, Row, counts_of, left_out_note, tabulate

PHASES = ("planning_s", "action_s", "decision_s")
CHANCE = 0.5

_STRATEGY = ("acted", "shorter_way", "positive_way", "gain")


def _mean(trials: pd.DataFrame, measure: str, weighting: str) -> Row:
    used = having(trials, measure)
    row = intervals.mean_of(used[VALUE], used[VALUE] * 0 + 1, used["participant"], weighting)
    if describe(measure).is_share and "ci_low" in row:
        row |= {"ci_low": max(row["ci_low"], 0), "ci_high": min(row["ci_high"], 1)}
    row.setdefault(
        "note", left_out_note(trials, used["participant"].unique(), "having no such trial")
    )
    return row | counts_of(used)


def _or_note(measure: str, reason: NoResultError) -> Row:
    return {"measure": measure, "note": str(reason), "n_participants": 0, "n_trials": 0}


def means(
    data: Record,
    dv: str | Sequence[str],
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "participants",
) -> pd.DataFrame:
    """The mean of one or more measures, for each setup and disparity.

    Parameters
    ----------
    dv
        Any numeric or boolean trial column, or ``acted``, ``first_amplitude_deg``,
        ``absolute_residual_deg``, ``aligned``, ``shorter_way``, ``positive_way``, ``gain`` or
        ``rt_outside_actions_s``.
    by
        Further trial columns to split the result by.
    subset
        ``"correct_match"``, as in the paper, or ``"correct_mirror"``, ``"correct"``, ``"match"``,
        ``"mirror"`` or ``"all"``.
    weighting
        ``"participants"`` for the mean of their means, or ``"trials"`` to pool trials.
    """
    measures = [dv] if isinstance(dv, str) else list(dv)
    needs_share = any(describe(measure).needs == "action" for measure in measures)

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        share = (
            {"share_with_action": _mean(trials, "acted", weighting)["estimate"]}
            if needs_share
            else {}
        )
        for measure in measures:
            try:
                row = _mean(trials, measure, weighting)
            except NoResultError as reason:
                row = _or_note(measure, reason)
            yield row | share | {"measure": measure, "also": condition_of(measure)}

    return tabulate(
        data,
        trials_of(data, *measures, *["acted"] * needs_share),
        compute,
        measure=", ".join(measures),
        subset=subset,
        by=[by, "disparity_deg" if by_disparity else None],
        weighting=intervals.weighting_label(weighting),
        columns=["sd_participants", *["share_with_action"] * needs_share],
    )


def accuracy(
    data: Record, *, by: By = None, subset: str = "all", weighting: str = "participants"
) -> pd.DataFrame:
    """The share of answers that are correct, with Cohen's d against a chance of one half.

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
    """Mean response times. The options are those of ``means``."""
    return means(data, "rt_s", by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def action_counts(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "participants",
) -> pd.DataFrame:
    """The mean number of actions, and the share of trials with any. Options as in ``means``."""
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
    """Planning, action and decision times, beside the share of trials that have them."""
    return means(data, PHASES, by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def residuals(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "participants",
) -> pd.DataFrame:
    """After the actions: the size of the disparity left, and the share ``aligned`` within 45°."""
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
    """The mean size of an action, without its sign. Options as in ``means``."""

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        used = having(trials, "total_amplitude_deg")
        n_actions = used["n_actions"].astype(float)
        row = intervals.mean_of(used[VALUE], n_actions, used["participant"], weighting)
        row.setdefault(
            "note", left_out_note(trials, used["participant"].unique(), "having no action")
        )
        yield row | counts_of(used) | {"n_actions": n_actions.sum(), "also": " with an action"}

    return tabulate(
        data,
        trials_of(data, "total_amplitude_deg"),
        compute,
        measure="absolute_amplitude_deg",
        subset=subset,
        by=[by, "disparity_deg" if by_disparity else None],
        weighting=intervals.weighting_label(weighting).replace("trials", "actions"),
        columns=["sd_participants", "n_actions"],
    )


def count_distribution(
    data: Record,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str = "correct_match",
    weighting: str = "trials",
) -> pd.DataFrame:
    """The ``count`` and the share of trials with 0, 1, 2, ... actions: the paper's Figure 4."""

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        used = having(trials, "n_actions")
        for n_actions in range(int(used[VALUE].max()) + 1):
            has_n = (used[VALUE] == n_actions).astype(float)
            row = _mean(used.assign(**{column_of("acted"): has_n}), "acted", weighting)
            yield row | {"n_actions": n_actions, "count": int(has_n.sum())}

    return tabulate(
        data,
        trials_of(data, "n_actions"),
        compute,
        measure="share_of_trials",
        subset=subset,
        by=[by, "disparity_deg" if by_disparity else None],
        weighting=intervals.weighting_label(weighting),
        columns=["n_actions", "count"],
    )


def _own_mean(values: "pd.Series[float]", measure: str) -> Row:
    if describe(measure).is_share:
        low, high = proportion_confint(values.sum(), len(values), method="wilson")
        return {"estimate": values.mean(), "ci_low": low, "ci_high": high}
    if len(values) < 2:
        return {"estimate": values.mean(), "note": "One trial gives no interval."}
    return intervals.t_interval(values.mean(), values.std() / np.sqrt(len(values)), len(values) - 1)


def strategies(data: Record, *, by: By = None, subset: str = "correct_match") -> pd.DataFrame:
    """Each participant's way of using the stick, on trials with a disparity above 0.

    The measures are the share of trials with an action (``acted``); the shares of first actions
    that go the ``shorter_way`` round, and the ``positive_way``; and the ``gain``, which is the
    first action's size over the disparity. Shares have Wilson's interval.
    """

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        having(trials, "acted")
        for measure in _STRATEGY:
            also = f"{condition_of(measure)}, above 0°"
            try:
                used = having(trials[trials["disparity_deg"] != 0], measure)
                row = _own_mean(used[VALUE], measure) | counts_of(used)
            except NoResultError as reason:
                row = _or_note(measure, reason)
            yield row | {"measure": measure, "also": also}

    return tabulate(
        data,
        trials_of(data, *_STRATEGY),
        compute,
        measure="strategy",
        subset=subset,
        by=[by, "participant"],
        weighting="the participant's trials",
    )
