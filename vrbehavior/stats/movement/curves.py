"""Participants' mean curves in their cells, and the times over which those can be trusted.

A trial that has ended has no value. So a late mean is of the slow trials alone, and must stop.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import unknown
from vrbehavior.data.time_courses import ALIGNMENTS, OF_THE_TARGET, QUANTITIES, Courses
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators.adjustment import summed
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import some_names
from vrbehavior.stats.movement.recorded import need_samples, note_mirrors

LEAST_SHARE = 0.5  # of a curve's trials, which must still be running


def no_curve_reason(courses: Courses, trials: pd.DataFrame) -> NoResultError:
    """Build the reason that none of some trials with a trace has a curve."""
    words = QUANTITIES[courses.dv].words
    if ALIGNMENTS[courses.align].needs_action and not trials["n_actions"].any():
        return NoResultError(
            "No action was made in these trials, so they cannot be aligned to one. To align them "
            "to the stimulus, pass align='onset'."
        )
    if courses.align == "response" and trials["rt_s"].isna().all():
        return NoResultError(
            "These trials have no response time, so they cannot be aligned to the response. To "
            "align them to the stimulus, pass align='onset'."
        )
    if reasons := unknown.sentences(trials):
        return NoResultError(f"The {words} is not known in these trials. {' '.join(reasons)}")
    if courses.dv in OF_THE_TARGET:
        return NoResultError(
            f"The {words} is not known, because the data do not give the target's orientation. If "
            "it was logged, name its columns in a layout file."
        )
    return NoResultError("These trials last no time, so they have no time course.")


def narrow_to_curves(sample: Sample, courses: Courses) -> pd.DataFrame:
    """Narrow a sample to the trials that have a curve, and return them."""
    need_samples(courses.contents)
    used = sample.measured()
    is_known = courses.is_known[used.index]
    if not is_known.any():
        raise no_curve_reason(courses, used)
    if reasons := unknown.sentences(used[~is_known]):
        sample.notes += (*reasons, "Those trials are left out.")
    if courses.dv in OF_THE_TARGET:
        note_mirrors(sample)
    if ALIGNMENTS[courses.align].needs_action:
        why = f"made no action{sample.where}, and this alignment needs one"
        sample.keep(used[used["n_actions"] > 0], why)
    return sample.keep(used[is_known], f"had no trial with a known time course{sample.where}")


class Curves:
    """The curves of the trials in some ``cells``, which are at ``rows`` of the study."""

    def __init__(self, courses: Courses, cells: Cells, rows: Integers) -> None:
        self.courses, self.cells, self._rows = courses, cells, rows
        self.times = courses.clock(rows)
        self._unit = cells.disparities.unit

    def n_running(self, margin_s: float = 0) -> Floats:
        """Count each unit's trials that are under way at each time, and not near a loose end."""
        begins, ends = self.courses.spans(self._rows)
        if not ALIGNMENTS[self.courses.align].is_stretched:
            begins, ends = np.minimum(begins + margin_s, 0), np.maximum(ends - margin_s, 0)
        changes = np.zeros((len(self.cells.cell), len(self.times) + 1))
        np.add.at(changes, (self._unit, np.searchsorted(self.times, begins)), 1)
        np.add.at(changes, (self._unit, np.searchsorted(self.times, ends, side="right")), -1)
        return np.asarray(changes.cumsum(axis=1)[:, :-1])

    @cached_property
    def n_trials(self) -> Floats:
        """How many trials each unit has."""
        return np.bincount(self._unit).astype(float)

    @cached_property
    def _names(self) -> "pd.Series[str]":
        return self.cells.units()["participant"]

    def without_trials(self, units: Integers, n_running: Floats) -> str:
        """Say who has no trial left, given the ``units``' numbers at one time."""
        names = set(self._names.take(units[n_running == 0]))
        return f"{some_names(names)} {'has' if len(names) == 1 else 'have'} no trial that long"

    def stretch(self, holds: Flags) -> slice:
        """Return the unbroken stretch of times around 0 at which something ``holds``."""
        zero, fails = int(np.searchsorted(self.times, 0)), np.flatnonzero(~holds)
        first = fails[fails < zero].max(initial=-1) + 1
        return slice(int(first), int(fails[fails > zero].min(initial=len(holds))))

    def scores(self, points: slice) -> Floats:
        """Return each unit's mean over its running trials, with disparities weighted alike."""
        values = self.courses.at(self._rows, self.times[points])
        spread, is_running = self.cells.disparities, ~np.isnan(values)
        if is_running.all():
            return spread.scores(values)
        # A trial that has ended takes the mean of those that have not, and so leaves it as it is.
        weights = spread.trial_weights if spread.is_uneven.any() else np.ones(len(values))
        sums, totals = (
            summed(self._unit, weights[:, None] * v, len(self.n_trials))
            for v in (np.nan_to_num(values), 1.0 * is_running)
        )
        # Past a unit's last trial its own curve has stopped, and it must not bend any other.
        cell, n_cells = self.cells.cell, self.cells.cell.max() + 1
        usual = summed(cell, sums, n_cells) / summed(cell, totals, n_cells).clip(1e-12)
        own = np.where(totals > 0, sums / totals.clip(1e-12), usual[cell])
        return spread.scores(np.where(is_running, values, own[self._unit]))
