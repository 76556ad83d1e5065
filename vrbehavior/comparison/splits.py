"""Split the participants, fit each agent on one half, and run it on the other's trials."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_key
from vrbehavior._utils.progress import progress
from vrbehavior.comparison.detectability import features_of
from vrbehavior.comparison.models import Models, by_name
from vrbehavior.comparison.predictions import predicted
from vrbehavior.comparison.result import SHORT_NAMES, Comparison
from vrbehavior.comparison.strict import Runs, strict_results
from vrbehavior.comparison.tallies import PEOPLE, Design, ModelResult, Results
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays, describe
from vrbehavior.data.record import Contents, contents_of, record_of
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import DataWarning, Problem, quoted, refuse
from vrbehavior.modeling import fitting, histograms
from vrbehavior.modeling.agent import Agent, Columns, is_told_the_answer
from vrbehavior.modeling.agents.clock_fit import nonnegative_fit
from vrbehavior.modeling.parameters import parameters_of
from vrbehavior.modeling.participants import participant_table
from vrbehavior.modeling.running import restating, rows_taken_from, run_agent
from vrbehavior.modeling.simulation import check_count, most_repeats, repeated
from vrbehavior.stimuli.trial_lists import generator

FEWEST_PARTICIPANTS = 4  # so that each half keeps one when another is left out for the interval
MAX_SPLITS = 1000

_FOREST_WORK = 20  # for the progress bar: one detectability takes about as long as so many fits


@dataclass(frozen=True)
class _Scorer:
    humans: Behavior
    values: Columns
    design: Design
    subset: str
    measures: list[str]
    repeats: int
    seed: int

    def _simulated(self, agent: Agent, split: int) -> tuple[Columns, Integers]:
        trial = np.tile(np.arange(len(self.humans)), self.repeats)
        rng = np.random.default_rng([self.seed, 2, split])
        run = run_agent(agent, repeated(self.design.task.stimuli, self.repeats), rng)
        return histograms.measures_of(run), trial

    def _fitted(self, agent: Agent, in_fit: Flags) -> Agent:
        # Rebuilt, so that no held-out trial is even listed in what the agent is handed.
        half = contents_of(self.humans.filter(in_fit, reason="held out"))
        half = replace(half, exclusions=half.exclusions.head(0))
        with rows_taken_from(np.flatnonzero(in_fit)):
            return fitting.fitted(agent, record_of(Behavior, half), self.subset, self.seed)

    def _fixed_times(self, values: Columns, trial: Integers, in_fit: Flags) -> dict[str, float]:
        """Fit the fixed time per action of Khazoum et al. 2025, for a model without a clock."""
        counted = in_fit & self.design.task.scored(self.values["correct"])
        if not np.isnan(values["rt_s"]).all() or np.isnan(self.values["rt_s"][counted]).all():
            return {}
        expected = pd.Series(values["n_actions"]).groupby(trial).mean().reindex(range(len(in_fit)))
        line = nonnegative_fit(self.values["rt_s"][counted], np.asarray(expected, float)[counted])
        return dict(zip(("base_s", "per_action_s"), line, strict=True))

    def score(
        self,
        name: str,
        model: Agent | Behavior,
        runs: Runs | None,
        advance: Callable[[float], None],
    ) -> ModelResult:
        """Fit and tally a model in each split, and gather its ``runs`` for the strict scores."""
        each = participant_table(model, self.humans)
        if isinstance(model, Behavior):
            told = model.settings.get("told_the_answer")
            values, trial = predicted(name, model, self.humans.trials, self.design, bool(runs))
            if runs:
                runs.add_predictions(values, trial)
        else:
            told = is_told_the_answer(model)
        tallies, parameters = [], []
        for split, held_out in enumerate(self.design.held_out):
            in_fit, own = ~held_out[self.design.participant], {}
            if not isinstance(model, Behavior) and (split == 0 or fitting.is_free(model)):
                agent = self._fitted(model, in_fit)
                (values, trial), own = self._simulated(agent, split), parameters_of(agent)
                if runs:
                    runs.add_agent(agent, split, fitting.is_free(model), self.seed)
            times, timed = self._fixed_times(values, trial, in_fit), values
            if times:
                rt_s = times["base_s"] + times["per_action_s"] * values["n_actions"]
                timed = values | {"rt_s": rt_s}
            tallies.append(self.design.tally(timed, trial))
            parameters.append(own | times)
            advance(1)
        if absent := [describe(x).words for x in self.measures if np.isnan(timed[x]).all()]:
            message = (
                f"The model {quoted(name)} gives no {' or '.join(absent)}, so it gets the worst "
                "possible distance, 1, there. For a fair score, choose only measures that it gives."
            )
            warnings.warn(message, DataWarning, stacklevel=3)
        stacked = {key: np.stack([split[key] for split in tallies]) for key in tallies[0]}
        return ModelResult(stacked, pd.DataFrame(parameters), told, each)


def _checked_measures(measures: str | Sequence[str]) -> list[str]:
    full = {short: name for name, short in SHORT_NAMES.items()}
    measures = [measures] if isinstance(measures, str) else measures
    names = list(dict.fromkeys(full.get(name, name) for name in measures))
    for name in names or [""]:
        check_choice("measure", name, histograms.EDGES)
    return names


def _design_of(people: Contents, subset: str, n_splits: int, seed: int) -> Design:
    task, rng = histograms.Task.of(people.trials, subset), generator(seed)
    names = sorted(people.trials["participant"].unique(), key=natural_key)
    held_out = np.array([rng.permutation(len(names)) >= len(names) // 2 for _ in range(n_splits)])
    return Design(task, names, pd.Index(names).get_indexer(people.trials["participant"]), held_out)


def _check_ceiling(design: Design, values: Columns, measures: list[str]) -> None:
    task = design.task
    above_zero = task.scored(values["correct"]) & (task.disparities_deg[task.disparity] > 0)
    for measure in measures:
        count = len(np.unique(design.participant[above_zero & ~np.isnan(values[measure])]))
        if count < FEWEST_PARTICIPANTS:
            raise refuse(
                "a noise ceiling (how far people differ from each other) needs "
                f"{FEWEST_PARTICIPANTS} participants whose {describe(measure).words} is known in "
                f"{task.label} at a disparity above 0°, and this study has {count}",
                "Include more participants, or choose a measure or subset that more of them have. "
                "If the study recorded only answers, give as the model a table from `vrbehavior "
                "model judge`",
            )


def compare(
    humans: Behavior,
    models: Models,
    *,
    subset: str = "correct_match",
    measures: str | Sequence[str] = histograms.ACTION_MEASURES,
    n_splits: int = 20,
    repeats: int = 20,
    seed: int = 0,
    weights: PathLike | None = None,
    strict: bool = False,
) -> Comparison:
    """Score how near each model comes to people, beside how near people come to each other.

    The participants are split at random into halves. Each agent is fitted to one half, and does the
    other half's trials. Its distance is the Jensen-Shannon distance between its histograms and
    those people's. The noise ceiling is the same distance between the two halves of people.

    Parameters
    ----------
    humans : Behavior
        People's trials of one setup, from ``analyze``. If only some trials have recorded movement,
        those are used.
    models : model, list or dict
        One model, a list of them, or a dict by the names to show. A model is an agent's name (see
        ``modeling.simulate``), an ``Agent``, a ``Behavior`` from ``modeling.simulate``, or a folder
        with the ``trials.csv`` and ``actions.csv`` of another program.
    subset : str, default "correct_match"
        The trials to fit and score, as in ``vb.stats``.
    measures : str or list of str, optional
        The default is ``n_actions``, ``first_amplitude_deg`` and ``absolute_residual_deg``. The
        others are ``planning_s``, ``action_s``, ``decision_s`` and ``rt_s``. For a model that gives
        no times, a fixed time per action is fitted.
    n_splits : int, default 20
        How many times the participants are split into halves.
    repeats : int, default 20
        How many times an agent does each trial. With few, its own noise adds to its distance.
    seed : int, default 0
        The same seed gives the same splits and simulations.
    weights : str or path, optional
        For the neural agents that are given by name: the weights of your own training run.
    strict : bool, default False
        Also score all trials by detectability, landing and spread: see
        ``Comparison.strict_scores``. This takes about a minute for each model.

    Returns
    -------
    Comparison
        Its methods give the tables. Begin with ``summary``.

    References
    ----------
    Endres, D. M., & Schindelin, J. E. (2003). A new metric for probability distributions. *IEEE
    Transactions on Information Theory, 49*, 1858-1860.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
    >>> result = vb.compare(humans, ["oracle", "quadrant"], n_splits=3)
    >>> result.summary()[["model", "ratio"]].round(1)
          model  ratio
    0    oracle    1.5
    1  quadrant    1.9
    """
    people, names = fitting.people_to_fit(humans), _checked_measures(measures)
    if people.key != schema.KEY and people.trials.duplicated(schema.KEY).any():
        what = "the simulated data that stand in for people have several runs of each trial"
        raise refuse(what, "Simulate them again with repeats=1")
    check_count("splits (n_splits, or --splits)", n_splits, MAX_SPLITS)
    check_count("repeats", repeats, most_repeats(len(people.trials)))
    named, design = by_name(models, weights), _design_of(people, subset, n_splits, seed)
    observed = TrialArrays.of(people)
    values = histograms.measures_of(observed)
    _check_ceiling(design, values, names)
    humans, results = record_of(Behavior, people), {}
    scorer = _Scorer(humans, values, design, subset, names, repeats, seed)
    runs = {name: Runs(design, features_of(observed)) for name in (PEOPLE, *named) if strict}
    work = n_splits + (2 * _FOREST_WORK if strict else 0)
    with progress("Comparing", work * len(named)) as advance:
        for name, model in named.items():
            with restating(partial(_about, name, people)):
                results[name] = scorer.score(name, model, runs.get(name), advance)
        scores = strict_results(runs, seed, lambda n: advance(_FOREST_WORK * n)) if strict else None
    settings = {"subset": subset, "measures": names, "n_splits": n_splits}
    settings |= {"repeats": repeats, "seed": seed}
    tallies = design.tally(values, np.arange(len(humans)))
    return Comparison(Results(humans, design, tallies, results, settings, scores))


def _about(name: str, people: Contents, fault: Problem) -> Problem:
    """Say which agent objects, and name the trial by its key in place of a row of our own table."""
    if fault.file != schema.place_of("trials") or fault.row is None:
        return fault
    trial = schema.describe_key(people.trials.iloc[(fault.row - 2) % len(people.trials)])
    return replace(fault, file=f"The model {quoted(name)} cannot do {trial}", row=None)
