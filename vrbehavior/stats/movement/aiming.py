"""How well the first action is aimed: its gain, constant error and variable error."""

import functools
from collections.abc import Iterator

import numpy as np

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import NO_CLEAR_AXIS_DEG, TrialArrays, aim
from vrbehavior.data.record import Contents
from vrbehavior.errors import NoResultError, counted
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.disparities import WEIGHTED_ALIKE
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Analysis, By, Row
from vrbehavior.stats.movement.lines import FEWEST_POINTS, Lines, MeansOfUnits, slope_row
from vrbehavior.stats.movement.recorded import analysed, note_mirrors

AIMED = "overshoot_deg"  # the measure that a trial has if its first action had a clear goal
GAIN, CONSTANT_ERROR, VARIABLE_ERROR = "gain", "constant_error_deg", "variable_error_deg"

_LEAST_RANGE_DEG = 10.0
_NEEDED = f"{FEWEST_POINTS} first actions at two or more signed disparities"


def needed_and_made_deg(contents: Contents) -> tuple[Floats, Floats]:
    """Return each trial's shortest turn to the target, and its first action about the same axis."""
    arrays = TrialArrays.of(contents)
    needed_deg = aim(arrays)[1]
    return needed_deg, needed_deg + np.sign(needed_deg) * arrays.measure(AIMED)


def _narrow(sample: Sample) -> None:
    """Keep the trials with an action whose target lies one way, and say how many others had one."""
    disparity_deg, acted = (
        sample.column("disparity_deg"),
        sample.table["n_actions"].iloc[sample.rows],
    )
    is_unclear = np.abs(disparity_deg.astype(float) - 90) >= 90 - NO_CLEAR_AXIS_DEG
    why = f"within {NO_CLEAR_AXIS_DEG:g}° of 0° or 180° the turn to the target has no one direction"
    if is_unclear.all():
        raise NoResultError(f"Aiming cannot be measured in these trials, because {why}.")
    sample.narrow(sample.rows[~is_unclear], "had no trial with a clear direction to the target")
    sample.measured()
    note_mirrors(sample)
    if n := int((acted[is_unclear] > 0).sum()):
        sample.notes += (f"This leaves out {counted(n, 'first action')}, because {why}.",)


def aiming(data: Behavior, *, by: By = None, subset: str | None = None) -> Result:
    """Return the gain, constant error and variable error of the first action.

    Each participant's signed first amplitude is regressed on the signed disparity, which is the
    shortest turn to the target. An action that aims perfectly has a gain of 1 and no error.

    Parameters
    ----------
    data : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    by : str or list of str, optional
        Columns to split the result by. ``"participant"`` gives each participant's own values.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        Three rows of means over participants, with the shared columns of :mod:`vrbehavior.stats`.

        - ``gain``: the slope of the line. Its ``intercept_deg`` is a bias to turn one way, and
          ``r_squared`` is the participants' mean R².
        - ``constant_error_deg``: the mean overshoot, which is negative for an undershoot.
        - ``variable_error_deg``: the standard deviation of the amplitudes about the line.

        ``t``, ``df`` and ``p`` test the first two against 0. ``share_other_way`` is the share of
        first actions that set off away from the shortest turn.

    Notes
    -----
    Trials within 10° of 0° or 180° have no signed disparity, and are left out. In 3D, the amplitude
    is the part of the action that lies about the axis of the shortest turn. An action that goes
    the other way round lowers the gain and adds to both errors. To leave those out, filter the data
    by ``behavior["shorter_way"] == 1``. A line needs 5 actions.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.synthetic.grabbing_log().log))  # simulated turns by hand
    >>> vb.stats.aiming(behavior)[["measure", "estimate"]].round(1)
                  measure  estimate
    0                gain       0.8
    1  constant_error_deg     -16.4
    2  variable_error_deg      11.5
    """
    contents = analysed(data, "aiming")
    needed_deg, made_deg = needed_and_made_deg(contents)

    @functools.cache
    def fitted(cells: Cells) -> tuple[Lines, dict[str, MeansOfUnits]]:
        rows = cells.trials.index.to_numpy()
        points = np.arange(len(rows)), needed_deg[rows], made_deg[rows]
        lines = Lines.of(cells, *points, _LEAST_RANGE_DEG)
        scores = {GAIN: lines.slope, CONSTANT_ERROR: cells.scores}
        scores |= {VARIABLE_ERROR: lines.residual_sd, "intercept": lines.intercept}
        return lines, {name: MeansOfUnits(cells, own) for name, own in scores.items()}

    def one_row(name: str, sample: Sample) -> Row:
        _narrow(sample)
        cells, cell = sample.among_rows()
        lines, means = fitted(cells)
        if name == GAIN:
            row = slope_row(sample, lines, means[GAIN], cells, _NEEDED)
            row["intercept_deg"] = means["intercept"].estimate(cell)
        else:
            row = means[name].row(sample, cell, _NEEDED, is_tested=name == CONSTANT_ERROR)
            if cells.reweighting(cell) and (name == CONSTANT_ERROR or lines.is_weighted):
                sample.adjusted(WEIGHTED_ALIKE)
        if name == VARIABLE_ERROR and "ci_low" in row:
            row["ci_low"] = max(row["ci_low"], 0)
        if share := np.mean(needed_deg[sample.rows] * made_deg[sample.rows] < 0):
            sample.notes += (
                f"This includes the {share:.0%} of first actions that went the other way round.",
            )
        return row | {"share_other_way": share}

    def compute(sample: Sample) -> Iterator[Row]:
        for name in (GAIN, CONSTANT_ERROR, VARIABLE_ERROR):
            yield sample.attempt(functools.partial(one_row, name)) | {"measure": name}

    return Analysis("aiming", data, AIMED, subset, by).tabulate(
        compute,
        measure="aiming",
        columns=[
            "t",
            "df",
            "p",
            "share_other_way",
            "intercept_deg",
            "r_squared",
            "sd_participants",
        ],
    )
