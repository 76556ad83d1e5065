"""Each condition's mean speed, velocity, disparity or share of moving trials, over time."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.time_courses import ALIGNMENTS, QUANTITIES, Courses
from vrbehavior.errors import NoResultError, check_range
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import SAME_PEOPLE, TOO_FEW, Cells
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Analysis, By, Row
from vrbehavior.stats.movement.curves import LEAST_SHARE, Curves, narrow_to_curves
from vrbehavior.stats.movement.recorded import TRACED, analysed

Columns = dict[str, Any]


class MeanCurves:
    """The mean curve of each cell of some trials, for a table or a figure."""

    def __init__(self, courses: Courses, cells: Cells, min_share: float = LEAST_SHARE) -> None:
        self._curves, self._cells = Curves(courses, cells, cells.trials.index.to_numpy()), cells
        self._n_running, self._min_share = self._curves.n_running(), min_share
        self._units = [np.flatnonzero(cells.cell == n) for n in range(cells.cell.max() + 1)]
        self._points = [self._curves.stretch(self._holds(n)) for n in range(len(self._units))]
        self._first = min(own.start for own in self._points)
        scores = self._curves.scores(slice(self._first, max(own.stop for own in self._points)))
        self._means = self._over_participants(scores)

    def _holds(self, cell: int) -> Flags:
        units = self._units[cell]
        share = self._n_running[units].sum(axis=0) / self._curves.n_trials[units].sum()
        return np.asarray((share >= self._min_share) & self._n_running[units].all(axis=0))

    def _over_participants(self, scores: Floats) -> dict[str, Floats]:
        """Return tables of cells by times."""
        if "participant" in self._cells.factors:
            own, none = scores[np.argsort(self._cells.cell)], np.full(scores.shape, np.nan)
            flags = dict.fromkeys(["is_adjusted", "has_too_few"], np.zeros(own.shape))
            return {"estimate": own, "se": none, "sd": none} | flags
        means = self._cells.means(scores)
        return {n: means[n].to_numpy(float).reshape(-1, scores.shape[1]) for n in means.columns}

    def is_adjusted(self, cell: int) -> bool:
        """Return whether the cell lacks participants whom others have."""
        return bool(self._means["is_adjusted"][cell, 0])

    def has_too_few(self, cell: int) -> bool:
        """Return whether it lacks so many that its curve is unknown."""
        return bool(self._means["has_too_few"][cell, 0])

    def columns(self, cell: int) -> Columns:
        """Return the cell's times, and its mean, interval, SD and number of trials at each."""
        points, units, courses = self._points[cell], self._units[cell], self._curves.courses
        own = cell, slice(points.start - self._first, points.stop - self._first)
        mean, limits = self._means["estimate"][own], QUANTITIES[courses.dv].limits
        margin = self._means["se"][own] * stdtrit(max(len(units) - 1, 1), 0.975)
        return {
            ALIGNMENTS[courses.align].time: self._curves.times[points],
            "estimate": mean.clip(*limits),
            "ci_low": (mean - margin).clip(*limits),
            "ci_high": (mean + margin).clip(*limits),
            "sd_participants": self._means["sd"][own],
            "n_trials": self._n_running[units, points].sum(axis=0).astype(int),
        }

    def where_it_stops(self, cell: int) -> str:
        """Return a sentence for each end at which the curve stops before its longest trial does."""
        points, units, times = self._points[cell], self._units[cell], self._curves.times
        sentences = []
        for verb, last, past in (
            ("begins", points.start, points.start - 1),
            ("stops", points.stop - 1, points.stop),
        ):
            if 0 <= past < len(times):
                why = f"fewer than {self._min_share:.0%} of its trials are that long"
                if not (n_running := self._n_running[units, past]).all():
                    why = self._curves.without_trials(units, n_running)
                sentences.append(f"The curve {verb} at {times[last]:g} s, because beyond it {why}.")
        return " ".join(sentences)


def time_course(
    data: Behavior,
    dv: str = "speed_deg_s",
    *,
    align: str = "onset",
    by: By = None,
    subset: str | None = None,
    min_share: float = LEAST_SHARE,
) -> Result:
    """Return the mean speed, velocity, disparity or share of moving trials at each time.

    Parameters
    ----------
    data : Behavior
        The result of ``vb.analyze``. A DataFrame of trials does not hold the movement.
    dv : {"speed_deg_s", "velocity_deg_s", "disparity_deg", "moving"}, default "speed_deg_s"
        The speed of rotation about any axis, the rate at which the angle to the target falls, that
        angle itself, or the proportion of trials that are in an action.
    align : {"onset", "first_action", "response", "trial", "action"}, default "onset"
        Time 0 is stimulus onset, the start of the first action, or the response. ``"trial"``
        stretches each trial to run from 0 to 1, and ``"action"`` each trial's first action.
    by : str or list of str, optional
        Columns whose levels each get a curve, such as ``"disparity_deg"`` or ``"group"``. With
        ``"participant"`` among them, the curves are the participants' own.
    subset : str, optional
        The trials to use, as in :func:`means`.
    min_share : float, default 0.5
        A curve stops where less than this share of its trials is still running.

    Returns
    -------
    Result
        A row for each curve and time, with the shared columns of :mod:`vrbehavior.stats`.

        - ``time_s``, or ``progress`` from 0 to 1 if trials are stretched.
        - ``estimate``, ``sd_participants``: the mean and SD of the participants' means.
        - ``n_trials``: how many trials are running at that time.
        - ``note``: where the curve stops, and why.

    Notes
    -----
    A trial that has ended has no value, so a late mean is of the slow trials alone. A curve also
    stops where any of its participants has no trial left, so it holds the same people throughout.
    As in :func:`means`, curves weight the disparities alike and are adjusted for who is in them.
    An interval holds for its own time only: to compare two curves, use :func:`cluster_test`.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> curve = vb.stats.time_course(behavior, "disparity_deg", align="trial")
    >>> curve[["progress", "estimate"]].iloc[[0, -1]].round()
        progress  estimate
    0        0.0      92.0
    99       1.0      25.0
    """
    check_range("the least share of trials (min_share)", min_share, 0, 1, "")
    courses = Courses(analysed(data, "time_course"), dv, align)
    alignment, found = ALIGNMENTS[align], list[Columns]()
    mean_curves = functools.cache(lambda cells: MeanCurves(courses, cells, min_share))

    def has_curve(trials: pd.DataFrame) -> Flags:
        return np.asarray(courses.is_known[trials.index])

    def compute(sample: Sample) -> Iterator[Row]:
        narrow_to_curves(sample, courses)
        cells, cell = sample.among_rows(keep=has_curve)
        means, notes = mean_curves(cells), []
        if means.has_too_few(cell):
            raise NoResultError(TOO_FEW)
        sample.adjusted(cells.reweighting(cell), SAME_PEOPLE if means.is_adjusted(cell) else "")
        found.append(means.columns(cell))
        if len(sample.people()) < 2:
            notes.append("The curve rests on one participant, so it has no confidence interval.")
        also = " with an action" if alignment.needs_action else ""
        notes.append(means.where_it_stops(cell))
        yield {"estimate": 0.0, "note": " ".join(filter(None, notes)), "also": also}

    table = Analysis("time_course", data, TRACED, subset, by).tabulate(
        compute, measure=dv, labels=["align", alignment.time], columns=["sd_participants"]
    )
    # Each row so far stands for a whole curve, or says why there is none.
    curves = iter(found)
    parts = [next(curves) if has else {} for has in table["estimate"].notna()]
    lengths = [len(part.get("estimate", [0])) for part in parts]
    frame = pd.DataFrame(table).take(np.repeat(range(len(table)), lengths)).reset_index(drop=True)
    for name in found[0] if found else ():
        alone = table[name].tolist()
        frame[name] = np.concatenate([part.get(name, [alone[n]]) for n, part in enumerate(parts)])
    return Result(frame.assign(align=align, dv=dv))
