"""The report's section on models."""

from collections.abc import Callable
from typing import Any

from vrbehavior import plot
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.comparison import Comparison, compare, tables
from vrbehavior.comparison.detectability import LEAF_SIZE, N_FOLDS, N_RUNS, N_TREES
from vrbehavior.comparison.models import Models
from vrbehavior.comparison.result import results_of
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import describe
from vrbehavior.modeling.likelihood.parts import PARTS
from vrbehavior.report.blocks import Section, picture

_STRICT_FIGURES: dict[str, Callable[..., Any]] = {
    "How well a classifier tells models from people": plot.detectability,
    "Where people and models stop on mirror trials": plot.landings,
    "How much people and simulated participants differ": plot.spreads,
}
_STRICT_METHOD = (
    " Three further scores used all trials. Detectability is the area under the ROC curve of a "
    f"random forest ({N_TREES} trees, with at least {LEAF_SIZE} trials in a leaf) that was trained "
    f"to tell held-out participants' trials from a model's, cross-validated in {N_FOLDS} folds of "
    f"participants and averaged over up to {N_RUNS} simulations. Landing is the mean log "
    "likelihood, relative to a uniform guess, of the angle at which participants stopped turning "
    "on mirror trials, predicted for each shape in 12 bins. Spread is the SD between participants "
    "of the share of trials with an action, and of the median response time."
)
_FIGURES: dict[str, Callable[..., Any]] = {
    "Actions of people and models": plot.action_counts,
    "First actions of people and models": plot.amplitudes,
    "Disparity left after the last action, for people and models": plot.residuals,
}


def comparisons(behavior: Behavior, models: Models | None, **options: Any) -> list[Comparison]:
    """Return a comparison for each setup in which people could act, with those ``options``."""
    setups = sorted(behavior.trials.query("has_trace")["setup"].unique(), key=natural_key)
    parts = [behavior.filter(setup=setup) for setup in setups] or [behavior]
    models = [] if models is None else models
    return [compare(part, models, **options) for part in parts]


def section(result: Comparison, names_setup: bool) -> Section:
    """Return the scores, figures and fitted parameters."""
    results = results_of(result)
    lead = (
        "Each model did the trials that the participants did, so its trials are simulated. Any "
        "free parameters were fitted to half of the participants, and scored on the other half. "
    ) + tables.told_the_answer(result)
    figures: dict[str, Callable[..., Any]] = {
        "How well the models predict people": plot.likelihoods
    }
    figures |= {"Distance from people": plot.ceiling_ratios} if results.settings["measures"] else {}
    figures |= _STRICT_FIGURES if results.strict else {}
    figures |= _FIGURES if "n_actions" in results.settings["measures"] else {}
    pictures = [picture(name, draw, result) for name, draw in figures.items()]
    shown = [*tables.score_tables(result, every_pair=True), tables.means_table(result)]
    setup = f", {results.humans.trials['setup'].iloc[0]}" if names_setup else ""
    title = f"People and models{setup}"
    return Section(title, lead, pictures, [*shown, *tables.parameter_tables(result)])


def method(result: Comparison) -> str:
    """Return the Methods sentences on the comparison."""
    results = results_of(result)
    settings = results.settings
    measures = ", ".join(describe(name).words for name in settings["measures"])
    parts = ", ".join(PARTS[name].words for name in results.likelihoods.shared_parts)
    of_likelihood = (
        f"To compare models ({', '.join(results.models)}) with people, we split the participants "
        f"at random into halves {settings['n_splits']} times (seed {settings['seed']}), and fitted "
        "any free parameters to one half by maximum likelihood. We scored each participant's "
        f"trials by their log likelihood ({parts}) under the fits that did not include that "
        "participant, estimated from simulations unless a model had a formula ({turner}). "
        f"The baselines, one constant distribution and {tables.regression_words(result)}, were "
        "fitted in the same way. Confidence intervals are over participants."
    )
    where = " at each disparity above 0°" if results.design.task.has_disparity else ""
    of_ratio = (
        f" For the {results.design.task.label}{where}, we also took the "
        f"Jensen-Shannon distance between the histograms of {settings['repeats']} simulations and "
        f"of the held-out participants, for each measure ({measures}). We divided the mean "
        "distance by that between the two halves of the participants (the noise ceiling), and "
        "obtained its 95% confidence interval by a jackknife over participants."
    )
    return (
        of_likelihood + (of_ratio if measures else "") + (_STRICT_METHOD if results.strict else "")
    )
