"""Two claims of Khazoum et al. 2025, tested within participants."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior.data.measures import VALUE, having
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, check_range
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.grouping.scores import group_means
from vrbehavior.stats.grouping.tables import TEST, By, Row, Sample, need_participants, tabulate


def rt_action_correlation(
    data: Record,
    *,
    subtract_action_time: bool = False,
    by: By = None,
    subset: str = "correct_match",
) -> pd.DataFrame:
    """Do trials with more actions take longer, at one disparity and within a person?

    The estimate is the repeated-measures correlation (Bakdash & Marusich 2017), beside the
    ``pooled_r`` over all trials. Moving takes time by itself: ``subtract_action_time`` keeps the
    trials with an action, and takes ``action_s`` off their response time.
    """
    dv = "rt_outside_actions_s" if subtract_action_time else "rt_s"

    def compute(sample: Sample) -> Iterator[Row]:
        having(sample.trials(), "n_actions")
        used = sample.keep(sample.measured().dropna(subset="n_actions"), "having no trace")
        person, people = pd.factorize(used["participant"])
        need_participants(len(people), 3)
        # pingouin's rm_corr fits a column for each participant, in time that grows as their cube.
        # Centring both measures on each participant's mean gives the same r.
        pooled = used["n_actions"].to_numpy(float), used[VALUE].to_numpy()
        x, y = (values - group_means(person, values, len(people))[person] for values in pooled)
        if not min(np.ptp(x), np.ptp(y)) > 1e-12:
            raise NoResultError("No participant's trials vary in both measures.")
        if (df := len(used) - len(people) - 1) < 3:
            raise NoResultError("There are too few trials for each participant.")
        r = intervals.pearson_r(x, y)
        # Fisher's interval with df - 3, which is a little wider than pingouin's with df - 1.
        row = intervals.fisher_interval(r, df) | {"df": df, "p": intervals.p_of_r(r, df)}
        yield row | {"pooled_r": intervals.pearson_r(*pooled)}

    return tabulate(
        "rt_action_correlation",
        data,
        compute,
        dv,
        subset,
        by,
        "disparity_deg",
        measure="rm_corr of {} with n_actions",
        weighting="trials within participants",
        columns=["df", "p", "pooled_r"],
        needs=["n_actions"],
    )


def quadrant_test(
    data: Record,
    *,
    disparity_deg: float = 60.0,
    boundary_shift_deg: float = 0.0,
    by: By = None,
    subset: str = "correct_match",
) -> pd.DataFrame:
    """Do people act when the two views lie in different quadrants, and only then?

    The estimate is the share of trials with an action across quadrants, minus that within one,
    averaged over participants. The Quadrant Hypothesis predicts 1. ``acted_within`` and
    ``acted_across`` pool trials. Boundaries lie at 45°, 135°, ... of the logged orientation, plus
    ``boundary_shift_deg``, since a log's zero need not be the model's.
    """
    check_range("the disparity", disparity_deg, 1, 89, "degrees, so that both cases occur")
    check_range("the boundary's shift", boundary_shift_deg, -360, 360, "degrees")

    def compute(sample: Sample) -> Iterator[Row]:
        used = sample.measured().dropna(subset=["target_deg", "movable_deg"])
        used = used[used["disparity_deg"] == disparity_deg]
        if used.empty:
            raise NoResultError(f"No trial at {disparity_deg:g}° has both objects' orientations.")
        target, movable = angles.quadrant(
            used[["target_deg", "movable_deg"]] - boundary_shift_deg
        ).T
        sides = {"within": used[target == movable], "across": used[target != movable]}
        row: Row = {"also": f" at {disparity_deg:g}°", "n_trials": len(used)}
        for name, side in sides.items():
            row |= {f"acted_{name}": side[VALUE].mean(), f"n_{name}": len(side)}
        within, across = (side.groupby("participant")[VALUE].mean() for side in sides.values())
        scores = (across - within).dropna()
        sample.keep_people(used, scores.index, "lacking one of the two cases")
        try:
            need_participants(len(scores), 2, " with trials of both cases")
            yield row | intervals.one_sample_test(scores.to_numpy())
        except NoResultError as reason:
            yield row | {"note": str(reason)}

    return tabulate(
        "quadrant_test",
        data,
        compute,
        "acted",
        subset,
        by,
        measure="acted across minus within quadrants",
        columns=[*TEST, "acted_within", "n_within", "acted_across", "n_across"],
    )
