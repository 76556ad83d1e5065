"""The log likelihood of people's trials under any agent, from its runs or from its formula."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import contents_of
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import Agent, Columns, name_of
from vrbehavior.modeling.likelihood import parts
from vrbehavior.modeling.likelihood.formula import WHOLE, by_formula, has_formula
from vrbehavior.modeling.likelihood.parts import ACTION_PARTS, PARTS, Observed
from vrbehavior.modeling.likelihood.smoothing import smoothed_log_likelihood
from vrbehavior.modeling.pictures import with_pictures
from vrbehavior.modeling.registry import as_agent
from vrbehavior.modeling.running import run_agent
from vrbehavior.modeling.simulation import repeated
from vrbehavior.modeling.unread import left_out, reasons_in_runs
from vrbehavior.stimuli.trial_lists import generator

N_SCORING_RUNS = 600_000  # of all trials together
TIME_ALONE = "time, not given the actions"

_RUNS_OF_A_TRIAL = (30, 600)
_FORMULA_MARGIN = 0.25  # nats a trial, which is several times what smoothing loses


def runs_of_each(n_trials: int, n_fits: float = 1, in_all: int = N_SCORING_RUNS) -> int:
    """Return how often each of ``n_fits`` fits should do each trial, for them to be scored."""
    return math.ceil(float(np.clip(in_all / n_trials, *_RUNS_OF_A_TRIAL)) / n_fits)


@dataclass(frozen=True)
class Prediction:
    """What one fit of an agent says of the trials that it has not seen."""

    runs: Columns  # as ``outcomes_of`` gives them
    trial: Integers  # of each run, among the observed trials
    formula: Columns = field(default_factory=dict)  # for every observed trial; NaN if it was seen

    @classmethod
    def of(cls, agent: Agent, observed: Observed, is_unseen: Flags, runs: Columns) -> Self:
        """Take the outcomes (run, trial) of an agent's runs of the unseen trials."""
        n_runs = len(runs["answer"])
        trial = np.tile(np.flatnonzero(is_unseen), n_runs)
        exact = by_formula(agent, observed.stimuli, observed.outcomes) if has_formula(agent) else {}
        exact = {name: np.where(is_unseen, x, np.nan) for name, x in exact.items() if name != WHOLE}
        return cls({name: runs[name].astype(np.float32).ravel() for name in PARTS}, trial, exact)

    @classmethod
    def by_running(
        cls,
        agent: Agent,
        observed: Observed,
        is_unseen: Flags,
        n_runs: int,
        rng: np.random.Generator,
    ) -> Self:
        """Run an agent ``n_runs`` times on the unseen trials."""
        run = run_agent(agent, repeated(observed.stimuli[is_unseen], n_runs), rng)
        return cls.of(agent, observed, is_unseen, by_run(run, n_runs))


def by_run(run: TrialArrays, n_runs: int) -> Columns:
    """Return the outcomes of repeated trials as arrays (run, trial)."""
    return {name: x.reshape(n_runs, -1) for name, x in parts.outcomes_of(run).items()}


def mixed(name: str, by_fit: Sequence[Floats]) -> Floats:
    """Return a part's log likelihood under the mixture of the fits that give one for a trial."""
    values = np.array(by_fit)
    n_fits = (~np.isnan(values)).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.exp(logsumexp(np.nan_to_num(values, nan=-np.inf), axis=0)) / n_fits
    return PARTS[name].floored(mean)


def scores_of(observed: Observed, predictions: Sequence[Prediction]) -> pd.DataFrame:
    """Return each trial's log likelihood under the fits that have not seen it, in its parts.

    There is a column for each part that the people and the agent both have. Only trials that the
    same fits have not seen share runs, so that no fit bears on the score of a trial that it saw.
    """
    trial = np.concatenate([prediction.trial for prediction in predictions])
    runs = {name: np.concatenate([x.runs[name] for x in predictions]) for name in PARTS}
    is_unseen = np.array([np.bincount(x.trial, minlength=len(observed)) > 0 for x in predictions])
    people = {x: np.where(is_unseen.any(axis=0), observed.outcomes[x], np.nan) for x in PARTS}
    cell = np.unique(np.vstack([is_unseen, observed.cell]), axis=1, return_inverse=True)[1].ravel()
    exact = predictions[0].formula
    if not (runs["n_actions"] > 0).any() and not exact.keys() & set(ACTION_PARTS):
        people = parts.without_actions(people)
    names = [name for name in PARTS if not np.isnan(people[name]).all()]
    lacking = {x for x in ("answer", "time") if np.isnan(runs[x]).all() and x not in exact}
    names = [name for name in names if name not in lacking]
    scores = {
        name: mixed(name, [x.formula[name] for x in predictions])
        if name in exact
        else smoothed_log_likelihood(name, people, cell, runs, trial)
        for name in names
    }
    if "time" in scores:
        scores[TIME_ALONE] = scores["time"]
        if "n_actions" in scores:
            people = parts.without_actions(people)
            scores[TIME_ALONE] = smoothed_log_likelihood("time", people, cell, runs, trial)
    return pd.DataFrame(scores, pd.RangeIndex(len(observed)))


def on_shared_parts(scores: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return several models' scores on only the parts that all of them have."""
    shared = [name for name in PARTS if all(name in table for table in scores.values())]
    source = {name: name for name in shared}
    if "time" in shared and "n_actions" not in shared:
        source["time"] = TIME_ALONE
    return {
        model: table[list(source.values())].set_axis(shared, axis=1)
        for model, table in scores.items()
    }


def check_formula(agent: Agent, observed: Observed) -> None:
    """Refuse a formula that does not describe the agent's own runs, as one in other units."""
    if not has_formula(agent):
        return
    few = observed.only(generator(0).permutation(len(observed)) < 500)
    everything, n_runs = np.ones(len(few), bool), runs_of_each(len(few), in_all=200_000)
    own = parts.outcomes_of(run_agent(agent, few.stimuli, generator(1)))
    runs = Prediction.by_running(agent, few, everything, n_runs, generator(2))
    for name, exact in by_formula(agent, few.stimuli, own).items():
        if name == WHOLE or np.isnan(exact).all():
            continue
        smoothed = smoothed_log_likelihood(name, own, few.cell, runs.runs, runs.trial)
        gaps = (mixed(name, [exact]) - smoothed)[~np.isnan(exact)]
        if abs(gaps.mean()) > _FORMULA_MARGIN + 4 * gaps.std() / np.sqrt(len(gaps)):
            raise refuse(
                f"the agent's log_likelihood method does not describe what its act method does: "
                f"for the {PARTS[name].words}, they differ by {gaps.mean():.2f} nats a trial",
                "Correct the formula, or delete it to have the likelihood simulated. The part "
                "'time' is the density of the natural logarithm of the time in seconds, and angles "
                "are in degrees",
            )


def log_likelihood(
    agent: str | Agent, behavior: Behavior, *, seed: int = 0, images: PathLike | None = None
) -> pd.DataFrame:
    """Return the log likelihood of each trial under an agent, in its parts.

    The agent is not fitted. Its likelihood is estimated from up to 1,200 runs of each trial
    (Turner and Sederberg 2014), or taken from its own ``log_likelihood`` method. To score agents
    on participants that they were not fitted to, use ``vb.compare``.

    Parameters
    ----------
    agent : str or Agent
        An agent, or its name.
    behavior : Behavior
        People's trials and actions, from ``analyze``.
    seed : int, default 0
        The seed of the simulations.
    images : str or path, optional
        The folder that holds the pictures which the trials name. The default is that of the logs.

    Returns
    -------
    pandas.DataFrame
        A row for each trial, with its key and its ``log_likelihood`` in nats. That is the sum of
        the parts ``answer``, ``n_actions``, ``first_amplitude``, ``residual`` and ``time``, each
        given the answer and the number of actions where those come before it. Angles are densities
        per degree, and ``time`` is the density of the log time. A part is missing in a trial that
        lacks it, and absent if the agent or the data have no actions or no times. A trial whose
        disparity or trial type is unknown has no score, nor has one whose pictures the agent
        cannot read.

    References
    ----------
    Turner, B. M., & Sederberg, P. B. (2014). A generalized, likelihood-free method for posterior
    estimation. *Psychonomic Bulletin & Review, 21*, 227-250.

    Examples
    --------
    An agent that errs in half of its trials gives any answer a log likelihood of ln(1/2):

    >>> import vrbehavior as vb
    >>> humans = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated data
    >>> guesser = vb.modeling.CorrectiveAgent(error_rate=0.5)
    >>> round(float(vb.modeling.log_likelihood(guesser, humans)["answer"].mean()), 1)
    -0.7
    """
    model, observed = as_agent(agent), Observed.of(with_pictures(behavior, images))
    is_unread = left_out(reasons_in_runs(model, observed.stimuli), name_of(model), "likelihood")
    observed = observed.only(~is_unread)
    check_formula(model, observed)
    everything, n_runs = np.ones(len(observed), bool), 2 * runs_of_each(len(observed))
    prediction = Prediction.by_running(model, observed, everything, n_runs, generator(seed))
    scores = scores_of(observed, [prediction]).filter(list(PARTS)).set_axis(observed.stimuli.index)
    contents = contents_of(behavior)
    keys = contents.trials[contents.key].reset_index(drop=True)
    return keys.assign(log_likelihood=scores.sum(axis=1, min_count=1)).join(scores)
