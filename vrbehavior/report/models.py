"""The report's section on models."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from vrbehavior import plot
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.comparison import Comparison, compare, compare_items, kinds, tables
from vrbehavior.comparison.detectability import LEAF_SIZE, N_FOLDS, N_RUNS, N_TREES
from vrbehavior.comparison.items.table import items_table
from vrbehavior.comparison.models import Models
from vrbehavior.comparison.result import results_of
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.measures import describe
from vrbehavior.errors import InputError
from vrbehavior.modeling.likelihood.parts import PARTS
from vrbehavior.modeling.pictures import file_columns
from vrbehavior.modeling.registry import is_neural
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
_ITEMS_METHOD = (
    "To compare models with people by item, we correlated a model's probability of being right "
    "with the participants' accuracy on each item and, where both had one, its effort with their "
    "mean time on correct trials. The disparity, the trial type and their product were partialled "
    "out, as far as they were known and varied."
)
_FIGURES: dict[str, Callable[..., Any]] = {
    "Actions of people and models": plot.action_counts,
    "First actions of people and models": plot.amplitudes,
    "Disparity left after the last action, for people and models": plot.residuals,
}


def _those(models: Any, is_wanted: Callable[[object], bool]) -> Any:
    if isinstance(models, Mapping):
        return {name: model for name, model in models.items() if is_wanted(model)}
    return list(filter(is_wanted, models))


def _by_item(behavior: Behavior, models: Any, options: Mapping[str, Any]) -> Section:
    title = "People and models, item by item"
    weights = options["weights"] if _those(models, is_neural) else None
    try:
        scores = compare_items(
            behavior, models, images=options["images"], axis=options["axis"], weights=weights
        )
    except InputError as error:
        if _those(models, kinds.is_table_of_answers):
            raise  # these have no other score
        return Section(title, f"The items cannot be scored: {error.problems[0].what}.")
    lead = "These scores ask whether a model finds the same items hard and slow as people do."
    return Section(title, lead, [], [items_table(scores)])


def sections(
    behavior: Behavior, models: Models | None, **options: Any
) -> tuple[list[Section], list[str]]:
    """Return the sections on models, and their sentences for the Methods."""
    given: Any = [] if models is None else models
    if not isinstance(given, Mapping):
        given = (
            list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        )
    has_pictures = bool(file_columns(behavior.trials))
    of_trials = _those(given, lambda model: not kinds.is_table_of_answers(model))
    of_items = _those(
        given, lambda x: kinds.is_table_of_answers(x) or (has_pictures and kinds.reads_pictures(x))
    )
    shown, methods = [], []
    if of_trials or not of_items:
        compared = _comparisons(behavior, of_trials, **options)
        shown = [_section(result, len(compared) > 1) for result in compared]
        methods = [_method(compared[0])]
    if of_items:
        shown.append(_by_item(behavior, of_items, options))
        methods += [_ITEMS_METHOD] if shown[-1].tables else []
    return shown, methods


def _comparisons(behavior: Behavior, models: Models, **options: Any) -> list[Comparison]:
    """Return a comparison for each setup in which people could act, with those ``options``."""
    setups = sorted(behavior.trials.query("has_trace")["setup"].unique(), key=natural_key)
    parts = [behavior.filter(setup=setup) for setup in setups] or [behavior]
    return [compare(part, models, **options) for part in parts]


def _section(result: Comparison, names_setup: bool) -> Section:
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


def _method(result: Comparison) -> str:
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
        f" For {results.design.task.label}{where}, we also took the "
        f"Jensen-Shannon distance between the histograms of {settings['repeats']} simulations and "
        f"of the held-out participants, for each measure ({measures}). We divided the mean "
        "distance by that between the two halves of the participants (the noise ceiling), and "
        "obtained its 95% confidence interval by a jackknife over participants."
    )
    return (
        of_likelihood + (of_ratio if measures else "") + (_STRICT_METHOD if results.strict else "")
    )
