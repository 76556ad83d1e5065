"""The histograms by which an agent is fitted to people and scored against them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import schema
from vrbehavior.data.record import Contents
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling.agent import shorter_turn_deg
from vrbehavior.modeling.running import Columns, Run
from vrbehavior.modeling.simulation import shown_trials
from vrbehavior.stats.tables import SUBSETS, choose, some_names
from vrbehavior.stimuli import trial_lists as stimulus_tables

_PHASE_EDGES_S = (0.25, 0.5, 1, 2, 4)
# The lower edge of each bin but the first, which starts at 0. The last bin has no upper edge.
EDGES: dict[str, tuple[float, ...]] = {
    "n_actions": (1, 2, 3),
    "first_amplitude": (45, 90, 135, 180),
    "residual": (22.5, 45, 67.5),
    "planning_s": _PHASE_EDGES_S,
    "action_s": _PHASE_EDGES_S,
    "decision_s": _PHASE_EDGES_S,
    "rt_s": (1.5, 2, 3, 4, 6),
}
ACTION_MEASURES = ("n_actions", "first_amplitude", "residual")
TIME_MEASURES: tuple[str, ...] = tuple(name for name in EDGES if name not in ACTION_MEASURES)


def measures_of(run: Run, stimuli: pd.DataFrame) -> Columns:
    """Each trial's value of every measure, with ``correct`` and ``shorter_way``."""
    first_deg = np.full(len(stimuli), np.nan)
    is_first = np.diff(run.stimulus, prepend=-1) > 0
    first_deg[run.stimulus[is_first]] = run.actions["amplitude_deg"][is_first]
    acted, needed_deg = ~np.isnan(first_deg), shorter_turn_deg(stimuli).round(6)
    has_shorter_way = acted & (np.abs(needed_deg) > 0) & (np.abs(needed_deg) < 180)
    return {name: run.trials[name] for name in ("correct", "n_actions", *TIME_MEASURES)} | {
        "first_amplitude": np.abs(first_deg),
        "residual": np.where(acted, np.abs(run.trials["residual_deg"]), np.nan),
        "shorter_way": np.where(has_shorter_way, first_deg * needed_deg > 0, np.nan),
    }


def _floats(table: pd.DataFrame, names: tuple[str, ...]) -> Columns:
    return {name: table[name].to_numpy(float, na_value=np.nan) for name in names}


def run_of(contents: Contents) -> Run:
    """A Behavior's tables, in the form of an agent's run."""
    assert contents.actions is not None
    actions = contents.actions.sort_values("action", kind="stable")
    position = schema.positions_in(contents.trials, actions, contents.key)
    order = np.argsort(position, kind="stable")
    return Run(
        _floats(contents.trials, ("correct", "n_actions", "residual_deg", *TIME_MEASURES)),
        position[order],
        _floats(actions.take(order), ("onset_s", "offset_s", "amplitude_deg")),
    )


@dataclass(frozen=True)
class Task:
    """People's trials as an agent is given them, and which of them a subset scores."""

    stimuli: pd.DataFrame
    disparities_deg: Floats
    disparity: Integers  # each trial's position among those
    is_shown: Flags  # whether it is of the subset's kind: match, mirror or either
    only_correct: bool
    label: str

    @classmethod
    def of(cls, trials: pd.DataFrame, subset: str) -> "Task":
        """Disparities are put in bins of 30° if they are many."""
        if trials["setup"].nunique() > 1:
            what = f"the trials are of several setups: {some_names(trials['setup'].unique())}"
            raise refuse(what, "Choose one with .filter(setup=...), or with --setup")
        label = choose(trials, subset)[1]
        stimuli = shown_trials(trials)[stimulus_tables.COLUMNS]
        disparity_deg = stimuli["disparity_deg"].to_numpy().round(6)
        is_shown = ~np.isnan(disparity_deg)
        if "is_match" in SUBSETS[subset]:
            of_kind = stimuli["is_match"] == SUBSETS[subset]["is_match"]
            is_shown &= of_kind.to_numpy(bool, na_value=False)
        if not is_shown.any():
            what = f"no trial of the subset {quoted(subset)} has both disparity_deg and is_match"
            raise refuse(what, "Read the logs with those columns, or choose another subset")
        if len(np.unique(disparity_deg[is_shown])) > angles.MAX_DISPARITIES:
            disparity_deg = angles.bin_centres(disparity_deg)
        levels = np.unique(disparity_deg[is_shown])
        position = np.searchsorted(levels, disparity_deg).clip(max=len(levels) - 1)
        return cls(stimuli, levels, position, is_shown, "correct" in SUBSETS[subset], label)

    def scored(self, values: Columns, trial: Integers) -> Flags:
        """Which of some runs of these trials count. Each doer keeps its own correct ones."""
        return np.asarray(
            self.is_shown[trial] & ((values["correct"] == 1) | (not self.only_correct))
        )


def tally(measure: str, values: Floats, cell: Integers, n_cells: int) -> Floats:
    """Counts (cell, bin) of the values that are not NaN. Bins are closed on the left."""
    present, n_bins = ~np.isnan(values), len(EDGES[measure]) + 1
    bins = np.searchsorted(EDGES[measure], values[present].round(6), side="right")
    counts = np.bincount(cell[present] * n_bins + bins, minlength=n_cells * n_bins)
    return counts.reshape(n_cells, n_bins).astype(float)


def shares(counts: Floats) -> Floats:
    """Along the last axis. NaN for an empty histogram."""
    total = counts.sum(axis=-1, keepdims=True)
    return np.asarray(counts / np.where(total > 0, total, np.nan))


def distance(people: Floats, other: Floats) -> Floats:
    """Jensen-Shannon distance (base 2) of counts: 1 if ``other`` is empty, NaN if people's is."""
    first, second = shares(people), shares(other)
    middle = (first + second) / 2

    def from_middle(share: Floats) -> Floats:
        ratio = np.divide(share, middle, out=np.ones_like(middle), where=share > 0)
        return np.asarray((share * np.log2(ratio)).sum(axis=-1))

    between = np.sqrt(np.maximum(from_middle(first) + from_middle(second), 0) / 2)
    return np.where(people.any(axis=-1) & ~other.any(axis=-1), 1.0, between)
