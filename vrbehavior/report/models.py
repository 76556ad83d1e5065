"""The report's section on models."""

import itertools
from collections.abc import Callable
from typing import Any

import pandas as pd

from vrbehavior import plot
from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.comparison import Comparison, compare
from vrbehavior.comparison.detectability import FEATURE_WORDS, LEAF_SIZE, N_FOLDS, N_RUNS, N_TREES
from vrbehavior.comparison.models import Models
from vrbehavior.comparison.result import notes_of, results_of, told_the_answer
from vrbehavior.comparison.strict import LABELS
from vrbehavior.data.behavior import Behavior
from vrbehavior.report.blocks import Columns, Section, Table, picture, plain_table

_MODEL: Columns = {"model": ("Model", "{}")}
_INTERVAL: Columns = {"ci_low": ("95% from", "{:z.2f}"), "ci_high": ("to", "{:z.2f}")}
_SUMMARY: Columns = {
    **_MODEL,
    "distance": ("Distance", "{:.3f}"),
    "ceiling": ("Ceiling", "{:.3f}"),
    "ratio": ("Ratio", "{:.2f}"),
    **_INTERVAL,
    "accuracy": ("Correct", "{:.1%}"),
    "shorter_way": ("Shorter way", "{:.0%}"),
}
_DIFFERENCES: Columns = {
    "first": ("First", "{}"),
    "second": ("Second", "{}"),
    "nearer": ("Nearer", "{}"),
    "estimate": ("First minus second", "{:z.2f}"),
    **_INTERVAL,
}
_MEANS: Columns = {
    **_MODEL,
    "disparity_deg": ("Disparity", "{:g}°"),
    "accuracy": ("Correct", "{:.0%}"),
    "n_actions": ("Actions", "{:.2f}"),
    "planning_s": ("Planning (s)", "{:.2f}"),
    "action_s": ("Action (s)", "{:.2f}"),
    "decision_s": ("Decision (s)", "{:.2f}"),
    "rt_s": ("Response time (s)", "{:.2f}"),
}
_PARAMETERS: Columns = {
    **_MODEL,
    "parameter": ("Parameter", "{}"),
    "mean": ("Mean over splits", "{:.3f}"),
    "std": ("SD", "{:.3f}"),
}
_STRICT: Columns = {
    "score": ("Score", "{}"),
    **_MODEL,
    "estimate": ("Estimate", "{:z.3f}"),
    "ci_low": ("95% from", "{:z.3f}"),
    "ci_high": ("to", "{:z.3f}"),
    "given_away_by": ("Given away by", "{}"),
}
_PARTICIPANTS: Columns = {
    "agent": ("Model", "{}"),
    "participant": ("Participant", "{}"),
    "group": ("Group", "{}"),
    "pace": ("Pace", "{:.2f}"),
    "readiness": ("Readiness to act", "{:z.2f}"),
    "n_trials": ("Trials", "{:,}"),
}
_STRICT_FIGURES: dict[str, Callable[..., Any]] = {
    "How well a classifier tells models from people": plot.detectability,
    "Where people and models stop on mirror trials": plot.landings,
    "How much people and simulated participants differ": plot.spreads,
}
_STRICT_METHOD = (
    f" On all trials, a random forest ({N_TREES} trees, leaves of {LEAF_SIZE}) told held-out "
    f"participants' trials from a model's, in {N_FOLDS} folds of participants; detectability is "
    f"its area under the ROC curve, averaged over up to {N_RUNS} runs. Landing is the mean log "
    "likelihood, above a uniform guess, of where participants stopped on mirror trials, in 12 "
    "bins for each shape. Spread is the SD between participants."
)
_FIGURES: dict[str, Callable[..., Any]] = {
    "Distance from people": plot.ceiling_ratios,
    "Actions of people and models": plot.action_counts,
    "First actions of people and models": plot.amplitudes,
    "Disparity that people and models leave": plot.residuals,
}


def comparisons(
    behavior: Behavior, models: Models | None, weights: PathLike | None, strict: bool
) -> list[Comparison]:
    """Return a comparison for each setup in which people could act."""
    setups = sorted(behavior.trials.query("has_trace")["setup"].unique(), key=natural_key)
    parts = [behavior.filter(setup=setup) for setup in setups] or [behavior]
    models = [] if models is None else models
    return [compare(part, models, weights=weights, strict=strict) for part in parts]


def _strict_table(scores: pd.DataFrame) -> Table:
    order = scores["score"].map(list(LABELS).index).to_numpy().argsort(kind="stable")
    scores = scores.assign(
        score=scores["score"].map(LABELS), given_away_by=scores["given_away_by"].map(FEATURE_WORDS)
    )
    basis = (
        "From all trials. A detectability of 0.5 is chance. Landing is in nats a trial above a "
        "uniform guess of where people stop on mirror trials. Spreads are SDs between participants."
    )
    shown = scores.take(order).dropna(subset="estimate")
    return plain_table("Strict scores", shown, _STRICT, basis=basis, notes=notes_of(scores))


def section(result: Comparison, names_setup: bool) -> Section:
    """Return the scores, figures and fitted parameters."""
    summary, results = result.summary(), results_of(result)
    first = summary.iloc[0]
    basis = f"From {first['filter']} of {first['n_participants']} people. Correct is of all trials."
    tables = [plain_table("Distance from held-out people", summary, _SUMMARY, basis=basis)]
    if pairs := list(itertools.combinations(summary["model"], 2)):
        differences = pd.concat(result.difference(*pair) for pair in pairs)
        differences["nearer"] = differences["nearer"].fillna("cannot tell")
        title, folded = "Which of two is nearer", len(pairs) > 6
        tables.append(plain_table(title, differences, _DIFFERENCES, folded=folded))
    tables.append(plain_table("Means by disparity", result.means(), _MEANS, folded=True))
    values = result.parameters().groupby(["model", "parameter"], sort=False)["value"]
    if len(fits := values.agg(["mean", "std"]).reset_index()):
        tables.append(plain_table("Fitted parameters", fits, _PARAMETERS, folded=True))
    if len(each := result.participants()):
        basis = "A pace above 1 is slower than the agent, and a readiness above 0 acts more often."
        title = "Each participant's parameters"
        tables.append(plain_table(title, each, _PARTICIPANTS, basis=basis, folded=True))
    lead = (
        "The models' trials are simulated. The ceiling is the distance between two halves of the "
        "participants, so a model with a ratio of 1 is as near to people as other people are. "
    ) + told_the_answer(results)
    figures = _FIGURES
    if results.strict is not None:
        figures = _STRICT_FIGURES | figures
        tables.insert(0, _strict_table(results.strict.scores))
    pictures = [
        picture(name, draw, result, wide=draw is not plot.ceiling_ratios)
        for name, draw in figures.items()
    ]
    setup = f", {results.humans.trials['setup'].iloc[0]}" * names_setup
    return Section(f"People and models{setup}", lead, pictures, tables)


def method(result: Comparison) -> str:
    """Return the Methods sentences on the comparison."""
    results = results_of(result)
    settings = results.settings
    return (
        f"To compare models ({', '.join(results.models)}) with people, we split the participants "
        f"into halves {settings['n_splits']} times (seed {settings['seed']}), fitted any free "
        f"parameters on one half, and simulated each trial of the other {settings['repeats']} "
        f"times. We took Jensen-Shannon distances between histograms of "
        f"{', '.join(settings['measures'])} in {results.design.task.label} at each disparity above "
        "0°, divided their mean by that between the two halves, and jackknifed participants for "
        "its interval."
    ) + _STRICT_METHOD * (results.strict is not None)
