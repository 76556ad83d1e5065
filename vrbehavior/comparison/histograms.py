"""The histograms on which an agent is scored against the noise ceiling."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.measures import TrialArrays
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import Columns, column
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.stats.grouping.tables import SUBSETS, in_subset, some_names

_PHASE_EDGES_S = (0.25, 0.5, 1, 2, 4)
# The lower edge of each bin but the first, which starts at 0. The last bin has no upper edge.
EDGES: dict[str, tuple[float, ...]] = {
    "n_actions": (1, 2, 3),
    "first_amplitude_deg": (45, 90, 135, 180),
    "absolute_residual_deg": (22.5, 45, 67.5),
    "planning_s": _PHASE_EDGES_S,
    "action_s": _PHASE_EDGES_S,
    "decision_s": _PHASE_EDGES_S,
    "rt_s": (1.5, 2, 3, 4, 6),
}
ACTION_MEASURES = ("n_actions", "first_amplitude_deg", "absolute_residual_deg")
TIME_MEASURES: tuple[str, ...] = tuple(name for name in EDGES if name not in ACTION_MEASURES)
SHARES = ("correct", "shorter_way")
N_LANDING_BINS = 12


def measures_of(run: TrialArrays, names: tuple[str, ...] = (*EDGES, *SHARES)) -> Columns:
    """Return each trial's value of the measures that are fitted and scored."""
    return {name: run.measure(name) for name in names}


def check_one_setup(trials: pd.DataFrame) -> None:
    """Refuse trials of several setups."""
    if trials["setup"].nunique() > 1:
        setups = some_names(trials["setup"].unique())
        what = f"a model is scored on one setup at a time, but the trials are of several: {setups}"
        raise refuse(what, "Choose one with --setup, or in Python with .filter(setup=...)")


@dataclass(frozen=True)
class Task:
    """People's trials as an agent is given them, and which of them a subset scores."""

    stimuli: pd.DataFrame
    disparities_deg: Floats  # the levels, or one NaN
    disparity: Integers  # each trial's position among those
    is_shown: Flags  # whether it is of the subset's kind: match, mirror or either
    only_correct: bool
    label: str

    @classmethod
    def of(cls, trials: pd.DataFrame, observed: Observed, subset: str) -> Self:
        """Return the task of some trials. Many different disparities are put in bins of 30°."""
        label, stimuli = in_subset(trials, subset)[1], observed.all_stimuli
        if SUBSETS[subset].get("correct") is False:
            what = "the ratio to the noise ceiling cannot be taken of incorrect trials alone"
            raise refuse(what, "Choose another subset, such as 'match' or 'all'")
        disparity_deg = column(stimuli, "disparity_deg").round(6)
        is_shown = in_subset(trials.assign(correct=True), subset)[0]
        is_shown = is_shown & (~np.isnan(disparity_deg) | np.isnan(disparity_deg).all())
        if not is_shown.any():
            raise refuse(f"this study has no {label}", "Choose another subset, such as 'all'")
        if len(np.unique(disparity_deg[is_shown])) > angles.MAX_DISPARITIES:
            disparity_deg = angles.bin_centres(disparity_deg)
        levels = np.unique(disparity_deg[is_shown])
        position = np.searchsorted(levels, disparity_deg).clip(max=len(levels) - 1)
        only_correct = "correct" in SUBSETS[subset] and bool(trials["correct"].notna().any())
        return cls(stimuli, levels, position, is_shown, only_correct, label)

    @property
    def has_disparity(self) -> bool:
        """Whether the disparity is known. If it is not, all trials are of one level."""
        return not np.isnan(self.disparities_deg).all()

    @property
    def is_in_ratio(self) -> Flags:
        """Which levels the ratio is taken over: all but 0°, where there is nothing to turn."""
        return np.asarray(self.disparities_deg != 0)

    def scored(self, correct: Floats, trial: Integers | slice = slice(None)) -> Flags:
        """Return which runs of the trials at ``trial`` count, given which were ``correct``."""
        return np.asarray(self.is_shown[trial] & ((correct == 1) | (not self.only_correct)))


def landing_bin(residual_deg: Floats) -> Integers:
    """Return which of 12 bins, centred on 0°, 30° and so on, holds each residual."""
    return np.floor(residual_deg.round(6) / 30 + 0.5).astype(np.int64) % N_LANDING_BINS


def tally(measure: str, values: Floats, cell: Integers, n_cells: int) -> Floats:
    """Return ``count`` in the bins of a measure."""
    return count(values, EDGES[measure], cell, n_cells)


def count(values: Floats, edges: tuple[float, ...], cell: Integers, n_cells: int) -> Floats:
    """Return counts (cell, bin) of the values that are not NaN. Bins are closed on the left."""
    present, n_bins = np.flatnonzero(~np.isnan(values)), len(edges) + 1
    bins = (values[present].round(6) >= np.array(edges)[:, None]).sum(axis=0, dtype=np.int8)
    counts = np.bincount(cell[present] * n_bins + bins, minlength=n_cells * n_bins)
    return counts.reshape(n_cells, n_bins).astype(float)


def shares(counts: Floats) -> Floats:
    """Return counts as shares along the last axis, or NaN for an empty histogram."""
    total = counts.sum(axis=-1, keepdims=True)
    return np.asarray(counts / np.where(total > 0, total, np.nan))


def distance(people: Floats, other: Floats) -> Floats:
    """Return the Jensen-Shannon distance of counts: 1 if ``other`` is empty, NaN if people's is.

    With shares P and Q, and M = (P + Q) / 2, it is sqrt((KL(P, M) + KL(Q, M)) / 2) in bits
    (Endres and Schindelin 2003). SciPy's is NaN where rounding takes the sum below 0.
    """
    p, q = shares(people), shares(other)
    m = (p + q) / 2
    bits = (rel_entr(p, m) + rel_entr(q, m)).sum(axis=-1) / np.log(4)
    return np.where(people.any(axis=-1) & ~other.any(axis=-1), 1.0, np.sqrt(np.maximum(bits, 0)))
