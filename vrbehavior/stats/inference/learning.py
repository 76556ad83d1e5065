"""Does a measure change with practice? A test of each participant's own trend."""

import functools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.data.bare_table import Data
from vrbehavior.data.measures import VALUE
from vrbehavior.data.order import ORDER, SESSION, UNKNOWN_ORDER, place_shown
from vrbehavior.data.pooling import pooled_factors
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.data.scores import SCORES
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.levels import levels_of, numbered
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.scores import group_means, group_slopes
from vrbehavior.stats.grouping.tables import TEST, Analysis, By, Row, need_participants
from vrbehavior.stats.inference import contrast_weights
from vrbehavior.stats.inference.contrast_weights import Contrast
from vrbehavior.stats.inference.contrasts import group_test

_PLACE, _STEP = " place", " step"  # helper columns


def _places(contents: Contents, over: str) -> Floats:
    """Return each trial's place: in its session, or that of its block or its session."""
    trials = contents.trials
    if over == "trial":
        return np.asarray(place_shown(contents), float)
    if pd.api.types.is_numeric_dtype(trials[over]):
        return trials[over].to_numpy(float, na_value=np.nan)
    ranks = {level: rank for rank, level in enumerate(levels_of(trials[over]))}
    place = trials[over].astype(object).map(ranks).astype(float)
    own = place.groupby(numbered(trials, SESSION[:2])).rank(method="dense")
    # If nobody has every session, as when each has a name of its own, everyone's count from 1.
    return np.asarray(own if over == "session" and own.max() < len(ranks) else place, float)


def _trends_of_trials(used: pd.DataFrame, apart: list[str]) -> "pd.Series[float]":
    """Return each participant's slope on the place, among trials that are otherwise alike."""
    person, people = pd.factorize(used["participant"])
    binned = used.assign(disparity_deg=angles.bin_centres(used["disparity_deg"]))
    alike = numbered(binned, ["participant", *apart, "disparity_deg", "is_match"])
    place, x_deg, y = (
        values - group_means(alike, values, alike.max() + 1)[alike]
        for values in np.nan_to_num(used[[_PLACE, "disparity_deg", VALUE]].to_numpy(float).T)
    )
    place = place - x_deg * np.nan_to_num(group_slopes(person, x_deg, place, len(people)))[person]
    return pd.Series(group_slopes(person, place, y.round(12), len(people)), people).dropna()


def _trends_of_scores(sample: Sample, used: pd.DataFrame, over: str) -> "pd.Series[float]":
    """Return the same for a score, from those of each step or of the two halves of a session."""
    step = used[_PLACE]
    if over == "trial":
        step = step > step.groupby(numbered(used, SESSION)).transform("median")
    cells = Cells(used.assign(**{_STEP: step}), sample.dv, [_STEP])
    sample.note_missing(cells.scores)
    sample.adjusted(cells.reweighting())
    place = group_means(cells.disparities.unit, used[_PLACE].to_numpy(), len(cells.cell))
    has = ~np.isnan(cells.scores)
    person, people = pd.factorize(cells.units()["participant"][has])
    slopes = group_slopes(person, place[has], cells.scores[has], len(people))
    return pd.Series(slopes, people).dropna()


def learning(
    data: Data,
    dv: str = "rt_s",
    *,
    over: str = "trial",
    between: By = None,
    covariates: By = None,
    correction: str | None = "holm",
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Test whether a measure changes with practice, or changes more in one group than in another.

    Each participant's trend is their least-squares slope on the order shown, among trials of the
    same disparity, type and session. The trends are then tested against 0. So neither a change in
    who is still working nor a run of easy trials can pass for learning.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str, default "rt_s"
        The measure, as in :func:`means`. One that needs many trials, such as the rotation slope,
        is computed for each block or session, or for each half of the sessions.
    over : str, default "trial"
        What counts the practice: the trials of a session, or a column such as ``"block"`` or
        ``"session"``.
    between : str or list of str, optional
        Columns that divide participants into groups. Each row then tests whether the trend
        differs between two groups. For the trend within each group, use ``by`` instead.
    covariates : str or list of str, optional
        Columns to adjust for, with one number for each participant, such as ``"age"``.
    correction : {"holm", "bonferroni", "fdr"} or None, default "holm"
        How to correct ``p`` for all the tests in the table. The result is in ``p_adjusted``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each setup and any ``contrast`` of groups, with the shared columns of
        :mod:`vrbehavior.stats`. If the order of the trials is unknown, there is no estimate.

        - ``estimate``: the mean change from one trial, block or session to the next, in the unit
          of ``dv``. With ``between``, it is the difference between two groups in that change.
        - ``t``, ``df``, ``p``, ``effect_size``, ``bf10``: as in :func:`contrast`.
        - ``over``: as you gave it.
        - ``pooled_over``: as in :func:`rotation_slope`.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> trials = vb.synthetic.response_times().trials  # simulated, with no learning
    >>> trials["rt_s"] += 1 - 0.01 * trials["trial"].astype(int)
    >>> vb.stats.learning(trials)[["measure", "estimate"]].round(2)
                        measure  estimate
    0  change in rt_s per trial     -0.01
    """
    analysis = Analysis("learning", data, dv, subset, by)
    over = "trial" if over == ORDER else over
    (over,), dv = analysis.columns([over]), analysis.dv
    factors = Factors.of(analysis, None, between, covariates)
    places = _places(contents_of(analysis.data), over)
    apart = [] if over == "session" else ["session"]

    def test(groups: Contrast, sample: Sample) -> Row:
        used = factors.usable_trials(sample)
        used = used.assign(**{_PLACE: places[used.index]}).dropna(subset=_PLACE)
        if used.empty:
            lacking = f"The {words_of(over)} is missing on all analysed trials."
            raise NoResultError(UNKNOWN_ORDER if over == "trial" else lacking)
        sample.keep(
            used, f"had no known {'order of trials' if over == 'trial' else words_of(over)}"
        )
        members = pd.concat(groups.trials_by_cell(sample, used))
        n_others = len(sample.people()) - members["participant"].nunique()
        used = sample.keep(members.sort_index())
        if dv in SCORES:
            trends = _trends_of_scores(sample, used, over)
        else:  # a visit is a session, whose effect must then stay in
            is_across = used.groupby(SESSION, observed=True)[_PLACE].nunique().max() == 1
            trends = _trends_of_trials(used, [] if is_across else apart)
        need_participants(
            len(trends), 2, f" with comparable trials at more than one {words_of(over)}"
        )
        sample.keep_people(
            used, trends.index, f"had no comparable trials at a second {words_of(over)}"
        )
        row = group_test(trends, factors.people(used).loc[trends.index], factors, groups)
        return row | {"n_left_out": len(sample.people(sample.group_rows)) - n_others - len(trends)}

    def compute(sample: Sample) -> Iterator[Row]:
        for groups in contrast_weights.pairs_of_groups(analysis.trials, factors.between):
            names = contrast_weights.names_of(groups) if factors.between else {}
            yield sample.attempt(functools.partial(test, groups)) | names

    pooled = pooled_factors(analysis.trials, [*analysis.by, "session", *{over} - {"trial"}])
    return analysis.tabulate(
        compute,
        measure=f"change in {{}} per {over}",
        weighting="participants' trends",
        labels=["contrast"],
        columns=[*TEST, "bf10"],
        across=[*factors.names, *{over} - {"trial"}],
        over=over,
        in_words="",
        adjusted_for=", ".join(factors.covariates),
        pooled_over=", ".join(name for name in pooled if name not in ("block", dv)),
        correction=correction,
    )
