"""Two claims of Khazoum et al. 2025, tested within participants."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior.data.measures import VALUE, condition_of, having, trials_of
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, check_range
from vrbehavior.stats import intervals
from vrbehavior.stats.tables import (
    TEST,
    By,
    Row,
    counts_of,
    left_out_note,
    need_participants,
    tabulate,
)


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
    import pingouin  # slow to import

    dv = "rt_outside_actions_s" if subtract_action_time else "rt_s"

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        used = having(having(trials, "n_actions"), dv)
        pairs = pd.DataFrame(
            {"who": used["participant"], "x": used["n_actions"].astype(float), "y": used[VALUE]}
        )
        need_participants(pairs["who"].nunique(), 3)
        if (pairs.groupby("who")[["x", "y"]].nunique().max() < 2).any():
            raise NoResultError("No participant's trials vary in both measures.")
        if len(pairs) - pairs["who"].nunique() < 4:
            raise NoResultError("There are too few trials for each participant.")
        with warnings.catch_warnings(action="ignore"):  # about pandas, or an r of exactly 1
            result = pingouin.rm_corr(pairs, x="x", y="y", subject="who").iloc[0]
        # pingouin rounds its interval to two digits; this is its formula.
        reach = 1.959964 / np.sqrt(result["dof"] - 3 + 1e-12)
        low, high = np.tanh(
            np.arctanh(np.clip(result["r"], -0.999999, 0.999999)) + np.array([-reach, reach])
        )
        yield counts_of(used) | {
            "estimate": result["r"],
            "ci_low": low,
            "ci_high": high,
            "df": result["dof"],
            "p": result["pval"],
            "pooled_r": pairs["x"].corr(pairs["y"]),
            "also": condition_of(dv),
        }

    return tabulate(
        data,
        trials_of(data, dv, "n_actions"),
        compute,
        measure=f"rm_corr of {dv} with n_actions",
        subset=subset,
        by=[by, "disparity_deg"],
        weighting="trials within participants",
        columns=["df", "p", "pooled_r"],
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

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        used = having(trials, "acted").dropna(subset=["target_deg", "movable_deg"])
        used = used[used["disparity_deg"] == disparity_deg]
        if used.empty:
            raise NoResultError(f"No trial at {disparity_deg:g}° has both objects' orientations.")
        target, movable = angles.quadrant(
            used[["target_deg", "movable_deg"]] - boundary_shift_deg
        ).T
        sides = {"within": used[target == movable], "across": used[target != movable]}
        row = counts_of(used) | {"also": f" at {disparity_deg:g}°"}
        for name, side in sides.items():
            row |= {f"acted_{name}": side[VALUE].mean(), f"n_{name}": len(side)}
        within, across = (side.groupby("participant")[VALUE].mean() for side in sides.values())
        scores = (across - within).dropna()
        row["note"] = left_out_note(used, scores.index, "lacking one of the two cases")
        try:
            yield row | intervals.one_sample_test(scores, " with trials of both cases")
        except NoResultError as reason:
            yield row | {"note": str(reason)}

    return tabulate(
        data,
        trials_of(data, "acted"),
        compute,
        measure="acted across minus within quadrants",
        subset=subset,
        by=[by],
        weighting="participant means",
        columns=[*TEST, "acted_within", "n_within", "acted_across", "n_across"],
    )
