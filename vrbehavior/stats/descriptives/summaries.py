"""Means of accuracy, response times, actions, phases and residuals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior.data import choices
from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.measures import VALUE, describe
from vrbehavior.data.record import contents_of
from vrbehavior.data.scores import OF_A_LINE
from vrbehavior.errors import NoResultError
from vrbehavior.stats.descriptives.mean import WEIGHTINGS, Mean
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.levels import rows_by_group
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.scores import check_per_trial
from vrbehavior.stats.grouping.tables import Analysis, By, Row

PHASES = ("planning_s", "action_s", "decision_s")

_NO_CHANCE = (
    " The chance of a right guess is unknown, or differs between these trials. In a layout file, "
    "under [choices], state the number of alternatives and how many of them match, as in "
    "alternatives = 4 and matching = 1. Analyse different tasks apart."
)
_NO_TRIALS = {"n_participants": 0, "n_trials": 0}


def means(
    data: Data,
    dv: str | Sequence[str],
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str | None = None,
    weighting: str = "participants",
) -> Result:
    """Return the mean of one or more measures, for each setup and angular disparity.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str or list of str
        The measures. Each is a numeric or True/False column of the trials, or one of the measures
        listed on the Statistics page, such as ``"first_amplitude_deg"`` or ``"d_prime"``.
        With a slope or ``"intercept_s"`` among them, the result is not split by disparity.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    by_disparity : bool, default True
        Whether each angular disparity gets its own rows.
    subset : str, optional
        The trials to use: ``"correct_match"``, ``"correct_mirror"``, ``"correct"``,
        ``"incorrect_match"``, ``"incorrect_mirror"``, ``"incorrect"``, ``"match"``, ``"mirror"`` or
        ``"all"``. The default is the first, but all trials for accuracy and the measures that use
        it. It widens to keep every level of a factor such as ``correct`` or ``is_match``.
    weighting : {"participants", "unadjusted", "trials"}, default "participants"
        ``"participants"`` averages the participants' means, with the disparities weighted alike in
        all rows, and each row adjusted for who is in it. ``"unadjusted"`` averages their plain
        means, and ``"trials"`` pools all trials. Khazoum et al. (2025) use those two.

    Returns
    -------
    Result
        A row for each condition and measure, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: the mean, in the measure's unit. A proportion runs from 0 to 1.
        - ``sd_participants``: the standard deviation of the participants' means.
        - ``share_with_action``: the proportion of trials with an action. It is given when a
          measure, such as planning time, exists only on those trials.

    Notes
    -----
    The 95% confidence interval uses t with n - 1 degrees of freedom for n participants. For pooled
    trials, the standard error is clustered by participant. An interval is cut off at what
    is possible, such as 0 for a time.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.means(behavior, ["rt_s", "n_actions"], by_disparity=False)
    >>> result[["measure", "estimate", "ci_low", "ci_high"]].round(2)
         measure  estimate  ci_low  ci_high
    0       rt_s      3.09    2.97     3.22
    1  n_actions      0.81    0.59     1.04
    """
    mean, analysis = Mean(weighting), Analysis("means", data, dv, subset, by)
    is_of_actions = any(describe(name).needs == "action" for name in analysis.dvs)
    needs_share = is_of_actions and "n_actions" in analysis.trials
    for name in analysis.dvs if weighting == "trials" else ():
        check_per_trial(name, "a mean of pooled trials")

    def compute(sample: Sample) -> Iterator[Row]:
        row: Row = {}
        try:
            if needs_share:
                row["share_with_action"] = mean(replace(sample, dv="acted"))["estimate"]
            yield row | mean(sample)
        except NoResultError as reason:
            yield row | {"note": str(reason)} | _NO_TRIALS

    return analysis.tabulate(
        compute,
        per="disparity_deg" if by_disparity and set(OF_A_LINE).isdisjoint(analysis.dvs) else None,
        weighting=WEIGHTINGS[weighting],
        columns=["sd_participants", "share_with_action"] if needs_share else ["sd_participants"],
        needs=["acted"] if needs_share else [],
        estimator=weighting,
    )


def _chances(trials: pd.DataFrame, table: pd.DataFrame) -> list[float]:
    """Return the chance of a right guess for each row of means, if all its trials have one."""
    grouping = table.columns.tolist()[: table.columns.tolist().index("measure")]
    chance = choices.chance(trials)
    found = (np.unique(chance[rows]) for _, rows in rows_by_group(trials, grouping))
    return [float(own[0]) if len(own) == 1 else np.nan for own in found]


def accuracy(
    data: Data, *, by: By = None, subset: str = "all", weighting: str = "participants"
) -> Result:
    """Return the proportion of correct answers, and how far it lies above chance.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    by : str or list of str, optional
        Columns to split the result by. ``"is_match"`` separates match from mirror trials, as in
        Table 1 of Khazoum et al. (2025).
    subset : str, default "all"
        The trials to use: ``"all"``, ``"match"`` or ``"mirror"``.
    weighting : {"participants", "unadjusted", "trials"}, default "participants"
        How to average, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: the proportion correct, from 0 to 1. Trials with no answer are not counted.
        - ``sd_participants``: the standard deviation of the participants' proportions.
        - ``effect_size``: Cohen's d against chance, (``estimate`` - chance) / ``sd_participants``.
        - ``chance``: only for a choice task, as 1/6 for two of four. Otherwise it is 0.5.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.accuracy(behavior, by="is_match")
    >>> result[["is_match", "estimate", "ci_low", "ci_high"]].round(2)
       is_match  estimate  ci_low  ci_high
    0     False      0.95    0.90      1.0
    1      True      0.95    0.88      1.0
    """
    table = means(data, "correct", by=by, by_disparity=False, subset=subset, weighting=weighting)
    trials = contents_of(as_record(data, by)).trials
    is_choice = choices.is_choice(trials).any()
    chance = _chances(trials, table) if is_choice else 0.5
    effect = (table["estimate"] - chance) / table["sd_participants"].replace(0, np.nan)
    place = table.columns.tolist().index("sd_participants") + 1
    table.insert(place, "effect_size", effect)
    table.insert(
        place + 1, "effect_size_name", f"Cohen's d against {'chance' if is_choice else 0.5}"
    )
    if is_choice:
        table.insert(place, "chance", chance)
        table["note"] = table["note"].where(
            table["chance"].notna(), (table["note"] + _NO_CHANCE).str.strip()
        )
    return Result(table)


def response_times(
    data: Data,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str | None = None,
    weighting: str = "participants",
) -> Result:
    """Return the mean response time at each angular disparity. This is :func:`means` of ``rt_s``.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    by_disparity : bool, default True
        Whether each angular disparity gets its own rows.
    subset : str, optional
        The trials to use, as in :func:`means`.
    weighting : {"participants", "unadjusted", "trials"}, default "participants"
        How to average, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup and disparity, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: the mean response time in seconds.
        - ``sd_participants``: the standard deviation of the participants' means.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.response_times(behavior)
    >>> result[["disparity_deg", "estimate", "ci_low", "ci_high"]].round(2)
       disparity_deg  estimate  ci_low  ci_high
    0            0.0      2.21    2.06     2.36
    1           60.0      2.96    2.65     3.27
    2          120.0      3.48    3.29     3.67
    3          180.0      3.68    3.44     3.93
    """
    return means(data, "rt_s", by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def action_counts(
    data: Data,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str | None = None,
    weighting: str = "participants",
) -> Result:
    """Return the mean number of actions in a trial, and the proportion of trials with an action.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials. A DataFrame needs the column ``n_actions``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    by_disparity : bool, default True
        Whether each angular disparity gets its own rows.
    subset : str, optional
        The trials to use, as in :func:`means`.
    weighting : {"participants", "unadjusted", "trials"}, default "participants"
        How to average, as in :func:`means`.

    Returns
    -------
    Result
        Two rows for each setup and disparity, with the columns of :func:`means`. ``measure`` is
        ``n_actions`` for the mean number, and ``acted`` for the proportion.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.action_counts(behavior, by_disparity=False)
    >>> result[["measure", "estimate", "ci_low", "ci_high"]].round(2)
         measure  estimate  ci_low  ci_high
    0  n_actions      0.81    0.59     1.04
    1      acted      0.65    0.50     0.79
    """
    dv = ["n_actions", "acted"]
    return means(data, dv, by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def phases(
    data: Data,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str | None = None,
    weighting: str = "participants",
) -> Result:
    """Return the mean planning, action and decision times of the trials that have an action.

    Planning time runs from stimulus onset to the first action. Action time runs from there to the
    end of the last action, and decision time from there to the response.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials. A DataFrame needs ``planning_s``, ``action_s`` and ``decision_s``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    by_disparity : bool, default True
        Whether each angular disparity gets its own rows.
    subset : str, optional
        The trials to use, as in :func:`means`.
    weighting : {"participants", "unadjusted", "trials"}, default "participants"
        How to average, as in :func:`means`.

    Returns
    -------
    Result
        Three rows for each setup and disparity, with the columns of :func:`means`. ``measure``
        names the phase, ``estimate`` is its mean in seconds, and ``share_with_action`` is the
        proportion of trials on which the phases exist.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.phases(behavior, by_disparity=False)
    >>> result[["measure", "estimate", "share_with_action"]].round(2)
          measure  estimate  share_with_action
    0  planning_s      1.74               0.65
    1    action_s      0.53               0.65
    2  decision_s      1.10               0.65
    """
    return means(data, PHASES, by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def residuals(
    data: Data,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str | None = None,
    weighting: str = "participants",
) -> Result:
    """Return how well the two objects were aligned at the response, on trials with an action.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials. A DataFrame needs ``n_actions`` and ``residual_deg``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    by_disparity : bool, default True
        Whether each angular disparity gets its own rows.
    subset : str, optional
        The trials to use, as in :func:`means`.
    weighting : {"participants", "unadjusted", "trials"}, default "participants"
        How to average, as in :func:`means`.

    Returns
    -------
    Result
        Two rows for each setup and disparity, with the columns of :func:`means`. ``measure`` is
        ``absolute_residual_deg`` for the mean angle that remained between the objects, and
        ``aligned`` for the proportion of trials on which it was at most 45°.

    References
    ----------
    Khazoum et al. (2025), Figure 3, for the limit of 45°.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.residuals(behavior, by_disparity=False)
    >>> result[["measure", "estimate"]].round(2)
                     measure  estimate
    0  absolute_residual_deg     17.48
    1                aligned      0.92
    """
    dv = ["absolute_residual_deg", "aligned"]
    return means(data, dv, by=by, by_disparity=by_disparity, subset=subset, weighting=weighting)


def amplitudes(
    data: Data,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str | None = None,
    weighting: str = "participants",
) -> Result:
    """Return the mean amplitude of an action: the angle that it turns, in either direction.

    Parameters
    ----------
    data : Behavior
        The result of :func:`vrbehavior.analyze`. A DataFrame of trials lacks the single actions.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    by_disparity : bool, default True
        Whether each angular disparity gets its own rows.
    subset : str, optional
        The trials to use, as in :func:`means`.
    weighting : {"participants", "unadjusted", "trials"}, default "participants"
        How to average, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup and disparity, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: the mean absolute amplitude, in degrees.
        - ``sd_participants``: the standard deviation of the participants' means.
        - ``n_actions``: how many actions the mean rests on.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.amplitudes(behavior, by_disparity=False)
    >>> result[["estimate", "ci_low", "ci_high", "n_actions"]].round(1)
       estimate  ci_low  ci_high  n_actions
    0     104.5    86.9    122.2       92.0
    """
    mean = Mean(weighting, per="n_actions")

    def compute(sample: Sample) -> Iterator[Row]:
        yield mean(sample) | {"n_actions": float(sample.trials()["n_actions"].sum())}

    return Analysis("amplitudes", data, "total_amplitude_deg", subset, by).tabulate(
        compute,
        per="disparity_deg" if by_disparity else None,
        measure="absolute_amplitude_deg",
        weighting=WEIGHTINGS[weighting].replace("trials", "actions"),
        columns=["sd_participants", "n_actions"],
        needs=["n_actions"],
        estimator=weighting,
    )


def count_distribution(
    data: Data,
    *,
    by: By = None,
    by_disparity: bool = True,
    subset: str | None = None,
    weighting: str = "participants",
) -> Result:
    """Return how many trials have no action, one action, two actions, and so on.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials. A DataFrame needs the column ``n_actions``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    by_disparity : bool, default True
        Whether each angular disparity gets its own rows.
    subset : str, optional
        The trials to use, as in :func:`means`.
    weighting : {"participants", "unadjusted", "trials"}, default "participants"
        How to average, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup, disparity and number of actions, with the shared columns of
        :mod:`vrbehavior.stats`.

        - ``n_actions``: the number of actions, from 0 to the largest that occurs.
        - ``count``: how many trials have that number.
        - ``estimate``: the proportion of trials that have it.

    References
    ----------
    Khazoum et al. (2025), Figure 4.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.count_distribution(behavior, by_disparity=False)
    >>> result[["n_actions", "count", "estimate"]].round(2)
       n_actions  count  estimate
    0          0     41      0.35
    1          1     55      0.49
    2          2     17      0.15
    3          3      1      0.01
    """
    mean = Mean(weighting)

    def compute(sample: Sample) -> Iterator[Row]:
        counts = np.bincount(sample.measured()[VALUE].astype(int))
        for n_actions, count in enumerate(counts):
            yield mean(sample, n_actions) | {"n_actions": n_actions, "count": int(count)}

    return Analysis("count_distribution", data, "n_actions", subset, by).tabulate(
        compute,
        per="disparity_deg" if by_disparity else None,
        measure="share_of_trials",
        weighting=WEIGHTINGS[weighting],
        columns=["n_actions", "count"],
        estimator=weighting,
    )
