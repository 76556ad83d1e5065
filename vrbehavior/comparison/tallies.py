"""Counts by participant and disparity: all that a comparison keeps of anyone's trials."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling import histograms
from vrbehavior.modeling.running import Columns

MEANS = ("n_actions", "shorter_way", *histograms.TIME_MEASURES)

# Arrays (..., participant, disparity, bin). Under "mean of ..." the bins are a sum and a count.
Tallies = dict[str, Floats]


def mean_key(name: str) -> str:
    """Where the tallies keep a mean."""
    return f"mean of {name}"


@dataclass(frozen=True)
class Design:
    """People's trials, and whose each is."""

    task: histograms.Task
    participants: list[str]
    participant: Integers

    @cached_property
    def every_trial(self) -> Integers:
        """Each trial's own position."""
        return np.arange(len(self.participant))

    def tally(self, values: Columns, trial: Integers) -> Tallies:
        """``trial`` gives the position, among people's trials, of each row of ``values``."""
        shape = (len(self.participants), len(self.task.disparities_deg))
        cell, n_cells = (
            self.participant[trial] * shape[1] + self.task.disparity[trial],
            np.prod(shape),
        )
        scored = self.task.scored(values, trial)
        tallies = {
            name: histograms.tally(name, values[name][scored], cell[scored], int(n_cells))
            for name in histograms.EDGES
        }
        for name in (*MEANS, "correct"):
            counted = ~np.isnan(values[name]) & (scored | (name == "correct"))
            terms = (values[name][counted], None)
            sums = [np.bincount(cell[counted], weights, n_cells) for weights in terms]
            tallies[mean_key(name)] = np.stack(sums, axis=-1).astype(float)
        return {name: counts.reshape(*shape, -1) for name, counts in tallies.items()}
