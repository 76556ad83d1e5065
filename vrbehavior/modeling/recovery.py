"""Simulate studies with known answers, to see whether a design can recover them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.parallel import run_each
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.choices import is_choice
from vrbehavior.data.record import Record
from vrbehavior.errors import counted, quoted, refuse
from vrbehavior.modeling import fitting, likelihood
from vrbehavior.modeling.agent import Agent, name_of
from vrbehavior.modeling.fitting.estimates import estimates_of
from vrbehavior.modeling.fitting.problems import at_point, spread_points, without_intervals
from vrbehavior.modeling.likelihood.parts import Observed
from vrbehavior.modeling.parameters import Bounds, free_bounds, values_of
from vrbehavior.modeling.pictures import located
from vrbehavior.modeling.registry import as_agent
from vrbehavior.modeling.simulation import check_count, simulate
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.tables import Row

MAX_STUDIES = 10_000
RECOVERS_FROM_R = 0.7

_SCORING_RUNS = 150_000  # fewer than in ``compare``, since only the winner matters
_DRAWS = ["model", "study", "parameter", "true", "estimate", "ci_low", "ci_high", "low", "high"]
_POOR = (
    "This parameter does not recover from these trials. Fix it at a chosen value, or use more "
    "trials or other ones."
)
_UNINFORMED = "These trials do not inform this parameter in most studies, so it has no estimate."


class Recovery:
    """The result of ``recover``. Its methods give the tables, and ``vb.plot`` draws it.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> trials = vb.modeling.balanced_trials(32)
    >>> recovery = vb.modeling.recover(["oracle", "quadrant"], trials, n_studies=2)
    >>> recovery.confusion()["share"].tolist()
    [1.0, 0.0, 0.0, 1.0]
    """

    def __init__(self, draws: pd.DataFrame, scores: pd.DataFrame, n_trials: int) -> None:
        self._draws, self._scores, self._n_trials = draws, scores, n_trials

    def _context(self) -> Row:
        return {"n_trials": self._n_trials, "is_simulated": True}

    def parameters(self) -> Result:
        """Return how well each parameter is recovered.

        Returns
        -------
        Result
            A row for each ``model`` and ``parameter``. ``r`` is the correlation of the true and the
            fitted values, ``bias`` is the mean of fitted minus true, and ``coverage`` is the share
            of 95% intervals that hold the true value. These are over the studies that gave an
            estimate, whose share is ``informed``. ``note`` warns of an ``r`` below 0.7.
        """
        rows = []
        for (model, name), every in self._draws.groupby(["model", "parameter"], sort=False):
            known, with_interval = every.dropna(subset="estimate"), every.dropna(subset="ci_low")
            varies = len(known) > 2 and known["estimate"].nunique() > 1
            r = known["true"].corr(known["estimate"]) if varies else np.nan
            covers = with_interval["true"].between(
                with_interval["ci_low"], with_interval["ci_high"]
            )
            note = (
                _UNINFORMED if len(known) < len(every) / 2 else _POOR if r < RECOVERS_FROM_R else ""
            )
            rows.append(
                {"model": model, "parameter": name, "r": r, "coverage": covers.mean()}
                | {"bias": (known["estimate"] - known["true"]).mean()}
                | {"informed": len(known) / len(every), "n_studies": len(every), "note": note}
            )
        columns = ["model", "parameter", "r", "coverage", "bias", "informed", "n_studies", "note"]
        return Result(pd.DataFrame(rows, columns=columns).assign(**self._context()))

    def draws(self) -> Result:
        """Return the true and the fitted parameters of every simulated study.

        Returns
        -------
        Result
            A row for each ``model``, ``study`` and ``parameter``, with its ``true`` value, its
            ``estimate`` with ``ci_low`` and ``ci_high``, and its bounds ``low`` and ``high``.
        """
        return Result(self._draws.assign(**self._context()))

    def confusion(self) -> Result:
        """Return how often each model wins, for each model that made the data.

        Returns
        -------
        Result
            A row for each ``true_model`` and ``winner``, with the ``count`` and the ``share`` of
            that model's studies. The winner has the highest held-out log likelihood.
        """
        if self._scores.shape[1] < 2:
            what = "this recovery is of one model, so no other could be confused with it"
            raise refuse(what, "Give vb.modeling.recover a list of several agents")
        # Models that tie share the study.
        wins = self._scores.eq(self._scores.max(axis=1), axis=0)
        counts = wins.div(wins.sum(axis=1), axis=0).groupby("true_model", sort=False).sum()
        table = counts.rename_axis(columns="winner").stack().rename("count").reset_index()  # type: ignore[call-overload]
        share = table["count"] / (len(self._scores) / len(counts))
        return Result(table.assign(share=share, **self._context()))

    def __repr__(self) -> str:
        n_models = self._scores.shape[1]
        studies = f"{len(self._scores) // n_models:,} simulated studies each"
        return f"Recovery({counted(n_models, 'model')}, {studies})"

    def _repr_html_(self) -> str:
        tables = [self.parameters()] if len(self._draws) else []
        tables += [self.confusion()] if self._scores.shape[1] > 1 else []
        return f"<p>{self!r}</p>" + "".join(table._repr_html_() or "" for table in tables)


@dataclass(frozen=True)
class _Studies:
    agents: dict[str, Agent]
    trials: pd.DataFrame
    has_stick: bool
    n_studies: int
    seed: int

    def _bounds(self, agent: Agent) -> Bounds:
        usual = free_bounds(agent)
        return usual if self.has_stick else getattr(agent, "bounds_without_a_stick", usual)

    def _held_out_scores(self, people: Behavior, seed: int) -> dict[str, float]:
        """Fit every agent to each half of the participants, and score it on the other half."""
        observed, rng = Observed.of(people), np.random.default_rng([seed, 5])
        unit = pd.factorize(people.trials["participant"])[0]
        unit = unit if unit.any() else np.arange(len(unit))  # one participant's trials are halved
        half = (rng.permutation(unit.max() + 1) % 2 == 0)[unit]
        n_runs, scores = likelihood.runs_of_each(len(observed), in_all=_SCORING_RUNS), {}
        for name, agent in self.agents.items():
            predictions = []
            for in_fit in (half, ~half):
                with without_intervals():
                    fit = fitting.fitted_to_some(agent, people, in_fit, seed)
                unseen = ~in_fit[observed.stimuli.index]
                predictions.append(
                    likelihood.Prediction.by_running(fit, observed, unseen, n_runs, rng)
                )
            scores[name] = likelihood.scores_of(observed, predictions)
        return {name: x.sum().sum() for name, x in likelihood.on_shared_parts(scores).items()}

    def __call__(self, job: tuple[str, int]) -> tuple[list[Row], dict[str, float]]:
        """Simulate one study, and return its rows of ``draws`` and every agent's score."""
        model, study = job
        agent, seed = (
            self.agents[model],
            int(np.random.default_rng([self.seed, study]).integers(2**31)),
        )
        bounds, truth, rows = self._bounds(agent), agent, []
        if bounds:
            point = spread_points(len(bounds), self.n_studies, self.seed)[study]
            truth = at_point(agent, bounds, point)
        people = simulate(truth, self.trials, seed=seed)
        if bounds:
            estimates = estimates_of(fitting.fitted(agent, people, "all", seed)) or {}
            rows = [
                {"model": model, "study": study + 1, "parameter": name, "true": value}
                | estimates.get(name, estimates.get(name.removeprefix("clock."), {}))
                | dict(zip(("low", "high"), bounds[name], strict=True))
                for name, value in values_of(truth, bounds).items()
            ]
        return rows, self._held_out_scores(people, seed) if len(self.agents) > 1 else {model: 0.0}


def _by_name(agents: Any) -> dict[str, Agent]:
    if isinstance(agents, Mapping):
        return {str(name): as_agent(agent) for name, agent in agents.items()}
    listed = agents if isinstance(agents, Iterable) and not isinstance(agents, str) else [agents]
    resolved = list(map(as_agent, listed))
    named = {name_of(agent): agent for agent in resolved}
    if len(named) < len(resolved):
        what = "two of the agents have the same name"
        raise refuse(what, "Give each once. In Python, a dict of agents can rename them")
    return named


def recover(
    agents: str | Agent | Iterable[str | Agent] | Mapping[str, str | Agent],
    trials: pd.DataFrame | Behavior,
    n_studies: int = 20,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    images: PathLike | None = None,
) -> Recovery:
    """Find out whether your trials can recover an agent's parameters, and tell agents apart.

    Each agent does your trials in many simulated studies, with parameters that are drawn from the
    middle 80% of its ``bounds``. It is then fitted to each study as to people. With several agents,
    all are also fitted to each half of a study's participants and scored on the other half, and the
    highest log likelihood wins. No responses are needed, so you can do this before the study.
    Where the object cannot be turned, the package's agents keep their parameters of turning, and
    an aligner draws the three times of its clock instead.

    Parameters
    ----------
    agents : str, Agent, list or dict
        One agent or its name, a list of them, or a dict by the names to show.
    trials : pandas.DataFrame or Behavior
        The trials of all participants, as for ``simulate``.
    n_studies : int, default 20
        How many studies each agent does.
    seed : int, default 0
        The same seed gives the same studies and fits.
    n_jobs : int, optional
        How many processes share the work. The default is all cores. The numbers are the same.
    images : str or path, optional
        The folder that holds the pictures which the trials name. The default is that of the logs.

    Returns
    -------
    Recovery
        Its methods ``parameters`` and ``confusion`` give the results.

    References
    ----------
    Wilson, R. C., & Collins, A. G. E. (2019). Ten simple rules for the computational modeling of
    behavioral data. *eLife, 8*, e49547.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.modeling.recover(["oracle", "quadrant"], vb.modeling.balanced_trials(32), n_studies=2)
    Recovery(2 models, 2 simulated studies each)
    """
    named, table = _by_name(agents), trials.trials if isinstance(trials, Record) else trials
    table = located(table, images, trials.sources if isinstance(trials, Record) else ())
    check_count("studies (n_studies, or --studies)", n_studies, MAX_STUDIES)
    if len(named) < 2 and not any(map(free_bounds, named.values())):
        what = "no agent was named"
        if named:
            what = f"the agent {quoted(next(iter(named)))} lists no parameters in bounds to recover"
        raise refuse(what, "Give an agent with bounds, such as 'aligner', or several agents")
    for agent in named.values():
        likelihood.check_formula(agent, Observed.of(simulate(agent, table, seed=seed)))
    jobs = [(name, study) for name in named for study in range(n_studies)]
    has_stick = bool(np.any(np.asarray(table.get("has_trace", True), bool) & ~is_choice(table)))
    studies = _Studies(named, table, has_stick, n_studies, seed)
    rows, scores = zip(*run_each(studies, jobs, "Recovering", n_jobs), strict=True)
    draws = pd.DataFrame([row for study in rows for row in study], columns=_DRAWS)
    index = pd.MultiIndex.from_tuples(jobs, names=["true_model", "study"])
    return Recovery(draws, pd.DataFrame(list(scores), index), len(table))
