"""Split the participants into halves, and score every model on the held-out ones."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_key
from vrbehavior._utils.parallel import check_jobs
from vrbehavior.comparison import histograms
from vrbehavior.comparison.baselines import BASELINES, baseline_scores
from vrbehavior.comparison.detectability import features_of
from vrbehavior.comparison.likelihoods import Likelihoods
from vrbehavior.comparison.models import (
    MAX_SPLITS,
    Models,
    by_name,
    name_is_taken,
    naming_the_model,
    predictions_named,
)
from vrbehavior.comparison.result import SHORT_NAMES, Comparison
from vrbehavior.comparison.scorable import stimuli_seen_by
from vrbehavior.comparison.scoring import Scorer
from vrbehavior.comparison.strict import Runs, strict_results
from vrbehavior.comparison.tallies import PEOPLE, Design, Results
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import describe
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import Agent, Columns
from vrbehavior.modeling.likelihood.answer_keys import with_scorable_answers
from vrbehavior.modeling.likelihood.parts import Observed, check_behavior
from vrbehavior.modeling.pictures import file_columns, with_pictures
from vrbehavior.modeling.simulation import check_count, most_repeats
from vrbehavior.modeling.unread import left_out, reasons_in_runs
from vrbehavior.stimuli.trial_lists import generator

FEWEST_PARTICIPANTS = 4  # so that each half keeps one when another is left out for the interval


def _people_to_compare(humans: Behavior) -> Behavior:
    """Return the trials in which people could act, or all trials if they could act in none."""
    check_behavior(humans)
    has_trace = contents_of(humans).trials["has_trace"]
    if has_trace.any() and not has_trace.all():
        humans = humans.filter(has_trace, reason="no movement was recorded")
    people = contents_of(humans)
    if people.key != schema.KEY and people.trials.duplicated(schema.KEY).any():
        what = "the simulated data that stand in for people have several runs of each trial"
        raise refuse(what, "Simulate them again with repeats=1")
    return humans


def _readable_by(named: Mapping[str, Agent | Behavior], humans: Behavior) -> Behavior:
    """Leave out for all models the pictures that one cannot read, so that all do the same ones."""
    for name, model in named.items():
        if isinstance(model, Behavior) or not file_columns(contents_of(humans).trials):
            continue
        with naming_the_model(name, contents_of(humans)):
            is_unread = left_out(
                reasons_in_runs(model, stimuli_seen_by(humans)), name, "comparison"
            )
        if is_unread.any():
            humans = humans.filter(~is_unread, reason=f"{name} cannot read the pictures")
    return humans


def _checked_measures(measures: str | Sequence[str]) -> list[str]:
    full = {short: name for name, short in SHORT_NAMES.items()}
    measures = [measures] if isinstance(measures, str) else measures
    names = list(dict.fromkeys(full.get(name, name) for name in measures))
    for name in names or [""]:
        check_choice("measure", name, histograms.EDGES)
    return names


def _design_of(
    people: Contents, observed: Observed, subset: str, n_splits: int, seed: int
) -> Design:
    task, rng = histograms.Task.of(people.trials, observed, subset), generator(seed)
    names = sorted(people.trials["participant"].unique(), key=natural_key)
    held_out = np.array([rng.permutation(len(names)) >= len(names) // 2 for _ in range(n_splits)])
    return Design(task, names, pd.Index(names).get_indexer(people.trials["participant"]), held_out)


def _measures_with_a_ceiling(design: Design, values: Columns, chosen: list[str]) -> list[str]:
    """Return the measures that were chosen, or by default those of the actions or else the time."""
    task = design.task
    above_zero = task.scored(values["correct"]) & task.is_in_ratio[task.disparity]
    counts = {
        name: len(np.unique(design.participant[above_zero & ~np.isnan(values[name])]))
        for name in histograms.EDGES
    }
    for measure in chosen:
        if counts[measure] < FEWEST_PARTICIPANTS:
            raise refuse(
                "a noise ceiling (how far people differ from each other) needs "
                f"{FEWEST_PARTICIPANTS} participants whose {describe(measure).words} is known in "
                f"{task.label}{' at a disparity above 0°' * task.has_disparity}, and this study "
                f"has {counts[measure]}",
                "Include more participants, or choose a measure or subset that more of them have",
            )
    if len(design.participants) < FEWEST_PARTICIPANTS:
        raise refuse(
            f"a comparison needs {FEWEST_PARTICIPANTS} participants, so that it can hold some out, "
            f"and this study has {len(design.participants)}",
            "Include more participants. In Python, vb.modeling.fit needs only one",
        )
    acted = (values["n_actions"] > 0) & task.stimuli["has_stick"]
    usual = histograms.ACTION_MEASURES if acted.any() else ["rt_s"]
    return chosen or [name for name in usual if counts[name] >= FEWEST_PARTICIPANTS]


def compare(
    humans: Behavior,
    models: Models,
    *,
    subset: str = "correct_match",
    measures: str | Sequence[str] | None = None,
    n_splits: int = 20,
    repeats: int = 20,
    seed: int = 0,
    weights: PathLike | None = None,
    images: PathLike | None = None,
    axis: str = "any",
    strict: bool = False,
    n_jobs: int | None = None,
) -> Comparison:
    """Score how well each model predicts participants that it was not fitted to.

    The participants are split at random into halves, many times. Each agent is fitted to all trials
    of one half, and does the other half's. Its score is the log likelihood of every held-out trial,
    beside that of a constant distribution and of a regression on the disparity and the trial type.
    A model that does not beat the regression has explained nothing.

    A second score is the ratio of two Jensen-Shannon distances: between the agent's histograms and
    the held-out people's, and between the two halves of people (the noise ceiling).

    Parameters
    ----------
    humans : Behavior
        People's trials of one setup, from ``analyze``. If only some trials have recorded movement,
        those are used. Trials whose pictures an agent cannot read are left out for all models.
    models : model, list or dict
        One model, a list of them, or a dict by the names to show. A model is an agent's name (see
        ``modeling.simulate``), an ``Agent``, a ``Behavior`` from ``modeling.simulate``, or a folder
        with the ``trials.csv`` and ``actions.csv`` of another program.
    subset : str, default "correct_match"
        The trials of the ratio, as in ``vb.stats``. Fits and the likelihood use all trials.
    measures : str or list of str, optional
        The measures of the ratio. The default is ``n_actions``, ``first_amplitude_deg`` and
        ``absolute_residual_deg``, or ``rt_s`` if nobody acted. The others are ``planning_s``,
        ``action_s`` and ``decision_s``. For a model that gives no times, a fixed time per action is
        fitted. The likelihood always covers the answers, the actions and the times.
    n_splits : int, default 20
        How many times the participants are split into halves.
    repeats : int, default 20
        How many runs of each trial go into the ratio. With few, their noise adds to the distance.
    seed : int, default 0
        The same seed gives the same splits and simulations.
    weights : str or path, optional
        For the neural agents that are given by name: the weights of your own training run.
    images : str or path, optional
        The folder of the pictures that the trials name. By default, that of the logs.
    axis : {"any", "vertical", "horizontal", "picture-plane"}, default "any"
        For agents that are given by name and read cube figures: the axis of the test's rotations.
    strict : bool, default False
        Also score all trials by detectability, landing and spread: see
        ``Comparison.strict_scores``. This takes about half a minute for each model.
    n_jobs : int, optional
        How many processes share the work. The default is all cores, or what
        ``joblib.parallel_config`` says. The numbers are the same for any number.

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
    humans = with_pictures(_people_to_compare(humans), images)
    chosen = [] if measures is None else _checked_measures(measures)
    check_count("splits (n_splits, or --splits)", n_splits, MAX_SPLITS)
    check_count("repeats", repeats, most_repeats(len(humans)))
    check_jobs(n_jobs)
    named = by_name(models, weights, axis, predictions_named)
    if taken := named.keys() & {PEOPLE, *BASELINES}:
        raise name_is_taken(min(taken))
    histograms.check_one_setup(contents_of(humans).trials)
    humans = _readable_by(named, with_scorable_answers(humans))
    people, observed = contents_of(humans), Observed.of(humans)
    design = _design_of(people, observed, subset, n_splits, seed)
    values = histograms.measures_of(observed.arrays)
    names = _measures_with_a_ceiling(design, values, chosen)
    of_people = Runs(design, features_of(observed.arrays)) if strict else None
    scorer = Scorer(humans, observed, values, design, of_people, names, repeats, seed)
    results, scores, runs = {}, {}, {PEOPLE: of_people}
    for name, model in named.items():
        with naming_the_model(name, people):
            results[name], scores[name], runs[name] = scorer.score(name, model, n_jobs)
    participant = design.participant[observed.stimuli.index]
    scores |= baseline_scores(observed, design.held_out[:, participant])
    likelihoods = Likelihoods.of(scores, participant)
    stricter = (
        strict_results({n: x for n, x in runs.items() if x}, seed, n_jobs) if strict else None
    )
    settings = {"subset": subset, "measures": names, "n_splits": n_splits}
    settings |= {"repeats": repeats, "seed": seed}
    tallies = design.tally(values, np.arange(len(humans)))
    return Comparison(Results(humans, design, tallies, results, settings, stricter, likelihoods))
