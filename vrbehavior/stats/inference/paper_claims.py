"""Two claims of Khazoum et al. 2025, tested within participants."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.bare_table import Data
from vrbehavior.data.measured import having
from vrbehavior.data.measures import VALUE
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError, check_range
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.formatting import cell_means
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.disparities import differ_beyond_chance
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.scores import group_means
from vrbehavior.stats.grouping.tables import TEST, Analysis, By, Row, need_participants

_BOTH_CASES = "trials both within one quadrant and across quadrants"
_NEGLIGIBLE_RATIO = 1.1  # the standard error is then within 5% of what it should be


def _variance_ratio(person: Integers, x: Floats, y: Floats) -> float:
    """Return the variance of Σxy under shuffles within people, over what the usual test assumes.

    It is 1 unless people differ in their spread of both by more than chance (Levene 1960).
    """
    if not all(differ_beyond_chance(person, np.abs(v)[:, None]) for v in (x, y)):
        return 1.0
    df = np.bincount(person) - 1
    own = np.bincount(person, x * x) * np.bincount(person, y * y) / df.clip(1)
    return float(own.sum() / ((x @ x) * (y @ y) / df.sum()))


def rt_action_correlation(
    data: Data,
    *,
    subtract_action_time: bool = False,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Test whether trials with more actions take longer, within participants and disparities.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials. A DataFrame needs the column ``n_actions``.
    subtract_action_time : bool, default False
        Moving takes time in itself. If True, only trials with an action are used, and their action
        time is subtracted from the response time.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup and disparity, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: the repeated-measures correlation, with an interval from Fisher's z.
        - ``df``, ``p``: its test against 0, with trials - participants - 1 degrees of freedom.
          They are fewer if the same participants vary most in both measures.
        - ``pooled_r``: Pearson's r over all trials, which ignores whose they are.

    References
    ----------
    Bakdash, J. Z., & Marusich, L. R. (2017). Repeated measures correlation. *Frontiers in
    Psychology, 8*, 456.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.rt_action_correlation(behavior, subset="all")
    >>> result[["disparity_deg", "estimate", "pooled_r"]].round(2)
       disparity_deg  estimate  pooled_r
    0            0.0       NaN       NaN
    1           60.0      0.14      0.13
    2          120.0      0.48      0.38
    3          180.0      0.13      0.15
    """
    dv = "rt_outside_actions_s" if subtract_action_time else "rt_s"

    def compute(sample: Sample) -> Iterator[Row]:
        having(sample.trials(), "n_actions")
        used = sample.measured().dropna(subset="n_actions")
        sample.keep(used, f"had no trial{sample.where} with recorded movement")
        person, people = pd.factorize(used["participant"])
        need_participants(len(people), 3)
        # pingouin's rm_corr fits a column for each participant, in time that grows as their cube.
        # Centring both measures on each participant's mean gives the same r.
        pooled = used["n_actions"].to_numpy(float), used[VALUE].to_numpy()
        x, y = (values - group_means(person, values, len(people))[person] for values in pooled)
        words = "number of actions", words_of(sample.dv)
        if not min(np.ptp(x), np.ptp(y)) > 1e-12:
            raise NoResultError(
                f"The {words[1] if np.ptp(x) > 1e-12 else words[0]} never "
                "varies within a participant, so its correlation within participants is "
                "undefined. Include trials on which it differs, or report the means instead."
            )
        if (df := len(used) - len(people) - 1) < 3:
            raise NoResultError(
                f"A correlation within participants needs at least {len(people) + 4:,} trials from "
                f"these participants, but the data have {len(used):,}. Include more trials."
            )
        r = intervals.pearson_r(x, y, *words)
        if (ratio := _variance_ratio(person, x, y)) > _NEGLIGIBLE_RATIO:
            df = max(round(df / ratio), 3)
            sample.notes += (
                "The participants who vary most in their actions also vary most in their times, so "
                "the degrees of freedom are reduced to allow for their greater weight.",
            )
        # Fisher's interval with df - 3, which is a little wider than pingouin's with df - 1.
        row = intervals.fisher_interval(r, df) | {"df": df, "p": intervals.p_of_r(r, df)}
        yield row | {"pooled_r": intervals.pearson_r(*pooled, *words)}

    return Analysis("rt_action_correlation", data, dv, subset, by).tabulate(
        compute,
        per="disparity_deg",
        measure="rm_corr of {} with n_actions",
        weighting="trials within participants",
        columns=["df", "p", "pooled_r"],
        needs=["n_actions", "disparity_deg"],
    )


def quadrant_test(
    data: Data,
    *,
    disparity_deg: float = 60.0,
    boundary_shift_deg: float = 0.0,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Test whether people act more often when the two objects' views lie in different quadrants.

    The Quadrant Hypothesis of Khazoum et al. (2025) predicts an action when the views lie in
    different quadrants, and none when they lie in the same one. That is a difference of 1.

    Parameters
    ----------
    data : Behavior or DataFrame
        The trials. A DataFrame needs ``n_actions``, ``disparity_deg``, ``target_deg`` and
        ``movable_deg``.
    disparity_deg : float, default 60
        The angular disparity of the trials to test. It must be below 90°, so that both cases occur.
    boundary_shift_deg : float, default 0
        The quadrants' boundaries lie at 45°, 135°, 225° and 315° of the logged orientation, plus
        this shift. Use it if 0° in your logs is not the view that the hypothesis calls 0°.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup, with the shared columns of :mod:`vrbehavior.stats`.

        - ``estimate``: the proportion of trials with an action across quadrants, minus that within
          one quadrant, averaged over participants.
        - ``t``, ``df``, ``p``, ``effect_size``: its paired t test, and Cohen's dz.
        - ``acted_within``, ``acted_across``: the two proportions, over all trials pooled.
          ``cell_means`` has those of the participants in the test, for :func:`apa`.
        - ``n_within``, ``n_across``: the numbers of those trials.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> result = vb.stats.quadrant_test(behavior, subset="all")
    >>> result[["acted_within", "acted_across", "estimate", "p"]].round(2)
       acted_within  acted_across  estimate     p
    0          0.64          0.84      0.13  0.19
    """
    check_range(
        "disparity_deg",
        disparity_deg,
        1,
        89,
        "degrees, as views further apart never share a quadrant",
    )
    check_range("boundary_shift_deg", boundary_shift_deg, -360, 360, "degrees")

    def compute(sample: Sample) -> Iterator[Row]:
        used = sample.measured().dropna(subset=["target_deg", "movable_deg"])
        used = used[used["disparity_deg"] == disparity_deg]
        if used.empty:
            raise NoResultError(
                f"No trial at {disparity_deg:g}° records the orientations of both objects, which "
                "the quadrant test needs. If your study has another disparity below 90°, test "
                "that one. If the logs hold both orientations, name their columns in a layout "
                "file."
            )
        views_deg = used[["target_deg", "movable_deg"]] - boundary_shift_deg
        target, movable = angles.quadrant(views_deg).T
        sides = {"within": used[target == movable], "across": used[target != movable]}
        row: Row = {"also": f" at {disparity_deg:g}°", "n_trials": len(used)}
        for name, side in sides.items():
            row |= {f"acted_{name}": side[VALUE].mean(), f"n_{name}": len(side)}
        within, across = (side.groupby("participant")[VALUE].mean() for side in sides.values())
        scores = (across - within).dropna()
        sample.keep_people(used, scores.index, f"did not have {_BOTH_CASES}")
        try:
            need_participants(len(scores), 2, f" with {_BOTH_CASES}")
            paired = {"across quadrants": across, "within a quadrant": within}
            described = {name: own[scores.index] for name, own in paired.items()}
            test = intervals.within_limits(intervals.one_sample_test(scores.to_numpy()), -1, 1)
            yield row | test | {"cell_means": cell_means(sample.dv, described)}
        except NoResultError as reason:
            yield row | {"note": str(reason)}

    return Analysis("quadrant_test", data, "acted", subset, by).tabulate(
        compute,
        measure="acted across minus within quadrants",
        columns=[*TEST, "acted_within", "n_within", "acted_across", "n_across"],
        cell_means="",
    )
