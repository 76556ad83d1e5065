"""Fit one model to each half of the participants, and gather what it does on the others' trials."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Integers
from vrbehavior._utils.parallel import run_each
from vrbehavior.comparison import histograms
from vrbehavior.comparison.detectability import features_of
from vrbehavior.comparison.predictions import predicted
from vrbehavior.comparison.strict import OneFit, Runs
from vrbehavior.comparison.tallies import Design, ModelResult, Tallies
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import describe
from vrbehavior.errors import DataWarning, quoted
from vrbehavior.modeling import fitting, likelihood
from vrbehavior.modeling.agent import Agent, Columns, is_told_the_answer
from vrbehavior.modeling.agents.clock_fit import nonnegative_fit
from vrbehavior.modeling.fitting.estimates import informed_parameters
from vrbehavior.modeling.fitting.participants import participant_table
from vrbehavior.modeling.fitting.problems import without_intervals
from vrbehavior.modeling.likelihood import Prediction
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.modeling.running import run_agent
from vrbehavior.modeling.simulation import most_repeats, repeated
from vrbehavior.modeling.unread import unsaid_by_fits


class _Outcome(NamedTuple):
    """What one fit gives. A model with nothing to fit has one, which serves every split."""

    tallies: list[Tallies]
    parameters: list[dict[str, float]]
    prediction: Prediction
    for_strict: OneFit | None


@dataclass(frozen=True)
class Scorer:
    """People's trials and the settings of a comparison."""

    humans: Behavior
    observed: Observed
    values: Columns  # people's, as ``measures_of`` gives them
    design: Design
    strict: Runs | None
    measures: list[str]
    repeats: int
    seed: int

    def _fixed_times(self, values: Columns, trial: Integers, in_fit: Flags) -> dict[str, float]:
        """Fit the fixed time per action of Khazoum et al. 2025, for a model without a clock."""
        counted = in_fit & self.design.task.scored(self.values["correct"])
        if not np.isnan(values["rt_s"]).all() or np.isnan(self.values["rt_s"][counted]).all():
            return {}
        expected = pd.Series(values["n_actions"]).groupby(trial).mean().reindex(range(len(in_fit)))
        line = nonnegative_fit(self.values["rt_s"][counted], np.asarray(expected, float)[counted])
        return dict(zip(("base_s", "per_action_s"), line, strict=True))

    def _tallied(
        self, name: str, values: Columns, trial: Integers, held_out: Flags, own: dict[str, float]
    ) -> tuple[list[Tallies], list[dict[str, float]]]:
        """Return the tallies and the parameters for each split of ``held_out``."""
        tallies, parameters = [], []
        for unseen in held_out:
            times, timed = (
                self._fixed_times(values, trial, ~unseen[self.design.participant]),
                values,
            )
            if times:
                rt_s = times["base_s"] + times["per_action_s"] * values["n_actions"]
                timed = values | {"rt_s": rt_s}
            tallies.append(self.design.tally(timed, trial))
            parameters.append(own | times)
        if absent := [describe(x).words for x in self.measures if np.isnan(timed[x]).all()]:
            message = (
                f"The model {quoted(name)} gives no {' or '.join(absent)}, so it gets the worst "
                "possible distance, 1, there. For a fair ratio, choose only measures that it gives."
            )
            warnings.warn(message, DataWarning, stacklevel=2)
        return tallies, parameters

    def _of_agent(self, name: str, model: Agent, split: int) -> _Outcome:
        """Fit an agent, and run it once for all the scores: each takes as many runs as it needs."""
        design, n_trials, is_free = self.design, len(self.humans), fitting.is_free(model)
        unseen = design.held_out[split] | (not is_free)
        with without_intervals(), unsaid_by_fits():
            agent = fitting.fitted_to_some(
                model, self.humans, ~unseen[design.participant], self.seed
            )
        n_fits = max(design.held_out.sum(axis=0).mean(), 1) if is_free else 1
        n_scored = likelihood.runs_of_each(n_trials, n_fits)
        n_runs = max(self.repeats, n_scored, self.strict.n_runs(is_free) if self.strict else 0)
        n_runs = min(n_runs, most_repeats(n_trials))
        rng = np.random.default_rng([self.seed, 2, split])
        run = run_agent(agent, repeated(design.task.stimuli, n_runs), rng)

        trial = np.tile(np.arange(n_trials), self.repeats)
        values = {name: x[: len(trial)] for name, x in histograms.measures_of(run).items()}
        served = design.held_out[[split]] if is_free else design.held_out
        tallied = self._tallied(name, values, trial, served, informed_parameters(agent))
        position = self.observed.stimuli.index
        is_unseen = unseen[design.participant][position]
        runs = {
            x: y[:n_scored, position[is_unseen]] for x, y in likelihood.by_run(run, n_runs).items()
        }
        prediction, for_strict = Prediction.of(agent, self.observed, is_unseen, runs), None
        if self.strict:
            features = {name: x.reshape(n_runs, -1) for name, x in features_of(run).items()}
            for_strict = self.strict.of_fit(features, unseen)
        return _Outcome(*tallied, prediction, for_strict)

    def _of_predictions(self, name: str, model: Behavior) -> _Outcome:
        values, runs, trial = predicted(
            name, model, self.humans.trials, self.design, bool(self.strict)
        )
        tallied = self._tallied(name, values, trial, self.design.held_out, {})
        position = self.observed.stimuli.index.get_indexer(pd.Index(trial))
        prediction = Prediction(
            {n: x[position >= 0] for n, x in runs.items()}, position[position >= 0]
        )
        for_strict = self.strict.of_predictions(values, trial) if self.strict else None
        return _Outcome(*tallied, prediction, for_strict)

    def score(
        self, name: str, model: Agent | Behavior, n_jobs: int | None
    ) -> tuple[ModelResult, pd.DataFrame, Runs | None]:
        """Return a model's tallies, its log likelihood of each trial, and its runs if strict."""
        if isinstance(model, Behavior):
            outcomes, told = (
                [self._of_predictions(name, model)],
                model.settings.get("told_the_answer"),
            )
        else:
            likelihood.check_formula(model, self.observed)
            splits = range(len(self.design.held_out) if fitting.is_free(model) else 1)
            each = partial(self._of_agent, name, model)
            outcomes = list(run_each(each, splits, f"Fitting {name!r}", n_jobs))
            told = is_told_the_answer(model)
        tallies = [split for outcome in outcomes for split in outcome.tallies]
        stacked = {key: np.stack([split[key] for split in tallies]) for key in tallies[0]}
        parameters = pd.DataFrame([split for outcome in outcomes for split in outcome.parameters])
        result = ModelResult(stacked, parameters, told, participant_table(model, self.humans))
        scores = likelihood.scores_of(self.observed, [outcome.prediction for outcome in outcomes])
        runs = self.strict and replace(
            self.strict, fits=[x.for_strict for x in outcomes if x.for_strict]
        )
        return result, scores, runs
