"""The main sequence: how an action's peak speed and duration grow with its amplitude."""

import functools
from collections.abc import Iterator
from typing import cast

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import devices, schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.kinematics import Kinematics
from vrbehavior.data.movement import Movement, some_of
from vrbehavior.data.record import Contents
from vrbehavior.errors import NoResultError
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.levels import rows_by_group
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Analysis, By, Row
from vrbehavior.stats.movement.lines import FEWEST_POINTS, Lines, MeansOfUnits, slope_row
from vrbehavior.stats.movement.recorded import analysed, need_samples

SIZED = "first_amplitude_deg"  # the measure that a trial has if it holds actions of known size
LAWS = {"peak_speed_deg_s": "peak_speed_exponent", "duration_s": "duration_exponent"}
NEAR_THE_CEILING = 0.95
USUAL_DEG = 90.0

_LEAST_RATIO = 1.5  # of a participant's largest amplitude to their smallest
_NEEDED = f"{FEWEST_POINTS} actions of which the largest is {_LEAST_RATIO} times the smallest"


def _ceilings_deg_s(contents: Contents, trial: Integers, peaks: Floats) -> Floats:
    """Return the speed that each action could not pass, or NaN where there is no such limit.

    It is a stick's stated gain, or else the speed of the fastest turns if those are held steady.
    """
    trials, (names, gains) = contents.trials, devices.stated(contents.trials)
    is_hand = (names == devices.HAND).to_numpy(bool)
    ceilings = np.where(is_hand, np.nan, gains)[trial]
    is_open = np.isnan(ceilings) & ~is_hand[trial] & (peaks > 0)
    for _, rows in rows_by_group(trials, ["setup"]):
        if (own := is_open & np.isin(trial, rows)).any():
            top_deg_s = float(np.quantile(peaks[own], 0.95, method="nearest"))
            fastest = trial[own & (peaks >= NEAR_THE_CEILING * top_deg_s)]
            moves = Movement.of(some_of(contents.traces, np.isin(range(len(trials)), fastest)))
            if np.isclose(rounded := float(f"{top_deg_s:.2g}"), top_deg_s, rtol=0.01):
                top_deg_s = rounded  # 360, and not 359.4
            ceilings[own] = top_deg_s if moves.is_steady and moves.top_deg_s > 0 else np.nan
    return ceilings


def whole_actions(contents: Contents) -> pd.DataFrame:
    """Return the actions of known size that the response did not cut short, with their trials."""
    actions = cast("pd.DataFrame", contents.actions)
    trial = schema.positions_in(contents.trials, actions, contents.key)
    table = pd.DataFrame({"trial": trial, **Kinematics.of(contents).extents})
    peaks = table["peak_speed_deg_s"].to_numpy()
    table["ceiling_deg_s"] = _ceilings_deg_s(contents, trial, peaks)
    table["is_at_ceiling"] = peaks >= NEAR_THE_CEILING * table["ceiling_deg_s"]
    is_cut = actions["offset_s"].to_numpy() >= contents.trials["rt_s"].to_numpy()[trial] - 1e-9
    return table[(table[["amplitude_deg", *LAWS]] > 0).all(axis=1) & ~is_cut]


def saturation(actions: pd.DataFrame) -> tuple[Row, str]:
    """Return the columns on a stick's ceiling, and a sentence if any action reaches it."""
    share, ceilings = actions["is_at_ceiling"].mean(), actions["ceiling_deg_s"].dropna()
    ceiling = ceilings.iloc[0] if ceilings.nunique() == 1 else np.nan
    speed = f" of {ceiling:.0f}°/s" if ceiling > 0 else ""
    said = f"In {share:.0%} of the actions the stick reached its top speed{speed}."
    return {"share_at_ceiling": share, "ceiling_deg_s": ceiling}, said if share else ""


def main_sequence(data: Behavior, *, by: By = None, subset: str | None = None) -> Result:
    """Fit each participant's power laws of peak speed, and of duration, on an action's amplitude.

    If an action's size is set in advance, larger ones are faster: peak speed has an exponent above
    0, and duration one below 1. If the object is turned at one speed until it is stopped, they are
    0 and 1.

    Parameters
    ----------
    data : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    by : str or list of str, optional
        Columns to split the result by. ``"participant"`` gives each participant's own laws.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for ``peak_speed_exponent`` and one for ``duration_exponent``, with the shared columns
        of :mod:`vrbehavior.stats`.

        - ``estimate``: the mean of the participants' exponents b, in value = a · amplitude^b.
        - ``t``, ``df``, ``p``: its test against 0.
        - ``at_90_deg``: the fitted peak speed in °/s, or duration in s, of a turn of 90°.
        - ``r_squared``, ``n_fitted``: the participants' mean R², and the number of actions.
        - ``share_at_ceiling``, ``ceiling_deg_s``: the share of actions that come within 5% of a
          stick's top speed, and that speed.

    Notes
    -----
    The laws are straight lines through the logarithms of all of a participant's actions, apart from
    those that the response cut short. A participant needs 5 actions, of which the largest is 1.5
    times the smallest. Duration is the time that the middle 90% of the turn takes, and a peak that
    the detector's filter flattened is restored, since either would otherwise bias the exponents.
    Where most actions are at the ceiling, peak speed says nothing about the person, and its
    exponent is missing.

    References
    ----------
    Bahill, A. T., Clark, M. R., & Stark, L. (1975). The main sequence, a tool for studying human
    eye movements. *Mathematical Biosciences, 24*, 191-204.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.synthetic.grabbing_log().log))  # simulated turns by hand
    >>> vb.stats.main_sequence(behavior)[["measure", "estimate"]].round(1)
                   measure  estimate
    0  peak_speed_exponent       0.6
    1    duration_exponent       0.4
    """
    contents = analysed(data, "main_sequence")
    every_action = functools.cache(lambda: whole_actions(contents))

    def has_action(trials: pd.DataFrame) -> Flags:
        return np.isin(trials.index, every_action()["trial"])

    @functools.cache
    def fitted(cells: Cells, dv: str) -> tuple[Lines, MeansOfUnits, MeansOfUnits]:
        trial = cells.trials.index.get_indexer(pd.Index(every_action()["trial"]))
        x, y = np.log(every_action()[["amplitude_deg", dv]].to_numpy()[trial >= 0].T)
        lines = Lines.of(cells, trial[trial >= 0], x - np.log(USUAL_DEG), y, np.log(_LEAST_RATIO))
        return lines, MeansOfUnits(cells, lines.slope), MeansOfUnits(cells, lines.intercept)

    def one_law(dv: str, sample: Sample) -> Row:
        used = sample.measured()
        need_samples(contents)
        actions = every_action()[every_action()["trial"].isin(used.index)]
        if actions.empty:
            raise NoResultError("No action ended before the response, so none can be measured.")
        sample.keep(used[has_action(used)], "made no action that ended before the response")
        columns, said = saturation(actions)
        if dv == "peak_speed_deg_s" and columns["share_at_ceiling"] > 0.5:
            why = "So peak speed has no exponent, and duration carries an action's size."
            return columns | {"note": f"{said} {why}"}
        cells, cell = sample.among_rows(keep=has_action)
        lines, slopes, intercepts = fitted(cells, dv)
        row = slope_row(sample, lines, slopes, cells, _NEEDED)
        row["note"] = " ".join(filter(None, [row.get("note"), said]))
        return row | columns | {"at_90_deg": np.exp(intercepts.estimate(cell))}

    def compute(sample: Sample) -> Iterator[Row]:
        for dv, name in LAWS.items():
            yield sample.attempt(functools.partial(one_law, dv)) | {"measure": name, "dv": dv}

    own = ["share_at_ceiling", "at_90_deg", "r_squared", "n_fitted", "ceiling_deg_s"]
    return Analysis("main_sequence", data, SIZED, subset, by).tabulate(
        compute,
        measure="exponent",
        weighting="participant exponents",
        columns=["t", "df", "p", *own, "sd_participants"],
    )
