"""Counts by participant and disparity: all that a comparison keeps of anyone's trials."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.comparison import histograms
from vrbehavior.data.behavior import Behavior
from vrbehavior.modeling.agent import Columns

if TYPE_CHECKING:
    from vrbehavior.comparison.likelihoods import Likelihoods

PEOPLE = "people"
MEANS = ("n_actions", "shorter_way", *histograms.TIME_MEASURES)

# Arrays (..., participant, disparity, bin). Under "mean of ..." the bins are a sum and a count.
Tallies = dict[str, Floats]


def mean_key(name: str) -> str:
    """Return the key under which tallies hold a measure's sum and count."""
    return f"mean of {name}"


@dataclass(frozen=True)
class Design:
    """People's trials, whose each is, and who is held out in each split."""

    task: histograms.Task
    participants: list[str]
    participant: Integers
    held_out: Flags  # (split, participant)

    def tally(self, values: Columns, trial: Integers) -> Tallies:
        """Count ``values``, whose rows are runs of people's trials at the positions ``trial``."""
        shape = (len(self.participants), len(self.task.disparities_deg))
        n_cells = shape[0] * shape[1]
        cell = (self.participant * shape[1] + self.task.disparity)[trial]
        scored = self.task.scored(values["correct"], trial)
        tallies = {
            name: histograms.tally(name, values[name][scored], cell[scored], n_cells)
            for name in histograms.EDGES
        }
        weight = 1 / np.bincount(trial)[trial]  # a trial counts once, however often it is run
        for name in (*MEANS, "correct"):
            counted = np.flatnonzero(~np.isnan(values[name]) & (scored | (name == "correct")))
            terms = (values[name] * weight, weight)
            sums = [np.bincount(cell[counted], term[counted], n_cells) for term in terms]
            tallies[mean_key(name)] = np.stack(sums, axis=-1).astype(float)
        return {name: counts.reshape(*shape, -1) for name, counts in tallies.items()}


@dataclass(frozen=True)
class ModelResult:
    """One model's tallies and parameters, for each split."""

    tallies: Tallies
    parameters: pd.DataFrame
    told_the_answer: bool | None  # None for a model that does not say
    participants: pd.DataFrame | None  # from ``fit_participants``, if the agent offers that


@dataclass(frozen=True)
class StrictResults:
    """The table of strict scores, and the shares of the landing bins by model."""

    scores: pd.DataFrame
    landings: dict[str, Floats]


def jackknife_se(left_out: ArrayLike) -> float:
    """Return sqrt((n - 1) var(θ)), for the n estimates θ that each leave out one participant."""
    estimates = np.asarray(left_out, float)
    return float(np.sqrt((len(estimates) - 1) * estimates.var()))


def known_mean(values: Floats, axis: int | tuple[int, ...]) -> Floats:
    """Return ``nanmean``, without its warning where every value is NaN."""
    count = (~np.isnan(values)).sum(axis)
    return np.asarray(np.nansum(values, axis) / np.where(count > 0, count, np.nan))


def _pooled(counts: Floats, members: Flags) -> Floats:
    return np.asarray(np.einsum("...p,...pdb->...db", members.astype(float), counts))


@dataclass(frozen=True)
class Results:
    """What a ``Comparison`` holds, for its tables, its figures and the report."""

    humans: Behavior
    design: Design
    people: Tallies
    models: dict[str, ModelResult]
    settings: dict[str, Any]
    strict: StrictResults | None
    likelihoods: "Likelihoods"

    def distances(self, model: str, measure: str, without: int | None = None) -> Floats:
        """Return the mean distance at each disparity, over splits with trials in both halves.

        That of ``PEOPLE`` is the ceiling. ``without`` leaves out one participant.
        """
        stays = np.arange(len(self.design.participants)) != without
        held, other = self.design.held_out & stays, ~self.design.held_out & stays
        observed, of_others = (_pooled(self.people[measure], half) for half in (held, other))
        rival = of_others if model == PEOPLE else _pooled(self.models[model].tallies[measure], held)
        distances = histograms.distance(observed, rival)
        return known_mean(np.where(of_others.any(axis=-1), distances, np.nan), 0)

    def by_participant(self, model: str, key: str) -> Floats:
        """Return the counts (participant, disparity, bin), with each trial counted once.

        A model's are averaged over the splits that hold the participant out, or else over all.
        """
        if model == PEOPLE:
            return self.people[key]
        used = self.design.held_out | ~self.design.held_out.any(axis=0)
        counts = self.models[model].tallies[key]
        return np.asarray(np.einsum("sp,spdb->pdb", used / used.sum(axis=0), counts))

    def totals(self, model: str, key: str) -> Floats:
        """Return the counts (disparity, bin) of all participants' trials."""
        return np.asarray(self.by_participant(model, key).sum(axis=0))

    def half_shares(self, measure: str) -> Floats:
        """Return the histograms (half, disparity, bin) of every half of the participants."""
        halves = np.concatenate([self.design.held_out, ~self.design.held_out])
        return histograms.shares(_pooled(self.people[measure], halves))
