"""Three scores that use every trial: detectability, landing and spread."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers, starts_of
from vrbehavior.comparison import detectability as forests
from vrbehavior.comparison.detectability import ACTION_FEATURES, TIME_FEATURES, mean_over_trials
from vrbehavior.comparison.histograms import N_LANDING_BINS, landing_bin, shares
from vrbehavior.comparison.tallies import Design, StrictResults, jackknife_se
from vrbehavior.modeling.agent import Columns, column
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.grouping.tables import Row
from vrbehavior.stimuli.trial_lists import generator

N_RUNS = 200  # of each held-out participant's trials
MAX_FOREST_TRIALS = 4000  # of a larger study, the forests see a random sample
UNIFORM_SHARE = 0.1  # of the landing prediction, so that no landing is impossible
LABELS = {
    "detectability": "Detectability",
    "detectability_with_times": "Detectability with times",
    "landing": "Landing",
    "landing_shuffled": "Landing, shapes shuffled",
    "landing_from_shape": "Landing, gain from shape",
    "spread_of_acting": "Spread of acting",
    "spread_of_time_s": "Spread of time (s)",
}
COLUMNS = ["model", "score", "estimate", "ci_low", "ci_high", "given_away_by"]
COLUMNS += ["n_runs", "n_participants", "n_trials", "note"]

_NO_TIMES = (
    "The scores that use times are missing, because the model or the data have no times. The "
    "other scores are not affected."
)
_ONLY_TIMES = "Detectability is given only with times, because no answers or actions can be scored."
_NO_STICK = (
    "The spread of acting (how much participants differ in how often they turn the object) is "
    "missing, because they could not turn it. The other scores are not affected."
)
_NO_LANDING = (
    "The landing score is missing. It needs mirror trials in which people turned the object, and "
    "the angles of both objects (target_deg and movable_deg). Without them, use the other scores."
)
_FEW_RUNS = (
    f"The landing score is lowered by sampling noise, because the model has under {N_RUNS} runs "
    "of each trial. Simulate more runs."
)
_PEOPLES_LANDING = "Each person's landing is predicted from the other people's, ignoring the shape."


def _nats(counts: Floats) -> Floats:
    """Return ln(12 p) for landing counts (..., bin). Without any count, p is uniform."""
    share = np.nan_to_num(shares(counts), nan=1 / N_LANDING_BINS)
    return np.log((1 - UNIFORM_SHARE) * N_LANDING_BINS * share + UNIFORM_SHARE)


class OneFit(NamedTuple):
    """What the scores need of the runs of one fit."""

    held_out: Flags  # (participant)
    first_runs: Columns
    landings: Floats
    spreads: Floats


@dataclass
class Runs:
    """Gathers one model's runs of all trials, and keeps what the scores need of them."""

    design: Design
    people: Columns  # as ``features_of`` gives them
    fits: Sequence[OneFit] = ()

    def __post_init__(self) -> None:
        stimuli = self.design.task.stimuli
        self._shape = pd.factorize(stimuli["shape"], use_na_sentinel=False)[0]
        has_angles = ~np.isnan(column(stimuli, "target_deg") + column(stimuli, "movable_deg"))
        self._can_land = (column(stimuli, "is_match") == 0) & has_angles
        self._sample = np.sort(generator(0).permutation(len(stimuli))[:MAX_FOREST_TRIALS])

    def _landed(self, values: Columns) -> Flags:
        has_residual = ~np.isnan(values["residual_deg"])
        return np.asarray(self._can_land & (values["n_actions"] > 0) & has_residual)

    def _by_participant(self, runs: Columns) -> Floats:
        """Return the share of trials with an action and the median time (2, participant, run)."""
        acted, rt_s = (
            pd.DataFrame(np.atleast_2d(values).T).groupby(self.design.participant)
            for values in (np.minimum(runs["n_actions"], 1), runs["rt_s"])
        )
        return np.array([acted.mean(), rt_s.median()])

    def n_runs(self, was_fitted: bool) -> int:
        """Return how often each fit must run, for each held-out trial to get ``N_RUNS`` in all."""
        n_fits = self.design.held_out.sum(axis=0) if was_fitted else np.ones(1)
        return math.ceil(N_RUNS / float(n_fits[n_fits > 0].min()))

    def of_predictions(self, values: Columns, trial: Integers) -> OneFit:
        """Use the smallest number of simulated runs that any trial has."""
        counts, by_trial = np.bincount(trial), np.argsort(trial, kind="stable")
        rows = by_trial[starts_of(counts) + np.arange(counts.min())[:, None]]
        everyone = np.ones(len(self.design.participants), bool)
        return self.of_fit({name: values[name][rows] for name in self.people}, everyone)

    def of_fit(self, runs: Columns, held_out: Flags) -> OneFit:
        """Reduce the features (run, trial) of one fit, which did not see those ``held_out``."""
        sampled = {name: x[: forests.N_RUNS, self._sample] for name, x in runs.items()}
        run, trial = np.nonzero(self._landed(runs))
        counts = np.zeros((self._shape.max() + 1, N_LANDING_BINS))
        np.add.at(counts, (self._shape[trial], landing_bin(runs["residual_deg"][run, trial])), 1)
        spreads = np.array([pd.DataFrame(x).std() for x in self._by_participant(runs)])
        return OneFit(held_out, sampled, counts, spreads)

    @property
    def _held_out(self) -> Flags:
        return np.array([fit.held_out for fit in self.fits])

    def _held_out_runs(self, sampled: Integers) -> Iterator[pd.DataFrame]:
        """Yield runs in which each participant's trials take turns among the fits without them."""
        held_out, who = self._held_out, self.design.participant[self._sample[sampled]]
        fits, n_fits = np.argsort(~held_out, axis=0, kind="stable"), held_out.sum(axis=0)[who]
        runs = {name: np.array([fit.first_runs[name] for fit in self.fits]) for name in self.people}
        for number in range(min(forests.N_RUNS, n_fits.min() * runs["correct"].shape[1])):
            place = (fits[number % n_fits, who], number // n_fits, sampled)
            yield pd.DataFrame({name: values[place] for name, values in runs.items()})

    def _detectability(self, seed: int, n_jobs: int | None) -> Iterator[Row]:
        is_scored = np.sum(self._held_out, axis=0)[self.design.participant] > 0
        sampled = np.flatnonzero(is_scored[self._sample])
        trial = self._sample[sampled]
        people, runs = pd.DataFrame(self.people).take(trial), list(self._held_out_runs(sampled))
        note = ""
        if len(trial) < is_scored.sum():
            note = f"To save time, detectability was computed from {len(trial):,} random trials."
        if people["correct"].notna().any():  # as for an agent, no answer is not a right one
            people, *runs = (table.fillna({"correct": 0}) for table in (people, *runs))
        stimulus = forests.stimulus_features(self.design.task.stimuli)[trial]
        # A model that never acts lacks these values too, and that must count against it.
        timed = runs[0]["decision_s"].notna().any() or not runs[0]["n_actions"].any()
        given = (*ACTION_FEATURES, *(TIME_FEATURES if timed else ["rt_s"]))
        shared = [name for name in given if people[name].notna().any()]
        untimed = [name for name in shared if name not in TIME_FEATURES]
        for score, names in (("detectability", untimed), ("detectability_with_times", shared)):
            if names is shared and (shared == untimed or runs[0]["rt_s"].isna().all()):
                yield {"score": score, "note": _NO_TIMES}
                continue
            if not names:
                yield {"score": score, "note": _ONLY_TIMES}
                continue
            own, who = [run[names] for run in runs], self.design.participant[trial]
            row = forests.detectability(stimulus, people[names], own, who, seed, n_jobs)
            yield {"score": score, "note": note} | row

    def _landing(self) -> Iterator[Row]:
        held_out = self._held_out
        scored = self._landed(self.people) & held_out[:, self.design.participant].any(0)
        if not scored.any():
            yield {"score": "landing", "note": _NO_LANDING}
            return
        who, shape = self.design.participant[scored], self._shape[scored]
        bins = landing_bin(self.people["residual_deg"][scored])
        nats = _nats(np.einsum("fp,fsb->psb", held_out, [fit.landings for fit in self.fits]))
        values = {"landing": nats[who, shape, bins]}
        if len(shapes := np.unique(shape)) > 1:  # the mean over every way to shuffle them
            values["landing_shuffled"] = nats[:, shapes].mean(axis=1)[who, bins]
            values["landing_from_shape"] = values["landing"] - values["landing_shuffled"]
        n_runs = int((held_out.T @ [fit.spreads.shape[1] for fit in self.fits])[who].min())
        note = _FEW_RUNS if n_runs < N_RUNS else ""
        for score, each in values.items():
            yield {"score": score, "n_runs": n_runs, "note": note} | mean_over_trials(each, who)

    def _spread(self) -> Iterator[Row]:
        size = {"n_participants": len(self.design.participants), "n_trials": len(self._shape)}
        for score, sds in zip(
            list(LABELS)[-2:], np.hstack([fit.spreads for fit in self.fits]), strict=True
        ):
            if np.isnan(sds).any():
                yield {"score": score, "note": _NO_TIMES if "time" in score else _NO_STICK}
                continue
            low, high = np.quantile(sds, [0.025, 0.975]) if len(sds) > 1 else (np.nan, np.nan)
            row = {"score": score, "estimate": sds.mean(), "ci_low": low, "ci_high": high}
            yield row | size | {"n_runs": len(sds)}

    def scores(self, seed: int, n_jobs: int | None) -> list[Row]:
        """Return a row for each score, or people's own if no run was added."""
        if not self.fits:
            return list(self._peoples_scores())
        return [*self._detectability(seed, n_jobs), *self._landing(), *self._spread()]

    def landings(self) -> Floats:
        """Return the shares of the landing bins: the model's, or people's if no run was added."""
        bins = landing_bin(self.people["residual_deg"][self._landed(self.people)])
        counts = np.bincount(bins, minlength=N_LANDING_BINS).astype(float)
        return shares(np.sum([fit.landings for fit in self.fits], (0, 1)) if self.fits else counts)

    def _peoples_scores(self) -> Iterator[Row]:
        """Yield people's own spread, and how well the others' landings predict each one's."""
        landed = self._landed(self.people)
        who = self.design.participant[landed]
        bins = landing_bin(self.people["residual_deg"][landed])
        if landed.any():
            counts = np.zeros((len(self.design.participants), N_LANDING_BINS))
            np.add.at(counts, (who, bins), 1)
            row = mean_over_trials(_nats(counts.sum(axis=0) - counts)[who, bins], who)
            yield {"score": "landing", "note": _PEOPLES_LANDING} | row
        own = self._by_participant(self.people)[..., 0]
        for score, values in zip(list(LABELS)[-2:], own, strict=True):
            values = values[~np.isnan(values)]
            if (n := len(values)) > 2:
                left_out = [np.delete(values, person).std(ddof=1) for person in range(n)]
                row = intervals.t_interval(values.std(ddof=1), jackknife_se(left_out), n - 1)
                row |= {"ci_low": max(row["ci_low"], 0), "n_trials": len(self._shape)}
                yield {"score": score, "n_participants": n} | row


def strict_results(runs: dict[str, Runs], seed: int, n_jobs: int | None) -> StrictResults:
    """Return the scores of people and of each model as a table, with everyone's landings."""
    rows = [
        {"model": name, "note": ""} | row
        for name, own in runs.items()
        for row in own.scores(seed, n_jobs)
    ]
    counts = dict.fromkeys(("n_runs", "n_participants", "n_trials"), "Int64")
    table = pd.DataFrame(rows, columns=COLUMNS).astype(counts)
    return StrictResults(table, {name: own.landings() for name, own in runs.items()})
